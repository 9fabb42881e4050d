#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "cpu/fft/transform.hpp"
#include "engine/step.hpp"

namespace argand::cpu::fft {

/// A transform that is planned for a whole stack, so that it rounds as it would there, and then run
/// on slabs of the first axis.
class SlabTransform {
 public:
  static std::unique_ptr<const SlabTransform> plan(const engine::Step& step);

  virtual ~SlabTransform() = default;

  /// Whether it can run, if its step has a second input.
  virtual bool takes_factors() const = 0;
  /// The least thickness that fills the SIMD lanes.
  virtual std::int64_t least_thickness() const = 0;
  /// `factors` is the second input, if the step has one.
  virtual void run_slab(std::int64_t thickness, std::byte* input, const std::byte* factors,
                        std::byte* output, Threads threads) const = 0;
};

}  // namespace argand::cpu::fft
