#include "engine/product_transform.hpp"

#include <utility>

namespace argand::engine {

std::optional<Step> transform_of_product(const Step& product, const Step& transform) {
  const DType dtype = transform.output.dtype;
  if (product.kind != StepKind::apply || product.overwrites() || product.compute != dtype ||
      product.result != dtype || (product.op != Op::multiply && product.op != Op::multiply_conj) ||
      product.shape != transform.shape || product.output != transform.inputs[0] ||
      product.output.strides != transform.output.strides) {
    return std::nullopt;
  }
  Step merged = transform;
  merged.op = product.op;
  merged.arity = 2;
  merged.inputs = product.inputs;
  Port& values = merged.inputs[0];
  Port& factors = merged.inputs[1];
  if (product.op == Op::multiply && values.dtype != dtype) std::swap(values, factors);
  if (values.storage == nullptr || factors.storage == nullptr || values.dtype != dtype ||
      real_type(factors.dtype) != real_type(dtype)) {
    return std::nullopt;
  }
  return merged;
}

}  // namespace argand::engine
