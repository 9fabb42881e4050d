#include "cpu/indexed_run.hpp"

#include <algorithm>
#include <cstring>

#include "core/fail.hpp"
#include "cpu/pack.hpp"

namespace argand::cpu {
namespace {

template <class T>
T load(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

/// The offset of the position at `from`.
[[gnu::always_inline]] inline std::int64_t locate(const std::string_view& op,
                                                  const IndexedAxis& axis, const std::byte* from) {
  auto position = load<std::int64_t>(from);
  if (static_cast<std::uint64_t>(position) >= static_cast<std::uint64_t>(axis.length))
      [[unlikely]] {
    if (position >= 0 || position < -axis.length) {
      fail<IndexError>(op, std::int64_t{position}, " is out of range for an axis of length ",
                       std::int64_t{axis.length});
    }
    position += axis.length;
  }
  return position * axis.stride;
}

/// `move(dense, table, bytes)` handles one item. Plain loads overlap by themselves, but stores and
/// longer items wait for memory unless it is asked for early.
template <auto move, bool prefetch>
[[gnu::always_inline]] inline void move_items(const std::string_view& op, const IndexedRun run) {
  constexpr std::int64_t ahead = 24;
  constexpr std::int64_t cached_bytes = 128 << 10;
  const IndexedAxis& axis = run.axis;
  const auto move_item = [&](std::int64_t i) __attribute__((always_inline)) {
    const std::int64_t offset = locate(op, axis, axis.positions + i * axis.position_step);
    move(run.dense + i * run.dense_step, run.table + i * run.table_step + offset, run.bytes);
  };
  std::int64_t i = 0;
  if (prefetch && axis.length * std::abs(axis.stride) > cached_bytes) {
    for (; i < run.count - ahead; ++i) {
      // Unsigned, since that position is not yet checked.
      const auto later = load<std::uintptr_t>(axis.positions + (i + ahead) * axis.position_step);
      __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(run.table) +
                                                       later * axis.stride));
      move_item(i);
    }
  }
  for (; i + 1 < run.count; i += 2) {
    move_item(i);
    move_item(i + 1);
  }
  if (i < run.count) move_item(i);
}

/// Where items have a known `size` and everything is contiguous, the steps are constants.
template <auto move, bool prefetch, int size = 0>
void for_each_item(const IndexedRun& run) {
  constexpr std::int64_t word = sizeof(std::int64_t);
  const IndexedAxis& axis = run.axis;
  if (size >= 4 && run.dense_step == size && run.table_step == 0 && axis.position_step == word &&
      axis.stride == size) {
    move_items<move, prefetch>(run.op, {{},
                                        run.dense,
                                        size,
                                        run.table,
                                        0,
                                        {axis.positions, word, axis.length, size},
                                        run.count,
                                        size});
  } else {
    move_items<move, prefetch>(run.op, run);
  }
}

/// Copies `size` bytes if that is positive, and otherwise `bytes`. If it is negative, they are from
/// once to twice as many as it says, and go as two pieces that overlap.
template <int size>
[[gnu::always_inline]] inline void copy_item(std::byte* to, const std::byte* from,
                                             std::int64_t bytes) {
  std::memcpy(to, from, size == 0 ? bytes : std::max(size, -size));
  if constexpr (size < 0) std::memcpy(to + bytes + size, from + bytes + size, -size);
}

template <int size>
void read_item(std::byte* dense, std::byte* table, std::int64_t bytes) {
  copy_item<size>(dense, table, bytes);
}

template <int size>
void write_item(std::byte* dense, std::byte* table, std::int64_t bytes) {
  copy_item<size>(table, dense, bytes);
}

template <class T, int size>
[[gnu::always_inline]] inline void add_bytes(const std::byte* dense, std::byte* table) {
  using Values = Pack<T, size / sizeof(T)>;
  const Values sum = load<Values>(table) + load<Values>(dense);
  std::memcpy(table, &sum, size);
}

/// Adds `size` bytes of values if that is not 0, and otherwise `bytes`.
template <class T, int size>
void add_item(std::byte* dense, std::byte* table, std::int64_t bytes) {
  if constexpr (size > 0) {
    add_bytes<T, size>(dense, table);
  } else {
    std::int64_t i = 0;
    for (; i + 16 <= bytes; i += 16) add_bytes<T, 16>(dense + i, table + i);
    for (; i < bytes; i += sizeof(T)) add_bytes<T, sizeof(T)>(dense + i, table + i);
  }
}

void or_item(std::byte* dense, std::byte* table, std::int64_t bytes) {
  for (std::int64_t i = 0; i < bytes; ++i) table[i] |= dense[i];
}

void skip_item(std::byte* /*dense*/, std::byte* /*table*/, std::int64_t /*bytes*/) {}

template <bool writes, int size>
RunFunction copy_run_of() {
  constexpr auto move = writes ? write_item<size> : read_item<size>;
  constexpr bool prefetch = writes || size == 0;
  return for_each_item<move, prefetch, size>;
}

template <bool writes, int size = 16>
RunFunction copy_run(std::int64_t bytes) {
  if (bytes == size) return copy_run_of<writes, size>();
  if constexpr (size >= 8) {
    if (bytes > size && bytes <= 2 * size) return copy_run_of<writes, -size>();
  }
  if constexpr (size > 1) return copy_run<writes, size / 2>(bytes);
  return copy_run_of<writes, 0>();
}

template <class T>
RunFunction add_run_of(std::int64_t bytes) {
  if constexpr (sizeof(T) >= 4) {
    if (bytes == sizeof(T)) return for_each_item<add_item<T, sizeof(T)>, true, sizeof(T)>;
  }
  if constexpr (std::is_floating_point_v<T>) {
    if (bytes == 2 * sizeof(T))
      return for_each_item<add_item<T, 2 * sizeof(T)>, true, 2 * sizeof(T)>;
  }
  return for_each_item<add_item<T, 0>, true>;
}

}  // namespace

