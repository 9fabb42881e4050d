#include "argand/creation.hpp"
#include "argand/quantize.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"

// How quantised weights lie in a dictionary of plain tensors: our layout, and four of others.

namespace argand {
namespace {

/// The tensors whose names are one weight's name and a suffix.
class WeightParts {
 public:
  WeightParts(const TensorFinder& find, const std::string& name) : find_(find), name_(name) {}

  std::optional<Tensor> find(std::string_view suffix) const {
    return find_(text_of(name_, suffix));
  }

  Tensor get(std::string_view suffix) const {
    std::optional<Tensor> tensor = find(suffix);
    if (!tensor) refuse("the tensor '", name_, suffix, "' is missing");
    return *std::move(tensor);
  }

  double number(const Tensor& tensor) const {
    if (tensor.size() != 1 || !is_real_floating(tensor.dtype())) {
      refuse("its global scale must be one float, not ", tensor.dtype(), " of shape ",
             tensor.shape());
    }
    return tensor.item<double>();
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... cause) const {
    fail(text_of("quantised weight '", name_, "'"), cause...);
  }

 private:
  const TensorFinder& find_;
  const std::string& name_;
};

QuantizedTensor read_own(const WeightParts& parts, const Tensor& like) {
  if (like.ndim() != 2) parts.refuse("its '_like' tensor has shape ", like.shape());
  for (int i = 0; i < quant_format_count; ++i) {
    const auto format = static_cast<QuantFormat>(i);
    if (const auto data = parts.find(text_of('_', info(format).name))) {
      const double global_scale = parts.number(parts.get("_global_scale"));
      return {format, *data, parts.get("_scales"), global_scale, like.dtype(), like.shape(1)};
    }
  }
  parts.refuse("its packed data is missing");
}

QuantizedTensor read_gpt_oss(const WeightParts& parts, const Tensor& blocks) {
  constexpr std::int64_t block_bytes = 16;
  if (blocks.dtype() != DType::uint8 || blocks.ndim() < 2 || blocks.shape(-1) != block_bytes) {
    parts.refuse("its blocks must be uint8 of shape (..., 16), not ", blocks.dtype(), " of shape ",
                 blocks.shape());
  }
  Shape rows = blocks.shape();
  rows.pop_back();
  rows.back() *= block_bytes;
  return {QuantFormat::mxfp4, reshape(blocks, rows), parts.get("_scales")};
}

}  // namespace

std::map<std::string, Tensor> to_dict(const QuantizedTensor& x, const std::string& name) {
  return {{text_of(name, '_', info(x.format()).name), x.data()},
          {name + "_scales", x.scales()},
          {name + "_global_scale", full({}, x.global_scale())},
          // It holds nothing, but records the values' dtype and the length of their rows.
          {name + "_like", empty({0, x.shape().back()}, x.dtype())}};
}

QuantizedTensor quantized_from_dict(const TensorFinder& find, const std::string& name) {
  const WeightParts parts(find, name);
  if (const auto like = parts.find("_like")) return read_own(parts, *like);
  if (const auto blocks = parts.find("_blocks")) return read_gpt_oss(parts, *blocks);
  if (const auto factor = parts.find("_scale_2")) {  // ModelOpt
    return {QuantFormat::nvfp4, parts.get(""), parts.get("_scale"), parts.number(*factor)};
  }
  if (const auto data = parts.find("_packed")) {  // compressed-tensors
    // Multiplying by a float's reciprocal in double rounds to the same float as dividing by it.
    const double factor = 1 / parts.number(parts.get("_global_scale"));
    return {QuantFormat::nvfp4, *data, parts.get("_scale"), factor};
  }
  if (const auto scales = parts.find("_scale_inv")) {  // DeepSeek-V3
    return {QuantFormat::fp8_128x128, parts.get(""), *scales};
  }
  parts.refuse(
      "no tensor has this name followed by _like, _blocks, _scale_2, _packed or _scale_inv");
}

QuantizedTensor quantized_from_dict(const std::map<std::string, Tensor>& tensors,
                                    const std::string& name) {
  const auto find = [&](const std::string& key) {
    const auto entry = tensors.find(key);
    return entry == tensors.end() ? std::nullopt : std::optional(entry->second);
  };
  return quantized_from_dict(find, name);
}

}  // namespace argand
