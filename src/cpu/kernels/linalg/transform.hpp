#pragma once

#include "argand/shape.hpp"
#include "cpu/kernels/linalg/product_vector.hpp"
#include "cpu/linalg/product_kernels.hpp"

namespace argand::cpu::ARGAND_TARGET {

/// Runs a `Transform`.
template <class T, int Parts>
class Transformer : ProductVector<T, Parts> {
  using Base = ProductVector<T, Parts>;
  using typename Base::Vector;

 public:
  static void run(const Transform& task, std::int64_t begin, std::int64_t end) {
    if (task.shuffles == nullptr) {
      return task.inputs == 2 && task.outputs == 2 ? run_tiles<false, 1, 2, 2>(task, begin, end)
                                                   : run_tiles<false, 4, 2>(task, begin, end);
    }
    if (task.outputs > 1) return run_tiles<true, 2, 2>(task, begin, end);
    task.inputs == 2 ? run_tiles<true, 1, 1, 2>(task, begin, end)
                     : run_tiles<true, 4, 1>(task, begin, end);
  }

 private:
  ARGAND_INLINE static Vector shuffled(Vector x, const std::byte* order) {
#ifdef __clang__
    using Words = xsimd::batch<std::uint32_t>;
    const auto moved =
        xsimd::swizzle(__builtin_bit_cast(Words, x), generic::load_unaligned<Words>(order));
#else
    // One instruction on AVX2, where xsimd takes eight.
    using Words = generic::Vector<std::uint32_t>;
    const auto moved =
        __builtin_shuffle(__builtin_bit_cast(Words, x), generic::load_unaligned<Words>(order));
#endif
    return __builtin_bit_cast(Vector, moved);
  }

  /// An odd output at the end is computed twice.
  template <bool Shuffled, int Positions, int Outputs>
  ARGAND_INLINE static void run_tile(const Transform& task, const std::byte* const* inputs,
                                     std::byte* const* outputs) {
    const auto* const weights = reinterpret_cast<const Vector*>(task.weights);
    for (std::int64_t first = 0; first < (Outputs == 1 ? 1 : task.outputs); first += Outputs) {
      const std::int64_t rows[]{first, first + 1 < task.outputs ? first + 1 : first};
      Vector sums[Positions][Outputs]{};
#pragma GCC unroll 2
      for (std::int64_t k = 0; k < task.inputs; ++k) {
#pragma GCC unroll 4
        for (int p = 0; p < Positions; ++p) {
          auto x = generic::load_unaligned<Vector>(inputs[p] + task.input_offsets[k]);
          if constexpr (Shuffled) x = shuffled(x, task.shuffles + k * sizeof(Vector));
          const Vector factors[]{x, Base::swap_parts(x)};
#pragma GCC unroll 4
          for (int i = 0; i < Outputs * Parts; ++i) {
            const Vector weight = weights[(rows[i / Parts] * task.inputs + k) * Parts + i % Parts];
            sums[p][i / Parts] = Base::multiply_add(weight, factors[i % Parts], sums[p][i / Parts]);
          }
        }
      }
#pragma GCC unroll 8
      for (int i = 0; i < Positions * Outputs; ++i) {
        generic::store_unaligned(outputs[i / Outputs] + task.output_offsets[rows[i % Outputs]],
                                 sums[i / Outputs][i % Outputs]);
      }
    }
  }

  /// Positions past `end` repeat the last one. If `Inputs` is given, the tile is the whole matrix,
  /// which stays in registers.
  template <bool Shuffled, int Positions, int Outputs, int Inputs = 0>
  [[gnu::noinline]] static void run_tiles(const Transform& given, std::int64_t begin,
                                          std::int64_t end) {
    // Copies, which the stores cannot alias.
    Transform task = given;
    if constexpr (Inputs == 0) {
      walk<Shuffled, Positions, Outputs>(task, begin, end);
    } else {
      const auto weights = copied<Vector, Inputs * Outputs * Parts>(task.weights);
      const auto input_offsets = copied<std::int64_t, Inputs>(task.input_offsets);
      const auto output_offsets = copied<std::int64_t, Outputs>(task.output_offsets);
      task.inputs = Inputs;
      task.outputs = Outputs;
      task.weights = reinterpret_cast<const std::byte*>(weights.values);
      task.input_offsets = input_offsets.values;
      task.output_offsets = output_offsets.values;
      walk<Shuffled, Positions, Outputs>(task, begin, end);
    }
  }

  template <class Value, int Count>
  ARGAND_INLINE static auto copied(const void* from) {
    struct {
      Value values[Count];
    } copy;
#pragma GCC unroll 8
    for (int i = 0; i < Count; ++i) copy.values[i] = static_cast<const Value*>(from)[i];
    return copy;
  }

  template <bool Shuffled, int Positions, int Outputs>
  ARGAND_INLINE static void walk(const Transform& task, std::int64_t begin, std::int64_t end) {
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
    const auto take_position = [&](const std::byte*& from,
                                   std::byte*& to) __attribute__((always_inline)) {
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
    const std::byte* from = nullptr;
    std::byte* to = nullptr;
    for (std::int64_t position = begin; position < end; position += Positions) {
      const std::byte* inputs[Positions];
      std::byte* outputs[Positions];
#pragma GCC unroll 4
      for (int p = 0; p < Positions; ++p) {
        if (position + p < end) take_position(from, to);
        inputs[p] = from;
        outputs[p] = to;
      }
      run_tile<Shuffled, Positions, Outputs>(task, inputs, outputs);
    }
  }
};

}  // namespace argand::cpu::ARGAND_TARGET
