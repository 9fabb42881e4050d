#include "cpu/fold.hpp"

#include <type_traits>
#include <utility>

#include "cpu/kernels/vector.hpp"

namespace argand::cpu::ARGAND_TARGET {
namespace {

using namespace generic;

// Each works alike on scalars and on vectors.
struct Add {
  template <class P>
  static P of(P a, P b) {
    return a + b;
  }
};
struct Multiply {
  template <class P>
  static P of(P a, P b) {
    return a * b;
  }
};
/// The plain product of vectors in which real and imaginary parts alternate.
struct MultiplyComplex {
  template <class P>
  static P of(P a, P b) {
    constexpr int n = sizeof(P) / sizeof(a[0]);
    return [&]<int... I>(std::integer_sequence<int, I...>) {
      const P direct = __builtin_shufflevector(a, a, (I & ~1)...) * b;
      const P crossed =
          __builtin_shufflevector(a, a, (I | 1)...) * __builtin_shufflevector(b, b, (I ^ 1)...);
      return __builtin_shufflevector(direct - crossed, direct + crossed, (I + I % 2 * n)...);
    }(std::make_integer_sequence<int, n>{});
  }
};
// NOLINTBEGIN(misc-redundant-expression): `a != a` finds a NaN.
/// `chosen`, or NaN if `a` is. A comparison's true lanes are NaNs, which saves vectors a blend.
template <class P>
P unless_nan(P a, P chosen) {
  if constexpr (std::is_arithmetic_v<P>) {
    return a != a ? a : chosen;
  } else {
    return __builtin_bit_cast(P, __builtin_bit_cast(decltype(a != a), chosen) | (a != a));
  }
}
struct Fmax {
  template <class P>
  static P of(P a, P b) {
    return a != a ? b : (b > a ? b : a);
  }
};
struct Fmin {
  template <class P>
  static P of(P a, P b) {
    return a != a ? b : (b < a ? b : a);
  }
};
// NOLINTEND(misc-redundant-expression)
struct Maximum {
  template <class P>
  static P of(P a, P b) {
    return unless_nan<P>(a, a > b ? a : b);
  }
};
struct Minimum {
  template <class P>
  static P of(P a, P b) {
    return unless_nan<P>(a, a < b ? a : b);
  }
};

template <class T>
auto* as_bytes(T* values) {
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>*>(
      values);
}

template <class T, class Combine>
struct Folder {
  static constexpr int width = register_bytes / sizeof(T);
  static constexpr bool rounds = std::is_same_v<Combine, Add> && std::is_floating_point_v<T>;
  /// The fewest scalars that can be combined.
  static constexpr int least = std::is_same_v<Combine, MultiplyComplex> ? 2 : 1;

  /// `Lanes` scalars that are loaded and combined together.
  template <int Lanes>
  using Pack = std::conditional_t<Lanes == 1, T, Vector<T, Lanes * sizeof(T)>>;

  /// The next pack to try when one is too wide. Those under 16 bytes pay only for floats.
  static constexpr int narrower(int lanes) {
    return lanes * sizeof(T) > 16 || std::is_floating_point_v<T> ? lanes / 2 : 1;
  }

  template <int Count, class P>
  [[gnu::always_inline]] static P full_tree(const T* in, std::int64_t stride) {
    if constexpr (Count == 1) {
      return load_unaligned<P>(in);
    } else {
      return Combine::of(full_tree<Count / 2, P>(in, stride),
                         full_tree<Count / 2, P>(in + Count / 2 * stride, stride));
    }
  }

  /// Combines `count` packs, `stride` apart, pairwise down to a few trees of eight.
  template <class P>
  [[gnu::always_inline]] static P tree(const T* in, std::int64_t count, std::int64_t stride) {
    if constexpr (rounds) {
      if (count > 64) return split_tree<P>(in, count, stride);
    }
    const auto eight = [&](std::int64_t at) { return full_tree<8, P>(in + at * stride, stride); };
    const auto one = [&](std::int64_t at) { return load_unaligned<P>(in + at * stride); };
    std::int64_t done = count % 8 == 0 ? 8 : 1;
    P total = done == 8 ? eight(0) : one(0);
    for (; done < count % 8; ++done) total = Combine::of(total, one(done));
    for (; done < count; done += 8) total = Combine::of(total, eight(done));
    return total;
  }

