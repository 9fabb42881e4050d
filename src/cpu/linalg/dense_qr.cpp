#include <cmath>

#include "cpu/linalg/dense.hpp"
#include "cpu/linalg/elements.hpp"
#include "cpu/linalg/padded.hpp"
#include "cpu/linalg/panels.hpp"

namespace argand::cpu::dense {
namespace {

/// Within this many bytes, a narrow matrix is factored soonest one reflection at a time: it stays
/// in the cache, and blocks would be too small to repay their calls.
constexpr std::int64_t cached_panel_bytes = 512 << 10;

/// Returns the reflections' factors in the first column, beside room to work in.
blas::Matrix reflect_one_by_one(DType dtype, const Stack& a) {
  const std::int64_t rank = std::min(a.rows, a.columns);
  blas::Matrix taus(std::max(a.rows, a.columns), 2, dtype);
  reflection_kernels(dtype).triangularise({a, taus.data, 0}, blas::Matrix(rank, rank, dtype),
                                          taus.at(0, 1));
  return taus;
}

/// Panels of reflections, each with the triangle that makes it one block reflection.
class Qr {
 public:
  Qr(DType dtype, const blas::Matrix& a)
      : dtype_(dtype),
        a_(a),
        rank_(std::min(a.rows, a.columns)),
        width_(std::min<std::int64_t>(rank_, rank_ <= 128   ? 16
                                             : rank_ <= 640 ? 32
                                                            : 64)),
        triangles_(width_, rank_, dtype) {
    factor_by_panels(
        rank_, a.columns, width_, [this](Columns panel) { factor(panel); },
        [this](Columns panel, Columns target) {
          reflect(panel, 'C', a_.column_range(target.first, target.count));
        });
  }

  void write_q(const Stack& q) const {
    // The last columns meet the most reflections, so they start first.
    const std::int64_t width = q.columns >= 8 * width_ ? 2 * width_ : width_;
    const std::int64_t blocks = ceil_div(q.columns, width);
    run_tasks(blocks, [&](std::int64_t task) {
      const std::int64_t first = (blocks - 1 - task) * width;
      const blas::Matrix part(q.rows, std::min(width, q.columns - first), dtype_);
      set_identity(dtype_, part, first);
      for (std::int64_t k = (std::min(first + width, rank_) - 1) / width_ * width_; k >= 0;
           k -= width_) {
        const std::int64_t untouched = std::max<std::int64_t>(k - first, 0);
        reflect({k, std::min(width_, rank_ - k)}, 'N',
                part.column_range(untouched, part.columns - untouched));
      }
      copy_matrix(q.column_range(first, part.columns), part, itemsize(dtype_));
    });
  }

 private:
  void factor(Columns panel) const {
    static const blas::Routine geqrt3("geqrt3");
    static const blas::Routine larft("larft");
    const Stack v = a_.block(panel.first, panel.first, a_.rows - panel.first, panel.count);
    std::byte* const triangle = triangles_.at(0, panel.first);
    const std::int64_t lead = blas::leading(v, dtype_),
                       triangle_lead = blas::leading(triangles_, dtype_);
    if (v.rows * v.columns * itemsize(dtype_) <= cached_panel_bytes) {
      const blas::Matrix taus = reflect_one_by_one(dtype_, v);
      return larft(dtype_, 'F', 'C', v.rows, v.columns, v.data, lead, taus.data, triangle,
                   triangle_lead);
    }
    int info = 0;
    geqrt3(dtype_, v.rows, v.columns, v.data, lead, triangle, triangle_lead, &info);
  }

  void reflect(Columns panel, char option, const Stack& x) const {
    static const blas::Routine larfb("larfb");
    const blas::Matrix work(x.columns, panel.count, dtype_);
    larfb(dtype_, 'L', option, 'F', 'C', x.rows - panel.first, x.columns, panel.count,
          a_.at(panel.first, panel.first), blas::leading(a_, dtype_), triangles_.at(0, panel.first),
          blas::leading(triangles_, dtype_), x.at(panel.first, 0), blas::leading(x, dtype_),
          work.data, blas::leading(work, dtype_));
  }

  DType dtype_;
  Stack a_;
  std::int64_t rank_, width_;
  blas::Matrix triangles_;
};

void small_qr(DType dtype, const blas::Matrix& a, const Stack& q) {
  static const blas::Routine ung2r("org2r", "ung2r");
  const std::int64_t rank = std::min(a.rows, a.columns);
  const blas::Matrix scratch = reflect_one_by_one(dtype, a);
  if (q.data == nullptr) return;
  int info = 0;
  const blas::Matrix columns(q.rows, q.columns, dtype);
  copy_matrix(columns.column_range(0, rank), a, itemsize(dtype));
  ung2r(dtype, q.rows, q.columns, rank, columns.data, blas::leading(columns, dtype), scratch.data,
        scratch.at(0, 1), &info);
  copy_matrix(q, columns, itemsize(dtype));
}

}  // namespace

void qr(DType dtype, const Stack& a, const Stack& q, const Stack& r) {
  const Padded factors(a, dtype);
  if (!std::isfinite(largest_part(dtype, factors))) {
    fill_matrix(dtype, q, NAN);
    return fill_matrix(dtype, r, NAN);
  }
  const std::int64_t width = std::max(a.columns, q.columns);
  if (a.rows * width * itemsize(dtype) <= (width <= 56 ? cached_panel_bytes : 32 << 10)) {
    small_qr(dtype, factors, q);
  } else if (const Qr reflections(dtype, factors); q.data != nullptr) {
    reflections.write_q(q);
  }
  copy_matrix(r, factors, itemsize(dtype));
  clear_above_diagonal(dtype, r.transposed());
}

}  // namespace argand::cpu::dense
