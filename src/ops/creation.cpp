#include "argand/creation.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <numeric>

#include "argand/cast.hpp"
#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "core/tensor_impl.hpp"
#include "ops/signature.hpp"
#include "ops/write.hpp"

namespace argand {
namespace {

/// 0, 1, ... count - 1.
Tensor host_iota(std::string_view op, std::int64_t count) {
  Tensor result = allocate_tensor(op, {count}, DType::int64);
  auto* values = view_of(result).as<std::int64_t>();
  parallel_for(count, 16 << 10, [values](std::int64_t begin, std::int64_t end) {
    std::iota(values + begin, values + end, begin);
  });
  return result;
}

/// A device makes a long range from a short one, as the sums of a column and a row.
Tensor iota(std::string_view op, std::int64_t count, Device device) {
  constexpr std::int64_t row = 1 << 12;
  if (device == Device::cpu || count <= row) return to_device(host_iota(op, count), device);
  checked_nbytes(op, {count}, DType::int64);
  const Tensor starts = expand_dims(iota(op, ceil_div(count, row), device) * row, {1});
  return slice(reshape(starts + iota(op, row, device), {-1}), 0, {0, count}).detach();
}

__extension__ using Int128 = __int128;

Int128 as_integer(const Scalar& number) {
  return number.dtype() == DType::uint64 ? Int128{number.to<std::uint64_t>()}
                                         : number.to<std::int64_t>();
}

Tensor integer_range(Int128 start, Int128 stop, Int128 step, DType dtype, Device device) {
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
  if (start == 0 && step == 1) return to_dtype(iota("arange", length, device), dtype);
  // Wrapping arithmetic is right for values past 2^63 too.
  const DType exact = std::max(start, last) > INT64_MAX ? DType::uint64 : DType::int64;
  return fuse([&] {
    const Tensor steps = iota("arange", length, device) * static_cast<std::int64_t>(step);
    return to_dtype(to_dtype(steps + static_cast<std::int64_t>(start), exact), dtype);
  });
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
    return integer_range(as_integer(start), as_integer(stop), as_integer(step),
                         dtype.value_or(natural), device);
  }
  const double first = start.to<double>();
  const double spacing = step.to<double>();
  const double count = std::ceil((stop.to<double>() - first) / spacing);
  if (!(count < 0x1p62))
    fail("arange", "from ", start, " to ", stop, " by ", step, " is too many values");
  return fuse([&] {
    const Tensor indices = iota("arange", static_cast<std::int64_t>(std::max(count, 0.0)), device);
    return to_dtype(indices * spacing + first, dtype.value_or(natural));
  });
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
  const auto number = [&](complex128 z) {
    return is_complex(natural) ? Scalar(z) : Scalar(z.real());
  };
  return fuse([&] {
    const Tensor indices = iota("linspace", count, device);
    Tensor values =
        indices * number((last / scale - first / scale) / intervals) + number(first / scale);
    values = where(indices == 0, start, scale == 1 ? values : values * scale);
    if (endpoint && count > 1) values = where(indices == count - 1, stop, values);
    return to_dtype(dtype && is_integer(*dtype) ? floor(values) : values, dtype.value_or(natural));
  });
}

Tensor copy_elements(const void* elements, std::int64_t count, DType dtype, const Shape& shape) {
  const std::int64_t bytes = checked_nbytes("asarray", shape, dtype);
  if (count != shape.product()) fail("asarray", count, " values do not fill shape ", shape);
  Tensor result = allocate_tensor("asarray", shape, dtype);
  if (bytes > 0) std::memcpy(view_of(result).data(), elements, bytes);
  return result;
}

}  // namespace argand
