#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "cpu/kernels/lane.hpp"
#include "cpu/kernels/vector.hpp"
#include "cpu/linalg/stack.hpp"

// Small matrices side by side, one in each SIMD lane, and how they get there and back.

namespace argand::cpu::ARGAND_TARGET {

template <class T>
using Real = Lane<T, 0>;

/// Uninitialised room for `Capacity` numbers, as rows of a length chosen at run time.
template <class Value, int Capacity = lane_matrix_limit * lane_matrix_limit>
class LaneMatrix {
 public:
  explicit LaneMatrix(std::int64_t row_length) : row_length_(row_length) {}

  ARGAND_INLINE Value* operator[](std::int64_t row) {
    return reinterpret_cast<Value*>(bytes_) + row * row_length_;
  }

 private:
  std::int64_t row_length_;
  alignas(Value) std::byte bytes_[Capacity * sizeof(Value)];
};

/// Moves a stack's matrices to and from the lanes. Contiguous data goes in pieces of 16 bytes,
/// which are transposed within each 16 bytes of a vector: cheap on every instruction set.
template <class T>
class LaneMover {
 public:
  static constexpr int lanes = Real<T>::size;

  /// An element has `parts` scalars. In the lanes, a row takes `row_length` elements.
  [[gnu::noinline]] LaneMover(const Stack& stack, int parts, std::int64_t row_length)
      : data_(stack.data), step_(stack.step) {
    const std::int64_t size = parts * sizeof(T);
    const bool by_columns =
        stack.row_step == size && (stack.column_step != size || stack.columns == 1);
    const Stack lines = by_columns ? stack.transposed() : stack;
    const std::int64_t line_slots = (by_columns ? 1 : row_length) * parts;
    const std::int64_t element_slots = (by_columns ? row_length : 1) * parts;
    for (std::int64_t i = 0; i < lines.rows; ++i) {
      for (std::int64_t j = 0; j < lines.columns; ++j) {
        for (int part = 0; part < parts; ++part, ++scalars_) {
          slots_[scalars_] = static_cast<std::uint16_t>(i * line_slots + j * element_slots + part);
          offsets_[scalars_] = i * lines.row_step + j * lines.column_step + part * sizeof(T);
        }
      }
    }
    run_ = parts;
    if (lines.column_step == size) {
      const bool dense = lines.rows == 1 || lines.row_step == lines.columns * size;
      run_ = dense ? scalars_ : static_cast<int>(lines.columns) * parts;
    }
  }

  /// Reads matrices from `first` on, moved by `shift` bytes. Lanes past `end` repeat the last one.
  [[gnu::noinline]] void load(void* numbers, std::int64_t first, std::int64_t end,
                              std::int64_t shift = 0) const {
    auto* const to = static_cast<Wide*>(numbers);
    std::byte* matrices[lanes];
    locate(matrices, first, end, shift);
    if (run_ < side) {
      for (int s = 0; s < scalars_; ++s) {
        for (int lane = 0; lane < lanes; ++lane) {
          to[slots_[s]][lane] = generic::load_unaligned<T>(matrices[lane] + offsets_[s]);
        }
      }
      return;
    }
    for_each_piece(first, [&](int s) {
      Wide block[side];
#pragma GCC unroll 4
      for (int i = 0; i < side; ++i) block[i] = gather<lanes>(matrices + i, offsets_[s]);
      transpose(block);
#pragma GCC unroll 4
      for (int i = 0; i < side; ++i) to[slots_[s + i]] = block[i];
    });
  }

  /// Writes what `load` reads. The lanes past `end` must still repeat the last matrix.
  [[gnu::noinline]] void store(const void* numbers, std::int64_t first, std::int64_t end,
                               std::int64_t shift = 0) const {
    const auto* const from = static_cast<const Wide*>(numbers);
    std::byte* matrices[lanes];
    locate(matrices, first, end, shift);
    if (run_ < side) {
      for (int s = 0; s < scalars_; ++s) {
        for (int lane = 0; lane < lanes; ++lane) {
          generic::store_unaligned<T>(matrices[lane] + offsets_[s], from[slots_[s]][lane]);
        }
      }
      return;
    }
    for_each_piece(first, [&](int s) {
      const std::int64_t offset = offsets_[s];
      Wide block[side];
#pragma GCC unroll 4
      for (int i = 0; i < side; ++i) block[i] = from[slots_[s + i]];
      transpose(block);
#pragma GCC unroll 4
      for (int i = 0; i < side; ++i) scatter<lanes>(matrices + i, offset, block[i]);
    });
  }

