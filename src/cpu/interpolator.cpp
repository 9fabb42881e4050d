#include "engine/interpolator.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "core/parallel.hpp"
#include "engine/backend.hpp"

namespace argand::cpu {
namespace {

/// The last of the positions that is not above `x`, or 0. Points often come in order, so it looks
/// at `guess` and the next first.
template <class T>
std::int64_t cell_holding(T x, const T* positions, std::int64_t count, std::int64_t guess) {
  if (guess + 2 < count && (x >= positions[guess]) & (x < positions[guess + 2]))
    return guess + std::int64_t{x >= positions[guess + 1]};
  std::int64_t low = 0;
  for (; count > 1; count -= count / 2)
    low += count / 2 & -std::int64_t{positions[low + count / 2] <= x};
  return low;
}

template <class T, int Parts>
bool interpolate_lines(const View& points, const View& xp, const View& fp, const View& result) {
  constexpr std::int64_t grain = 2048;
  const T* positions = xp.as<T>();
  const T* values = fp.as<T>();
  const T* x = points.as<T>();
  T* out = result.as<T>();
  const std::int64_t count = xp.shape[0];
  if (!std::is_sorted(positions, positions + count)) return false;
  std::atomic<bool> all_finite = true;
  parallel_for(points.shape.product(), grain, [=, &all_finite](std::int64_t i, std::int64_t end) {
    bool finite = true;
    for (std::int64_t cell = 0; i < end; ++i) {
      cell = cell_holding(x[i], positions, count, cell);
      const bool is_outside = x[i] < positions[0] || x[i] >= positions[count - 1];
      const std::int64_t next = std::min(cell + 1, count - 1);
      for (int part = 0; part < Parts; ++part) {
        const T base = values[cell * Parts + part];
        const T slope = (values[next * Parts + part] - base) / (positions[next] - positions[cell]);
        out[i * Parts + part] = is_outside ? base : base + slope * (x[i] - positions[cell]);
        finite &= std::isfinite(out[i * Parts + part]);
      }
    }
    if (!finite) all_finite = false;
  });
  return all_finite;
}

class CpuInterpolator final : public engine::Interpolator {
 public:
  bool try_interpolate(const View& x, const View& xp, const View& fp,
                       const View& out) const override {
    const auto of_real =
        x.dtype == DType::float32 ? interpolate_lines<float, 1> : interpolate_lines<double, 1>;
    const auto of_complex =
        x.dtype == DType::float32 ? interpolate_lines<float, 2> : interpolate_lines<double, 2>;
    return (is_complex(fp.dtype) ? of_complex : of_real)(x, xp, fp, out);
  }
};

const engine::Registration<engine::Interpolator, CpuInterpolator> interpolator_registration(
    Device::cpu);

}  // namespace
}  // namespace argand::cpu
