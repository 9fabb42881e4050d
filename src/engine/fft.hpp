#pragma once

#include <cstdint>

#include "argand/shape.hpp"
#include "core/view.hpp"

namespace argand::engine {

enum class FftForm : std::uint8_t {
  complex,
  from_real,  ///< n real samples to the first n / 2 + 1 frequencies.
  to_real,    ///< The reverse. The imaginary parts that symmetry forbids are ignored.
};

struct FftProblem {
  FftForm form;
  /// Distinct, counted from the front, and at least one. The last is a real form's halved axis.
  Axes axes;
  /// Whether the exponent's sign is positive.
  bool inverse;
  /// Whether the origin of every axis but a halved one is at n / 2, and not at 0.
  bool centered;
  double scale;
  /// If the views are a slab of a larger batch, its number of elements. The method, and so the
  /// rounding, must be those of the whole.
  std::int64_t whole_size = 0;
};

class FftKernels {
 public:
  virtual ~FftKernels() = default;

  /// The views are not empty, have one precision, single or double, and have one shape but for a
  /// halved axis. `output` is row-major. In the complex form it may be the same view as `input`;
  /// otherwise they share no memory.
  virtual void transform(const FftProblem& problem, const View& input,
                         const View& output) const = 0;

  /// False if centring and scaling take passes of their own. Where they can be, they are then left
  /// to elementwise ops, which fuse with the caller's.
  virtual bool adjusts_in_passing() const { return true; }
};

}  // namespace argand::engine
