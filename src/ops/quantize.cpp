#include "argand/quantize.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "argand/cast.hpp"
#include "argand/float_format.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/bit_packing.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "engine/quantize.hpp"

namespace argand {
namespace {

/// In the order of `QuantFormat`.
constexpr std::array<QuantFormatInfo, quant_format_count> formats{{
    {"mxfp8_e4m3", DType::float8_e4m3fn, DType::float8_e8m0fnu, 32},
    {"mxfp8_e5m2", DType::float8_e5m2, DType::float8_e8m0fnu, 32},
    {"mxfp6_e2m3", DType::float6_e2m3fn, DType::float8_e8m0fnu, 32},
    {"mxfp6_e3m2", DType::float6_e3m2fn, DType::float8_e8m0fnu, 32},
    {"mxfp4", DType::float4_e2m1fn, DType::float8_e8m0fnu, 32},
    {"nvfp4", DType::float4_e2m1fn, DType::float8_e4m3fn, 16},
    {"fp8_128x128", DType::float8_e4m3fn, DType::float32, 128, 128},
}};

std::int64_t parts_per_value(DType dtype) { return is_complex(dtype) ? 2 : 1; }

/// The shapes of the parts that stand for values of `shape` and `dtype`.
struct PartShapes {
  Shape data;
  Shape scales;

  PartShapes(const QuantFormatInfo& format, const Shape& shape, DType dtype)
      : data(shape), scales(shape) {
    const std::int64_t codes = shape.back() * parts_per_value(dtype);
    data.back() = packed_bytes(codes, info(format.element).bits);
    scales.back() = ceil_div(codes, format.block_columns);
    if (format.block_rows > 1) {
      scales[shape.size() - 2] = ceil_div(shape[shape.size() - 2], format.block_rows);
    }
  }
};

/// The row-major view of `x`, with the parts of complex values alternating along the last axis.
View real_view(const Tensor& x) {
  View view = engine::read(x);
  view.shape.back() *= parts_per_value(view.dtype);
  for (std::int64_t& stride : view.strides) stride *= parts_per_value(view.dtype);
  view.strides.back() = 1;
  view.dtype = real_type(view.dtype);
  return view;
}

double nvfp4_global_scale(const engine::BlockCodec& codec, const View& values,
                          std::optional<double> chosen) {
  constexpr float least = std::numeric_limits<float>::min();
  if (!chosen) {
    const QuantFormatInfo& format = info(QuantFormat::nvfp4);
    const double range = float_format(format.element).max * float_format(format.scale).max;
    return std::max(codec.largest_finite(values) / static_cast<float>(range), least);
  }
  if (!(*chosen >= least && *chosen <= std::numeric_limits<float>::max())) {
    fail("quantize", "global_scale must be a positive normal float32, not ", *chosen);
  }
  return static_cast<float>(*chosen);
}

Tensor dequantize_from(const QuantizedTensor& x, std::int64_t first_row, const Shape& shape,
                       DType dtype) {
  if (!is_inexact(dtype) || is_complex(dtype) != is_complex(x.dtype())) {
    fail<TypeError>("dequantize", "values that were ", x.dtype(), " need a ",
                    is_complex(x.dtype()) ? "complex" : "real floating", " dtype, not ", dtype);
  }
  const auto& codec = engine::backend<engine::BlockCodec>("dequantize", x.data().device());
  Tensor result = allocate_tensor("dequantize", shape, dtype, x.data().device());
  codec.dequantize(
      {info(x.format()), engine::read(x.data()), engine::read(x.scales()), x.global_scale()},
      first_row, real_view(result));
  autograd::record_no_derivative("quantize", {x.scales()}, {result});
  return result;
}

}  // namespace

const QuantFormatInfo& info(QuantFormat format) { return formats.at(static_cast<int>(format)); }

QuantFormat quant_format_from_name(std::string_view name) {
  if (name == "mxfp8") return QuantFormat::mxfp8_e4m3;
  if (name == "mxfp6") return QuantFormat::mxfp6_e2m3;
  std::string known = "mxfp8, mxfp6";
  for (int i = 0; i < quant_format_count; ++i) {
    if (formats[i].name == name) return static_cast<QuantFormat>(i);
    known += text_of(", ", formats[i].name);
  }
  fail("quantize", "there is no format '", name, "'; the formats are ", known);
}

QuantizedTensor::QuantizedTensor(QuantFormat format, const Tensor& data, const Tensor& scales,
                                 double global_scale, DType dtype,
                                 std::optional<std::int64_t> length)
    : format_(format), dtype_(dtype), global_scale_(global_scale) {
  constexpr std::string_view op = "QuantizedTensor";
  const QuantFormatInfo& row = info(format);
  const int bits = info(row.element).bits;
  if (!is_inexact(dtype)) fail<TypeError>(op, "dtype must be floating or complex, not ", dtype);
  if (kind(data.dtype()) != DTypeKind::unsigned_int && (data.dtype() != row.element || bits < 8)) {
    fail<TypeError>(op, row.name, " data must be packed in unsigned integers, not ", data.dtype());
  }
  if (scales.dtype() != row.scale && (scales.dtype() != DType::uint8 || itemsize(row.scale) > 1)) {
    fail<TypeError>(op, row.name, " scales must be ", row.scale, ", not ", scales.dtype());
  }
  if (data.ndim() < (row.block_rows > 1 ? 2 : 1)) {
    fail(op, row.name, " data of shape ", data.shape(), " has too few axes");
  }
  if (data.device() != scales.device()) fail(op, "data and scales are on different devices");
  if (!std::isfinite(global_scale)) fail(op, "the global scale is ", global_scale);

  data_ = view(ascontiguousarray(data.detach()), DType::uint8);
  scales_ = view(ascontiguousarray(scales.detach()), row.scale);
  shape_ = data_.shape();
  const std::int64_t bytes = shape_.back();
  if (bytes > std::numeric_limits<std::int64_t>::max() / 8) fail(op, "its rows are too long");
  const std::int64_t room = bytes * 8 / bits / parts_per_value(dtype);
  shape_.back() = length.value_or(room);
  if (shape_.back() < 0 || shape_.back() > room ||
      PartShapes(row, shape_, dtype).data != data_.shape()) {
    fail(op, "rows of ", bytes, " bytes do not hold exactly ", shape_.back(), " ", dtype,
         " values in ", row.name);
  }
  if (const Shape expected = PartShapes(row, shape_, dtype).scales; expected != scales.shape()) {
    fail(op, row.name, " values of shape ", shape_, " need scales of shape ", expected, ", not ",
         scales.shape());
  }
}

QuantizedTensor quantize(const Tensor& x, QuantFormat format, const QuantizeOptions& options) {
  constexpr std::string_view op = "quantize";
  const QuantFormatInfo& row = info(format);
  if (!is_inexact(x.dtype())) fail<TypeError>(op, "x must be floating or complex, not ", x.dtype());
  if (x.ndim() == 0) fail(op, "blocks lie along the last axis, and x has no axis");
  if (row.block_rows > 1) fail(op, row.name, " is only read from checkpoints; use mxfp8");
  if (options.global_scale && format != QuantFormat::nvfp4) {
    fail(op, row.name, " has no global scale");
  }

  const auto& codec = engine::backend<engine::BlockCodec>(op, x.device());
  const Tensor contiguous = ascontiguousarray(x.detach());
  const View values = real_view(contiguous);
  const double global_scale =
      format == QuantFormat::nvfp4 ? nvfp4_global_scale(codec, values, options.global_scale) : 1;
  const PartShapes shapes(row, x.shape(), x.dtype());
  const Tensor data = allocate_tensor(op, shapes.data, DType::uint8, x.device());
  const Tensor scales = allocate_tensor(op, shapes.scales, row.scale, x.device());
  codec.quantize(values, options.scale_rule, {row, view_of(data), view_of(scales), global_scale});
  QuantizedTensor result(format, data, scales, global_scale, x.dtype(), x.shape().back());
  // Quantising a parameter is fine until a gradient comes back for it, which the scales then
  // refuse.
  autograd::record_no_derivative(op, {x}, {result.scales()});
  return result;
}

Tensor dequantize(const QuantizedTensor& x, std::optional<DType> dtype) {
  return dequantize_from(x, 0, x.shape(), dtype.value_or(x.dtype()));
}

Tensor dequantize_rows(const QuantizedTensor& x, std::int64_t start, std::int64_t stop,
                       std::optional<DType> dtype) {
  const std::int64_t rows = Shape(x.shape().begin(), x.shape().end() - 1).product();
  if (start < 0 || stop < start || stop > rows) {
    fail<IndexError>("dequantize_rows", "rows ", start, " to ", stop, " are not among the ", rows,
                     " of shape ", x.shape());
  }
  return dequantize_from(x, start, {stop - start, x.shape().back()}, dtype.value_or(x.dtype()));
}

}  // namespace argand
