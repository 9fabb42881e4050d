#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/nn.hpp"
#include "core/fail.hpp"

namespace argand::nn {

Tensor dropout(const Tensor& x, double p, bool training, int shared_axes,
               random::Generator& generator) {
  if (!(p >= 0 && p <= 1)) fail("dropout", "the probability must be from 0 to 1, but is ", p);
  if (shared_axes != 0 && (shared_axes < 0 || shared_axes >= x.ndim())) {
    fail("dropout", "shape ", x.shape(), " has no axis of channels before its last ", shared_axes);
  }
  if (!training || p == 0) return x;
  Shape fates = x.shape();
  std::fill(fates.end() - shared_axes, fates.end(), 1);
  return fuse([&] {
    const Tensor kept = generator.random(fates, DType::float32, x.device()) >= p;
    return where(kept, x * (p < 1 ? 1 / (1 - p) : 0), 0);
  });
}

}  // namespace argand::nn
