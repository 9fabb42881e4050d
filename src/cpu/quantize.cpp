#include "engine/quantize.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <mutex>

#include "argand/float_format.hpp"
#include "core/bit_packing.hpp"
#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/block_kernels.hpp"
#include "cpu/tile_kernel.hpp"
#include "engine/backend.hpp"
#include "math/block_scale.hpp"

namespace argand::cpu {
namespace {

using engine::QuantizedView;

/// Values that go through every stage while they are in the L1 cache.
constexpr std::int64_t run_length = 2048;
constexpr std::int64_t values_per_thread = 16384;
constexpr std::int64_t shortest_block = 16;

template <class T, std::int64_t length = run_length>
struct alignas(64) Scratch : std::array<T, length> {
  std::byte* bytes() { return reinterpret_cast<std::byte*>(this->data()); }
};
using BlockScratch = Scratch<float, run_length / shortest_block>;

/// A cast to or from float32 that touches exactly the elements asked for.
class ExactCast {
 public:
  /// With `for_narrow`, the float32 results are ones that a narrow float will round correctly.
  ExactCast(DType from, DType to, bool saturate = false, bool for_narrow = false)
      : in_size_(itemsize(from)), out_size_(itemsize(to)) {
    if (from == to) return;
    const DType goal = for_narrow ? DType::float8_e8m0fnu : to;
    kernel_ = ARGAND_DISPATCH(find_cast_route)(from, goal, saturate).first;
  }

  void operator()(const std::byte* in, std::byte* out, std::int64_t count) const {
    if (kernel_ == nullptr) {
      std::memcpy(out, in, count * in_size_);
      return;
    }
    const std::int64_t rest = count % max_block;
    const std::int64_t whole = count - rest;
    kernel_(in, out, whole);
    if (rest == 0) return;
    Scratch<double, max_block> last_in;
    Scratch<double, max_block> last_out;
    std::memcpy(last_in.bytes(), in + whole * in_size_, rest * in_size_);
    kernel_(last_in.bytes(), last_out.bytes(), rest);
    std::memcpy(out + whole * out_size_, last_out.bytes(), rest * out_size_);
  }

 private:
  CastKernel kernel_ = nullptr;
  std::int64_t in_size_;
  std::int64_t out_size_;
};

/// Consecutive values that start a block, and where their parts lie.
struct Run {
  std::int64_t count;
  std::int64_t blocks;
  std::byte* values;
  std::byte* data;
  std::byte* scales;
};

/// Calls `body` on runs that cover `values`, which stands for the rows from `first_row` on.
template <class Body>
void for_each_run(const QuantizedView& parts, std::int64_t first_row, const View& values,
                  const Body& body) {
  const std::int64_t size = values.shape.product();
  if (size == 0) return;
  const QuantFormatInfo& format = parts.format;
  const int bits = info(format.element).bits;
  const auto scale_row = [&](std::int64_t row) {
    if (format.block_rows == 1) return row;
    const std::int64_t height = parts.data.shape[parts.data.shape.size() - 2];
    return row / height * ceil_div(height, format.block_rows) + row % height / format.block_rows;
  };

  // Rows of whole blocks follow each other with no padding, so a run may span several.
  const bool is_one_line =
      format.block_rows == 1 && values.shape.back() % format.block_columns == 0;
  const std::int64_t line = is_one_line ? size : values.shape.back();
  const std::int64_t runs_per_line = ceil_div(line, run_length);
  const std::int64_t grain = values_per_thread / std::clamp<std::int64_t>(line, 256, run_length);
  parallel_for(size / line * runs_per_line, grain, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      const std::int64_t row = i / runs_per_line;
      const std::int64_t column = i % runs_per_line * run_length;
      const std::int64_t count = std::min(run_length, line - column);
      const std::int64_t scale =
          scale_row(first_row + row) * parts.scales.shape.back() + column / format.block_columns;
      body(Run{count, ceil_div(count, format.block_columns),
               values.data() + (row * line + column) * itemsize(values.dtype),
               parts.data.data() + (first_row + row) * parts.data.shape.back() +
                   packed_bytes(column, bits),
               parts.scales.data() + scale * itemsize(format.scale)});
    }
  });
}

/// Replaces each block's greatest magnitude with a number that encodes as the block's scale.
void choose_scales(float* maxima, std::int64_t blocks, ScaleRule rule, const QuantizedView& parts) {
  const math::BlockScale scale(float_format(parts.format.element), float_format(parts.format.scale),
                               parts.global_scale, rule == ScaleRule::ceil);
  const auto replace = [&](auto scale_for) {
    for (std::int64_t b = 0; b < blocks; ++b) {
      maxima[b] = std::isfinite(maxima[b]) ? scale_for(maxima[b]) : NAN;
    }
  };

  if (parts.format.scale == DType::float8_e8m0fnu) {
    replace([scale](float maximum) { return scale.power_of_two(maximum); });
  } else {
    replace([scale](float maximum) { return scale.ratio(maximum); });
  }
}

