#pragma once

#include <cstdint>

#include "argand/quantize.hpp"
#include "core/view.hpp"

namespace argand::engine {

/// The row-major parts of a quantised tensor.
struct QuantizedView {
  const QuantFormatInfo& format;
  const View& data;
  const View& scales;
  double global_scale;
};

/// Converts to and from block-scaled formats. `values` is row-major and real: the parts of complex
/// values alternate along its last axis.
class BlockCodec {
 public:
  virtual ~BlockCodec() = default;

  /// The greatest magnitude that is finite in float32.
  virtual float largest_finite(const View& values) const = 0;

  virtual void quantize(const View& values, ScaleRule rule, const QuantizedView& result) const = 0;

  /// Fills `values` with the rows from `first_row` on.
  virtual void dequantize(const QuantizedView& source, std::int64_t first_row,
                          const View& values) const = 0;
};

}  // namespace argand::engine
