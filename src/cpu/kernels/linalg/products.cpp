#include "cpu/kernels/linalg/lane_matrix.hpp"
#include "cpu/kernels/linalg/product_vector.hpp"
#include "cpu/kernels/linalg/transform.hpp"
#include "cpu/linalg/product_kernels.hpp"

namespace argand::cpu::ARGAND_TARGET {
namespace {

using generic::load_unaligned;
using generic::register_bytes;
using generic::store_unaligned;

template <class T, int Parts>
struct Kernels : ProductVector<T, Parts> {
  using Base = ProductVector<T, Parts>;
  using Base::broadcast, Base::multiply_add, Base::size, Base::swap_parts, Base::width;
  using typename Base::Joiner, typename Base::Vector;

  /// `Rows` rows of c, by tiles of `Vectors` vectors. The last tile overlaps the one before.
  template <int Rows, int Vectors>
  ARGAND_INLINE static void row_band(const Products& task, const std::byte* a, const std::byte* b,
                                     std::byte* c, const Joiner& join) {
    const std::int64_t bytes = task.c.columns * size;
    const std::int64_t a_row = task.a.row_step, a_column = task.a.column_step;
    const std::int64_t b_row = task.b.row_step, c_row = task.c.row_step, depth = task.a.columns;
    for (std::int64_t start = 0; start < bytes; start += Vectors * register_bytes) {
      std::int64_t offsets[Vectors];
#pragma GCC unroll 4
      for (int v = 0; v < Vectors; ++v) {
        const std::int64_t offset = start + v * register_bytes;
        offsets[v] = offset + register_bytes < bytes ? offset : bytes - register_bytes;
      }
      Vector sums[Rows][Vectors][Parts]{};
      const std::byte* x = a;
      const std::byte* y = b;
      for (std::int64_t k = depth; k > 0; --k, x += a_column, y += b_row) {
#pragma GCC unroll 8
        for (int i = 0; i < Rows * Parts; ++i) {
          const Vector weight = broadcast(x + i / Parts * a_row + i % Parts * sizeof(T));
#pragma GCC unroll 4
          for (int v = 0; v < Vectors; ++v) {
            Vector& sum = sums[i / Parts][v][i % Parts];
            sum = multiply_add(weight, load_unaligned<Vector>(y + offsets[v]), sum);
          }
        }
      }
#pragma GCC unroll 12
      for (int i = 0; i < Rows * Vectors; ++i) {
        store_unaligned(c + i / Vectors * c_row + offsets[i % Vectors],
                        join(sums[i / Vectors][i % Vectors]));
      }
    }
  }

  template <int Rows, int Vectors>
  [[gnu::noinline]] static void row_bands(const Products& given) {
    const Products task = given;  // A copy, which the stores cannot alias.
    const Joiner join(task.conjugate_a, task.conjugate_b);
    for (std::int64_t matrix = 0; matrix < task.count; ++matrix) {
      for (std::int64_t start = 0; start < task.c.rows; start += Rows) {
        const std::int64_t row = start + Rows < task.c.rows ? start : task.c.rows - Rows;
        row_band<Rows, Vectors>(task, task.a.from(matrix).at(row, 0), task.b.from(matrix).data,
                                task.c.from(matrix).at(row, 0), join);
      }
    }
  }

  /// Eight sums at a time nearly keep the multipliers busy, and twelve do.
  static void by_rows(const Products& task) {
    const std::int64_t bytes = task.c.columns * size;
    if constexpr (!std::is_integral_v<T>) {
      if (task.c.rows >= 48 / Parts && bytes > register_bytes) return row_bands<6 / Parts, 2>(task);
    }
    if (task.c.rows < 4 / Parts) {
      return bytes > 2 * register_bytes ? row_bands<1, 4>(task) : row_bands<1, 2>(task);
    }
    bytes > register_bytes ? row_bands<4 / Parts, 2>(task)
                           : (task.c.rows < 4 ? row_bands<1, 2>(task) : row_bands<4, 1>(task));
  }

  /// Adds one vector of each x y to `sums` and, if complex, of x times y with its parts swapped.
  template <int Rows, int Columns, class Filter>
  ARGAND_INLINE static void add_terms(Vector (&sums)[Rows * Columns][Parts], const Stack& x,
                                      const Stack& y, std::int64_t at, Filter keep) {
#pragma GCC unroll 8
    for (int i = 0; i < Rows * Columns; ++i) {
      const Vector p = keep(load_unaligned<Vector>(x.at(i / Columns, 0) + at));
      const Vector q = keep(load_unaligned<Vector>(y.at(0, i % Columns) + at));
      sums[i][0] = multiply_add(p, q, sums[i][0]);
      if constexpr (Parts == 2) sums[i][1] = multiply_add(p, swap_parts(q), sums[i][1]);
    }
  }

