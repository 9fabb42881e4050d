#include "argand/random.hpp"

#include <sys/random.h>

#include <algorithm>
#include <cmath>

#include "argand/elementwise.hpp"
#include "argand/float_format.hpp"
#include "argand/fuse.hpp"
#include "argand/indexing.hpp"
#include "argand/reduce.hpp"
#include "argand/scans.hpp"
#include "argand/searching.hpp"
#include "argand/sorting.hpp"
#include "autograd/draws.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "engine/backend.hpp"
#include "engine/random.hpp"
#include "ops/apply.hpp"
#include "ops/composite.hpp"

namespace argand::random {
namespace {

const engine::RandomSource& source(std::string_view op, Device device) {
  return engine::backend<engine::RandomSource>(op, device);
}

engine::RandomStream stream_at(const State& state) { return {state.seed, state.counter}; }

/// Room for draws of `dtype`, in the dtype that it computes in.
Tensor allocate_draws(std::string_view op, const Shape& shape, DType dtype, Device device) {
  if (!is_inexact(dtype) || !float_format(dtype).has_sign) {
    fail<TypeError>(op, dtype, " cannot hold its values",
                    is_inexact(dtype) ? "" : "; use integers()");
  }
  return allocate_tensor(op, shape, compute_type(dtype), device);
}

/// The shape of draws for two parameters.
Shape draw_shape(std::string_view op, const Operand& a, const Operand& b,
                 const std::optional<Shape>& asked) {
  Shape shape = asked.value_or(Shape{});
  for (const Operand* parameter : {&a, &b}) {
    if (parameter->is_tensor()) shape = broadcast_shapes(op, shape, parameter->tensor().shape());
  }
  if (asked && shape != *asked) fail(op, "its parameters do not broadcast to shape ", *asked);
  return shape;
}

/// The value of a real number that is small enough for the kernels to scale and shift by.
std::optional<double> modest_number(const Operand& x) {
  if (x.is_tensor() || x.scalar().is_complex()) return std::nullopt;
  const auto value = x.scalar().to<double>();
  return std::abs(value) < 0x1p120 ? std::optional(value) : std::nullopt;
}

/// Moves the parts of `draws` that have rounded to `high` to its neighbour towards `low`.
template <class T>
void keep_short(const Tensor& draws, double low, double high) {
  const T greatest = std::nextafter(T{1}, T{0});
  const auto scale = static_cast<T>(high - low);
  const auto shift = static_cast<T>(low);
  const auto end = static_cast<T>(high);
  // Often not even the greatest draw can, with a fused multiply-add or without.
  if (high > low && std::max(std::fma(greatest, scale, shift), greatest * scale + shift) < end)
    return;
  apply_in_place(high > low ? engine::Op::minimum : engine::Op::maximum,
                 draws.is_complex() ? view_as_real(draws) : draws, std::nextafter(end, shift));
}

/// Real draws in `dtype`, with those that round to `high` moved to its neighbour towards `low`.
Tensor short_of(const Tensor& draws, const Tensor& low, const Tensor& high, DType dtype) {
  const Tensor x = astype(draws, dtype, {.copy = false, .saturate = is_narrow(dtype)});
  const Tensor first = astype(low, dtype, {.copy = false, .saturate = is_narrow(dtype)});
  const Tensor end = astype(high, dtype, {.copy = false, .saturate = is_narrow(dtype)});
  return where(where(first < end, x >= end, x <= end) & (first != end), nextafter(end, first), x);
}

__extension__ using Int128 = __int128;

Int128 as_bound(const Scalar& number) {
  // Python's 2**64, the open end of uint64's range, arrives as a float.
  if (number == 0x1p64) return Int128{1} << 64;
  if (is_inexact(number.dtype()))
    fail<TypeError>("integers", "a bound must be an integer, not ", number);
  return number.dtype() == DType::uint64 ? Int128{number.to<std::uint64_t>()}
                                         : number.to<std::int64_t>();
}

}  // namespace

Generator::Generator() {
  std::uint64_t entropy = 0;
  if (getentropy(&entropy, sizeof entropy) != 0)
    fail<Error>("random", "the system gave no seed; pass one");
  seed_ = entropy;
}

State Generator::claim(const Tensor& result) {
  const std::int64_t blocks = ceil_div(result.nbytes(), engine::RandomStream::block_bytes);
  return autograd::next_draw([&] { return State{seed_, counter_.fetch_add(blocks)}; });
}

Tensor Generator::random(const Shape& shape, DType dtype, Device device) {
  Tensor draws = allocate_draws("random", shape, dtype, device);
  source("random", device).uniform(stream_at(claim(draws)), {}, view_of(draws));
  if (!is_narrow(dtype)) return draws;
  // Rounding to nearest could give 1. These steps are all values of the dtype.
  const double step = std::max(float_format(dtype).eps / 2, float_format(dtype).smallest_subnormal);
  return fuse([&] {
    const auto on_grid = [&](const Tensor& part) { return floor(part / step) * step; };
    return to_dtype(
        is_complex(dtype) ? complex(on_grid(real(draws)), on_grid(imag(draws))) : on_grid(draws),
        dtype);
  });
}

Tensor Generator::standard_normal(const Shape& shape, DType dtype, Device device) {
  return normal(0, 1, shape, dtype, device);
}

Tensor Generator::uniform(const Operand& low, const Operand& high,
                          const std::optional<Shape>& shape, std::optional<DType> asked,
                          Device device) {
  const DType dtype = asked.value_or(floating_type(common_type({low, high})));
  const Shape size = draw_shape("uniform", low, high, shape);
  const std::optional<double> first = modest_number(low);
  const std::optional<double> last = modest_number(high);
  if (first == 0 && last == 1) return random(size, dtype, device);
  if (first && last) {
    Tensor draws = allocate_draws("uniform", size, dtype, device);
    source("uniform", device)
        .uniform(stream_at(claim(draws)), {*last - *first, *first}, view_of(draws));
    const DType part = real_type(dtype);
    if (!is_narrow(dtype)) {
      (part == DType::float32 ? keep_short<float> : keep_short<double>)(draws, *first, *last);
      return draws;
    }
    const Tensor parts = fuse([&] {
      return short_of(is_complex(dtype) ? view_as_real(draws) : draws, full({}, *first, {}, device),
                      full({}, *last, {}, device), part);
    });
    return is_complex(dtype) ? view_as_complex(parts) : parts;
  }
  const bool is_rectangle = is_complex(common_type({low, high}));
  return fuse([&] {
    const Tensor u = random(size, compute_type(dtype), device);
    const DType precision = is_rectangle ? complex_type(u.dtype()) : real_type(u.dtype());
    const Tensor a = to_tensor(low, precision, device);
    const Tensor b = to_tensor(high, precision, device);
    const auto between = [&](const Tensor& from, const Tensor& to, const Tensor& t) {
      return short_of(2 * (0.5 * from + t * (0.5 * to - 0.5 * from)), from, to, real_type(dtype));
    };
    if (!is_rectangle && !u.is_complex()) return to_dtype(between(a, b, u), dtype);
    const Tensor y = is_rectangle ? between(imag(a), imag(b), imag(u)) : between(a, b, imag(u));
    return to_dtype(complex(between(real(a), real(b), real(u)), y), dtype);
  });
}

Tensor Generator::normal(const Operand& mean, const Operand& deviation,
                         const std::optional<Shape>& shape, std::optional<DType> asked,
                         Device device) {
  const DType dtype = asked.value_or(floating_type(common_type({mean, deviation})));
  const Shape size = draw_shape("normal", mean, deviation, shape);
  if (is_complex(common_type({deviation}))) fail<TypeError>("normal", "the deviation must be real");
  if (deviation.is_tensor() ? any(less(deviation, 0)).item<bool>()
                            : deviation.scalar().to<double>() < 0) {
    fail("normal", "the deviation must not be negative");
  }
  const std::optional<double> shift = modest_number(mean);
  const std::optional<double> scale = modest_number(deviation);
  if (scale && (shift == 0 || (shift && !is_complex(dtype)))) {
    const Tensor draws = allocate_draws("normal", size, dtype, device);
    source("normal", device).normal(stream_at(claim(draws)), {*scale, *shift}, view_of(draws));
    return to_dtype(draws, dtype);
  }
  return fuse([&] {
    return to_dtype(mean + deviation * standard_normal(size, compute_type(dtype), device), dtype);
  });
}

Tensor Generator::integers(const Scalar& low, const Scalar& high, const Shape& shape, DType dtype,
                           bool endpoint, Device device) {
  if (is_inexact(dtype)) fail<TypeError>("integers", "it makes integers, not ", dtype);
  const Int128 first = as_bound(low);
  const Int128 last = as_bound(high) - (endpoint ? 0 : 1);
  if (last < first) fail("integers", "there is no integer from ", low, " up to ", high);
  const bool is_signed = kind(dtype) == DTypeKind::signed_int;
  const Int128 end = Int128{1} << (dtype == DType::bool_ ? 1 : info(dtype).bits - int{is_signed});
  if (first < (is_signed ? -end : 0) || last >= end) {
    fail("integers", "the range from ", low, " up to ", high, " does not fit ", dtype);
  }
  const Tensor draws =
      allocate_tensor("integers", shape, is_signed ? DType::int64 : DType::uint64, device);
  source("integers", device)
      .integers(stream_at(claim(draws)), static_cast<std::uint64_t>(first),
                static_cast<std::uint64_t>(last - first), view_of(draws));
  return to_dtype(draws, dtype);
}

Tensor Generator::permutation(std::int64_t count, Device device) {
  Tensor order = allocate_tensor("permutation", {count}, DType::int64, device);
  source("permutation", device).permutation(stream_at(claim(order)), view_of(order));
  return order;
}

Tensor Generator::permutation(const Tensor& x, std::int64_t axis) {
  return take(x, permutation(x.shape()[normalize_axis("permutation", axis, x.ndim())], x.device()),
              axis);
}

Tensor Generator::choice(std::int64_t count, const Shape& shape, bool replace,
                         const std::optional<Tensor>& weights) {
  const std::int64_t wanted = checked_nbytes("choice", shape, DType::bool_);
  const Tensor p = weights ? to_dtype(weights->detach(), DType::float64) : Tensor();
  if (weights && (p.shape() != Shape{count} || !all((p >= 0) & isfinite(sum(p))).item<bool>())) {
    fail("choice", "it needs ", count, " finite weights, none of them negative");
  }
  const std::int64_t possible = weights ? count_nonzero(p).item<std::int64_t>() : count;
  if (possible < (replace ? std::min<std::int64_t>(wanted, 1) : wanted)) {
    fail("choice", wanted, replace ? "" : " distinct", " values cannot be drawn from ", possible);
  }
  const Device device = weights ? p.device() : Device::cpu;
  if (wanted == 0) return empty(shape, DType::int64, device);
  if (replace && !weights) return integers(0, count, shape);
  if (replace) {
    const Tensor totals = cumulative_sum(p);
    return searchsorted(totals / select(totals, 0, -1), random(shape, DType::float64, device),
                        Side::right);
  }
  // A race in which each runs for an exponential time, at the rate of its weight.
  const Tensor order = weights
                           ? argsort(log(-log1p(-random({count}, DType::float64, device))) - log(p))
                           : permutation(count);
  return copy(reshape(slice(order, 0, {0, wanted}), shape));
}

Generator& default_generator() {
  static Generator generator;
  return generator;
}

void seed(std::uint64_t value) { default_generator().set_state({value, 0}); }

}  // namespace argand::random
