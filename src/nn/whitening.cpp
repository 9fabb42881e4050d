#include "nn/whitening.hpp"

#include "argand/cast.hpp"
#include "argand/elementwise.hpp"
#include "argand/float_format.hpp"
#include "argand/fuse.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "ops/linalg/product.hpp"

// The two steps that touch every value have rules of their own, which store nothing but z. The
// small step between them is left to the graph.

namespace argand::nn {
namespace {

Tensor channel_sum(const Tensor& x) { return reshape(sum(x, Axes{0, 2}), {x.shape(1), 1}); }

Tensor channel_mean(const Tensor& x) {
  return unrecorded([&] { return reshape(mean(x, Axes{0, 2}), {x.shape(1), 1}); });
}

void plane_moments_rule(autograd::Backward& pass) {
  const Tensor z = pass.saved(0);
  const double share = 1 / static_cast<double>(z.shape(0) * z.shape(2));
  const PlaneMap map{share * complex(2 * pass.grad(1), pass.grad(3)),
                     share * complex(pass.grad(3), 2 * pass.grad(2))};
  pass.give(0, map(z - pass.saved(1)) + share * pass.grad(0));
}

void map_deviations_rule(autograd::Backward& pass) {
  const Tensor& g = pass.grad();
  const Tensor one = pass.saved(2), i = pass.saved(3);
  const PlaneMap transposed{complex(real(one), real(i)), complex(imag(one), imag(i))};
  const Tensor deviations = pass.saved(0) - pass.saved(1);
  const Tensor total = channel_sum(g);
  if (pass.needs(2)) pass.give(2, channel_sum(g * real(deviations)));
  if (pass.needs(3)) pass.give(3, channel_sum(g * imag(deviations)));
  if (pass.needs(1)) pass.give(1, -transposed(total));
  if (pass.needs(0)) pass.give(0, transposed(g));
  pass.give(4, total);
}

}  // namespace

PlaneMoments plane_moments(const Tensor& z) {
  PlaneMoments moments = fuse([&] {
    const NoGrad no_grad;
    const Tensor center = channel_mean(z);
    const Tensor deviations = z - center;
    const Tensor re = real(deviations), im = imag(deviations);
    return PlaneMoments{center, channel_mean(square(re)), channel_mean(square(im)),
                        channel_mean(re * im)};
  });
  if (autograd::records({z})) {
    autograd::record("batch_norm", {z}, {moments.mean, moments.rr, moments.ii, moments.ri},
                     {z, moments.mean}, plane_moments_rule);
  }
  return moments;
}

Tensor PlaneMap::operator()(const Tensor& z) const { return real(z) * one + imag(z) * i; }

PlaneMap whitening_map(const PlaneMoments& moments, double eps) {
  const Tensor rr = to_dtype(moments.rr, DType::float64), ii = to_dtype(moments.ii, DType::float64);
  const Tensor minus_ri = -to_dtype(moments.ri, DType::float64);
  const Tensor trace = rr + ii + eps;
  // For values on a line the determinant is rounding error. One of 0 would magnify that of z.
  const Tensor diagonal = rr * ii;
  const Tensor least = float_format(moments.rr.dtype()).eps * diagonal;
  const Tensor root = sqrt(maximum(diagonal - square(minus_ri) + eps * trace, least));
  const Tensor lift = root + eps;
  const Tensor divisor = root * sqrt(trace + root + lift);
  return {complex(ii + lift, minus_ri) / divisor, complex(minus_ri, rr + lift) / divisor};
}

Tensor map_deviations(const Tensor& z, const Tensor& mean, const PlaneMap& map,
                      const Tensor& bias) {
  Tensor y = unrecorded([&] {
    const Fuse scope;
    return bias.defined() ? map(z - mean) + bias : map(z - mean);
  });
  if (autograd::records({z, mean, map.one, map.i, bias})) {
    autograd::record("batch_norm", {z, mean, map.one, map.i, bias}, {y}, {z, mean, map.one, map.i},
                     map_deviations_rule);
  }
  return y;
}

}  // namespace argand::nn