RunFunction gather_run(std::int64_t bytes) { return copy_run<false>(bytes); }
RunFunction scatter_run(std::int64_t bytes) { return copy_run<true>(bytes); }

RunFunction add_run(DType dtype, std::int64_t bytes) {
  const std::int64_t size = itemsize(real_type(dtype));
  if (dtype == DType::bool_) return for_each_item<or_item, true>;
  if (is_inexact(dtype)) return size == 4 ? add_run_of<float>(bytes) : add_run_of<double>(bytes);
  if (size >= 4)
    return size == 4 ? add_run_of<std::uint32_t>(bytes) : add_run_of<std::uint64_t>(bytes);
  return size == 1 ? add_run_of<std::uint8_t>(bytes) : add_run_of<std::uint16_t>(bytes);
}

std::int64_t first_offset(std::string_view op, const IndexedAxis& axis) {
  return locate(op, axis, axis.positions);
}

void sum_offsets(std::string_view op, const IndexedAxis& first, const IndexedAxis& second,
                 std::int64_t bias, std::int64_t* offsets, std::int64_t count) {
  const IndexedAxis a = first;
  const IndexedAxis b = second;
  for (std::int64_t i = 0; i < count; ++i) {
    offsets[i] = bias + locate(op, a, a.positions + i * a.position_step) +
                 locate(op, b, b.positions + i * b.position_step);
  }
}

void check_run(const IndexedRun& run) { for_each_item<skip_item, false>(run); }

void check_dense(std::string_view op, const std::int64_t* positions, std::int64_t count,
                 std::int64_t length) {
  using Words [[gnu::vector_size(16)]] = std::uint64_t;
  const auto* bytes = reinterpret_cast<const std::byte*>(positions);
  const auto size = static_cast<std::uint64_t>(length);
  // The top bit is set by a position that is negative or too large, and then each is looked at.
  Words suspects{};
#pragma GCC unroll 4
  for (std::int64_t i = 0; i + 2 <= count; i += 2) {
    const auto pair = load<Words>(bytes + i * sizeof *positions);
    suspects |= pair | (size - 1 - pair);
  }
  const bool is_clear = (suspects[0] | suspects[1]) >> 63 == 0;
  for (std::int64_t i = is_clear ? count - count % 2 : 0; i < count; ++i) {
    locate(op, {nullptr, 0, length, 0}, bytes + i * sizeof *positions);
  }
}

}  // namespace argand::cpu
