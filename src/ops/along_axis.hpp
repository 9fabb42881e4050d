#pragma once

#include "argand/views.hpp"

namespace argand {

/// A vector as a view with `ndim` axes that runs along one of them, and so broadcasts on the rest.
inline Tensor along_axis(const Tensor& vector, std::int64_t axis, int ndim) {
  Shape shape = Shape::filled(ndim, 1);
  shape[axis] = vector.size();
  return reshape(vector, shape);
}

}  // namespace argand
