#include "argand/fft.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <string_view>
#include <utility>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/interrupt.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "engine/fft.hpp"
#include "engine/queue.hpp"
#include "ops/along_axis.hpp"

namespace argand::fft {
namespace {

using engine::FftForm;
using engine::FftProblem;

struct Kind {
  std::string_view op;
  FftForm form;
  bool inverse;
};

/// The shape of a transform's input or output, if `samples` is that of the whole signal.
Shape side_shape(Shape samples, const FftProblem& problem, FftForm halved_in) {
  if (problem.form == halved_in) {
    std::int64_t& length = samples[problem.axes.back()];
    length = length / 2 + 1;
  }
  return samples;
}

DType output_type(FftForm form, DType input) {
  return form == FftForm::to_real ? real_type(input) : complex_type(input);
}

/// How many frequencies each entry of a half spectrum stands for: itself, and but for the first and
/// the Nyquist frequency, its mirror image. It broadcasts against the spectrum.
Tensor multiplicity(const Shape& samples, std::int64_t axis, DType dtype, Device device) {
  const std::int64_t n = samples[axis];
  Shape shape = Shape::filled(samples.size(), 1);
  shape[axis] = n / 2 + 1;
  Tensor counts = ones(shape, real_type(dtype), device);
  assign(slice(counts, axis, {1, (n + 1) / 2}), 2);
  return counts;
}

Tensor adjoint(std::string_view op, const Tensor& gradient, FftProblem problem,
               const Shape& samples);

/// `x` has the shape and dtype that the kernel wants. If it is `disposable`, nothing else reads it.
Tensor compute(std::string_view op, const Tensor& x, const FftProblem& problem,
               const Shape& samples, bool disposable) {
  const bool complex = problem.form == FftForm::complex;
  Tensor result = make_tensor(new_view(op, side_shape(samples, problem, FftForm::from_real),
                                       output_type(problem.form, x.dtype()), x.device()));
  if (complex && engine::queue_transform(problem, view_of(x), view_of(result))) return result;
  const View& input = engine::read(x);
  if (disposable && complex && x.is_contiguous()) result = make_tensor(input);
  view_of(result).storage->allocate();
  if (result.size() > 0) {
    const Interruptible scope(result.size());
    engine::backend<engine::FftKernels>(op, x.device()).transform(problem, input, view_of(result));
  }
  return result;
}

constexpr std::int64_t longest_alternation = 1 << 16;

/// 1, -1, 1, and so on. They are kept, since making them would cost more than a small transform.
const Tensor& alternating_signs(Device device) {
  thread_local std::map<Device, Tensor> kept;
  if (const auto found = kept.find(device); found != kept.end()) return found->second;
  const Tensor signs = ones({longest_alternation}, DType::float32);
  assign(slice(signs, 0, {1, longest_alternation, 2}), -1);
  return kept.emplace(device, to_device(signs, device)).first->second;
}

/// `x` with every other element negated, along each of `axes`.
Tensor alternated(Tensor x, const Axes& axes) {
  for (const std::int64_t axis : axes) {
    x = x *
        along_axis(slice(alternating_signs(x.device()), 0, {0, x.shape()[axis]}), axis, x.ndim());
  }
  return x;
}

bool adjusts_by_products(std::string_view op, const Tensor& x, const FftProblem& problem) {
  if (problem.form != FftForm::complex ||
      engine::backend<engine::FftKernels>(op, x.device()).adjusts_in_passing()) {
    return false;
  }
  if (!problem.centered) return problem.scale != 1;
  return std::ranges::all_of(problem.axes, [&](std::int64_t axis) {
    return x.shape()[axis] % 2 == 0 && x.shape()[axis] <= longest_alternation;
  });
}

/// A shift by half of an even length, on one side of a transform, alternates the other's signs.
Tensor compute_with_products(std::string_view op, const Tensor& x, FftProblem problem) {
  const Axes shifted = std::exchange(problem.centered, false) ? problem.axes : Axes{};
  double scale = std::exchange(problem.scale, 1);
  for (const std::int64_t axis : shifted) scale = x.shape()[axis] % 4 == 0 ? scale : -scale;
  return fuse([&] {
    const Tensor result =
        alternated(compute(op, alternated(x, shifted), problem, x.shape(), false), shifted);
    return scale == 1 ? result : result * scale;
  });
}

Tensor execute(std::string_view op, const Tensor& x, const FftProblem& problem,
               const Shape& samples, bool disposable) {
  Tensor result = adjusts_by_products(op, x, problem)
                      ? compute_with_products(op, x.detach(), problem)
                      : compute(op, x, problem, samples, disposable);
  if (autograd::records({x})) {
    autograd::record(op, {x}, {result}, {}, [op, problem, samples](autograd::Backward& pass) {
      pass.give(0, adjoint(op, pass.grad(), problem, samples));
    });
  }
  return result;
}

/// A transform's adjoint is the opposite transform with the same scale, except that one to real
/// counts each mirror image and one from real does not.
Tensor adjoint(std::string_view op, const Tensor& gradient, FftProblem problem,
               const Shape& samples) {
  problem.inverse = !problem.inverse;
  if (problem.form == FftForm::complex) return execute(op, gradient, problem, samples, false);
  if (gradient.size() == 0) return {};
  const Tensor counts =
      multiplicity(samples, problem.axes.back(), gradient.dtype(), gradient.device());
  if (problem.form == FftForm::from_real) {
    problem.form = FftForm::to_real;
    return execute(op, gradient / counts, problem, samples, false);
  }
  problem.form = FftForm::from_real;
  return execute(op, gradient, problem, samples, false) * counts;
}

/// `x` cut or padded with zeros to `shape`, in `dtype`.
Tensor fitted(std::string_view op, Tensor x, const Shape& shape, DType dtype) {
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (x.shape()[axis] > shape[axis]) x = slice(x, axis, {0, shape[axis]});
  }
  if (x.shape() == shape) return to_dtype(x, dtype);
  checked_nbytes(op, shape, dtype);
  Tensor padded = empty(shape, dtype, x.device());
  Tensor corner = padded;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (x.shape()[axis] == shape[axis]) continue;
    assign(slice(corner, axis, {x.shape()[axis]}), 0);
    corner = slice(corner, axis, {0, x.shape()[axis]});
  }
  assign(corner, x);
  return padded;
}

