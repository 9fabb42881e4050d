#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <optional>

#include "argand/runtime.hpp"
#include "core/interrupt.hpp"
#include "core/layout.hpp"
#include "cpu/linalg/batch.hpp"
#include "cpu/linalg/blas.hpp"
#include "cpu/linalg/dot.hpp"
#include "cpu/linalg/product_kernels.hpp"
#include "cpu/linalg/transform.hpp"
#include "engine/backend.hpp"

// Chooses a kernel for a batch of products, and shares the work among threads.

namespace argand::cpu {
namespace {

/// The bytes of b that the kernel by rows keeps in the first-level cache.
constexpr std::int64_t cached_bytes = 32 << 10;
/// The bytes of a that a thread keeps in the second-level cache.
constexpr std::int64_t band_bytes = 256 << 10;
/// The least work worth a thread, in cycles.
constexpr std::int64_t thread_work = 20'000;
/// The most that a thread does between chances to stop: about half a second.
constexpr std::int64_t longest_piece = std::int64_t{1} << 31;

Products transposed(const Products& p) {
  return {p.b.transposed(), p.a.transposed(), p.c.transposed(), p.count,
          p.conjugate_b,    p.conjugate_a,    p.hermitian};
}

Products block(const Products& p, std::int64_t row, std::int64_t column, std::int64_t height,
               std::int64_t width) {
  height = std::min(height, p.c.rows - row);
  width = std::min(width, p.c.columns - column);
  return {p.a.row_range(row, height),
          p.b.column_range(column, width),
          p.c.block(row, column, height, width),
          p.count,
          p.conjugate_a,
          p.conjugate_b};
}

class Multiplication {
 public:
  Multiplication(engine::Factor a, engine::Factor b, const View& c)
      : batch_({{&c}, {&a.view}, {&b.view}}),
        dtype_(c.dtype),
        size_(itemsize(c.dtype)),
        kernels_(ARGAND_DISPATCH(find_product_kernels)(c.dtype)),
        conjugate_a_(a.conjugate),
        conjugate_b_(b.conjugate) {
    batch_.fold_into_rows(0, 1, 2);
  }

  void run() const {
    const Products p = products(batch_.first(), 1);
    const std::int64_t m = p.c.rows, n = p.c.columns, k = p.a.columns;
    const std::int64_t vector = kernels_.vector_bytes / size_;
    if (!is_inexact(dtype_)) return by_rows(n < vector && m > n);

    // The lanes read any strides, where the kernel by rows would first copy b.
    const bool is_tiny = n < vector || m * n * k * size_ <= (p.b.column_step == size_ ? 128 : 2048);
    if (std::max({m, n, k}) <= lane_matrix_limit && is_tiny &&
        (batch_.size() > 2 || m * n * k <= 64)) {
      return by_whole_matrices(kernels_.by_lanes);
    }
    const bool has_dots = p.a.column_step == size_ && p.b.row_step == size_ && k >= 2 * vector;
    if (has_dots && std::min(m, n) == 1) return by_dots(m == 1);
    if (has_dots && k >= 8 * vector && std::max(m, n) <= (p.hermitian ? 32 : 8)) {
      return by_whole_matrices(kernels_.by_dots);
    }
    const bool transpose = m > n && n < vector;
    const bool is_thin = k <= lane_matrix_limit;
    const bool is_cached = k <= 512 && k * std::max(n, vector) * size_ <= cached_bytes;
    const bool streams_a = !transpose && p.a.column_step == size_;
    if (is_thin || (is_cached && (streams_a || m * k * size_ <= cached_bytes))) {
      return by_rows(transpose);
    }
    if (p.hermitian) return hermitian_by_blas();
    const bool is_middling = k <= 256 && n >= 2 * vector && n <= 512 && 2 * m >= n;
    is_middling ? by_panels() : by_blas();
  }

 private:
  Products products(const Batch::Stacks& stacks, std::int64_t count) const {
    const Stack& a = stacks[1];
    const Stack& b = stacks[2];
    const bool hermitian = a.data == b.data && a.step == b.step && a.rows == b.columns &&
                           a.row_step == b.column_step && a.column_step == b.row_step &&
                           (!is_complex(dtype_) || conjugate_a_ != conjugate_b_);
    return {a, b, stacks[0], count, conjugate_a_, conjugate_b_, hermitian};
  }

  /// About how many cycles a product takes, with its memory traffic.
  std::int64_t cost(std::int64_t m, std::int64_t n, std::int64_t k) const {
    const double arithmetic = 1.0 * m * n * k * (is_complex(dtype_) ? 2 : 1) / 64;
    const double traffic = (1.0 * m * k + 1.0 * k * n + 1.0 * m * n) / 16;
    return static_cast<std::int64_t>(std::min((arithmetic + traffic) * size_ + 4, 1e15));
  }
  std::int64_t cost() const {
    return cost(batch_.first()[0].rows, batch_.first()[0].columns, batch_.first()[1].columns);
  }

