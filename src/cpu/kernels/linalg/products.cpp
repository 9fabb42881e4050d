#include "argand/shape.hpp"
#include "cpu/kernels/linalg/lane_matrix.hpp"
#include "cpu/linalg/product_kernels.hpp"

// A complex product keeps two sums, of real(a) b and of imag(a) b, and joins them at the end. So
// the inner loops hold only multiply-adds, and conjugates cost nothing.

namespace argand::cpu::ARGAND_TARGET {
namespace {

using generic::load_unaligned;
using generic::register_bytes;
using generic::store_unaligned;

/// `Parts` is 2 for complex values, whose parts alternate in a vector.
template <class T, int Parts>
struct Kernels {
  using Vector = generic::Vector<T>;
  static constexpr int width = register_bytes / sizeof(T);
  static constexpr std::int64_t size = Parts * sizeof(T);

  template <class Function>
  ARGAND_INLINE static Vector tabulate(Function element) {
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return Vector{element(I)...};
    }(std::make_integer_sequence<int, width>{});
  }

  ARGAND_INLINE static Vector broadcast(const std::byte* from) {
    return load_unaligned<T>(from) - Vector{};
  }

  ARGAND_INLINE static Vector multiply_add(Vector a, Vector b, Vector c) {
    if constexpr (std::is_integral_v<T>) {
      return a * b + c;
    } else {
      using Batch = xsimd::batch<T>;
      return xsimd::fma(Batch(a), Batch(b), Batch(c)).data;
    }
  }

  ARGAND_INLINE static Vector swap_parts(Vector z) {
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return __builtin_shufflevector(z, z, (I ^ 1)...);
    }(std::make_integer_sequence<int, width>{});
  }

  struct Joiner {
    Joiner(bool conjugate_a, bool conjugate_b) {
      const T a = conjugate_a ? -1 : 1;
      const T b = conjugate_b ? -1 : 1;
      first = tabulate([&](int i) { return i % 2 == 0 ? T{1} : b; });
      second = tabulate([&](int i) { return i % 2 == 0 ? -a * b : a; });
    }
    ARGAND_INLINE Vector operator()(const Vector* sums) const {
      if constexpr (Parts == 1) return sums[0];
      return multiply_add(sums[0], first, swap_parts(sums[Parts - 1]) * second);
    }
    Vector first, second;
  };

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
#pragma GCC unroll 8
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

  /// Eight sums at a time keep the multipliers busy.
  static void by_rows(const Products& task) {
    const std::int64_t bytes = task.c.columns * size;
    if (task.c.rows < 4 / Parts) {
      return bytes > 2 * register_bytes ? row_bands<1, 4>(task) : row_bands<1, 2>(task);
    }
    bytes > register_bytes ? row_bands<4 / Parts, 2>(task)
                           : (task.c.rows < 4 ? row_bands<1, 2>(task) : row_bands<4, 1>(task));
  }

  /// The sums of the even and of the odd elements.
  template <int Count>
  ARGAND_INLINE static auto fold(generic::Vector<T, Count * sizeof(T)> x) {
    if constexpr (Count == 2) {
      return x;
    } else {
      return [&]<int... I>(std::integer_sequence<int, I...>) {
        return fold<Count / 2>(__builtin_shufflevector(x, x, I...) +
                               __builtin_shufflevector(x, x, (Count / 2 + I)...));
      }(std::make_integer_sequence<int, Count / 2>{});
    }
  }

  /// The sums of x y and, if complex, of x times y with its parts swapped.
  ARGAND_INLINE static void dot(const std::byte* x, const std::byte* y, std::int64_t bytes,
                                Vector* totals) {
    constexpr int ways = 4;
    Vector sums[ways][2]{};
    const auto add = [](Vector* sum, Vector p, Vector q) {
      sum[0] = multiply_add(p, q, sum[0]);
      if constexpr (Parts == 2) sum[1] = multiply_add(p, swap_parts(q), sum[1]);
    };
    const auto read = [](const std::byte* from) { return load_unaligned<Vector>(from); };
    std::int64_t at = 0;
    while (at + ways * register_bytes <= bytes) {
#pragma GCC unroll 4
      for (int way = 0; way < ways; ++way, at += register_bytes) {
        add(sums[way], read(x + at), read(y + at));
      }
    }
    for (; at + register_bytes <= bytes; at += register_bytes) {
      add(sums[0], read(x + at), read(y + at));
    }
    if (at < bytes) {
      const std::int64_t last = bytes - register_bytes;
      const auto is_new = tabulate([](int i) { return T(i * sizeof(T)); }) >= T(at - last);
      add(sums[1], is_new ? read(x + last) : Vector{}, is_new ? read(y + last) : Vector{});
    }
    totals[0] = (sums[0][0] + sums[1][0]) + (sums[2][0] + sums[3][0]);
    totals[1] = (sums[0][1] + sums[1][1]) + (sums[2][1] + sums[3][1]);
  }

