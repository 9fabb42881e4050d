#include <algorithm>
#include <string_view>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/fft.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/ranges.hpp"

namespace argand::fft {
namespace {

/// Copies `source` to `target`, swapping the two parts of each of `axes`.
void swap_parts(const Tensor& target, const Tensor& source, Axes axes, bool inverse) {
  if (axes.empty()) return assign(target, source);
  const std::int64_t axis = axes.back();
  axes.pop_back();
  const std::int64_t length = source.shape(axis);
  if (length < 2) return swap_parts(target, source, axes, inverse);
  const std::int64_t tail = inverse ? length - length / 2 : length / 2;
  swap_parts(slice(target, axis, {0, tail}), slice(source, axis, {length - tail}), axes, inverse);
  swap_parts(slice(target, axis, {tail}), slice(source, axis, {0, length - tail}), axes, inverse);
}

Tensor shift(std::string_view op, const Tensor& x, const std::optional<Axes>& given, bool inverse) {
  const Axes axes = normalize_axes(op, given, x.ndim());
  Tensor result = empty(x.shape(), x.dtype(), x.device());
  if (result.size() > 0) {
    const NoGrad unrecorded;
    swap_parts(result, x, axes, inverse);
  }
  if (autograd::records({x})) {
    autograd::record(op, {x}, {result}, {}, [op, axes, inverse](autograd::Backward& pass) {
      pass.give(0, shift(op, pass.grad(), axes, !inverse));
    });
  }
  return result;
}

void check_sampling(std::string_view op, std::int64_t n, double d, DType dtype) {
  if (n < 1) fail(op, "the number of samples must be positive, but is ", n);
  if (d == 0) fail(op, "the spacing must not be 0");
  if (!is_real_floating(dtype)) {
    fail<TypeError>(op, "the dtype must be a real floating one, but is ", dtype);
  }
}

}  // namespace

Tensor fftshift(const Tensor& x, const std::optional<Axes>& axes) {
  return shift("fftshift", x, axes, false);
}

Tensor ifftshift(const Tensor& x, const std::optional<Axes>& axes) {
  return shift("ifftshift", x, axes, true);
}

Tensor fftfreq(std::int64_t n, double d, DType dtype, Device device) {
  check_sampling("fftfreq", n, d, dtype);
  const double period = static_cast<double>(n) * d;
  const std::int64_t negatives = n / 2;
  return real_range(
      "fftfreq",
      {{n - negatives, {0, 1, period}}, {negatives, {-static_cast<double>(negatives), 1, period}}},
      dtype, device);
}

Tensor rfftfreq(std::int64_t n, double d, DType dtype, Device device) {
  check_sampling("rfftfreq", n, d, dtype);
  return real_range("rfftfreq", {{n / 2 + 1, {0, 1, static_cast<double>(n) * d}}}, dtype, device);
}

std::int64_t next_fast_len(std::int64_t target, bool real) {
  constexpr std::int64_t largest = std::int64_t{1} << 59;
  if (target < 0 || target > largest) {
    fail("next_fast_len", "the length must be from 0 to 2^59, but is ", target);
  }
  if (target < 2) return target;
  std::int64_t best = 2 * target;
  for (std::int64_t sevens = real ? 2 : 1; sevens < best; sevens *= 7) {
    for (std::int64_t fives = sevens; fives < best; fives *= 5) {
      for (std::int64_t threes = fives; threes < best; threes *= 3) {
        std::int64_t length = threes;
        while (length < target) length *= 2;
        best = std::min(best, length);
      }
    }
  }
  return best;
}

}  // namespace argand::fft
