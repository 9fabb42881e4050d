#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "argand/dtype.hpp"
#include "argand/scalar.hpp"

namespace argand {

struct FloatInfo {
  DType dtype;
  int bits;
  double eps;
  double max;
  double min;
  double smallest_normal;
  double smallest_subnormal;
};

struct IntegerInfo {
  DType dtype;
  int bits;
  std::uint64_t max;
  std::int64_t min;
};

/// The limits of a floating dtype, or of a complex one's parts.
FloatInfo finfo(DType dtype);
/// The limits of an integer dtype.
IntegerInfo iinfo(DType dtype);

/// Whether `from` promotes to `to`.
inline bool can_cast(DType from, DType to) { return promote_types(from, to) == to; }

/// Whether it is of the kind "bool", "signed integer", "unsigned integer", "integral", "real
/// floating", "complex floating" or "numeric".
bool isdtype(DType dtype, std::string_view kind);

/// The dtype of an operation on tensors of `dtypes` and on weak `numbers`.
DType result_type(const std::vector<DType>& dtypes, const std::vector<Scalar>& numbers = {});

}  // namespace argand
