#include "argand/type_info.hpp"

#include "argand/float_format.hpp"
#include "core/fail.hpp"

namespace argand {

FloatInfo finfo(DType dtype) {
  if (!is_inexact(dtype)) fail<TypeError>("finfo", dtype, " is not a floating dtype");
  const DType part = real_type(dtype);
  const FloatFormat& f = float_format(part);
  return {part, info(part).bits, f.eps, f.max, f.lowest, f.smallest_normal, f.smallest_subnormal};
}

IntegerInfo iinfo(DType dtype) {
  if (!is_integer(dtype)) fail<TypeError>("iinfo", dtype, " is not an integer dtype");
  const int bits = info(dtype).bits;
  const std::uint64_t all_ones = UINT64_MAX >> (64 - bits);
  if (kind(dtype) == DTypeKind::unsigned_int) return {dtype, bits, all_ones, 0};
  return {dtype, bits, all_ones / 2, -static_cast<std::int64_t>(all_ones / 2) - 1};
}

bool isdtype(DType dtype, std::string_view wanted) {
  if (wanted == "bool") return dtype == DType::bool_;
  if (wanted == "signed integer") return kind(dtype) == DTypeKind::signed_int;
  if (wanted == "unsigned integer") return kind(dtype) == DTypeKind::unsigned_int;
  if (wanted == "integral") return is_integer(dtype);
  if (wanted == "real floating") return is_real_floating(dtype);
  if (wanted == "complex floating") return is_complex(dtype);
  if (wanted == "numeric") return dtype != DType::bool_;
  fail("isdtype", "'", wanted,
       "' is not a kind: use 'bool', 'signed integer', 'unsigned integer', 'integral', "
       "'real floating', 'complex floating' or 'numeric'");
}

DType result_type(const std::vector<DType>& dtypes, const std::vector<Scalar>& numbers) {
  if (dtypes.empty() && numbers.empty()) fail("result_type", "it needs at least one argument");
  DType result = DType::bool_;
  for (const DType dtype : dtypes) result = promote_types(result, dtype);
  for (const Scalar& number : numbers) result = promote_types(result, number);
  return result;
}

}  // namespace argand