  static void by_dots(const Products& given) {
    const Products task = given;
    const T sign_a = task.conjugate_a ? -1 : 1;
    const T sign_b = task.conjugate_b ? -1 : 1;
    for (std::int64_t matrix = 0; matrix < task.count; ++matrix) {
      const Stack a = task.a.from(matrix), b = task.b.from(matrix), c = task.c.from(matrix);
      for (std::int64_t i = 0; i < c.rows; ++i) {
        for (std::int64_t j = task.hermitian ? i : 0; j < c.columns; ++j) {
          Vector totals[2];
          dot(a.at(i, 0), b.at(0, j), a.columns * size, totals);
          const auto same = fold<width>(totals[0]);
          const auto crossed = fold<width>(totals[1]);
          const T re = Parts == 1 ? same[0] + same[1] : same[0] - sign_a * sign_b * same[1];
          const T im = sign_b * crossed[0] + sign_a * crossed[1];
          const auto write = [re](std::byte* to, T imaginary) {
            store_unaligned(to, re);
            if constexpr (Parts == 2) store_unaligned(to + sizeof(T), imaginary);
          };
          if (task.hermitian) write(c.at(j, i), -im);
          write(c.at(i, j), im);
        }
      }
    }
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

  /// Two outputs at each of two positions. An odd one out is computed twice.
  template <bool Shuffled>
  ARGAND_INLINE static void transform_pair(const Transform& task, const std::byte* const* inputs,
                                           std::byte* const* outputs, const Joiner& join) {
    using Words = xsimd::batch<std::uint32_t>;
    const auto* const weights = reinterpret_cast<const Vector*>(task.weights);
    for (std::int64_t first = 0; first < task.outputs; first += 2) {
      const std::int64_t rows[]{first, first + 1 < task.outputs ? first + 1 : first};
      Vector sums[2][2][Parts]{};
      for (std::int64_t k = 0; k < task.inputs; ++k) {
#pragma GCC unroll 2
        for (int p = 0; p < 2; ++p) {
          auto x = load_unaligned<Vector>(inputs[p] + task.input_offsets[k]);
          if constexpr (Shuffled) {
            const auto words = load_unaligned<Words>(task.shuffles + k * register_bytes);
            x = __builtin_bit_cast(Vector, xsimd::swizzle(__builtin_bit_cast(Words, x), words));
          }
#pragma GCC unroll 4
          for (int i = 0; i < 2 * Parts; ++i) {
            Vector& sum = sums[p][i / Parts][i % Parts];
            sum = multiply_add(weights[(rows[i / Parts] * task.inputs + k) * Parts + i % Parts], x,
                               sum);
          }
        }
      }
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) {
        store_unaligned(outputs[i / 2] + task.output_offsets[rows[i % 2]],
                        join(sums[i / 2][i % 2]));
      }
    }
  }

  static void transform(const Transform& given, std::int64_t begin, std::int64_t end) {
    const Transform task = given;
    const Joiner join(task.conjugate_weights, task.conjugate_input);
    const Transform::Axis fastest = task.axes[0];
    std::int64_t index[max_rank];
    const std::byte* input = task.input;
    std::byte* output = task.output;
    std::int64_t rest = begin;
    for (int axis = 0; axis < task.rank; rest /= task.axes[axis++].length) {
      index[axis] = rest % task.axes[axis].length;
      input += index[axis] * task.axes[axis].input_step;
      output += index[axis] * task.axes[axis].output_step;
    }
    std::int64_t left_in_run = fastest.length - begin % fastest.length;
    const auto take_position = [&](const std::byte*& from, std::byte*& to) [[gnu::always_inline]] {
      from = input;
      to = output;
      input += fastest.input_step;
      output += fastest.output_step;
      if (--left_in_run > 0) return;
      from -= task.overlap;
      to -= task.overlap;
      left_in_run = fastest.length;
      for (int axis = 1; axis < task.rank; ++axis) {
        const Transform::Axis& inner = task.axes[axis - 1];
        input += task.axes[axis].input_step - inner.length * inner.input_step;
        output += task.axes[axis].output_step - inner.length * inner.output_step;
        if (++index[axis] < task.axes[axis].length) break;
        index[axis] = 0;
      }
    };
    for (std::int64_t position = begin; position < end; position += 2) {
      const std::byte* inputs[2];
      std::byte* outputs[2];
      take_position(inputs[0], outputs[0]);
      inputs[1] = inputs[0];
      outputs[1] = outputs[0];
      if (position + 1 < end) take_position(inputs[1], outputs[1]);
      task.shuffles != nullptr ? transform_pair<true>(task, inputs, outputs, join)
                               : transform_pair<false>(task, inputs, outputs, join);
    }
  }

  static ProductKernels table() {
    if constexpr (std::is_integral_v<T>) {
      return {register_bytes, by_rows, nullptr, nullptr, nullptr};
    } else {
      return {register_bytes, by_rows, by_dots, by_lanes, transform};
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
