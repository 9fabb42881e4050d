#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

// One row per dtype. `compute` is the dtype that its arithmetic runs in; `part` is the dtype of one
// component. A dtype with no safetensors name is stored as pairs of its part.
// clang-format off
#define ARGAND_DTYPES(X) \
  /* enumerator      C++ type              kind          bits compute     part             safetensors    DLPack */ \
  X(bool_,           bool,                 boolean,      8,   bool_,      bool_,           "BOOL",        6)  \
  X(int8,            std::int8_t,          signed_int,   8,   int8,       int8,            "I8",          0)  \
  X(int16,           std::int16_t,         signed_int,   16,  int16,      int16,           "I16",         0)  \
  X(int32,           std::int32_t,         signed_int,   32,  int32,      int32,           "I32",         0)  \
  X(int64,           std::int64_t,         signed_int,   64,  int64,      int64,           "I64",         0)  \
  X(uint8,           std::uint8_t,         unsigned_int, 8,   uint8,      uint8,           "U8",          1)  \
  X(uint16,          std::uint16_t,        unsigned_int, 16,  uint16,     uint16,          "U16",         1)  \
  X(uint32,          std::uint32_t,        unsigned_int, 32,  uint32,     uint32,          "U32",         1)  \
  X(uint64,          std::uint64_t,        unsigned_int, 64,  uint64,     uint64,          "U64",         1)  \
  X(float4_e2m1fn,   float4_e2m1fn,        real,         4,   float32,    float4_e2m1fn,   "F4",          17) \
  X(float6_e2m3fn,   float6_e2m3fn,        real,         6,   float32,    float6_e2m3fn,   "F6_E2M3",     15) \
  X(float6_e3m2fn,   float6_e3m2fn,        real,         6,   float32,    float6_e3m2fn,   "F6_E3M2",     16) \
  X(float8_e4m3fn,   float8_e4m3fn,        real,         8,   float32,    float8_e4m3fn,   "F8_E4M3",     10) \
  X(float8_e4m3fnuz, float8_e4m3fnuz,      real,         8,   float32,    float8_e4m3fnuz, "F8_E4M3FNUZ", 11) \
  X(float8_e5m2,     float8_e5m2,          real,         8,   float32,    float8_e5m2,     "F8_E5M2",     12) \
  X(float8_e5m2fnuz, float8_e5m2fnuz,      real,         8,   float32,    float8_e5m2fnuz, "F8_E5M2FNUZ", 13) \
  X(float8_e8m0fnu,  float8_e8m0fnu,       real,         8,   float32,    float8_e8m0fnu,  "F8_E8M0",     14) \
  X(float16,         float16,              real,         16,  float32,    float16,         "F16",         2)  \
  X(bfloat16,        bfloat16,             real,         16,  float32,    bfloat16,        "BF16",        4)  \
  X(float32,         float,                real,         32,  float32,    float32,         "F32",         2)  \
  X(float64,         double,               real,         64,  float64,    float64,         "F64",         2)  \
  X(complex32,       complex32,            complex,      32,  complex64,  float16,         "",            5)  \
  X(bcomplex32,      bcomplex32,           complex,      32,  complex64,  bfloat16,        "",            18) \
  X(complex64,       std::complex<float>,  complex,      64,  complex64,  float32,         "C64",         5)  \
  X(complex128,      std::complex<double>, complex,      128, complex128, float64,         "",            5)
// clang-format on

