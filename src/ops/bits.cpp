#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/manipulation.hpp"
#include "argand/numeric.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "engine/integer_kernels.hpp"
#include "ops/composite.hpp"

namespace argand {
namespace {

Tensor packed_by_products(const Tensor& bits, bool little) {
  Dims after = Dims::filled(bits.ndim(), 0);
  after.back() = -bits.shape(-1) & 7;
  // Unlike a comparison with 0, this does not widen bools first.
  const Tensor truths = logical_and(bits, true);
  const Tensor flags = after.back() == 0 ? ascontiguousarray(truths)
                                         : pad(truths, Dims::filled(bits.ndim(), 0), after);
  // Of the product's 64 terms, the top byte gets one for each flag, and no two ever meet.
  const std::uint64_t gather = little ? 0x0102040810204080 : 0x8040201008040201;
  return fuse([&] {
    return to_dtype(bitwise_right_shift(view(flags, DType::uint64) * gather, 56), DType::uint8);
  });
}

Tensor unpacked_by_products(const Tensor& bytes, bool little) {
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  const std::uint64_t own_bit = little ? 0x8040201008040201 : 0x0102040810204080;
  const Tensor words = fuse([&] {
    const Tensor picked = (to_dtype(bytes, DType::uint64) * each_byte) & own_bit;
    return ascontiguousarray(bitwise_right_shift(picked + 127 * each_byte, 7) & each_byte);
  });
  return view(words, DType::uint8);
}

}  // namespace

Tensor packbits(const Tensor& bits, bool little) {
  if (is_inexact(bits.dtype()))
    fail<TypeError>("packbits", "it takes integers, not ", bits.dtype());
  normalize_axis("packbits", -1, bits.ndim());
  const auto* kernels = engine::optional_backend<engine::IntegerKernels>(bits.device());
  if (kernels == nullptr) return packed_by_products(bits, little);
  const Tensor flags = dense(bits, info(bits.dtype()).bits == 8 ? bits.dtype() : DType::bool_);
  Shape shape = bits.shape();
  shape.back() = ceil_div(shape.back(), 8);
  Tensor result = allocate_tensor("packbits", shape, DType::uint8, bits.device());
  if (result.size() > 0) kernels->pack_bits(engine::read(flags), little, view_of(result));
  return result;
}

Tensor unpackbits(const Tensor& bytes, bool little) {
  if (bytes.dtype() != DType::uint8)
    fail<TypeError>("unpackbits", "it takes uint8, not ", bytes.dtype());
  normalize_axis("unpackbits", -1, bytes.ndim());
  const auto* kernels = engine::optional_backend<engine::IntegerKernels>(bytes.device());
  if (kernels == nullptr) return unpacked_by_products(bytes, little);
  Shape shape = bytes.shape();
  checked_nbytes("unpackbits", shape, DType::uint64);
  shape.back() *= 8;
  Tensor result = allocate_tensor("unpackbits", shape, DType::uint8, bytes.device());
  kernels->unpack_bits(engine::read(dense(bytes, DType::uint8)), little, view_of(result));
  return result;
}

}  // namespace argand
