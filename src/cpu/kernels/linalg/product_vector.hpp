#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>
#include <xsimd/xsimd.hpp>

#include "cpu/kernels/vector.hpp"
#include "math/lane.hpp"

// A complex product keeps two sums, of real(a) b and of imag(a) b, and joins them at the end. So
// the inner loops hold only multiply-adds, and conjugates cost nothing.

namespace argand::cpu::ARGAND_TARGET {

/// `Parts` is 2 for complex values, whose parts alternate in a vector.
template <class T, int Parts>
struct ProductVector {
  using Vector = generic::Vector<T>;
  static constexpr int width = generic::register_bytes / sizeof(T);
  static constexpr std::int64_t size = Parts * sizeof(T);

  template <class Function>
  ARGAND_INLINE static Vector tabulate(Function element) {
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      return Vector{element(I)...};
    }(std::make_integer_sequence<int, width>{});
  }

  ARGAND_INLINE static Vector broadcast(const std::byte* from) {
    return generic::load_unaligned<T>(from) - Vector{};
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
};

}  // namespace argand::cpu::ARGAND_TARGET
