#include "argand/creation.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "argand/cast.hpp"
#include "argand/elementwise.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "ops/ranges.hpp"
#include "ops/signature.hpp"
#include "ops/write.hpp"

namespace argand {
namespace {

__extension__ using Int128 = __int128;

Int128 as_integer(const Scalar& number) {
  return number.dtype() == DType::uint64 ? Int128{number.to<std::uint64_t>()}
                                         : number.to<std::int64_t>();
}

Tensor arange_of_integers(Int128 start, Int128 stop, Int128 step, DType dtype, Device device) {
  const Int128 count = std::max<Int128>((stop - start + step + (step > 0 ? -1 : 1)) / step, 0);
  const auto length = static_cast<std::int64_t>(std::min<Int128>(count, INT64_MAX));
  const Int128 last = start + (count - 1) * step;
  const auto number = [](Int128 value) {
    return value < 0 ? Scalar(static_cast<std::int64_t>(value))
                     : Scalar(static_cast<std::uint64_t>(value));
  };
  if (length > 0) {
    require_fits("arange", number(start), dtype);
    require_fits("arange", number(last), dtype);
  }
  constexpr Int128 exact_double = Int128{1} << 52;
  if (is_inexact(dtype) && std::max({start, -start, last, -last}) < exact_double) {
    return real_range("arange", {{length, {static_cast<double>(start), static_cast<double>(step)}}},
                      dtype, device);
  }
  // Wrapping arithmetic is right for values past 2^63 too.
  const Tensor values = integer_range("arange", length, static_cast<std::int64_t>(start),
                                      static_cast<std::int64_t>(step), device);
  return to_dtype(std::max(start, last) > INT64_MAX ? astype(values, DType::uint64) : values,
                  dtype);
}

}  // namespace

Tensor empty(const Shape& shape, DType dtype, Device device) {
  return allocate_tensor("empty", shape, dtype, device);
}

Tensor zeros(const Shape& shape, DType dtype, Device device) {
  return full(shape, 0, dtype, device);
}

Tensor ones(const Shape& shape, DType dtype, Device device) {
  return full(shape, 1, dtype, device);
}

Tensor full(const Shape& shape, const Scalar& value, std::optional<DType> dtype, Device device) {
  Tensor result = make_tensor(new_view("full", shape, dtype.value_or(value.dtype()), device));
  require_fits("full", value, result.dtype());
  submit_conversion(value, view_of(result), true);
  return result;
}

Tensor empty_like(const Tensor& x, std::optional<DType> dtype) {
  return empty(x.shape(), dtype.value_or(x.dtype()), x.device());
}

Tensor zeros_like(const Tensor& x, std::optional<DType> dtype) { return full_like(x, 0, dtype); }

Tensor ones_like(const Tensor& x, std::optional<DType> dtype) { return full_like(x, 1, dtype); }

Tensor full_like(const Tensor& x, const Scalar& value, std::optional<DType> dtype) {
  return full(x.shape(), value, dtype.value_or(x.dtype()), x.device());
}

Tensor arange(const Scalar& start, const Scalar& stop, const Scalar& step,
              std::optional<DType> dtype, Device device) {
  const DType natural = promote_operands(std::array<Operand, 4>{0, start, stop, step});
  if (is_complex(natural))
    fail<TypeError>("arange", "its arguments must be real; linspace takes complex ends");
  if (step == 0) fail("arange", "the step must not be 0");
  if (is_integer(natural)) {
    return arange_of_integers(as_integer(start), as_integer(stop), as_integer(step),
                              dtype.value_or(natural), device);
  }
  const double first = start.to<double>();
  const double spacing = step.to<double>();
  const double count = std::ceil((stop.to<double>() - first) / spacing);
  if (!(count < 0x1p62))
    fail("arange", "from ", start, " to ", stop, " by ", step, " is too many values");
  return real_range("arange", {{static_cast<std::int64_t>(std::max(count, 0.0)), {first, spacing}}},
                    dtype.value_or(natural), device);
}

Tensor linspace(const Scalar& start, const Scalar& stop, std::int64_t count, bool endpoint,
                std::optional<DType> dtype, Device device) {
  if (count < 0) fail("linspace", "the number of values must not be negative, but is ", count);
  const DType natural = promote_operands(std::array<Operand, 3>{0.0, start, stop});
  require_keeps_imaginary("linspace", natural, dtype.value_or(natural));
  const auto first = start.to<complex128>();
  const auto last = stop.to<complex128>();
  // Ends of opposite signs may be further apart than a double reaches, but their halves are not.
  const double scale = std::isinf(std::abs(last - first)) ? 2 : 1;
  const auto intervals =
      static_cast<double>(std::max<std::int64_t>(endpoint ? count - 1 : count, 1));
  const complex128 origin = first / scale, step = (last / scale - origin) / intervals;
  const DType wanted = dtype.value_or(natural);
  // Floating values are rounded as they are made, unless there is more to do to them.
  const bool is_direct = is_real_floating(wanted) && scale == 1;
  const auto part = [&](double from, double by) {
    return real_range("linspace", {{count, {from, by}}}, is_direct ? wanted : DType::float64,
                      device);
  };
  Tensor values = part(origin.real(), step.real());
  if (is_complex(natural)) values = complex(values, part(origin.imag(), step.imag()));
  if (scale != 1) values = values * scale;
  if (count > 0) assign(select(values, 0, 0), start);
  if (endpoint && count > 1) assign(select(values, 0, -1), stop);
  return to_dtype(is_integer(wanted) ? floor(values) : values, wanted);
}

Tensor copy_elements(const void* elements, std::int64_t count, DType dtype, const Shape& shape) {
  const std::int64_t bytes = checked_nbytes("asarray", shape, dtype);
  if (count != shape.product()) fail("asarray", count, " values do not fill shape ", shape);
  Tensor result = allocate_tensor("asarray", shape, dtype);
  if (bytes > 0) std::memcpy(view_of(result).data(), elements, bytes);
  return result;
}

}  // namespace argand
