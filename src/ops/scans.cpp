#include "argand/scans.hpp"

#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/manipulation.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "engine/scan.hpp"
#include "ops/composite.hpp"
#include "ops/write.hpp"

namespace argand {
namespace {

/// An end for `x` along an axis: the operand itself, or a slice of its one value.
Tensor as_end(const Operand& end, const Tensor& x, int axis) {
  if (end.is_tensor() && end.tensor().ndim() > 0) return end.tensor();
  Shape shape = x.shape();
  shape[axis] = 1;
  return broadcast_to(to_tensor(end, common_type({x, end}), x.device()), shape);
}

/// Solves s[i] = g[i] + factors[i + 1] * s[i + 1] along an axis, doubling the reach at each step.
/// With no division, it is right beside zeros, to any order.
Tensor carry_backward(Tensor g, Tensor factors, int axis) {
  factors = slice(factors, axis, {1});
  for (std::int64_t reach = 1; reach < g.shape(axis); reach *= 2) {
    const Tensor reached = slice(g, axis, {0, -reach}) + factors * slice(g, axis, {reach});
    g = concat({reached, slice(g, axis, {-reach})}, axis);
    factors = slice(factors, axis, {0, -reach}) * slice(factors, axis, {reach});
  }
  return g;
}

void record_sum(const Tensor& x, const Tensor& result, int axis) {
  autograd::record("cumulative_sum", {x}, {result}, {}, [axis](autograd::Backward& pass) {
    const Axes axes{axis};
    pass.give(0, flip(cumulative_sum(flip(pass.grad(), axes), axis), axes));
  });
}

void record_product(const Tensor& x, const Tensor& result, int axis) {
  autograd::record("cumulative_prod", {x}, {result}, {x}, [axis](autograd::Backward& pass) {
    const Tensor factors = conj(widened(pass.saved(0)));
    const Tensor earlier = slice(cumulative_prod(factors, axis, {}, true), axis, {0, -1});
    pass.give(0, earlier * carry_backward(pass.grad(), factors, axis));
  });
}

Tensor scan(const Tensor& x, std::optional<std::int64_t> given, std::optional<DType> asked,
            bool include_initial, bool multiplies) {
  const std::string_view op = multiplies ? "cumulative_prod" : "cumulative_sum";
  if (!given && x.ndim() > 1) fail(op, "a tensor of shape ", x.shape(), " needs an axis");
  if (asked) require_keeps_imaginary(op, x.dtype(), *asked);
  const Tensor source = to_dtype(given ? x : ravel(x), asked.value_or(x.dtype()));
  const int axis = normalize_axis(op, given.value_or(0), source.ndim());
  const DType integer =
      kind(source.dtype()) == DTypeKind::unsigned_int ? DType::uint64 : DType::int64;
  const bool is_exact = !is_inexact(source.dtype());
  const AxisLines along(source, axis, is_exact ? integer : compute_type(source.dtype()));
  const Tensor& values = along.values();
  Tensor totals = allocate_tensor(op, values.shape(), values.dtype(), x.device());
  if (totals.size() > 0) {
    const auto method = multiplies ? &engine::Scanner::product : &engine::Scanner::sum;
    (engine::backend<engine::Scanner>(op, x.device()).*method)(engine::read(values), along.lines(),
                                                               view_of(totals));
  }
  totals = along.restore(totals);
  if (autograd::records({source})) (multiplies ? record_product : record_sum)(source, totals, axis);
  if (include_initial) totals = concat({as_end(multiplies ? 1 : 0, totals, axis), totals}, axis);
  return to_dtype(totals, asked.value_or(is_exact ? integer : source.dtype()));
}

}  // namespace

Tensor cumulative_sum(const Tensor& x, std::optional<std::int64_t> axis, std::optional<DType> dtype,
                      bool include_initial) {
  return scan(x, axis, dtype, include_initial, false);
}

Tensor cumulative_prod(const Tensor& x, std::optional<std::int64_t> axis,
                       std::optional<DType> dtype, bool include_initial) {
  return scan(x, axis, dtype, include_initial, true);
}

Tensor cumsum(const Tensor& x, std::optional<std::int64_t> axis, std::optional<DType> dtype) {
  return cumulative_sum(axis ? x : ravel(x), axis, dtype);
}

Tensor cumprod(const Tensor& x, std::optional<std::int64_t> axis, std::optional<DType> dtype) {
  return cumulative_prod(axis ? x : ravel(x), axis, dtype);
}

Tensor diff(const Tensor& x, std::int64_t n, std::int64_t axis,
            const std::optional<Operand>& prepend, const std::optional<Operand>& append) {
  const int along = normalize_axis("diff", axis, x.ndim());
  if (n < 0) fail("diff", "the order must not be negative, but is ", n);
  std::vector<Tensor> pieces{x};
  if (prepend) pieces.insert(pieces.begin(), as_end(*prepend, x, along));
  if (append) pieces.push_back(as_end(*append, x, along));
  Tensor result = pieces.size() > 1 || n == 0 ? concat(pieces, along) : x;
  if (n >= result.shape(along)) return copy(slice(result, along, {0, 0}));
  for (; n > 0; --n) {
    const auto difference = result.dtype() == DType::bool_ ? not_equal : subtract;
    result = difference(slice(result, along, {1}), slice(result, along, {0, -1}));
  }
  return result;
}

Tensor unwrap(const Tensor& phases, std::optional<double> discont, std::int64_t axis,
              double period) {
  if (phases.is_complex())
    fail<TypeError>("unwrap", "it takes real phases, not ", phases.dtype(),
                    "; take angle(z) first");
  if (!(period > 0)) fail("unwrap", "the period must be positive, but is ", period);
  const int along = normalize_axis("unwrap", axis, phases.ndim());
  const Tensor x = widened(phases);
  // Whole turns sum exactly, so that no error builds up along the axis.
  const Tensor turns = fuse([&] {
    const Tensor jump = diff(x.detach(), 1, along);
    return where(abs(jump) < discont.value_or(0), 0,
                 copysign(ceil(abs(jump) / period - 0.5), jump));
  });
  const Tensor total = slice(cumulative_sum(turns, along, {}, true), along, {0, x.shape(along)});
  return fuse([&] { return to_dtype(x - total * period, floating_type(phases.dtype())); });
}

}  // namespace argand