  void by_whole_matrices(FunctionRef<void(const Products&)> kernel) const {
    batch_.run(cost(), [&](const Batch::Stacks& stacks, std::int64_t count) {
      kernel(products(stacks, count));
      return count;
    });
  }

  /// Calls `kernel` on blocks of each result, or of its transpose.
  void by_blocks(bool transpose, std::int64_t height, std::int64_t width,
                 FunctionRef<void(const Products&)> kernel) const {
    const auto oriented = [&](const Products& p) { return transpose ? transposed(p) : p; };
    const Products first = oriented(products(batch_.first(), 1));
    const std::int64_t down = ceil_div(first.c.rows, height);
    const std::int64_t across = ceil_div(first.c.columns, width);
    if (down * across == 1)
      return by_whole_matrices([&](const Products& p) { kernel(oriented(p)); });
    const std::int64_t blocks = down * across;
    const double grain = 1.0 * thread_work / ceil_div(cost(), blocks);
    interruptible_for(batch_.size() * blocks, grain, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) {
        const Products p = oriented(products(batch_.at(i / blocks), 1));
        kernel(block(p, i % blocks / across * height, i % across * width, height, width));
      }
    });
  }

  void by_dots(bool transpose) const {
    const std::int64_t height = ceil_div(thread_work, cost(1, 1, batch_.first()[1].columns));
    by_blocks(transpose, round_up(height, 4), 1, kernels_.by_dots);
  }

  void by_rows(bool transpose) const {
    const Stack& c = batch_.first()[0];
    const std::int64_t n = transpose ? c.rows : c.columns;
    const std::int64_t k = batch_.first()[1].columns;
    const std::int64_t tile = 4 * kernels_.vector_bytes / size_;
    const std::int64_t widest = std::max(cached_bytes / (k * size_), tile);
    const std::int64_t width = round_up(ceil_div(n, ceil_div(n, widest)), tile);
    const std::int64_t height = round_up(ceil_div(thread_work, cost(8, width, k)) * 8, 32);
    by_blocks(transpose, height, width, [this](const Products& p) { rows_with_copies(p); });
  }

  /// Each thread takes rows of a, which stay in the second-level cache, past one panel of b after
  /// another. That spares the copy of a and the pass over c that BLAS would make.
  void by_panels() const {
    const Stack& c = batch_.first()[0];
    const std::int64_t k = batch_.first()[1].columns, tile = 2 * kernels_.vector_bytes / size_;
    const std::int64_t width = std::max(cached_bytes * 3 / 4 / (k * size_) / tile * tile, tile);
    const std::int64_t bands = round_up(ceil_div(c.rows * k * size_, band_bytes), pieces());
    by_blocks(false, ceil_div(c.rows, bands), c.columns, [&](const Products& all) {
      for (std::int64_t i = 0; i < all.count; ++i) {
        Products p{all.a.from(i), all.b.from(i), all.c.from(i), 1, conjugate_a_, conjugate_b_};
        std::optional<blas::Matrix> rows;
        if (p.a.column_step != size_) p.a = rows.emplace(p.a.transposed(), dtype_).transposed();
        for (std::int64_t j = 0; j < p.c.columns; j += width) {
          rows_with_copies(block(p, 0, j, p.c.rows, width));
        }
      }
    });
  }

  /// Gives the kernel contiguous copies of b and c where their own rows do not suit it.
  void rows_with_copies(const Products& p) const {
    const std::int64_t bytes = p.c.columns * size_;
    const bool is_narrow = bytes < kernels_.vector_bytes;
    // Rows of b that lie far apart would evict each other.
    const bool is_scattered = p.b.rows > 8 && p.c.rows > 8 && std::abs(p.b.row_step) > 2 * bytes;
    const bool copies_b = is_narrow || is_scattered || p.b.column_step != size_;
    const bool copies_c = is_narrow || p.c.column_step != size_;
    if (!copies_b && !copies_c) return kernels_.by_rows(p);

    const std::int64_t row_bytes = std::max(bytes, kernels_.vector_bytes);
    const Buffer scratch((p.b.rows + (copies_c ? p.c.rows : 0)) * row_bytes);
    const Stack b{scratch.data(), p.b.rows, row_bytes / size_, row_bytes, size_, 0};
    const Stack c{b.at(b.rows, 0), p.c.rows, b.columns, row_bytes, size_, 0};
    if (is_narrow) std::memset(b.data, 0, b.rows * row_bytes);
    for (std::int64_t i = 0; i < p.count; ++i) {
      if (copies_b && (i == 0 || p.b.step != 0)) {
        copy_matrix(b.column_range(0, p.b.columns), p.b.from(i), size_);
      }
      kernels_.by_rows({p.a.from(i), copies_b ? b : p.b.from(i), copies_c ? c : p.c.from(i), 1,
                        p.conjugate_a, p.conjugate_b});
      if (copies_c) copy_matrix(p.c.from(i), c, size_);
    }
  }

