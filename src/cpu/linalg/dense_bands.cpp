#include "cpu/linalg/dense_bands.hpp"

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/linalg/batch.hpp"
#include "cpu/linalg/elements.hpp"
#include "cpu/linalg/padded.hpp"

namespace argand::cpu::dense {
namespace {

/// Writes to `result` the product of `q` and the real matrix `z`, extended by an identity.
void carry_back(DType dtype, const Reflections& q, const Stack& z, const Stack& result) {
  const ReflectionKernels kernels = reflection_kernels(dtype);
  const std::int64_t size = itemsize(dtype), width = kernels.strip_bytes / size;
  const std::int64_t grain = ceil_div(10'000, result.rows * z.rows);
  parallel_for(ceil_div(result.columns, width), grain, [&](std::int64_t begin, std::int64_t end) {
    const Buffer memory(result.rows * kernels.strip_bytes);
    const Stack strip{memory.data(), result.rows, width, kernels.strip_bytes, size, 0};
    for (std::int64_t first = begin * width; first < end * width; first += width) {
      const std::int64_t count = std::min(width, result.columns - first);
      const std::int64_t given = std::clamp<std::int64_t>(z.columns - first, 0, count);
      std::memset(strip.data, 0, strip.rows * strip.row_step);
      if (given > 0) {
        copy_matrix(strip.block(0, 0, z.rows, given), z.column_range(first, given),
                    itemsize(real_type(dtype)));
      }
      for (std::int64_t j = given; j < count; ++j) store_element(dtype, strip.at(first + j, j), 1);
      kernels.apply(q, strip.data);
      copy_matrix(result.column_range(first, count), strip, size);
    }
  });
}

/// Vectorised QL sweeps, which for a short band are quicker than divide and conquer.
bool diagonalise_by_sweeps(DType real, std::byte* diagonal, const std::byte* beside,
                           const Stack& z) {
  const std::int64_t n = z.rows, size = itemsize(real);
  const Padded unordered(n, n, real);
  set_identity(real, unordered);
  if (!ARGAND_DISPATCH(find_factor_kernels)(real).tridiagonal(diagonal, beside,
                                                              unordered.transposed())) {
    return false;
  }
  std::vector<std::pair<double, std::int64_t>> order(n);
  for (std::int64_t j = 0; j < n; ++j)
    order[j] = {load_element(real, diagonal + j * size).real(), j};
  std::ranges::sort(order);
  for (std::int64_t j = 0; j < n; ++j) {
    store_element(real, diagonal + j * size, order[j].first);
    std::memcpy(z.at(0, j), unordered.at(0, order[j].second), n * size);
  }
  return true;
}

bool diagonalise_by_halves(DType real, std::byte* diagonal, std::byte* beside, const Stack& z) {
  static const blas::Routine stedc("stedc");
  const std::int64_t n = z.rows, length = 1 + 4 * n + n * n, integer_count = 3 + 5 * n;
  const blas::Matrix work(length, 1, real), integers(integer_count, 1, DType::int32);
  int info = 0;
  stedc(real, 'I', n, diagonal, beside, z.data, blas::leading(z, real), work.data, length,
        integers.data, integer_count, &info);
  return info == 0;
}

}  // namespace

bool eigh_by_band(DType dtype, const Stack& a, double largest, const Stack& values,
                  const Stack& vectors) {
  static const blas::Routine sterf("sterf");
  const std::int64_t n = a.rows;
  const DType real = real_type(dtype);
  const Padded matrix(a, dtype), work(n, 5, dtype);
  const Reflections q{matrix, work.at(0, 3), 1};
  std::byte* const beside = work.at(0, 4);
  reflection_kernels(dtype).tridiagonalise(q, work, values.data, beside);
  if (vectors.data == nullptr) {
    int info = 0;
    sterf(real, n, values.data, beside, &info);
    return info == 0;
  }
  const blas::Matrix z(n, n, real);
  const bool sweeps =
      n * itemsize(real) <= 4 * tridiagonal_limit && largest > 1e-9 && largest < 1e9;
  if (sweeps ? !diagonalise_by_sweeps(real, values.data, beside, z)
             : !diagonalise_by_halves(real, values.data, beside, z)) {
    return false;
  }
  carry_back(dtype, q, z, vectors);
  return true;
}

bool svd_by_band(DType dtype, const Stack& a, const Stack& u, const Stack& s, const Stack& vh) {
  static const blas::Routine bdsdc("bdsdc");
  const std::int64_t n = a.columns;
  const DType real = real_type(dtype);
  const Padded matrix(a, dtype), rows(n, n, dtype), work(a.rows, 6, dtype);
  const Reflections q{matrix, work.at(0, 3), 0}, p{rows, work.at(0, 4), 1};
  std::byte* const beside = work.at(0, 5);
  reflection_kernels(dtype).bidiagonalise(q, p, work, s.data, beside);

  const bool has_vectors = u.data != nullptr;
  const std::int64_t side = has_vectors ? n : 1;
  const blas::Matrix left(side, side, real), right(side, side, real);
  const blas::Matrix reals(3 * side * side + 4 * n, 1, real), integers(8 * n, 1, DType::int32);
  int info = 0;
  bdsdc(real, 'U', has_vectors ? 'I' : 'N', n, s.data, beside, left.data, blas::leading(left, real),
        right.data, blas::leading(right, real), reals.data, integers.data, reals.data,
        integers.data, &info);
  if (info == 0 && has_vectors) {
    carry_back(dtype, q, left, u);
    carry_back(dtype, p, right.transposed(), vh.transposed());
  }
  return info == 0;
}

}  // namespace argand::cpu::dense
