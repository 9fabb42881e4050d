#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>

#include "core/layout.hpp"
#include "cpu/linalg/batch.hpp"
#include "cpu/linalg/dense.hpp"
#include "cpu/linalg/dense_bands.hpp"
#include "cpu/linalg/elements.hpp"
#include "cpu/linalg/padded.hpp"
#include "cpu/linalg/schur_kernels.hpp"

// Eigenvalues and singular values, by LAPACK's drivers.

namespace argand::cpu::dense {
namespace {

using blas::leading;

Buffer array_of(DType dtype, std::int64_t count) {
  return Buffer((blas::fortran_int(count) + 4) * itemsize(dtype));
}

/// Calls `routine(work, length)` once to ask how much room it wants, and again with that room.
template <class Routine>
void with_workspace(DType dtype, std::int64_t n, Routine routine) {
  alignas(complex128) std::array<std::byte, sizeof(complex128)> wanted{};
  routine(wanted.data(), -1);
  // The answer is a float, which may have been rounded down, and leaves out the room that applying
  // the reflections of `n` rows in blocks takes.
  const auto length =
      static_cast<std::int64_t>(load_element(dtype, wanted.data()).real() * 1.0001) + 65 * (n + 64);
  routine(array_of(dtype, length).data(), length);
}

/// LAPACK writes a complex pair of eigenvectors of a real matrix as two real columns.
void unpack_pairs(DType dtype, const Stack& parts, const Stack& columns, const Stack& values,
                  const Stack& vectors) {
  const DType complex = complex_type(dtype);
  const auto read = [&](const std::byte* element) { return load_element(dtype, element).real(); };
  for (std::int64_t j = 0; j < values.columns; ++j) {
    const double imaginary = read(parts.at(j, 1));
    store_element(complex, values.at(0, j), {read(parts.at(j, 0)), imaginary});
    const std::int64_t first = imaginary < 0 ? j - 1 : j;
    for (std::int64_t i = 0; i < vectors.rows; ++i) {
      const double second = imaginary == 0 ? 0 : read(columns.at(i, first + 1));
      store_element(complex, vectors.at(i, j),
                    {read(columns.at(i, first)), imaginary < 0 ? -second : second});
    }
  }
}

bool suits_bands(const Stack& a, double largest) {
  return a.rows < band_limit && largest > 1e-18 && largest < 1e18;
}

/// Gives a column the length 1, and makes its largest element real, as LAPACK's driver does.
template <class T>
void normalise_column(DType dtype, const Stack& column) {
  const std::span values(reinterpret_cast<std::complex<T>*>(column.data), column.rows);
  const double scale = 1 / largest_part(dtype, column);
  const auto square = [&](std::complex<T> z) {
    const double re = z.real() * scale, im = z.imag() * scale;
    return re * re + im * im;
  };
  double total = 0;
  for (const std::complex<T> z : values) total += square(z);
  std::complex<T>& largest = *std::ranges::max_element(values, {}, square);
  const complex128 factor =
      std::conj(complex128(largest) * scale) * (scale / std::sqrt(square(largest) * total));
  for (std::complex<T>& z : values) z = std::complex<T>(complex128(z) * factor);
  largest.imag(0);
}

/// The steps of LAPACK's driver for a complex matrix, but with Argand's vectorised QR sweeps.
bool eig_by_sweeps(DType dtype, const Stack& a, const Stack& values, const Stack& vectors) {
  static const blas::Routine gebal("gebal"), gehrd("gehrd"), unghr("unghr"), trevc3("trevc3"),
      gebak("gebak");
  const std::int64_t n = a.rows, size = itemsize(dtype), room = 65 * (2 * n + 64);
  const bool has_vectors = vectors.data != nullptr, is_single = dtype == DType::complex64;
  const Padded h(a, dtype);
  const std::int64_t lead = leading(h, dtype);
  const Buffer scales = array_of(dtype, n), taus = array_of(dtype, n), work = array_of(dtype, room);
  int low = 0, high = 0, found = 0, info = 0;
  gebal(dtype, 'B', n, h.data, lead, &low, &high, scales.data(), &info);
  gehrd(dtype, n, low, high, h.data, lead, taus.data(), work.data(), room, &info);
  std::optional<Padded> z;
  if (has_vectors) {
    z.emplace(h, dtype);
    unghr(dtype, n, low, high, z->data, lead, taus.data(), work.data(), room, &info);
  }
  clear_above_diagonal(dtype, h.block(1, 0, n - 1, n - 1).transposed());
  const auto schur =
      is_single ? ARGAND_DISPATCH(schur_complex64) : ARGAND_DISPATCH(schur_complex128);
  if (!schur(h, z ? *z : Stack{})) return false;
  copy_matrix(values, {h.data, 1, n, 0, h.column_step + size, 0}, size);
  if (!z) return true;
  trevc3(dtype, 'R', 'B', &found, n, h.data, lead, z->data, 1, z->data, lead, n, &found,
         work.data(), room, taus.data(), n, &info);
  gebak(dtype, 'B', 'R', n, low, high, scales.data(), n, z->data, lead, &info);
  for (std::int64_t j = 0; j < n; ++j) {
    (is_single ? normalise_column<float> : normalise_column<double>)(dtype, z->column_range(j, 1));
  }
  copy_matrix(vectors, *z, size);
  return true;
}

}  // namespace

bool eigh(DType dtype, const Stack& a, const Stack& values, const Stack& vectors) {
  static const blas::Routine heevd("syevd", "heevd");
  const std::int64_t n = a.rows;
  const blas::Matrix matrix(a, dtype);
  clear_above_diagonal(dtype, matrix);
  const double largest = largest_part(dtype, matrix);
  if (!std::isfinite(largest)) {
    fill_matrix(real_type(dtype), values, NAN);
    fill_matrix(dtype, vectors, NAN);
    return true;
  }
  if (suits_bands(a, largest)) return eigh_by_band(dtype, matrix, largest, values, vectors);
  const char job = vectors.data != nullptr ? 'V' : 'N';
  const std::int64_t real_count = blas::fortran_int(1 + 6 * n + (job == 'V' ? 2 * n * n : 0));
  const std::int64_t integer_count = 3 + 5 * n;
  const Buffer reals = array_of(real_type(dtype), is_complex(dtype) ? real_count : 0);
  const Buffer integers = array_of(DType::int32, integer_count);
  int info = 0;
  with_workspace(dtype, n, [&](std::byte* work, std::int64_t length) {
    const auto call = [&](auto... real_workspace) {
      heevd(dtype, job, 'L', n, matrix.data, leading(matrix, dtype), values.data, work, length,
            real_workspace..., integers.data(), integer_count, &info);
    };
    is_complex(dtype) ? call(reals.data(), real_count) : call();
  });
  if (job == 'V') copy_matrix(vectors, matrix, itemsize(dtype));
  return info == 0;
}

bool eig(DType dtype, const Stack& a, const Stack& values, const Stack& vectors) {
  static const blas::Routine geev("geev");
  const std::int64_t n = a.rows;
  const blas::Matrix matrix(a, dtype);
  const double largest = largest_part(dtype, matrix);
  if (!std::isfinite(largest)) {
    fill_matrix(complex_type(dtype), values, NAN);
    fill_matrix(complex_type(dtype), vectors, NAN);
    return true;
  }
  // Once the matrix outgrows the cache, LAPACK's sweeps with many shifts at a time are quicker.
  const bool is_cached = n * n * itemsize(dtype) <= 1 << 20;
  if (is_complex(dtype) && n > 1 && is_cached && largest > 1e-9 && largest < 1e18) {
    return eig_by_sweeps(dtype, matrix, values, vectors);
  }
  const char job = vectors.data != nullptr ? 'V' : 'N';
  const blas::Matrix columns(n, std::max<std::int64_t>(vectors.columns, 1), dtype);
  const blas::Matrix reals(n, 2, real_type(dtype));
  int info = 0;
  with_workspace(dtype, n, [&](std::byte* work, std::int64_t length) {
    if (is_complex(dtype)) {
      geev(dtype, 'N', job, n, matrix.data, leading(matrix, dtype), values.data, columns.data, 1,
           columns.data, leading(columns, dtype), work, length, reals.data, &info);
    } else {
      geev(dtype, 'N', job, n, matrix.data, leading(matrix, dtype), reals.at(0, 0), reals.at(0, 1),
           columns.data, 1, columns.data, leading(columns, dtype), work, length, &info);
    }
  });
  if (info != 0) return false;
  if (!is_complex(dtype)) {
    unpack_pairs(dtype, reals, columns, values, vectors);
  } else if (job == 'V') {
    copy_matrix(vectors, columns, itemsize(dtype));
  }
  return true;
}

bool svd(DType dtype, const Stack& a, const Stack& u, const Stack& s, const Stack& vh) {
  static const blas::Routine gesdd("gesdd");
  // LAPACK is quicker on a tall matrix.
  if (a.rows < a.columns) return svd(dtype, a.transposed(), vh.transposed(), s, u.transposed());
  const std::int64_t m = a.rows, n = a.columns;
  const blas::Matrix matrix(a, dtype);
  const double largest = largest_part(dtype, matrix);
  if (!std::isfinite(largest)) {
    fill_matrix(dtype, u, NAN);
    fill_matrix(real_type(dtype), s, NAN);
    fill_matrix(dtype, vh, NAN);
    return true;
  }
  if (suits_bands(a, largest)) return svd_by_band(dtype, matrix, u, s, vh);
  const char job = u.data == nullptr ? 'N' : u.columns == m ? 'A' : 'S';
  const blas::Matrix left(std::max<std::int64_t>(u.rows, 1), u.columns, dtype);
  const blas::Matrix right(std::max<std::int64_t>(vh.rows, 1), vh.columns, dtype);
  // Past 17/9 as tall as wide, the routine starts with QR and its workspace stops growing.
  const std::int64_t real_count = blas::fortran_int(job == 'N' ? 7 * n : 7 * n * n + 7 * n);
  const Buffer reals = array_of(real_type(dtype), is_complex(dtype) ? real_count : 0);
  const Buffer integers = array_of(DType::int32, 8 * n);
  int info = 0;
  with_workspace(dtype, n, [&](std::byte* work, std::int64_t length) {
    const auto call = [&](auto... real_workspace) {
      gesdd(dtype, job, m, n, matrix.data, leading(matrix, dtype), s.data, left.data,
            leading(left, dtype), right.data, leading(right, dtype), work, length,
            real_workspace..., integers.data(), &info);
    };
    is_complex(dtype) ? call(reals.data()) : call();
  });
  if (job != 'N') {
    copy_matrix(u, left, itemsize(dtype));
    copy_matrix(vh, right, itemsize(dtype));
  }
  return info == 0;
}

}  // namespace argand::cpu::dense
