#pragma once

#include "cuda/kernels/geometry.hpp"
#include "cuda/kernels/types.hpp"

namespace argand::gpu {

/// A bool in memory may be any byte.
template <class T>
using Stored = Choose<is_same<T, bool>, uint8, T>;

/// One pack of the elements of `Arguments::ports[slot]`, held in registers. A dense port has stride
/// 1 on the last axis, so that a pack moves in instructions of up to 16 bytes.
template <int slot, class T, int width, bool is_dense>
struct Port {
  using Element = Stored<T>;
  static constexpr int pack_bytes = is_dense ? width * sizeof(T) : alignof(T);

  struct alignas(pack_bytes < 16 ? pack_bytes : 16) Pack {
    Element values[width];
  };

  ARGAND_INLINE T get(int j) const { return static_cast<T>(pack.values[j]); }
  ARGAND_INLINE void set(int j, T value) { pack.values[j] = value; }

  template <bool loads, class Arguments, class Index, int rank>
  ARGAND_INLINE void move_pack(const Arguments& arguments, const Position<Index, rank>& position) {
    Element* const first = locate(arguments, position);
    if constexpr (is_dense) {
      move<loads>(pack, *reinterpret_cast<Pack*>(first));
    } else {
      const auto stride = static_cast<Index>(arguments.ports[slot].strides[rank - 1]);
#pragma unroll
      for (int j = 0; j < width; ++j) move<loads>(pack.values[j], first[j * stride]);
    }
  }

  /// A complex element need be aligned only as its parts are.
  template <bool loads, class Arguments, class Position>
  ARGAND_INLINE void move_one(int j, const Arguments& arguments, const Position& position) {
    Element* const element = locate(arguments, position);
    if constexpr (ComplexNumber<T>) {
      auto* const parts = reinterpret_cast<decltype(T::re)*>(element);
      move<loads>(pack.values[j].re, parts[0]);
      move<loads>(pack.values[j].im, parts[1]);
    } else {
      move<loads>(pack.values[j], *element);
    }
  }

  Pack pack;

 private:
  template <class Arguments, class Position>
  ARGAND_INLINE static Element* locate(const Arguments& arguments, const Position& position) {
    const auto& port = arguments.ports[slot];
    return static_cast<Element*>(port.first) + position.offset(port.strides);
  }

  template <bool loads, class Value>
  ARGAND_INLINE static void move(Value& held, Value& in_memory) {
    if constexpr (loads) {
      held = in_memory;
    } else {
      in_memory = held;
    }
  }
};

}  // namespace argand::gpu
