#pragma once

#include <cstddef>
#include <cstdint>

#include "argand/dtype.hpp"
#include "cpu/isa.hpp"
#include "cpu/linalg/stack.hpp"

namespace argand::cpu {

/// c = a b, for `count` matrices of each.
struct Products {
  Stack a, b, c;
  std::int64_t count;
  bool conjugate_a, conjugate_b;

  /// Whether b is the adjoint of a, in the same memory.
  bool hermitian = false;
};

/// A small matrix applied at many positions of a tensor. At each, some vectors are read, and each
/// vector written is a sum of them, weighted lane by lane. Offsets and steps are in bytes.
struct Transform {
  struct Axis {
    std::int64_t length, input_step, output_step;
  };

  const std::byte* input;
  std::byte* output;
  std::int64_t inputs, outputs;
  const std::int64_t* input_offsets;
  const std::int64_t* output_offsets;
  /// For each input, a vector of the 32-bit words to take from it. Null if all stay in place.
  const std::byte* shuffles;
  /// Vectors by output and input. A complex weight has two: one for the input, and one for the
  /// input with its parts swapped.
  const std::byte* weights;
  /// The positions, fastest axis first.
  const Axis* axes;
  int rank;
  /// How far the last position of the first axis moves back, so as to end where the data does.
  std::int64_t overlap;
};

/// `by_rows` and `by_lanes` round alike. Integers have only `by_rows`.
struct ProductKernels {
  std::int64_t vector_bytes;
  /// The rows of b and c are contiguous, and at least a vector long.
  void (*by_rows)(const Products&);
  /// The rows of a and the columns of b are contiguous, and at least a vector long.
  void (*by_dots)(const Products&);
  /// No length is over `lane_matrix_limit`.
  void (*by_lanes)(const Products&);
  void (*transform)(const Transform&, std::int64_t begin, std::int64_t end);
};

ARGAND_PER_TARGET(ProductKernels find_product_kernels(DType dtype))

}  // namespace argand::cpu
