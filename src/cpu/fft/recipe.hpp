#pragma once

#include <cstdint>
#include <limits>
#include <unordered_map>
#include <vector>

#include "cpu/fft/transform.hpp"

// Chooses how to compute a complex transform of one length, from a model of its cost in cycles.
// Nothing is timed, so the first call is quick and every run gives the same bits.

namespace argand::cpu::fft {

inline constexpr double impossible = std::numeric_limits<double>::infinity();

constexpr bool is_unrolled(int radix) {
#define ARGAND_IS(unrolled) radix == (unrolled) ||
  return ARGAND_FFT_UNROLLED_RADICES(ARGAND_IS) false;
#undef ARGAND_IS
}

/// For lines that go one to a lane.
struct LaneRecipe {
  enum class Method : std::uint8_t { cooley_tukey, rader, bluestein };

  Method method = Method::cooley_tukey;
  /// The length itself, or that of the convolution which replaces it.
  std::int64_t inner_length = 0;
  double cycles = impossible;  ///< For a group of lines.

  /// About how many the work area has. A convolution has two transforms.
  std::int64_t slots() const { return (method == Method::cooley_tukey ? 1 : 2) * inner_length; }
};

/// For a line that is folded into a matrix, whose columns and then rows go one to a lane.
struct LineRecipe {
  /// The length itself, or the greater one of Bluestein's convolution.
  std::int64_t inner_length = 0;
  std::int64_t rows = 0;
  double cycles = impossible;
};

class Planner {
 public:
  Planner(int lanes, std::int64_t scalar_bytes)
      : lanes_(lanes), slot_bytes_(2 * scalar_bytes * lanes) {}

  LaneRecipe lane_recipe(std::int64_t length);
  LineRecipe line_recipe(const Transform& transform);

  /// Whether a `FoldJob` can do a line with this many rows.
  bool folds_in_registers(const Transform& transform, std::int64_t rows) const;

  /// The radices, first to last, for a `LaneRecipe::inner_length`.
  std::vector<int> radices(std::int64_t length);

 private:
  struct Factoring {
    int radix;  ///< The last.
    int steps;
    double cycles;  ///< For a slot.
  };

  Factoring factoring(std::int64_t length);
  double sweep_cycles(std::int64_t slots) const;
  double butterfly_cycles(std::int64_t length, std::int64_t slots);
  LineRecipe folding(const Transform& transform);

  int lanes_;
  std::int64_t slot_bytes_;
  std::unordered_map<std::int64_t, Factoring> factorings_;
};

template <class T>
Planner planner_for() {
  return {active_kernels<T>().lanes, sizeof(T)};
}

}  // namespace argand::cpu::fft
