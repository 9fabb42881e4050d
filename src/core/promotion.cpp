#include <algorithm>

#include "argand/dtype.hpp"
#include "argand/scalar.hpp"

namespace argand {
namespace {

DType promote_integers(DType a, DType b) {
  if (kind(a) == kind(b)) return itemsize(a) >= itemsize(b) ? a : b;
  if (kind(a) == DTypeKind::unsigned_int) std::swap(a, b);
  for (const DType wider : {DType::int16, DType::int32, DType::int64}) {
    if (itemsize(wider) >= itemsize(a) && itemsize(wider) > itemsize(b)) return wider;
  }
  return DType::float64;
}

/// The float that holds every value of both, as in NumPy. 64-bit integers get the nearest thing.
DType promote_integer_and_float(DType integer, DType real) {
  if (itemsize(integer) > 2 || real == DType::float64) return DType::float64;
  return itemsize(integer) == 1 && itemsize(real) == 2 ? real : DType::float32;
}

DType promote_reals(DType a, DType b) {
  if (a == b || b == DType::bool_) return a;
  if (a == DType::bool_) return b;
  if (is_integer(a) && is_integer(b)) return promote_integers(a, b);
  if (is_integer(a)) return promote_integer_and_float(a, b);
  if (is_integer(b)) return promote_integer_and_float(b, a);
  return a == DType::float64 || b == DType::float64 ? DType::float64 : DType::float32;
}

}  // namespace

DType complex_type(DType dtype) {
  if (!is_inexact(dtype)) return DType::complex128;
  for (const DType complex : {DType::complex128, DType::complex32, DType::bcomplex32}) {
    if (real_type(complex) == real_type(dtype)) return complex;
  }
  return DType::complex64;
}

DType promote_types(DType a, DType b) {
  if (a == b) return a;
  const DType real = promote_reals(real_type(a), real_type(b));
  return is_complex(a) || is_complex(b) ? complex_type(real) : real;
}

DType promote_types(DType dtype, const Scalar& scalar) {
  if (scalar.is_complex()) return complex_type(dtype);
  if (is_inexact(dtype)) return dtype;
  return dtype == DType::bool_ || is_inexact(scalar.dtype()) ? scalar.dtype() : dtype;
}

std::optional<DType> dtype_from_name(std::string_view name) {
  const auto* row = std::ranges::find(dtype_table, name, &DTypeInfo::name);
  return row == dtype_table.end() ? std::nullopt : std::optional(row->dtype);
}

}  // namespace argand