Axes transformed_axes(std::string_view op, const OptionsN& options, int ndim) {
  if (!options.s) return normalize_axes(op, options.axes, ndim);
  if (options.axes && options.axes->size() != options.s->size()) {
    fail(op, "lengths ", *options.s, " and axes ", *options.axes, " differ in number");
  }
  Axes last;
  for (int axis = -options.s->size(); axis < 0; ++axis) last.push_back(axis);
  return normalize_axes(op, options.axes.value_or(last), ndim);
}

Shape sample_shape(const Kind& kind, Shape shape, const Axes& axes, const OptionsN& options) {
  for (int i = 0; i < axes.size(); ++i) {
    std::int64_t& length = shape[axes[i]];
    const std::int64_t given = length;
    if (options.s && (*options.s)[i] != -1) {
      length = (*options.s)[i];
      if (length < 1) fail(kind.op, "a transform's length must be positive, but is ", length);
    } else if (kind.form == FftForm::to_real && i == axes.size() - 1) {
      length = 2 * (length - 1);
    }
    if (length < 1) {
      fail(kind.op, "axis ", axes[i], " of length ", given, " gives no samples; pass a length");
    }
  }
  return shape;
}

double scale_of(Norm norm, bool inverse, const Shape& samples, const Axes& axes) {
  double count = 1;
  for (const std::int64_t axis : axes) count *= static_cast<double>(samples[axis]);
  if (norm == Norm::ortho) return std::sqrt(1 / count);
  return (norm == Norm::backward) == inverse ? 1 / count : 1;
}

/// The axes to shift on one side of a centred transform.
Axes whole_axes(const FftProblem& problem, FftForm halved_in) {
  Axes axes = problem.axes;
  if (problem.form == halved_in) axes.pop_back();
  return axes;
}

Tensor transform(const Kind& kind, const Tensor& x, const OptionsN& options) {
  if (kind.form == FftForm::from_real && x.is_complex()) {
    fail<TypeError>(kind.op, "the input must be real, but is ", x.dtype(),
                    "; use a complex transform, or take its real part");
  }
  FftProblem problem{kind.form, transformed_axes(kind.op, options, x.ndim()), kind.inverse,
                     options.centered, 1};
  const DType precision = is_inexact(x.dtype()) ? x.dtype() : DType::float64;
  if (problem.axes.empty()) {
    if (kind.form != FftForm::complex) fail(kind.op, "there must be an axis to transform");
    return astype(x, complex_type(precision));
  }
  const Shape samples = sample_shape(kind, x.shape(), problem.axes, options);
  problem.scale = scale_of(options.norm, kind.inverse, samples, problem.axes);
  const Shape input_shape = side_shape(samples, problem, FftForm::to_real);
  const DType stored = kind.form == FftForm::from_real ? precision : complex_type(precision);

  // The first shift comes before any cutting or padding, so the kernel cannot do both shifts.
  const bool shift_apart = options.centered && input_shape != x.shape();
  if (shift_apart) problem.centered = false;
  const Tensor input =
      fitted(kind.op, shift_apart ? ifftshift(x, whole_axes(problem, FftForm::to_real)) : x,
             input_shape, compute_type(stored));
  const bool is_own_copy = view_of(input).storage != view_of(x).storage;
  Tensor result = execute(kind.op, input, problem, samples, is_own_copy);
  if (shift_apart) result = fftshift(result, whole_axes(problem, FftForm::from_real));
  return to_dtype(result, output_type(kind.form, stored));
}

OptionsN along_one(std::string_view op, const Options& options) {
  if (options.n && *options.n < 1)
    fail(op, "a transform's length must be positive, but is ", *options.n);
  return {options.n ? std::optional(Shape{*options.n}) : std::nullopt, Axes{options.axis},
          options.norm, options.centered};
}

OptionsN along_two(OptionsN options) {
  if (!options.axes) options.axes = {-2, -1};
  return options;
}

}  // namespace

#define ARGAND_TRANSFORMS(name, form, inverse)                                       \
  Tensor name(const Tensor& x, const Options& options) {                             \
    return transform({#name, FftForm::form, inverse}, x, along_one(#name, options)); \
  }                                                                                  \
  Tensor name##2(const Tensor& x, const OptionsN& options) {                         \
    return transform({#name "2", FftForm::form, inverse}, x, along_two(options));    \
  }                                                                                  \
  Tensor name##n(const Tensor& x, const OptionsN& options) {                         \
    return transform({#name "n", FftForm::form, inverse}, x, options);               \
  }
ARGAND_TRANSFORMS(fft, complex, false)
ARGAND_TRANSFORMS(ifft, complex, true)
ARGAND_TRANSFORMS(rfft, from_real, false)
ARGAND_TRANSFORMS(irfft, to_real, true)
ARGAND_TRANSFORMS(hfft, to_real, false)
ARGAND_TRANSFORMS(ihfft, from_real, true)
#undef ARGAND_TRANSFORMS

}  // namespace argand::fft
