#pragma once

#include <complex>
#include <concepts>
#include <cstdint>
#include <string>
#include <variant>

#include "argand/dtype.hpp"

namespace argand {

/// One number: a bool, an integer, a real or a complex value. Beside a tensor it is weak: it has a
/// kind but no precision, as a Python number does in NumPy.
class Scalar {
 public:
  /// `std::uint64_t` holds only the integers that `std::int64_t` cannot.
  using Value = std::variant<bool, std::int64_t, std::uint64_t, double, std::complex<double>>;

  Scalar() : value_(std::int64_t{0}) {}
  Scalar(bool value) : value_(value) {}
  template <std::signed_integral T>
  Scalar(T value) : value_(std::int64_t{value}) {}
  template <std::unsigned_integral T>
  Scalar(T value) : value_(std::uint64_t{value}) {
    if (std::uint64_t{value} <= INT64_MAX) value_ = static_cast<std::int64_t>(value);
  }
  template <std::floating_point T>
  Scalar(T value) : value_(static_cast<double>(value)) {}
  template <std::floating_point T>
  Scalar(std::complex<T> value) : value_(std::complex<double>(value)) {}
  template <DType D>
  Scalar(SmallFloat<D> value) : value_(static_cast<double>(value)) {}
  template <class Part>
  Scalar(SmallComplex<Part> value) : value_(static_cast<std::complex<double>>(value)) {}
  Scalar(const void*) = delete;

  /// Reads one element of `dtype`.
  static Scalar load(DType dtype, const void* element);

  /// Writes one element of `dtype`, as `convert` does: rounded once, and not checked.
  void store(DType dtype, void* element) const;

  const Value& value() const { return value_; }

  /// The dtype that it has alone: bool, int64, uint64, float64 or complex128.
  DType dtype() const {
    constexpr std::array dtypes{DType::bool_, DType::int64, DType::uint64, DType::float64,
                                DType::complex128};
    return dtypes[value_.index()];
  }
  bool is_complex() const { return argand::is_complex(dtype()); }

  /// Whether `dtype` cannot hold the value, as `overflows` judges it.
  bool overflows(DType dtype) const;

  /// The value as `T`. Throws `OverflowError` if `T` cannot hold it.
  template <Element T>
  T to() const {
    T result;
    store_checked(dtype_of<T>, &result);
    return result;
  }

  /// As `store`, but throws `OverflowError` if `dtype` cannot hold the value.
  void store_checked(DType dtype, void* element) const;

  /// Throws `TypeError` for a bool, and `OverflowError` if no 64-bit integer holds the result.
  Scalar operator-() const;

  /// Compares values exactly, whatever their kinds.
  friend bool operator==(const Scalar& a, const Scalar& b);

 private:
  Value value_;
};

/// The dtype of an operation on a tensor of `dtype` and the weak number `scalar`.
DType promote_types(DType dtype, const Scalar& scalar);

/// Writes `scalar` as Python would.
std::string to_string(const Scalar& scalar);

}  // namespace argand
