#include "engine/ranges.hpp"

#include "core/parallel.hpp"
#include "cpu/sequence_kernels.hpp"
#include "engine/backend.hpp"

namespace argand::cpu {
namespace {

class CpuRanges final : public engine::RangeFiller {
 public:
  void fill(const engine::Range& range, const View& out) const override {
    static const auto singles = ARGAND_DISPATCH(range_float32);
    static const auto doubles = ARGAND_DISPATCH(range_float64);
    parallel_for(out.shape[0], grain, [&](std::int64_t begin, std::int64_t end) {
      const RangePart part{range.first, range.step, range.divisor, begin, end};
      out.dtype == DType::float32 ? singles(part, out.as<float>())
                                  : doubles(part, out.as<double>());
    });
  }

  void fill_integers(std::uint64_t first, std::uint64_t step, const View& out) const override {
    using Words [[gnu::vector_size(16), gnu::aligned(8)]] = std::uint64_t;
    auto* const values = out.as<std::uint64_t>();
    parallel_for(out.shape[0], grain, [=](std::int64_t i, std::int64_t end) {
      const std::uint64_t stride = 2 * step;
      Words pair{i * step + first, (i + 1) * step + first};
#pragma GCC unroll 4
      for (; i + 2 <= end; i += 2, pair += stride) __builtin_memcpy(values + i, &pair, sizeof pair);
      if (i < end) values[i] = pair[0];
    });
  }

 private:
  static constexpr std::int64_t grain = 24 << 10;
};

const engine::Registration<engine::RangeFiller, CpuRanges> ranges_registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu
