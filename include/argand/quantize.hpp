#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "argand/tensor.hpp"

// Block-scaled formats: neighbours along the last axis share a scale. The real and imaginary parts
// of a complex row alternate, so the two parts of a value always share theirs.

namespace argand {

enum class QuantFormat : std::uint8_t {
  mxfp8_e4m3,
  mxfp8_e5m2,
  mxfp6_e2m3,
  mxfp6_e3m2,
  mxfp4,
  nvfp4,
  /// DeepSeek-V3's: one float32 scale per 128 x 128 values. It is only read from checkpoints.
  fp8_128x128,
};

/// The number of `QuantFormat`s.
inline constexpr int quant_format_count = 7;

struct QuantFormatInfo {
  std::string_view name;
  DType element;
  DType scale;
  std::int64_t block_columns;
  std::int64_t block_rows = 1;
};

/// A format's name, dtypes and block.
const QuantFormatInfo& info(QuantFormat format);

/// "mxfp8" means "mxfp8_e4m3", and "mxfp6" means "mxfp6_e2m3". Throws `ValueError` if unknown.
QuantFormat quant_format_from_name(std::string_view name);

/// Packed elements and their scales. A value is element x scale x global scale, in float32.
class QuantizedTensor {
 public:
  /// Shares the parts' memory if they are contiguous. `data` holds each row's packed codes in
  /// unsigned integers, and `scales` has the format's scale dtype or holds its bits in uint8.
  /// `length`, that of the last axis, is by default all that `data` has room for.
  QuantizedTensor(QuantFormat format, const Tensor& data, const Tensor& scales,
                  double global_scale = 1, DType dtype = DType::float32,
                  std::optional<std::int64_t> length = {});

  QuantFormat format() const { return format_; }
  /// The shape and the dtype of the values that it stands for.
  const Shape& shape() const { return shape_; }
  DType dtype() const { return dtype_; }
  /// uint8. Each row starts on a byte, with its first code in the lowest bits.
  const Tensor& data() const { return data_; }
  const Tensor& scales() const { return scales_; }
  double global_scale() const { return global_scale_; }
  std::int64_t nbytes() const { return data_.nbytes() + scales_.nbytes(); }

 private:
  QuantFormat format_;
  Shape shape_;
  DType dtype_;
  Tensor data_;
  Tensor scales_;
  double global_scale_;
};

enum class ScaleRule : std::uint8_t {
  /// MX: 2^(floor(log2(amax)) - emax), as the OCP specifies. NVFP4: the nearest to amax / 6.
  standard,
  /// The least scale at which no element is clipped.
  ceil,
};

struct QuantizeOptions {
  ScaleRule scale_rule = ScaleRule::standard;
  /// For NVFP4. By default it gives the block of the largest finite value the largest scale.
  std::optional<double> global_scale = {};
};

/// Packs `x`. Elements round to nearest even, and saturate. A value that is NaN, or infinite in
/// float32, makes its block NaN. It has no derivative: a gradient that comes back for `x` is an
/// error.
QuantizedTensor quantize(const Tensor& x, QuantFormat format, const QuantizeOptions& options = {});

/// The values, by default in the dtype that they had.
Tensor dequantize(const QuantizedTensor& x, std::optional<DType> dtype = {});

/// Rows [start, stop) alone, as a matrix. Rows are counted through all axes but the last.
Tensor dequantize_rows(const QuantizedTensor& x, std::int64_t start, std::int64_t stop,
                       std::optional<DType> dtype = {});

/// Plain tensors, with names that start with `name`, which any file format can hold.
std::map<std::string, Tensor> to_dict(const QuantizedTensor& x, const std::string& name);

/// The weight `name` as `to_dict` wrote it, or as it lies in a gpt-oss, ModelOpt,
/// compressed-tensors or DeepSeek-V3 checkpoint. The names that are present tell which.
QuantizedTensor quantized_from_dict(const std::map<std::string, Tensor>& tensors,
                                    const std::string& name);

/// The same, asking `find` for each tensor, so that a file need not be loaded whole.
using TensorFinder = std::function<std::optional<Tensor>(const std::string& name)>;
QuantizedTensor quantized_from_dict(const TensorFinder& find, const std::string& name);

}  // namespace argand
