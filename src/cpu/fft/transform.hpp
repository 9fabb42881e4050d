#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <new>
#include <type_traits>
#include <vector>

#include "core/allocator.hpp"
#include "core/function_ref.hpp"
#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/fft/kernels.hpp"
#include "engine/fft.hpp"

// What all of the FFT's plans share.

namespace argand::cpu::fft {

using engine::FftForm;

/// A one-dimensional DFT: output k is the sum over j of input j times w^((j - input_origin) *
/// (k - output_origin)), where w = exp(-2 pi i / length), or its conjugate if `inverse`.
struct Transform {
  std::int64_t length;  ///< For a real form, the number of real samples.
  FftForm form = FftForm::complex;
  bool inverse = false;
  /// From 0 to below the length. That of a half spectrum is 0.
  std::int64_t input_origin = 0;
  std::int64_t output_origin = 0;
  /// Whether there are so many lines that threads need not share one.
  bool is_one_of_many = false;

  auto operator<=>(const Transform&) const = default;

  /// Whether it is real and done as a complex transform of half the length.
  bool is_halved() const { return form != FftForm::complex && length % 2 == 0; }
  std::int64_t complex_length() const { return is_halved() ? length / 2 : length; }

  /// The origin of a halved transform's real line if it splits a complex number, and otherwise 0.
  std::int64_t odd_origin() const {
    const std::int64_t origin = input_origin + output_origin;
    return is_halved() && origin % 2 != 0 ? origin : 0;
  }

  /// The complex transform inside this one, once the real line is rotated by `odd_origin`.
  Transform core() const {
    Transform core = *this;
    core.form = FftForm::complex;
    if (is_halved()) {
      core.length /= 2;
      core.input_origin = odd_origin() != 0 ? 0 : input_origin / 2;
      core.output_origin = odd_origin() != 0 ? 0 : output_origin / 2;
    }
    return core;
  }
};

/// `value` modulo `length`, for a value that is at most one length out of range.
constexpr std::int64_t wrap(std::int64_t value, std::int64_t length) {
  if (value < 0) return value + length;
  return value < length ? value : value - length;
}

template <class T>
const Kernels<T>& active_kernels() {
  if constexpr (std::is_same_v<T, float>) {
    return ARGAND_DISPATCH(fft_float32_kernels)();
  } else {
    return ARGAND_DISPATCH(fft_float64_kernels)();
  }
}

/// Plans outlive tensors, so their memory stays out of the tensor allocator's cache and statistics.
template <class T>
struct CacheLineAllocator {
  using value_type = T;
  static constexpr std::align_val_t alignment{Buffer::alignment};

  T* allocate(std::size_t count) {
    return static_cast<T*>(::operator new(count * sizeof(T), alignment));
  }
  void deallocate(T* values, std::size_t /*count*/) { ::operator delete(values, alignment); }
  bool operator==(const CacheLineAllocator&) const = default;
};

template <class T>
using Table = std::vector<T, CacheLineAllocator<T>>;

template <class T>
std::int64_t bytes_of(const Table<T>& table) {
  return static_cast<std::int64_t>(table.capacity() * sizeof(T));
}

/// Whether a piece of work may use the pool, or is already one thread's share.
enum class Threads : std::uint8_t { one, all };

/// Calls `body` on ranges that cover `count` items, each of which takes about `cycles`.
inline void for_ranges(Threads threads, std::int64_t count, double cycles, RangeFunction body) {
  constexpr double cycles_worth_a_thread = 16000;
  if (threads == Threads::one) return body(0, count);
  parallel_for(count, static_cast<std::int64_t>(cycles_worth_a_thread / cycles) + 1, body);
}

}  // namespace argand::cpu::fft
