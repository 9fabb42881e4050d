#include <algorithm>

#include "argand/elementwise.hpp"
#include "argand/interpolation.hpp"
#include "argand/manipulation.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "nn/spatial.hpp"
#include "ops/composite.hpp"

namespace argand::nn {
namespace {

using engine::GridRule;

constexpr std::string_view grid_op = "grid_sample";

Tensor apply_grid(const Tensor& values, const Tensor& grid, const GridRule& rule,
                  const Shape& shape, bool spreads);

/// The gradient by the grid of the inner product of `at_points` and the samples of `image`.
Tensor grid_gradient(const Tensor& image, const Tensor& at_points, const Tensor& grid,
                     const GridRule& rule) {
  std::vector<Tensor> by_coordinate;
  for (int i = 0; i < rule.derivatives.size(); ++i) {
    GridRule differentiated = rule;
    ++differentiated.derivatives[i];
    const Tensor slopes = apply_grid(image, grid, differentiated, at_points.shape(), false);
    by_coordinate.push_back(sum(real(multiply_conj(slopes, at_points)), Axes{1}));
  }
  return stack(by_coordinate, -1);
}

Tensor apply_grid(const Tensor& values, const Tensor& grid, const GridRule& rule,
                  const Shape& shape, bool spreads) {
  const DType dtype = values.dtype();
  const bool is_empty = values.size() == 0 || shape.contains(0);
  Tensor result = is_empty ? zeros(shape, dtype, values.device())
                           : allocate_tensor(grid_op, shape, dtype, values.device());
  if (!is_empty) {
    const Tensor dense_values = dense(values, dtype), points = dense(grid, real_type(dtype));
    const auto call = spreads ? &engine::GridSampler::spread : &engine::GridSampler::sample;
    (engine::backend<engine::GridSampler>(grid_op, values.device()).*call)(
        engine::read(dense_values), engine::read(points), rule, view_of(result));
  }
  if (!autograd::records({values, grid})) return result;
  autograd::record(grid_op, {values, grid}, {result}, {autograd::if_needed_by(grid, values), grid},
                   [rule, spreads](autograd::Backward& pass) {
                     const Tensor points = pass.saved(1);
                     const Tensor& g = pass.grad();
                     if (pass.needs(0))
                       pass.give(0, apply_grid(g, points, rule, pass.shape(0), !spreads));
                     if (pass.needs(1)) {
                       pass.give(1, spreads ? grid_gradient(g, pass.saved(0), points, rule)
                                            : grid_gradient(pass.saved(0), g, points, rule));
                     }
                   });
  return result;
}

GridRule::Mode grid_mode(Interpolation mode) {
  if (mode == Interpolation::nearest) return GridRule::Mode::nearest;
  if (mode == Interpolation::cubic) return GridRule::Mode::cubic;
  if (mode != Interpolation::linear) fail(grid_op, "the mode must be nearest, linear or cubic");
  return GridRule::Mode::linear;
}

}  // namespace

Tensor grid_sample(const Tensor& input, const Tensor& grid, const GridSampleOptions& options) {
  const int rank = input.ndim() - 2;
  if (rank < 1 || rank > 3 || grid.ndim() != input.ndim() || grid.shape(-1) != rank ||
      grid.shape(0) != input.shape(0)) {
    fail(grid_op,
         "an input of shape (batch, channels, ...) with 1 to 3 spatial axes needs a grid of shape "
         "(batch, ..., coordinates) with as many of both, but the shapes are ",
         input.shape(), " and ", grid.shape());
  }
  if (grid.is_complex()) fail<TypeError>(grid_op, "the grid must be real, but is ", grid.dtype());
  if (grid.device() != input.device())
    fail(grid_op, "the input and the grid are on different devices");
  const SpatialInput x(grid_op, input, rank);
  x.require_short_channels();
  const Shape shape = x.resized(Dims(grid.shape().begin() + 1, grid.shape().end() - 1));
  const DType dtype = floating_type(promote_types(input.dtype(), grid.dtype()));
  constexpr std::int64_t longest = 1 << 23;
  if (real_type(compute_type(dtype)) == DType::float32 &&
      *std::max_element(input.shape().begin() + 2, input.shape().end()) > longest) {
    fail(grid_op, "single precision cannot tell apart the samples of an input of shape ",
         input.shape());
  }
  const GridRule rule{grid_mode(options.mode), static_cast<GridRule::Outside>(options.padding_mode),
                      options.align_corners, Dims::filled(rank, 0)};
  return to_dtype(apply_grid(to_dtype(input, compute_type(dtype)), grid, rule, shape, false),
                  dtype);
}

}  // namespace argand::nn