  /// Into how many pieces to cut each product, so that every thread has as much to do.
  std::int64_t pieces() const {
    const std::int64_t threads = num_threads();
    if (batch_.size() >= 8 * threads) return 1;
    const std::int64_t even = threads / std::gcd(threads, batch_.size());
    return std::clamp<std::int64_t>(cost() / thread_work, 1, even);
  }

  void call_blas(const Products& p) const {
    for (std::int64_t i = 0; i < p.count; ++i) {
      blas::multiply(dtype_, 1, {p.a.from(i), p.conjugate_a}, {p.b.from(i), p.conjugate_b}, 0,
                     p.c.from(i));
    }
  }

  /// Nothing stops inside a session, so each piece of long work has its own.
  std::optional<blas::Session> session(bool for_piece) const {
    const bool is_long = 1.0 * cost() * batch_.size() > 1.0 * longest_piece * num_threads();
    if (is_long != for_piece) return std::nullopt;
    return std::optional<blas::Session>(std::in_place);
  }

  void by_blas() const {
    const Stack& c = batch_.first()[0];
    // Each piece packs its own rows and columns, so the squarest pieces pack the least.
    const std::int64_t count = pieces() * ceil_div(cost() / pieces(), longest_piece);
    std::int64_t down = 1;
    for (std::int64_t d = 2; d <= count; ++d) {
      const auto rim = [&](std::int64_t cuts) {
        return c.rows / cuts + c.columns / (count / cuts);
      };
      if (count % d == 0 && rim(d) <= rim(down)) down = d;
    }
    const auto side = [](std::int64_t length, std::int64_t cuts) {
      return std::min<std::int64_t>(round_up(ceil_div(length, cuts), 4), 1 << 30);
    };
    const auto for_all = session(false);
    by_blocks(false, side(c.rows, down), side(c.columns, count / down), [&](const Products& p) {
      const auto for_piece = session(true);
      call_blas(p);
    });
  }

  /// Computes the blocks on and above the diagonal, the costlier ones first, and mirrors them.
  void hermitian_by_blas() const {
    const Interruptible scope(1.0 * cost() * batch_.size());
    const auto for_all = session(false);
    const std::int64_t n = batch_.first()[0].rows;
    const std::int64_t blocks = std::max(2 * pieces() - 1, ceil_div(cost(), longest_piece));
    const auto cuts = static_cast<std::int64_t>(std::ceil(std::sqrt(blocks)));
    const std::int64_t side = round_up(ceil_div(n, cuts), 4);
    const std::int64_t count = ceil_div(n, side);
    run_tasks(batch_.size() * count * count, [&](std::int64_t task) {
      const std::int64_t row = task % count * side;
      const std::int64_t column = row + (count - 1 - task / count % count) * side;
      if (column >= n) return;
      const auto for_piece = session(true);
      const Products whole = products(batch_.at(task / (count * count)), 1);
      if (!whole.hermitian) {
        if (row + column == 0) call_blas(whole);
        return;
      }
      const Products p = block(whole, row, column, side, side);
      if (row == column) {
        blas::multiply_by_adjoint(dtype_, 1, {p.a, !p.conjugate_a}, 0, p.c.transposed());
        mirror_upper_triangle(p.c);
      } else {
        call_blas(p);
        mirror(whole.c.block(column, row, p.c.columns, p.c.rows), p.c);
      }
    });
  }

  void mirror(const Stack& to, const Stack& from) const {
    copy_matrix(to, from.transposed(), size_);
    conjugate_matrix(to, dtype_);
  }

  void mirror_upper_triangle(const Stack& c) const {
    if (c.rows == 1) return;
    const std::int64_t half = c.rows / 2, rest = c.rows - half;
    mirror(c.block(half, 0, rest, half), c.block(0, half, half, rest));
    mirror_upper_triangle(c.block(0, 0, half, half));
    mirror_upper_triangle(c.block(half, half, rest, rest));
  }

  Batch batch_;
  DType dtype_;
  std::int64_t size_;
  ProductKernels kernels_;
  bool conjugate_a_, conjugate_b_;
};

class CpuProduct final : public engine::MatrixProduct {
 public:
  void multiply(engine::Factor a, engine::Factor b, const View& c) const override {
    Multiplication(a, b, c).run();
  }
  bool transform(engine::Factor matrix, engine::Factor x, const View& y) const override {
    return run_transform(matrix, x, y);
  }
  bool dot(engine::Factor a, engine::Factor b, const View& c) const override {
    run_dot(a, b, c);
    return true;
  }
};

const engine::Registration<engine::MatrixProduct, CpuProduct> registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu
