#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "argand/tensor.hpp"

namespace argand::random {

/// All that a generator holds.
struct State {
  std::uint64_t seed = 0;
  std::uint64_t counter = 0;  ///< How many 16-byte blocks of the seed's stream have been used.
};

/// Counter-based random numbers (Philox4x32-10). What it draws depends on its state alone, and not
/// on the number of threads. Threads that share one never get the same numbers.
class Generator {
 public:
  /// Seeded by the operating system, unless given a seed.
  Generator();
  explicit Generator(std::uint64_t seed) : seed_(seed) {}

  State state() const { return {seed_, counter_}; }
  void set_state(const State& state) {
    seed_ = state.seed;
    counter_ = state.counter;
  }

  /// Uniform in [0, 1), as is each part of a complex value.
  Tensor random(const Shape& shape, DType dtype = DType::float64, Device device = Device::cpu);
  /// Mean 0 and variance 1. Complex values are circular, so each part has variance 1/2.
  Tensor standard_normal(const Shape& shape, DType dtype = DType::float64,
                         Device device = Device::cpu);

  /// low + (high - low) * random(), with complex ends as the corners of a rectangle. The shape and
  /// the dtype are by default those of the other arguments.
  Tensor uniform(const Operand& low, const Operand& high, const std::optional<Shape>& shape = {},
                 std::optional<DType> dtype = {}, Device device = Device::cpu);
  /// mean + deviation * standard_normal().
  Tensor normal(const Operand& mean, const Operand& deviation,
                const std::optional<Shape>& shape = {}, std::optional<DType> dtype = {},
                Device device = Device::cpu);

  /// Exactly uniform from `low` up to `high`, which is included if `endpoint`.
  Tensor integers(const Scalar& low, const Scalar& high, const Shape& shape,
                  DType dtype = DType::int64, bool endpoint = false, Device device = Device::cpu);

  /// 0 to count - 1, in random order.
  Tensor permutation(std::int64_t count, Device device = Device::cpu);
  /// A copy of `x`, with its slices along an axis in random order.
  Tensor permutation(const Tensor& x, std::int64_t axis = 0);

  /// Positions below `count`, in proportion to `weights` if given, and distinct unless `replace`.
  Tensor choice(std::int64_t count, const Shape& shape, bool replace = true,
                const std::optional<Tensor>& weights = {});

 private:
  /// Claims enough of the stream to fill `result`, and returns where that starts.
  State claim(const Tensor& result);

  std::atomic<std::uint64_t> seed_;
  std::atomic<std::uint64_t> counter_{0};
};

/// The generator behind Python's `argand.random` functions and the layers' initial weights.
Generator& default_generator();

/// Restarts the default generator.
void seed(std::uint64_t value);

}  // namespace argand::random
