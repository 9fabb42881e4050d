#include <array>
#include <cmath>

#include "argand/cast.hpp"
#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/manipulation.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/composite.hpp"
#include "ops/linalg/call.hpp"
#include "ops/linalg/product.hpp"
#include "ops/linalg/solve.hpp"

// Functions that are composed of products, and so take their derivatives from those.

namespace argand::linalg {
namespace {

/// The diagonal Padé approximant to exp that is accurate to a dtype's precision within `radius`.
struct Pade {
  explicit Pade(bool is_single)
      : degree(is_single ? 7 : 13),
        radius(is_single ? 3.9 : 5.37),
        safe_norm(is_single ? 0x1p20 : 0x1p160) {
    for (int k = 1; k <= degree; ++k) {
      coefficients[k] = coefficients[k - 1] * (degree - k + 1) / (k * (2 * degree - k + 1));
    }
  }

  /// The numerator's terms of even and of odd degree, from powers 2, 4 and 6 of `a`.
  std::array<Tensor, 2> halves(const Tensor& a, const std::array<Tensor, 3>& powers) const {
    const auto combine = [&](int first) {
      return powers[2] * coefficients[first + 4] + powers[1] * coefficients[first + 2] +
             powers[0] * coefficients[first];
    };
    const Tensor one = identity(a.shape(-1), a);
    const auto half = [&](int parity) {
      const Tensor high = degree > 7 ? matmul(powers[2], combine(parity + 8)) : Tensor();
      const Tensor low = combine(parity + 2);
      return (high.defined() ? high + low : low) + one * coefficients[parity];
    };
    const Tensor odd = matmul(a, half(1));
    return {half(0), odd};
  }

  int degree;
  double radius;
  double safe_norm;  ///< Up to which the sixth power cannot overflow.
  std::array<double, 14> coefficients{1};
};

std::array<Tensor, 3> even_powers(const Tensor& a) {
  const Tensor a2 = matmul(a, a), a4 = matmul(a2, a2);
  return {a2, a4, matmul(a2, a4)};
}

Tensor column_norm(const Tensor& a) {
  return matrix_norm(a.detach(), MatrixNorm::max_column, true);
}

/// How often each size must be halved to come within `limit`. NaN needs no halving to stay NaN.
Tensor halvings(const Tensor& size, double limit) {
  return where(isfinite(size) & (size > limit), ceil(log2(size / limit)), 0);
}

/// A matrix as `rest` plus ones at some places of the diagonal. Scaling brings the slow modes of a
/// stiff matrix so near 1 that only their distance from it can be stored.
struct NearIdentity {
  /// (ones + rest)^2 - ones
  Tensor squared_rest(const Tensor& x) const {
    if (!ones.defined()) return matmul(x, x);
    const Tensor weights = ones + matrix_transpose(ones);
    return matmul(x, x) + weights * where(weights == 0, 0, x);
  }

  /// Gives up the ones of elements that have moved away from 1, and may be on their way to 0.
  void release_distant() {
    if (!ones.defined()) return;
    const Tensor released = where(abs(as_row(diagonal(rest.detach()))) > 0.5, ones, 0);
    rest = rest + identity(rest.shape(-1), rest) * released;
    ones = ones - released;
  }

  Tensor value() const {
    return ones.defined() ? rest + identity(rest.shape(-1), rest) * ones : rest;
  }

