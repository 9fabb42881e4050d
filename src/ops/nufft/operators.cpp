#include "ops/nufft/operators.hpp"

#include <algorithm>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/fft.hpp"
#include "argand/views.hpp"
#include "core/function_ref.hpp"
#include "core/interrupt.hpp"
#include "core/tensor_impl.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "ops/composite.hpp"
#include "ops/nufft/design.hpp"
#include "ops/nufft/padded_fft.hpp"

namespace argand::fft {
namespace {

Shape batch_of(std::int64_t count, Shape shape) {
  shape.insert(0, count);
  return shape;
}

/// Lends `body` grids for a few of `count` images at a time, which bounds the memory and keeps them
/// in the cache. They come in multiples of `bundle`, unless that would take very much.
void in_chunks(std::string_view op, std::int64_t count, const Shape& grid, DType dtype,
               Device device, std::int64_t bundle,
               FunctionRef<void(const Slice& images, const Tensor& grids)> body) {
  constexpr std::int64_t large = 1 << 29;
  const std::int64_t wanted = device == Device::cpu ? 1 << 20 : large;
  const std::int64_t bytes = grid.product() * itemsize(dtype);
  bundle = std::clamp<std::int64_t>(large / bytes, 1, bundle);
  const std::int64_t chunk = std::max<std::int64_t>(wanted / bytes / bundle, 1) * bundle;
  // A remainder too small to fill vectors joins the last chunk.
  const std::int64_t chunks = std::max<std::int64_t>((count + chunk - (bundle + 1) / 2) / chunk, 1);
  const std::int64_t last = count - (chunks - 1) * chunk;
  const Tensor grids =
      allocate_tensor(op, batch_of(std::min(count, std::max(chunk, last)), grid), dtype, device);
  for (std::int64_t i = 0; i < chunks; ++i) {
    const std::int64_t size = i + 1 < chunks ? chunk : last;
    body({i * chunk, i * chunk + size}, slice(grids, 0, {0, size}));
  }
}

/// The channels that fill the widest vector.
std::int64_t channels_per_vector(DType dtype) { return 64 / itemsize(dtype); }

}  // namespace

GriddedTransform::GriddedTransform(std::string_view op, const Tensor& points, const Shape& shape,
                                   double eps, DType dtype)
    : shape_(shape), points_(points.shape(0)), dtype_(dtype) {
  const NufftDesign design = design_nufft(op, shape, points_, eps, dtype);
  grid_ = design.problem.grid;
  working_dtype_ = design.problem.dtype;
  // A grid that cannot fit is refused before any work.
  allocate_tensor(op, grid_, working_dtype_, points.device());
  correction_ = taper_correction(design, shape, points.device());
  engine::read(correction_);
  gridder_ = engine::backend<engine::NufftKernels>(op, points.device())
                 .prepare(design.problem, engine::read(points));
}

double GriddedTransform::work_per_image() const {
  constexpr double cells_per_point = 64;
  return static_cast<double>(grid_.product()) + cells_per_point * points_;
}

Tensor GriddedTransform::forward(std::string_view op, const Tensor& images) const {
  const std::int64_t count = images.shape(0);
  const Interruptible scope(work_per_image() * count);
  const Tensor values = allocate_tensor(op, {count, points_}, working_dtype_, images.device());
  in_chunks(op, count, grid_, working_dtype_, images.device(), channels_per_vector(working_dtype_),
            [&](const Slice& chunk, const Tensor& grids) {
              padded_fft(op, slice(images, 0, chunk), correction_, grids);
              gridder_->interpolate(engine::read(grids), view_of(slice(values, 0, chunk)));
            });
  return to_dtype(values, dtype_);
}

Tensor GriddedTransform::adjoint(std::string_view op, const Tensor& values) const {
  const std::int64_t count = values.shape(0);
  const Interruptible scope(work_per_image() * count);
  Tensor images = allocate_tensor(op, batch_of(count, shape_), dtype_, values.device());
  in_chunks(op, count, grid_, working_dtype_, values.device(), channels_per_vector(working_dtype_),
            [&](const Slice& chunk, const Tensor& grids) {
              const Tensor samples = dense(slice(values, 0, chunk), working_dtype_);
              gridder_->spread(engine::read(samples), engine::write(op, grids));
              cropped_ifft(op, grids, correction_, slice(images, 0, chunk));
            });
  return images;
}

ToeplitzOperator::ToeplitzOperator(std::string_view op, const Tensor& points, const Tensor& weights,
                                   const Shape& shape, double eps, DType dtype)
    : dtype_(dtype) {
  Shape doubled = shape;
  for (std::int64_t& length : doubled) length = fast_grid_length(2 * length - 1);
  // The convolution's own rounding must fit within eps too.
  const DType working = eps < 1e-6 ? DType::complex128 : dtype;
  const Tensor response =
      GriddedTransform(op, points, doubled, eps, working).adjoint(op, expand_dims(weights));
  spectrum_ = copy(real(fftn(select(response, 0, 0), {.norm = Norm::forward, .centered = true})));
  engine::read(spectrum_);
}

Tensor ToeplitzOperator::apply(std::string_view op, const Tensor& images) const {
  // Enough for threads to take whole images, and few enough for the cache.
  constexpr std::int64_t images_at_once = 4;
  const Interruptible scope(1.0 * spectrum_.size() * images.shape(0));
  Tensor result = allocate_tensor(op, images.shape(), dtype_, images.device());
  in_chunks(op, images.shape(0), spectrum_.shape(), complex_type(spectrum_.dtype()),
            images.device(), images_at_once, [&](const Slice& chunk, const Tensor& grids) {
              padded_fft(op, slice(images, 0, chunk), {}, grids);
              grids *= spectrum_;
              cropped_ifft(op, grids, {}, slice(result, 0, chunk));
            });
  return result;
}

}  // namespace argand::fft
