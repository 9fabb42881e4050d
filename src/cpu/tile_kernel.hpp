#pragma once

#include <cstddef>
#include <cstdint>

#include "argand/dtype.hpp"
#include "argand/op.hpp"
#include "cpu/isa.hpp"

// What the tile interpreter asks of the vectorised kernels.

namespace argand::cpu {

/// A kernel works in whole blocks of a size of its own that divides this one.
inline constexpr std::int64_t max_block = 64;

/// One instruction over one tile. Each pointer is aligned to its scalar type only, and has room for
/// `count` rounded up to the kernel's block; values past `count` are arbitrary. `out` may equal
/// an operand of the same dtype, and otherwise overlaps none. A bool is a byte: any non-zero one is
/// true, and kernels write 0 or 1.
struct TileCall {
  const std::byte* in[engine::max_arity];
  std::byte* out;
  std::int64_t count;
  /// Bit i: `in[i]` is one block of equal values, which stands for every block.
  std::uint8_t uniform;
  /// Bit i: complex `in[i]` is laid out as in a tensor, real and imaginary parts alternating.
  /// Otherwise it is split: a SIMD vector of real parts, the same elements' imaginary parts, and so
  /// on. The bit `result_bit` says the same of `out`.
  std::uint8_t interleaved;
  /// Whether the elements of real and split arrays may change places within a vector. Then they do
  /// so in the same way in every call on complex values of one dtype.
  bool any_order = false;
  /// Real and complex kernels go through this many rows of `count` elements. The steps, in bytes,
  /// are those of `in` and then of `out`.
  std::int64_t rows = 1;
  const std::int64_t* row_steps = nullptr;
};

inline constexpr std::uint8_t result_bit = 1U << engine::max_arity;

/// The block of the kernels on a real or complex compute type.
ARGAND_PER_TARGET(std::int64_t lane_block(DType dtype))

using TileKernel = void (*)(const TileCall&);

/// The operand, if any, that stays real in complex arithmetic.
enum class RealOperand : std::uint8_t { none, first, second };

/// The kernel of `op` on operands of the compute type `dtype`, or null if its row has none.
ARGAND_PER_TARGET(TileKernel find_op_kernel(engine::Op op, DType dtype, RealOperand real_operand))

/// Converts `count` elements. It may run on to a multiple of `max_block`, as a `TileKernel` may.
using CastKernel = void (*)(const std::byte* in, std::byte* out, std::int64_t count);

/// One kernel, or two that meet in float32 and together round only once.
struct CastRoute {
  CastKernel first;
  CastKernel second;
};

/// The conversion between two different dtypes, neither complex. With `saturate`, values beyond a
/// narrow float's range become its largest finite value.
ARGAND_PER_TARGET(CastRoute find_cast_route(DType from, DType to, bool saturate))

}  // namespace argand::cpu
