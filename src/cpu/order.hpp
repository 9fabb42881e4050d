#pragma once

#include <cstdint>

#include "argand/dtype.hpp"

namespace argand::cpu {

/// The xor that turns a real dtype's order, or its reverse, into that of floats or signed integers.
inline std::uint64_t order_flip(DType dtype, bool reverse) {
  const std::uint64_t sign = std::uint64_t{1} << (8 * itemsize(dtype) - 1);
  if (is_inexact(dtype)) return reverse ? sign : 0;
  return (kind(dtype) == DTypeKind::unsigned_int ? sign : 0) ^ (reverse ? sign | (sign - 1) : 0);
}

}  // namespace argand::cpu