  template <class P>
  [[gnu::noinline]] static P split_tree(const T* in, std::int64_t count, std::int64_t stride) {
    const std::int64_t half = (count + 15) / 16 * 8;
    const auto part = [stride](const T* from, std::int64_t length)
                          __attribute__((noinline)) { return tree<P>(from, length, stride); };
    // The first half first: the prefetcher follows rising addresses.
    const P first = part(in, half);
    return Combine::of(first, part(in + half * stride, count - half));
  }

  /// Reduces `Lanes` partial results, and the `count % Lanes` scalars at `rest`, to `Inner`
  /// results.
  template <int Inner, int Lanes>
  [[gnu::always_inline]] static Pack<Inner> halve(Pack<Lanes> partial, const T* rest,
                                                  std::int64_t count) {
    if constexpr (Lanes == Inner) {
      return partial;
    } else {
      constexpr int half = Lanes / 2;
      Pack<half> halves[2];
      __builtin_memcpy(halves, &partial, sizeof partial);
      Pack<half> total = Combine::of(halves[0], halves[1]);
      if ((count & half) != 0) {
        total = Combine::of(total, load_unaligned<Pack<half>>(rest));
        rest += half;
      }
      return halve<Inner, half>(total, rest, count);
    }
  }

  /// Rows of `count` scalars, each reduced to `Inner` interleaved results.
  template <int Inner, int Lanes = width>
  static void fold_rows(T* out, const T* in, std::int64_t rows, std::int64_t count) {
    if constexpr (Lanes > Inner) {
      if (count < Lanes) return fold_rows<Inner, narrower(Lanes)>(out, in, rows, count);
    }
    const std::int64_t packs = count / Lanes;
    const auto each_row = [&](auto fold_packs) {
      for (std::int64_t row = 0; row < rows; ++row, in += count) {
        store_unaligned(out + row * Inner,
                        halve<Inner, Lanes>(fold_packs(), in + packs * Lanes, count));
      }
    };
    if (packs == 1) return each_row([&] { return load_unaligned<Pack<Lanes>>(in); });
    each_row([&] { return tree<Pack<Lanes>>(in, packs, Lanes); });
  }

  /// Reduces down the columns from `first` on, in the widest packs that fit.
  template <int Lanes = width>
  [[gnu::always_inline]] static void fold_columns(T* out, const T* in, std::int64_t length,
                                                  std::int64_t inner, std::int64_t first = 0) {
    for (; first + Lanes <= inner; first += Lanes) {
      store_unaligned(out + first, tree<Pack<Lanes>>(in + first, length, inner));
    }
    if constexpr (Lanes > least) fold_columns<narrower(Lanes)>(out, in, length, inner, first);
  }

  [[gnu::noinline]] static void fold_planes(T* out, const T* in, std::int64_t outer,
                                            std::int64_t length, std::int64_t inner) {
    for (std::int64_t i = 0; i < outer; ++i, out += inner, in += length * inner) {
      if (length < 2 || length >= 8 || inner < 16 * width) {
        fold_columns(out, in, length, inner);
        continue;
      }
      // The same order as `tree`'s, without its cost for each pack.
      const std::byte* rows[8];
      for (std::int64_t row = 0; row < length; ++row) rows[row] = as_bytes(in + row * inner);
      combine(as_bytes(out), rows, length, inner);
    }
  }

  /// Long narrow columns: `width` rows at a time count as one wide row.
  static void fold_narrow_plane(T* out, const T* in, std::int64_t length, std::int64_t inner) {
    T partial[2 * width * width];
    const std::int64_t rest = length % width;
    fold_planes(partial, in, 1, length / width, width * inner);
    __builtin_memcpy(partial + width * inner, in + (length - rest) * inner,
                     rest * inner * sizeof(T));
    fold_planes(out, partial, 1, width + rest, inner);
  }

