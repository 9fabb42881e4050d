#pragma once

#include <type_traits>

#include "cpu/kernels/fft/transfer.hpp"
#include "cpu/kernels/lane.hpp"
#include "cpu/tile_kernel.hpp"
#include "math/arithmetic.hpp"

// Multiplies rows by their `Factors` as they are read, rounding as the elementwise op does.

namespace argand::cpu::ARGAND_TARGET::fft {

/// It applies the transform's scale too.
template <class T, FactorKind Kind, bool Scaled = true>
class Multiplier {
 public:
  /// The scalars in one factor.
  static constexpr int width = Kind == FactorKind::none ? 0 : (Kind == FactorKind::real ? 1 : 2);

  ARGAND_FFT_INLINE explicit Multiplier(T scale) : scale_(broadcast(scale)) {}

  ARGAND_FFT_INLINE Packet<T> read(const T* source, const T* factors) {
    return Scaled ? product(source, factors) * scale_ : product(source, factors);
  }

  /// False if a product may have been one that the elementwise op takes more care over.
  ARGAND_FFT_INLINE bool was_exact() const { return all(math::isfinite(as_lane(checksum_))); }

 private:
  ARGAND_FFT_INLINE Packet<T> product(const T* source, const T* factors) {
    const Packet<T> value = load_interleaved(source);
    if constexpr (Kind == FactorKind::none) {
      return get(value);
    } else if constexpr (Kind == FactorKind::real) {
      return value * shuffle<IntoLaneOrder<T>>(load(factors), load(factors));
    } else {
      const auto a = as_lane(value);
      const auto b = as_lane(load_interleaved(factors));
      const auto z = Kind == FactorKind::complex ? math::product(a, b) : math::product_conj(a, b);
      const Packet<T> result{z.re.part[0].data, z.im.part[0].data};
      checksum_ = in_register(checksum_ + (result.re + result.im));
      return get(result);
    }
  }

  ARGAND_FFT_INLINE static Lane<T, 0> as_lane(Vector<T> x) {
    return Lane<T, 0>(xsimd::batch<T>(x));
  }
  ARGAND_FFT_INLINE static math::Complex<Lane<T, 0>> as_lane(const Packet<T>& z) {
    return {as_lane(z.re), as_lane(z.im)};
  }

  Vector<T> scale_;
  Vector<T> checksum_{};
};

/// Calls `function` with a `Multiplier` of a kind other than none.
template <class T, class Function>
ARGAND_FFT_INLINE bool with_multiplier(FactorKind kind, T scale, const Function& function) {
  if (kind == FactorKind::real) return function(Multiplier<T, FactorKind::real>(scale));
  if (kind == FactorKind::complex) return function(Multiplier<T, FactorKind::complex>(scale));
  return function(Multiplier<T, FactorKind::conjugate>(scale));
}

/// Writes a row's products with complex factors, by the elementwise op's own kernel.
template <class T>
[[gnu::cold]] void multiply_exactly(const T* source, const T* factors, FactorKind kind, T* target,
                                    std::int64_t scalars) {
  const TileKernel kernel =
      find_op_kernel(kind == FactorKind::complex ? engine::Op::multiply : engine::Op::multiply_conj,
                     sizeof(T) == 4 ? DType::complex64 : DType::complex128, RealOperand::none);
  for (std::int64_t first = 0; first < scalars; first += 2 * max_block) {
    const std::int64_t count = scalars - first < 2 * max_block ? scalars - first : 2 * max_block;
    std::byte blocks[2][2 * max_block * sizeof(T)]{};
    __builtin_memcpy(blocks[0], source + first, count * sizeof(T));
    __builtin_memcpy(blocks[1], factors + first, count * sizeof(T));
    kernel({{blocks[0], blocks[1]}, blocks[0], count / 2, 0, UINT8_MAX});
    __builtin_memcpy(target + first, blocks[0], count * sizeof(T));
  }
}

/// As `gather_rows`, for rows of at least a packet. Returns `Multiplier::was_exact`.
template <class T, class Multiplier>
[[gnu::noinline]] bool gather_products(const Port port, const Block<T> block,
                                       Multiplier multiplier) {
  const Lines<const T> factor_lines{block.factors.data, 0, block.factors.pitch};
  for (int group = 0; group < block.groups; ++group) {
    const T* sources[lanes<T>];
    const T* factors[lanes<T>];
    find_lines(block, block.source, group, sources);
    find_lines(block, factor_lines, group, factors);
    for_each_square<T>(port.scalars / 2, [&](std::int64_t column) ARGAND_FFT_LAMBDA {
      Packet<T> rows[lanes<T>];
      ARGAND_FFT_UNROLL
      for (int lane = 0; lane < lanes<T>; ++lane) {
        put(rows[line_in_lane<T>(lane, lanes<T>)],
            multiplier.read(sources[lane] + 2 * column,
                            factors[lane] + Multiplier::width * column));
      }
      transpose_into(block.area(group), port.places + 2 * column, rows);
    });
  }
  return multiplier.was_exact();
}

template <class T>
void gather_multiplied(const Port& port, Block<T> block) {
  const Factors<T>& factors = block.factors;
  const auto attempt = [&](auto multiplier) { return gather_products(port, block, multiplier); };
  if (with_multiplier(factors.kind, block.scale, attempt)) return;
  for (std::int64_t line = 0; line < block.count; ++line) {
    multiply_exactly(block.source.data + line * block.source.pitch,
                     factors.data + line * factors.pitch, factors.kind,
                     block.target.data + line * block.target.pitch, port.scalars);
  }
  block.source = {block.target.data, block.target.step, block.target.pitch};
  gather_rows(port, block);
}

}  // namespace argand::cpu::ARGAND_TARGET::fft
