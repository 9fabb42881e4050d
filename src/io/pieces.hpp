#pragma once

#include <cstdint>

#include "core/view.hpp"

// Data that cannot move between a file and a tensor as it is moves in pieces of bounded size.

namespace argand::io {

inline constexpr std::int64_t max_piece_bytes = 4 << 20;

inline std::int64_t nbytes(const View& view) { return view.shape.product() * itemsize(view.dtype); }

/// `length` positions along `axis`, from `start`.
inline View narrow(View view, int axis, std::int64_t start, std::int64_t length) {
  view.offset += start * view.strides[axis] * itemsize(view.dtype);
  view.shape[axis] = length;
  return view;
}

}  // namespace argand::io