namespace argand {

/// The type of a tensor's elements.
enum class DType : std::uint8_t {
#define ARGAND_ROW(name, ...) name,
  ARGAND_DTYPES(ARGAND_ROW)
#undef ARGAND_ROW
};

enum class DTypeKind : std::uint8_t { boolean, signed_int, unsigned_int, real, complex };

/// A row of the dtype table.
struct DTypeInfo {
  DType dtype;
  std::string_view name;
  DTypeKind kind;
  int bits;
  DType compute;
  DType part;
  std::string_view safetensors_name;
  int dlpack_code;
};

/// In the order of `DType`.
inline constexpr std::array dtype_table{
#define ARGAND_ROW(name, type, kind, bits, compute, part, file_name, code) \
  DTypeInfo{DType::name,     DType::name == DType::bool_ ? "bool" : #name, \
            DTypeKind::kind, bits,                                         \
            DType::compute,  DType::part,                                  \
            file_name,       code},
    ARGAND_DTYPES(ARGAND_ROW)
#undef ARGAND_ROW
};

/// A dtype's row, and two of its columns.
constexpr const DTypeInfo& info(DType dtype) {
  return dtype_table[static_cast<std::size_t>(dtype)];
}
constexpr std::string_view name(DType dtype) { return info(dtype).name; }
constexpr DTypeKind kind(DType dtype) { return info(dtype).kind; }

/// Bytes per element in a tensor. 4- and 6-bit values take one byte each, so that strides work.
constexpr std::int64_t itemsize(DType dtype) { return (info(dtype).bits + 7) / 8; }

/// Tests of the kind. Inexact means real floating or complex, and bool is no integer.
constexpr bool is_complex(DType dtype) { return kind(dtype) == DTypeKind::complex; }
constexpr bool is_real_floating(DType dtype) { return kind(dtype) == DTypeKind::real; }
constexpr bool is_inexact(DType dtype) { return is_real_floating(dtype) || is_complex(dtype); }
constexpr bool is_integer(DType dtype) { return !is_inexact(dtype) && dtype != DType::bool_; }

/// The dtype that arithmetic on `dtype` runs in.
constexpr DType compute_type(DType dtype) { return info(dtype).compute; }

/// Whether `dtype` is only stored, and computes in float32 or complex64.
constexpr bool is_narrow(DType dtype) { return compute_type(dtype) != dtype; }

/// The dtype of one component: float32 for complex64, and `dtype` itself if it is not complex.
constexpr DType real_type(DType dtype) { return info(dtype).part; }

/// The complex dtype that `dtype` promotes to beside a weak complex number.
DType complex_type(DType dtype);

/// The dtype of an operation on tensors of dtypes `a` and `b`.
DType promote_types(DType a, DType b);

/// The inverse of `name`, and empty for an unknown one.
std::optional<DType> dtype_from_name(std::string_view name);

/// Element types that C++ lacks. They are defined in <argand/element.hpp>.
template <DType D>
struct SmallFloat;
template <class Part>
struct SmallComplex;

using float4_e2m1fn = SmallFloat<DType::float4_e2m1fn>;
using float6_e2m3fn = SmallFloat<DType::float6_e2m3fn>;
using float6_e3m2fn = SmallFloat<DType::float6_e3m2fn>;
using float8_e4m3fn = SmallFloat<DType::float8_e4m3fn>;
using float8_e4m3fnuz = SmallFloat<DType::float8_e4m3fnuz>;
using float8_e5m2 = SmallFloat<DType::float8_e5m2>;
using float8_e5m2fnuz = SmallFloat<DType::float8_e5m2fnuz>;
using float8_e8m0fnu = SmallFloat<DType::float8_e8m0fnu>;
using float16 = SmallFloat<DType::float16>;
using bfloat16 = SmallFloat<DType::bfloat16>;
using complex32 = SmallComplex<float16>;
using bcomplex32 = SmallComplex<bfloat16>;
using complex64 = std::complex<float>;
using complex128 = std::complex<double>;

namespace detail {
template <class T>
struct DTypeOf;
template <DType D>
struct ElementOf;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ARGAND_ROW(name, element, ...)                                     \
  template <>                                                              \
  struct DTypeOf<element> : std::integral_constant<DType, DType::name> {}; \
  template <>                                                              \
  struct ElementOf<DType::name> : std::type_identity<element> {};
// NOLINTEND(bugprone-macro-parentheses)
ARGAND_DTYPES(ARGAND_ROW)
#undef ARGAND_ROW
}  // namespace detail

/// A C++ type that a tensor can hold.
template <class T>
concept Element = requires { detail::DTypeOf<std::remove_cv_t<T>>::value; };

/// The dtype whose elements are `T`.
template <Element T>
inline constexpr DType dtype_of = detail::DTypeOf<std::remove_cv_t<T>>::value;

/// The type of the elements of `D`.
template <DType D>
using element_t = typename detail::ElementOf<D>::type;

/// Calls `function(std::type_identity<T>{})` with the element type of `dtype`.
template <class Function>
decltype(auto) visit_dtype(DType dtype, Function&& function) {
  switch (dtype) {
#define ARGAND_ROW(name, ...) \
  case DType::name:           \
    return function(std::type_identity<element_t<DType::name>>{});
    ARGAND_DTYPES(ARGAND_ROW)
#undef ARGAND_ROW
  }
  __builtin_unreachable();
}

}  // namespace argand