  Tensor ones;  ///< A row of 1 or 0 for each matrix, or undefined if there are none.
  Tensor rest;
};

/// Scaling and squaring. Judging the size by powers of the matrix, after Al-Mohy and Higham, spares
/// a far from normal one the squarings that would cost it its accuracy.
Tensor scaled_and_squared(const Pade& pade, const Tensor& x) {
  const Tensor largest = vector_norm(x.detach(), Axes{-2, -1}, true, INFINITY);
  const Tensor first = halvings(largest, pade.safe_norm / static_cast<double>(x.shape(-1)));
  const Tensor a = x * pow(0.5, first);
  const auto [a2, a4, a6] = even_powers(a);
  const Tensor second =
      halvings(maximum(pow(column_norm(a4), 1.0 / 4), pow(column_norm(a6), 1.0 / 6)), pade.radius);
  const Tensor scale = pow(0.5, second);
  const Tensor scale2 = square(scale);
  const auto [even, odd] =
      pade.halves(a * scale, {a2 * scale2, a4 * square(scale2), a6 * (square(scale2) * scale2)});

  const Tensor squarings = first + second;
  const auto all_need = min(squarings).item<double>();
  const auto some_need = max(squarings).item<double>();
  // Each squaring doubles the rounding error of an element near 1.
  constexpr int harmless_squarings = 4;
  NearIdentity result;
  Tensor numerator = even + odd;
  if (some_need > harmless_squarings) {
    const Tensor is_near =
        (abs(as_row(diagonal(a.detach()))) * scale < 0.5) & (squarings > harmless_squarings);
    result.ones = astype(is_near, scale.dtype());
    numerator = where(is_near, 2 * odd, numerator);
  }
  result.rest = solve_for("expm", even - odd, numerator);
  for (int done = 0; done < some_need; ++done) {
    if (done < all_need) {
      result.rest = result.squared_rest(result.rest);
    } else {
      // A matrix that is finished must not overflow, or its gradient would.
      const Tensor unfinished = where(squarings > done, result.rest, 0);
      result.rest = where(squarings > done, result.squared_rest(unfinished), result.rest);
    }
    result.release_distant();
  }
  return result.value();
}

Tensor exponential(const Tensor& x) {
  const Pade pade(real_type(x.dtype()) == DType::float32);
  // The steps of a simulation are mostly short enough to need no scaling.
  const bool is_within = max(sum(abs(x.detach()), Axes{-2})).item<double>() <= pade.radius;
  if (!is_within) return scaled_and_squared(pade, x);
  const auto [even, odd] = pade.halves(x, even_powers(x));
  return solve_for("expm", even - odd, even + odd);
}

}  // namespace

Tensor expm(const Tensor& x) {
  const Call call("expm", x, Call::Takes::square);
  return fuse([&] { return call.narrow(x.size() == 0 ? copy(call.a) : exponential(call.a)); });
}

Tensor matrix_power(const Tensor& x, std::int64_t n) {
  require_matrices("matrix_power", x, Call::Takes::square);
  if (n == 0) return astype(broadcast_to(identity(x.shape(-1), x), x.shape()), x.dtype());
  if (n == 1) return copy(x);
  Tensor power = n < 0 ? inv(widened(x)) : to_dtype(x, compute_type(x.dtype()));
  Tensor result;
  for (std::uint64_t bits = n < 0 ? 0 - static_cast<std::uint64_t>(n) : n; bits != 0; bits >>= 1) {
    if (bits % 2 == 1) result = result.defined() ? matmul(result, power) : power;
    if (bits > 1) power = matmul(power, power);
  }
  return to_dtype(result, n < 0 ? floating_type(x.dtype()) : x.dtype());
}

Tensor multi_dot(const std::vector<Tensor>& matrices) {
  const auto count = static_cast<std::int64_t>(matrices.size());
  if (count < 2) fail("multi_dot", "it takes two matrices or more, but was given ", count);
  std::vector<Dims> labels;
  for (std::int64_t i = 0; i < count; ++i) {
    const Tensor& x = matrices[i];
    const bool is_end_vector = x.ndim() == 1 && (i == 0 || i + 1 == count);
    if ((x.ndim() != 2 && !is_end_vector) || (i > 0 && x.shape(0) != matrices[i - 1].shape(-1))) {
      fail("multi_dot", "operand ", i, ", of shape ", x.shape(), ", does not continue the chain");
    }
    labels.push_back(is_end_vector ? Dims{i == 0 ? 1 : i} : Dims{i, i + 1});
  }
  return einsum(matrices, labels);
}

Tensor cross(const Tensor& x1, const Tensor& x2, std::int64_t axis) {
  const int first = normalize_axis("cross", axis, x1.ndim());
  const int second = normalize_axis("cross", axis, x2.ndim());
  if (x1.shape()[first] != 3 || x2.shape()[second] != 3) {
    fail("cross", "axis ", axis, " must have length 3, but the shapes are ", x1.shape(), " and ",
         x2.shape());
  }
  return fuse([&] {
    const DType dtype = promote_types(x1.dtype(), x2.dtype());
    const auto component = [&](const Tensor& x, int along, int i) {
      return to_precision(select(x, along, i % 3), compute_type(dtype));
    };
    std::vector<Tensor> components;
    for (int i = 1; i <= 3; ++i) {
      components.push_back(component(x1, first, i) * component(x2, second, i + 1) -
                           component(x1, first, i + 1) * component(x2, second, i));
    }
    return to_dtype(stack(components, axis), dtype);
  });
}

Tensor outer(const Tensor& x1, const Tensor& x2) {
  if (x1.ndim() != 1 || x2.ndim() != 1) {
    fail("outer", "it takes two vectors, but the shapes are ", x1.shape(), " and ", x2.shape());
  }
  return as_column(x1) * x2;
}

Tensor trace(const Tensor& x, std::int64_t offset, std::optional<DType> dtype) {
  require_matrices("trace", x, Call::Takes::any_matrix);
  return sum(diagonal(x, offset), Axes{-1}, false, dtype);
}

}  // namespace argand::linalg
