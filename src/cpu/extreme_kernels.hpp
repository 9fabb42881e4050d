#pragma once

#include <cstddef>
#include <cstdint>

#include "cpu/isa.hpp"

namespace argand::cpu {

/// Each finds the position of the first NaN, or else of the first greatest value after an xor of
/// its bits with `flip`. That serves for least values and for unsigned integers too.
struct ExtremeKernels {
  static constexpr std::int64_t least_columns = 16;
  static constexpr std::int64_t most_columns = 1024;

  void (*of_rows)(const std::byte* in, std::int64_t rows, std::int64_t length, std::uint64_t flip,
                  std::int64_t* out);
  /// Only for 4- and 8-byte values, and fewer than 2^31 rows, which are `step` elements apart.
  void (*of_columns)(const std::byte* in, std::int64_t rows, std::int64_t step,
                     std::int64_t columns, std::uint64_t flip, std::int64_t* out);
};

ARGAND_PER_TARGET(ExtremeKernels extreme_kernels(std::int64_t size, bool floating))

}  // namespace argand::cpu