/// A dtype's greatest value can round up to an element beyond it, which must not come back
/// infinite. So values within one element's step of `limit` are brought back to it.
void undo_rounding_past(float limit, const QuantizedView& source, const BlockScratch& scales,
                        const Run& run, float* values) {
  const FloatFormat& element = float_format(source.format.element);
  const double safe = limit / element.max / std::abs(source.global_scale);
  if (std::none_of(scales.begin(), scales.begin() + run.blocks,
                   [&](float scale) { return std::abs(scale) > safe; })) {
    return;
  }
  for (std::int64_t i = 0; i < run.count; ++i) {
    if (std::abs(values[i]) <= limit * (1 + element.eps))
      values[i] = std::clamp(values[i], -limit, limit);
  }
}

class CpuBlockCodec final : public engine::BlockCodec {
 public:
  float largest_finite(const View& values) const override {
    const BlockKernels kernels = ARGAND_DISPATCH(block_kernels)();
    const ExactCast load(values.dtype, DType::float32);
    float largest = 0;
    std::mutex mutex;
    parallel_for(values.shape.product(), values_per_thread, [&](std::int64_t i, std::int64_t end) {
      Scratch<float> run{};
      float own = 0;
      for (; i < end; i += run_length) {
        load(values.data() + i * itemsize(values.dtype), run.bytes(),
             std::min(run_length, end - i));
        own = std::max(own, kernels.largest_finite(run.data(), run_length));
      }
      const std::scoped_lock lock(mutex);
      largest = std::max(largest, own);
    });
    return largest;
  }

  void quantize(const View& values, ScaleRule rule, const QuantizedView& result) const override {
    const BlockKernels kernels = ARGAND_DISPATCH(block_kernels)();
    const QuantFormatInfo& format = result.format;
    const std::int64_t block = format.block_columns;
    const int bits = info(format.element).bits;
    // A power-of-two scale divides exactly, so there even a float64 value is rounded only once.
    const ExactCast load(values.dtype, DType::float32, false,
                         format.scale == DType::float8_e8m0fnu);
    const ExactCast encode(DType::float32, format.element, true);
    const ExactCast encode_scales(DType::float32, format.scale, true);
    const ExactCast decode_scales(format.scale, DType::float32);
    const auto global_scale = static_cast<float>(result.global_scale);

    for_each_run(result, 0, values, [&](const Run& run) {
      Scratch<float> floats;
      BlockScratch scales;
      load(run.values, floats.bytes(), run.count);
      std::fill(floats.data() + run.count, floats.data() + run.blocks * block, 0.0F);

      kernels.maxima(floats.data(), run.blocks, block, scales.data());
      choose_scales(scales.data(), run.blocks, rule, result);
      encode_scales(scales.bytes(), run.scales, run.blocks);
      decode_scales(run.scales, scales.bytes(), run.blocks);
      // Under a scale of 0 every code means 0: NaN makes them all the same one.
      for (std::int64_t b = 0; b < run.blocks; ++b) {
        scales[b] = scales[b] == 0 ? NAN : scales[b] * global_scale;
      }
      kernels.divide(floats.data(), run.blocks, block, scales.data());

      Scratch<std::byte> codes;
      encode(floats.bytes(), bits == 8 ? run.data : codes.data(), run.count);
      if (bits < 8) pack_bits(codes.data(), run.data, run.count, bits);
    });
  }

  void dequantize(const QuantizedView& source, std::int64_t first_row,
                  const View& values) const override {
    const BlockKernels kernels = ARGAND_DISPATCH(block_kernels)();
    const QuantFormatInfo& format = source.format;
    const std::int64_t block = format.block_columns;
    const int bits = info(format.element).bits;
    const ExactCast decode(format.element, DType::float32);
    const ExactCast decode_scales(format.scale, DType::float32);
    const ExactCast store(DType::float32, values.dtype);

    for_each_run(source, first_row, values, [&](const Run& run) {
      Scratch<std::byte> codes;
      Scratch<float> elements;
      BlockScratch scales;
      if (bits < 8) unpack_bits(run.data, codes.data(), run.count, bits);
      decode(bits == 8 ? run.data : codes.data(), elements.bytes(), run.count);
      decode_scales(run.scales, scales.bytes(), run.blocks);

      Scratch<float> products;
      const bool is_direct = values.dtype == DType::float32 && run.count == run.blocks * block;
      kernels.multiply(elements.data(), run.blocks, block, scales.data(), source.global_scale,
                       is_direct ? reinterpret_cast<float*>(run.values) : products.data());
      if (is_narrow(values.dtype)) {
        undo_rounding_past(static_cast<float>(float_format(values.dtype).max), source, scales, run,
                           products.data());
      }
      if (!is_direct) store(products.bytes(), run.values, run.count);
    });
  }
};

const engine::Registration<engine::BlockCodec, CpuBlockCodec> registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu
