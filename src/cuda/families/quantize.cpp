#include "engine/quantize.hpp"

#include <bit>
#include <cmath>

#include "argand/float_format.hpp"
#include "core/layout.hpp"
#include "cuda/families/launch.hpp"
#include "cuda/kernels/quantize.hpp"
#include "engine/backend.hpp"

namespace argand::cuda {
namespace {

using engine::QuantizedView;

items::Quantized quantized_parts(const QuantizedView& view, const View& values) {
  const QuantFormatInfo& format = view.format;
  const Shape& shape = view.data.shape;
  return {address<unsigned char>(view.data),
          elements(view.scales),
          values.shape.back(),
          shape.back(),
          view.scales.shape.back(),
          format.block_rows > 1 ? shape[shape.size() - 2] : 1,
          format.block_columns,
          format.block_rows,
          info(format.element).bits,
          view.global_scale};
}

class CudaBlockCodec final : public engine::BlockCodec {
 public:
  float largest_finite(const View& values) const override {
    const Index size = values.shape.product();
    const Index parts = ceil_div(size, 256);
    const Report largest(0);
    for_each_item(parts, items::FindLargestFinite{elements(values), size, parts, largest.word()},
                  {values.dtype});
    return std::bit_cast<float>(static_cast<std::uint32_t>(largest.read()[0]));
  }

  void quantize(const View& values, ScaleRule rule, const QuantizedView& result) const override {
    if (values.shape.contains(0)) return;
    const QuantFormatInfo& format = result.format;
    const items::Quantized parts = quantized_parts(result, values);
    const Index rows = values.shape.product() / parts.columns;
    const math::BlockScale scale(float_format(format.element), float_format(format.scale),
                                 result.global_scale, rule == ScaleRule::ceil);
    const auto types = {values.dtype, format.element, format.scale};
    for_each_item(rows * parts.blocks_per_row, items::ChooseScales{elements(values), parts, scale},
                  types);
    for_each_item(rows * parts.groups_per_row(), items::EncodeBlocks{elements(values), parts},
                  types);
  }

  void dequantize(const QuantizedView& source, std::int64_t first_row,
                  const View& values) const override {
    const QuantFormatInfo& format = source.format;
    const float limit =
        is_narrow(values.dtype) ? static_cast<float>(float_format(values.dtype).max) : INFINITY;
    for_each_item(values.shape.product(),
                  items::DecodeBlocks{elements(values), quantized_parts(source, values), first_row,
                                      limit, limit * (1 + float_format(format.element).eps)},
                  {values.dtype, format.element, format.scale});
  }
};

const engine::Registration<engine::BlockCodec, CudaBlockCodec> codec_registration(Device::cuda);

}  // namespace
}  // namespace argand::cuda