  static void fold(std::byte* out_bytes, const std::byte* in_bytes, std::int64_t outer,
                   std::int64_t length, std::int64_t inner) {
    auto* out = reinterpret_cast<T*>(out_bytes);
    const auto* in = reinterpret_cast<const T*>(in_bytes);
    if (inner == least) return fold_rows<least>(out, in, outer, least * length);
    if constexpr (rounds) {
      if (inner == 2) return fold_rows<2>(out, in, outer, 2 * length);
    }
    if (inner >= width || length < 4 * width) return fold_planes(out, in, outer, length, inner);
    for (std::int64_t i = 0; i < outer; ++i) {
      fold_narrow_plane(out + i * inner, in + i * length * inner, length, inner);
    }
  }

  /// Calls `body(a pack, its byte offset)` over `count` scalars.
  [[gnu::always_inline]] static void for_each_pack(std::int64_t count, auto body) {
    std::int64_t i = 0;
#pragma GCC unroll 2
    for (; i + width <= count; i += width) body(Pack<width>{}, i * sizeof(T));
    for (; i < count; i += least) body(Pack<least>{}, i * sizeof(T));
  }

  [[gnu::noinline]] static void combine(std::byte* out, const std::byte* const* arrays,
                                        std::int64_t length, std::int64_t count) {
    if (length == 2) {
      return for_each_pack(count, [out, a = arrays[0], b = arrays[1]]<class P>(P, std::size_t at) {
        store_unaligned(out + at,
                        Combine::of(load_unaligned<P>(a + at), load_unaligned<P>(b + at)));
      });
    }
    const auto combine_packs = [=]<class P, int... I>(P, std::size_t at,
                                                      std::integer_sequence<int, I...>) {
      P totals[]{load_unaligned<P>(arrays[0] + at + I * sizeof(P))...};
      for (std::int64_t k = 1; k < length; ++k) {
        ((totals[I] = Combine::of(totals[I], load_unaligned<P>(arrays[k] + at + I * sizeof(P)))),
         ...);
      }
      (store_unaligned(out + at + I * sizeof(P), totals[I]), ...);
    };
    const std::int64_t whole = count / (4 * width) * (4 * width);
    for (std::int64_t i = 0; i < whole; i += 4 * width) {
      combine_packs(Pack<width>{}, i * sizeof(T), std::make_integer_sequence<int, 4>{});
    }
    for_each_pack(count - whole, [=](auto pack, std::size_t at) {
      combine_packs(pack, whole * sizeof(T) + at, std::make_integer_sequence<int, 1>{});
    });
  }

  static bool divide(std::byte* out, const std::byte* in, std::int64_t count, double divisor) {
    // Only a finite value times 0 is 0.
    Pack<width> zeros{};
    for_each_pack(count, [&]<class P>(P, std::size_t at) {
      P value = load_unaligned<P>(in + at);
      if (divisor != 1) value /= static_cast<T>(divisor);
      store_unaligned(out + at, value);
      zeros += value * 0;
    });
    T total;
    fold_rows<1>(&total, reinterpret_cast<const T*>(&zeros), 1, width);
    return total == 0;
  }

  static constexpr FoldKernels kernels{fold, combine, nullptr};
};

template <class T>
FoldKernels kernels_for(engine::Op op) {
  if (op == engine::Op::maximum) return Folder<T, Maximum>::kernels;
  if (op == engine::Op::minimum) return Folder<T, Minimum>::kernels;
  if constexpr (std::is_floating_point_v<T>) {
    if (op == engine::Op::fmax) return Folder<T, Fmax>::kernels;
    if (op == engine::Op::fmin) return Folder<T, Fmin>::kernels;
    if (op == engine::Op::multiply) return Folder<T, Multiply>::kernels;
    return {Folder<T, Add>::fold, Folder<T, Add>::combine, Folder<T, Add>::divide};
  } else {
    // Unsigned sums wrap as signed ones must.
    return Folder<std::uint64_t, Add>::kernels;
  }
}

}  // namespace

FoldKernels find_fold_kernels(engine::Op op, DType dtype) {
  if (op == engine::Op::multiply && is_complex(dtype)) {
    return dtype == DType::complex64 ? Folder<float, MultiplyComplex>::kernels
                                     : Folder<double, MultiplyComplex>::kernels;
  }
  return visit_dtype(real_type(dtype), [op]<class T>(std::type_identity<T>) -> FoldKernels {
    if constexpr (std::is_arithmetic_v<T>) {
      return kernels_for<std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>>(op);
    }
    return {};
  });
}

}  // namespace argand::cpu::ARGAND_TARGET
