#pragma once

#include "core/view.hpp"

namespace argand::engine {

/// `interp` in one pass. It only saves time: without it, the op is composed from others.
class Interpolator {
 public:
  virtual ~Interpolator() = default;

  /// The views are contiguous and of one precision, single or double, and `out` has the dtype of
  /// `fp`. Returns false, leaving the work to the composed op, if `xp` falls or a result is not
  /// finite.
  virtual bool try_interpolate(const View& x, const View& xp, const View& fp,
                               const View& out) const = 0;
};

}  // namespace argand::engine
