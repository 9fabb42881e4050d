#include "ops/linalg/basis.hpp"

#include <cmath>

#include "argand/autograd.hpp"
#include "argand/elementwise.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "ops/linalg/call.hpp"

namespace argand::linalg {

Tensor touched_columns(const Tensor& gradient) { return any(gradient != 0, Axes{-2}); }

Tensor scaled_columns(const Tensor& reached, const Tensor& value_gradient) {
  return any(leading(reached, -1, value_gradient.shape(-1)), Axes{-2}) & (value_gradient != 0);
}

Tensor resolution(const Tensor& values) {
  return as_column(max(abs(values.detach()), Axes{-1}, true)) * (16 * epsilon(values.dtype()));
}

Tensor inverse_gap(const Tensor& gap, const Tensor& resolution, const Tensor& touched) {
  const Tensor is_closed = abs(gap.detach()) <= resolution;
  const Tensor inverse = reciprocal(where(is_closed, 1, gap));
  return where(is_closed & touched, NAN, where(is_closed, 0, inverse));
}

Tensor inverse_gaps(const Tensor& gaps, const Tensor& resolution, const Tensor& touched) {
  const Tensor is_pair = identity(gaps.shape(-1), gaps) == 0;
  const Tensor inverse =
      inverse_gap(gaps, resolution, (as_row(touched) | as_column(touched)) & is_pair);
  return where(is_pair, inverse, 0);
}

void require_no_phase(std::string_view op, const Tensor& overlaps, const Tensor& scale) {
  if (!overlaps.is_complex()) return;
  const NoGrad no_grad;
  const Tensor allowed = max(scale, Axes{-1}, true) * std::pow(epsilon(overlaps.dtype()), 2.0 / 3);
  if (any(abs(imag(overlaps)) > allowed).item<bool>()) {
    fail<LinAlgError>(op, "the loss depends on the phase of a complex ",
                      op == "svd" ? "singular vector" : "eigenvector",
                      ", which is arbitrary, so it has no gradient; use moduli or projectors, or "
                      "fix the phase first");
  }
}

Tensor without_completion(std::string_view op, const Tensor& gradient, std::int64_t count) {
  if (gradient.shape(-1) > count && any(slice(gradient, -1, {count}) != 0).item<bool>()) {
    fail<LinAlgError>(op, "the loss depends on vectors past the first ", count,
                      ", which only complete a basis and have no gradient; use the reduced form");
  }
  return leading(gradient, -1, count);
}

}  // namespace argand::linalg
