#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "argand/dtype.hpp"
#include "argand/op.hpp"
#include "argand/shape.hpp"

// What a back end is given to run. See <argand/backend.hpp>.

namespace argand {
class Storage;
}

namespace argand::engine {

/// Elements in memory, with one stride for each axis of the loop that visits them.
struct Port {
  Storage* storage = nullptr;
  std::int64_t offset = 0;  ///< In bytes.
  DType dtype{};
  Strides strides;  ///< In elements.

  /// The first element, in the device's memory.
  std::byte* data() const;
  bool operator==(const Port&) const = default;
};

/// The index of the instruction that makes a value.
using Value = int;

enum class Code : std::uint8_t {
  load,      ///< Reads `ports[slot]`.
  constant,  ///< Is `constants[slot]`.
  apply,     ///< `op` on values of one compute type, but for a real one in mixed arithmetic.
  cast,      ///< From real to real, or from complex to complex.
  store,     ///< Writes a value to `ports[slot]`.
  reduce,    ///< Combines a value by `op` along the axes on which `ports[slot]` has stride 0.
};

struct Instruction {
  Code code{};
  DType dtype{};
  Op op{};
  bool saturate = false;  ///< For a cast.
  bool average = false;   ///< For a sum: divide it by the number of terms.
  int arity = 0;
  std::array<Value, max_arity> args{};  ///< 0 past `arity`.
  int slot = 0;
};

/// One element's bytes.
using Constant = std::array<std::byte, sizeof(complex128)>;

/// Instructions to run at every index of `shape`, which has no axis shorter than 2 and lists the
/// axes in the order best for memory, slowest first.
///
/// Loads see memory as it was before the program. A port that is written either is the same as one
/// that is read or does not overlap it, and in a program that reduces it is not read at all. A
/// program's reductions all have the same dtype and axes.
struct Program {
  Shape shape;
  std::vector<Port> ports;
  std::vector<Constant> constants;
  std::vector<Instruction> instructions;
};

}  // namespace argand::engine