 private:
  static constexpr int side = 16 / sizeof(T);
  static constexpr int capacity = 2 * lane_matrix_limit * lane_matrix_limit;
  template <int Count>
  using Scalars = generic::Vector<T, Count * sizeof(T)>;
  using Wide = Scalars<lanes>;

  ARGAND_INLINE void locate(std::byte** matrices, std::int64_t first, std::int64_t end,
                            std::int64_t shift) const {
    std::byte* matrix = data_ + first * step_ + shift;
#pragma GCC unroll 16
    for (int lane = 0; lane < lanes; ++lane) {
      matrices[lane] = matrix;
      matrix += first + lane + 1 < end ? step_ : 0;
    }
  }

  /// The last piece of a run overlaps the one before. The hardware does not foresee a walk down
  /// several matrices at once, so a later group is fetched meanwhile.
  template <class Function>
  ARGAND_INLINE void for_each_piece(std::int64_t first, Function move) const {
    auto ahead = reinterpret_cast<std::uintptr_t>(data_) + (first + 2 * lanes) * step_;
    for (int start = 0; start < scalars_; start += run_) {
      const int last = start + run_ - side;
      for (int s = start; s < start + run_; s += side) {
#pragma GCC unroll 4
        for (int bytes = 0; bytes < 16 * lanes; bytes += 64, ahead += 64) {
          __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);
        }
        move(s < last ? s : last);
      }
    }
  }

  /// A piece of every `side`th matrix, end to end.
  template <int Count>
  ARGAND_INLINE static Scalars<Count> gather(std::byte* const* matrices, std::int64_t offset) {
    if constexpr (Count == side) {
      return generic::load_unaligned<Scalars<side>>(*matrices + offset);
    } else {
      const auto low = gather<Count / 2>(matrices, offset);
      const auto high = gather<Count / 2>(matrices + Count / 2, offset);
      return [&]<int... I>(std::integer_sequence<int, I...>) {
        return __builtin_shufflevector(low, high, I...);
      }(std::make_integer_sequence<int, Count>{});
    }
  }

  template <int Count>
  ARGAND_INLINE static void scatter(std::byte* const* matrices, std::int64_t offset,
                                    Scalars<Count> values) {
    if constexpr (Count == side) {
      generic::store_unaligned(*matrices + offset, values);
    } else {
      constexpr int half = Count / 2;
      [&]<int... I>(std::integer_sequence<int, I...>) {
        scatter<half>(matrices, offset, __builtin_shufflevector(values, values, I...));
        scatter<half>(matrices + half, offset,
                      __builtin_shufflevector(values, values, (half + I)...));
      }(std::make_integer_sequence<int, half>{});
    }
  }

  /// Within each piece, alternates the low or the high halves of `a` and `b`.
  template <int High>
  ARGAND_INLINE static Wide zip(Wide a, Wide b) {
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return __builtin_shufflevector(
          a, b, (I / side * side + High * side / 2 + I % side / 2 + I % 2 * lanes)...);
    }(std::make_integer_sequence<int, lanes>{});
  }

  ARGAND_INLINE static void transpose(Wide* block) {
    if constexpr (side == 2) {
      const Wide low = zip<0>(block[0], block[1]);
      block[1] = zip<1>(block[0], block[1]);
      block[0] = low;
    } else {
      const Wide even[]{zip<0>(block[0], block[2]), zip<1>(block[0], block[2])};
      const Wide odd[]{zip<0>(block[1], block[3]), zip<1>(block[1], block[3])};
      block[0] = zip<0>(even[0], odd[0]);
      block[1] = zip<1>(even[0], odd[0]);
      block[2] = zip<0>(even[1], odd[1]);
      block[3] = zip<1>(even[1], odd[1]);
    }
  }

  std::byte* data_;
  std::int64_t step_;
  int scalars_ = 0;
  int run_;  ///< How many scalars at a time are contiguous.
  // For each scalar of a matrix, in the order of memory: its vector and its place in the matrix.
  std::uint16_t slots_[capacity];
  std::int64_t offsets_[capacity];
};

}  // namespace argand::cpu::ARGAND_TARGET
