#include "ops/nufft/padded_fft.hpp"

#include "argand/cast.hpp"
#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/views.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "engine/fft.hpp"

// A large image is a batch of its slices, and then one transform across them. That skips the slices
// which are all padding.

namespace argand::fft {
namespace {

void transform_in_place(std::string_view op, const Tensor& x, int first_axis, int end_axis,
                        bool inverse) {
  engine::FftProblem problem{engine::FftForm::complex, {}, inverse, true, 1};
  for (int axis = first_axis; axis < end_axis; ++axis) problem.axes.push_back(axis);
  const View& elements = engine::write(op, x);
  engine::backend<engine::FftKernels>(op, x.device()).transform(problem, elements, elements);
}

/// Whether the work saved outweighs that of a few more calls for each image.
bool goes_by_image(const Tensor& grids) {
  return grids.ndim() > 2 && grids.device() == Device::cpu &&
         grids.nbytes() / grids.shape(0) >= 256 << 10;
}

/// The middle `length` positions along an axis. With `clear`, the others become zeros.
Tensor middle(const Tensor& grid, int axis, std::int64_t length, bool clear) {
  const std::int64_t start = grid.shape(axis) / 2 - length / 2;
  if (clear) {
    assign(slice(grid, axis, {0, start}), 0);
    assign(slice(grid, axis, {start + length}), 0);
  }
  return slice(grid, axis, {start, start + length});
}

Tensor middles(Tensor grids, const Shape& shape, bool clear) {
  for (int axis = 1; axis < shape.size(); ++axis) grids = middle(grids, axis, shape[axis], clear);
  return grids;
}

void assign_scaled(const Tensor& target, const Tensor& source, const Tensor& factors) {
  fuse([&] { assign(target, factors.defined() ? source * factors : source); });
}

/// Below the top level, the batch is an axis of the factors too.
Tensor factors_of(const Tensor& factors, const Tensor& images, std::int64_t image) {
  return factors.defined() && factors.ndim() == images.ndim() ? select(factors, 0, image) : factors;
}

}  // namespace

void padded_fft(std::string_view op, const Tensor& images, const Tensor& factors,
                const Tensor& grids) {
  if (!goes_by_image(grids)) {
    assign_scaled(middles(grids, images.shape(), true), images, factors);
    return transform_in_place(op, grids, 1, grids.ndim(), false);
  }
  for (std::int64_t i = 0; i < grids.shape(0); ++i) {
    const Tensor grid = select(grids, 0, i);
    padded_fft(op, select(images, 0, i), factors_of(factors, images, i),
               middle(grid, 0, images.shape(1), true));
    transform_in_place(op, grid, 0, 1, false);
  }
}

void cropped_ifft(std::string_view op, const Tensor& grids, const Tensor& factors,
                  const Tensor& images) {
  if (!goes_by_image(grids)) {
    transform_in_place(op, grids, 1, grids.ndim(), true);
    return assign_scaled(images, middles(grids, images.shape(), false), factors);
  }
  for (std::int64_t i = 0; i < grids.shape(0); ++i) {
    const Tensor grid = select(grids, 0, i);
    transform_in_place(op, grid, 0, 1, true);
    cropped_ifft(op, middle(grid, 0, images.shape(1), false), factors_of(factors, images, i),
                 select(images, 0, i));
  }
}

}  // namespace argand::fft
