#include "ops/nufft/padded_fft.hpp"

#include "argand/cast.hpp"
#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/views.hpp"
#include "core/parallel.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "engine/fft.hpp"

namespace argand::fft {
namespace {

/// Where the middle `length` positions of an axis begin.
std::int64_t middle_start(std::int64_t whole, std::int64_t length) {
  return whole / 2 - length / 2;
}

/// Centred transforms in place, of grids of which only the middle `shape` matters on one side.
struct PrunedTransform {
  void operator()(const View& grids, const Shape& shape) const {
    const std::int64_t count = grids.shape[0];
    const std::int64_t bytes = grids.shape.product() / count * itemsize(grids.dtype);
    // Otherwise the calls for each grid would cost more than they save.
    const bool one_by_one = shape.size() > 2 && grids.device() == Device::cpu && bytes >= 64 << 10;
    if (!one_by_one) return along(grids, 1, shape.size());

    const auto run = [&](std::int64_t begin, std::int64_t end) {
      View grid{grids.storage, grids.offset + begin * bytes, grids.dtype, grids.shape,
                grids.strides};
      grid.shape.erase(0);
      grid.strides.erase(0);
      for (; begin < end; ++begin, grid.offset += bytes) {
        single(grid, Shape(shape.begin() + 1, shape.end()));
      }
    };
    // Each thread takes whole grids, and all share those that are left over.
    const std::int64_t whole = evenly_shared(count);
    parallel_for(whole, 1, run);
    run(whole, count);
  }

  /// A grid is a batch of slices, less those that are only padding, and one transform across them.
  void single(const View& grid, const Shape& shape) const {
    View slices = grid;
    slices.shape[0] = shape[0];
    slices.offset += middle_start(grid.shape[0], shape[0]) * grid.strides[0] * itemsize(grid.dtype);
    if (inverse) along(grid, 0, 1);
    (*this)(slices, shape);
    if (!inverse) along(grid, 0, 1);
  }

  void along(const View& view, int first_axis, int end_axis) const {
    engine::FftProblem problem{engine::FftForm::complex, {}, inverse, true, 1};
    for (int axis = first_axis; axis < end_axis; ++axis) problem.axes.push_back(axis);
    engine::backend<engine::FftKernels>(op, view.device()).transform(problem, view, view);
  }

  std::string_view op;
  bool inverse;
};

/// The middle `shape` of each grid. With `clear`, the rest becomes zeros.
Tensor middles(Tensor grids, const Shape& shape, bool clear) {
  for (int axis = 1; axis < shape.size(); ++axis) {
    const std::int64_t start = middle_start(grids.shape(axis), shape[axis]);
    if (clear) {
      assign(slice(grids, axis, {0, start}), 0);
      assign(slice(grids, axis, {start + shape[axis]}), 0);
    }
    grids = slice(grids, axis, {start, start + shape[axis]});
  }
  return grids;
}

void assign_scaled(const Tensor& target, const Tensor& source, const Tensor& factors) {
  fuse([&] { assign(target, factors.defined() ? source * factors : source); });
}

}  // namespace

void padded_fft(std::string_view op, const Tensor& images, const Tensor& factors,
                const Tensor& grids) {
  assign_scaled(middles(grids, images.shape(), true), images, factors);
  PrunedTransform{op, false}(engine::write(op, grids), images.shape());
}

void cropped_ifft(std::string_view op, const Tensor& grids, const Tensor& factors,
                  const Tensor& images) {
  PrunedTransform{op, true}(engine::write(op, grids), images.shape());
  assign_scaled(images, middles(grids, images.shape(), false), factors);
}

}  // namespace argand::fft
