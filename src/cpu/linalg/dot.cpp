#include "cpu/linalg/dot.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "core/allocator.hpp"
#include "core/interrupt.hpp"
#include "core/layout.hpp"
#include "cpu/linalg/batch.hpp"
#include "cpu/linalg/elements.hpp"
#include "cpu/linalg/product_kernels.hpp"

// A dot product in pieces of a fixed length, so that its value does not depend on the threads.

namespace argand::cpu {
namespace {

constexpr std::int64_t piece_bytes = 8 << 10;
constexpr std::int64_t pieces_per_thread = 12;

class DotPieces {
 public:
  DotPieces(engine::Factor a, engine::Factor b)
      : a_(a),
        b_(b),
        size_(itemsize(a.view.dtype)),
        kernels_(ARGAND_DISPATCH(find_product_kernels)(a.view.dtype)) {}

  std::int64_t count() const { return ceil_div(a_.view.shape[0] * size_, piece_bytes); }

  void write_sum(std::int64_t piece, std::byte* sum) const {
    alignas(Buffer::alignment) std::byte copies[2][piece_bytes];
    const Stack a = row(a_.view, piece, copies[0]), b = row(b_.view, piece, copies[1]);
    kernels_.by_dots({a, b.transposed(), {sum, 1, 1, 0, 0, 0}, 1, a_.conjugate, b_.conjugate});
  }

 private:
  /// A piece of `x` as the kernel takes it: contiguous, and at least a vector long.
  Stack row(const View& x, std::int64_t piece, std::byte* room) const {
    const std::int64_t most = piece_bytes / size_, step = x.strides[0] * size_;
    const std::int64_t length = std::min(most, x.shape[0] - piece * most);
    const Stack values{x.data() + piece * most * step, 1, length, 0, step, 0};
    const std::int64_t least = kernels_.vector_bytes / size_;
    if (step == size_ && length >= least) return values;
    std::memset(room, 0, kernels_.vector_bytes);
    const Stack copy{room, 1, std::max(length, least), 0, size_, 0};
    copy_matrix(copy.column_range(0, length), values, size_);
    return copy;
  }

  engine::Factor a_, b_;
  std::int64_t size_;
  ProductKernels kernels_;
};

complex128 pairwise_sum(const complex128* terms, std::int64_t count) {
  if (count == 1) return *terms;
  return pairwise_sum(terms, count / 2) + pairwise_sum(terms + count / 2, count - count / 2);
}

}  // namespace

void run_dot(engine::Factor a, engine::Factor b, const View& c) {
  const DotPieces pieces(a, b);
  if (pieces.count() == 1) return pieces.write_sum(0, c.data());
  std::vector<complex128> sums(pieces.count());
  interruptible_for(pieces.count(), pieces_per_thread, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      alignas(complex128) std::byte sum[sizeof(complex128)];
      pieces.write_sum(i, sum);
      sums[i] = load_element(c.dtype, sum);
    }
  });
  store_element(c.dtype, c.data(), pairwise_sum(sums.data(), pieces.count()));
}

}  // namespace argand::cpu