  /// A tile of c. Summing by blocks bounds the rounding error.
  template <int Rows, int Columns>
  ARGAND_INLINE static void dot_tile(const Products& task, std::int64_t row, std::int64_t column) {
    constexpr int count = Rows * Columns;
    constexpr std::int64_t block = (count == 1 ? 64 : 32) * register_bytes;
    const Stack x = task.a.row_range(row, Rows), y = task.b.column_range(column, Columns);
    const std::int64_t bytes = x.columns * size, whole = bytes / register_bytes * register_bytes;
    Vector totals[count][Parts]{};
    if (whole < bytes) {
      const auto is_new = Base::tabulate([](int i) { return T(i * sizeof(T)); }) >=
                          T(whole + register_bytes - bytes);
      add_terms<Rows, Columns>(totals, x, y, bytes - register_bytes,
                               [&](Vector v) { return is_new ? v : Vector{}; });
    }
    for (std::int64_t at = 0; at < whole;) {
      Vector sums[count][Parts]{};
      const std::int64_t end = at + block < whole ? at + block : whole;
      const auto add = [&](auto& to, int ahead) __attribute__((always_inline)) {
        add_terms<Rows, Columns>(to, x, y, at + ahead * register_bytes, [](Vector v) { return v; });
      };
      if constexpr (count == 1) {
        // A lone sum would wait on itself.
        Vector others[3][1][Parts]{};
        for (; at + 4 * register_bytes <= end; at += 4 * register_bytes) {
          add(others[0], 0);
          add(others[1], 1);
          add(others[2], 2);
          add(sums, 3);
        }
#pragma GCC unroll 2
        for (int p = 0; p < Parts; ++p)
          sums[0][p] += others[0][0][p] + others[1][0][p] + others[2][0][p];
      }
      for (; at < end; at += register_bytes) add(sums, 0);
#pragma GCC unroll 8
      for (int i = 0; i < count * Parts; ++i)
        totals[i / Parts][i % Parts] += sums[i / Parts][i % Parts];
    }

    const T sign_a = task.conjugate_a ? -1 : 1;
    const T sign_b = task.conjugate_b ? -1 : 1;
#pragma GCC unroll 8
    for (int i = 0; i < Rows * Columns; ++i) {
      const auto same = Base::template fold<width>(totals[i][0]);
      const auto crossed = Base::template fold<width>(totals[i][Parts - 1]);
      const T re = Parts == 1 ? same[0] + same[1] : same[0] - sign_a * sign_b * same[1];
      const T im = sign_b * crossed[0] + sign_a * crossed[1];
      const auto write = [re](std::byte* to, T imaginary) {
        store_unaligned(to, re);
        if constexpr (Parts == 2) store_unaligned(to + sizeof(T), imaginary);
      };
      if (task.hermitian) write(task.c.at(column + i % Columns, row + i / Columns), 0 - im);
      write(task.c.at(row + i / Columns, column + i % Columns), im);
    }
  }

  /// The last tile of a row or a column overlaps the one before.
  template <int Rows, int Columns>
  [[gnu::noinline]] static void dot_tiles(const Products& given) {
    Products task = given;
    for (std::int64_t matrix = 0; matrix < task.count; ++matrix) {
      for (std::int64_t i = 0; i < task.c.rows; i += Rows) {
        for (std::int64_t j = task.hermitian ? i : 0; j < task.c.columns; j += Columns) {
          dot_tile<Rows, Columns>(task, i + Rows < task.c.rows ? i : task.c.rows - Rows,
                                  j + Columns < task.c.columns ? j : task.c.columns - Columns);
        }
      }
      task.a = task.a.from(1);
      task.b = task.b.from(1);
      task.c = task.c.from(1);
    }
  }

  static void by_dots(const Products& task) {
    if (task.c.columns > 1 && task.c.rows >= 4 / Parts) return dot_tiles<4 / Parts, 2>(task);
    task.c.rows >= 4 ? dot_tiles<4, 1>(task) : dot_tiles<1, 1>(task);
  }

  static void by_lanes(const Products& task) {
    const std::int64_t rows = task.c.rows, columns = task.c.columns, depth = task.a.columns;
    const LaneMover<T> from_a(task.a, Parts, depth), from_b(task.b, Parts, columns);
    const LaneMover<T> to_c(task.c, Parts, columns);
    using Value = Vector[Parts];
    LaneMatrix<Value> a(depth), b(columns), c(columns);
    const T sign_a = task.conjugate_a ? -1 : 1;
    const T sign_b = task.conjugate_b ? -1 : 1;
    for (std::int64_t first = 0; first < task.count; first += width) {
      if (first == 0 || task.a.step != 0) from_a.load(a[0], first, task.count);
      if (first == 0 || task.b.step != 0) from_b.load(b[0], first, task.count);
      Value* result = c[0];
      for (std::int64_t i = 0; i < rows; ++i) {
        for (std::int64_t j = 0; j < columns; ++j, ++result) {
          Vector sums[Parts * Parts]{};
          const Value* x = a[i];
          const Value* y = b[0] + j;
          for (std::int64_t k = 0; k < depth; ++k, y += columns) {
#pragma GCC unroll 4
            for (int p = 0; p < Parts * Parts; ++p) {
              sums[p] = multiply_add(x[k][p / Parts], (*y)[p % Parts], sums[p]);
            }
          }
          if constexpr (Parts == 1) {
            (*result)[0] = sums[0];
          } else {
            (*result)[0] = sums[0] - sums[3] * (sign_a * sign_b);
            (*result)[1] = sums[1] * sign_b + sums[2] * sign_a;
          }
        }
      }
      to_c.store(c[0], first, task.count);
    }
  }

  static ProductKernels table() {
    if constexpr (std::is_integral_v<T>) {
      return {register_bytes, by_rows, nullptr, nullptr, nullptr};
    } else {
      return {register_bytes, by_rows, by_dots, by_lanes, Transformer<T, Parts>::run};
    }
  }
};

}  // namespace

ProductKernels find_product_kernels(DType dtype) {
  switch (dtype) {
    case DType::float32:
      return Kernels<float, 1>::table();
    case DType::float64:
      return Kernels<double, 1>::table();
    case DType::complex64:
      return Kernels<float, 2>::table();
    case DType::complex128:
      return Kernels<double, 2>::table();
    case DType::int32:
    case DType::uint32:
      return Kernels<std::uint32_t, 1>::table();
    default:
      return Kernels<std::uint64_t, 1>::table();
  }
}

}  // namespace argand::cpu::ARGAND_TARGET
