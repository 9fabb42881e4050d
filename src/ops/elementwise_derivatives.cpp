#include "ops/elementwise_derivatives.hpp"

#include <array>
#include <numbers>

#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/views.hpp"
#include "autograd/recompute.hpp"
#include "autograd/record.hpp"
#include "ops/at_precision.hpp"
#include "ops/derivative_forms.hpp"

namespace argand {
namespace {

using namespace derivative;
using engine::max_arity;
using engine::Op;

/// The values that a rule reads, and so that are saved: operands, and the result.
enum Reads : std::uint8_t { none = 0, X = 1, X1 = X, X2 = 2, X1_X2 = X1 | X2, Y = 4 };

/// What a rule is written in. `x` is `x1` where that is sure to be a tensor.
struct Terms {
  const Tensor& g;
  const Tensor& x;
  const Operand& x1;
  const Operand& x2;
  const Tensor& y;
};

/// The gradient of one operand.
struct Partial {
  Reads reads = none;
  Tensor (*gradient)(const Terms&) = nullptr;
};

using Partials = std::array<Partial, max_arity>;

#define READS(reads, ...)                                     \
  Partial {                                                   \
    reads, [](const Terms& terms) -> Tensor {                 \
      [[maybe_unused]] const auto& [g, x, x1, x2, y] = terms; \
      return __VA_ARGS__;                                     \
    }                                                         \
  }
#define RULE(name, ...) constexpr Partials name##_rule{__VA_ARGS__};

Tensor zero(const Tensor& g) { return zeros({}, g.dtype(), g.device()); }
/// `wirtinger(g, d * d)`, without the square, which may overflow or underflow.
Tensor twice(const Tensor& g, const Tensor& d) { return wirtinger(wirtinger(g, d), d); }
Tensor over_both(const Tensor& g, const Tensor& a, const Tensor& b) {
  return wirtinger_over(wirtinger_over(g, a), b);
}
Tensor radius(const Operand& x1, const Operand& x2) { return as_divisor(hypot(x1, x2)); }

constexpr Partial same = READS(none, g);
constexpr Partial negated = READS(none, -g);
constexpr Partial flat = READS(none, zero(g));

// One line for each row of the op table, or the table below does not compile.
// clang-format off
RULE(negative,   negated)
RULE(positive,   same)
RULE(conj,       READS(none, conj(g)))
RULE(real,       same)
RULE(imag,       READS(none, complex(0, g)))
RULE(abs,        READS(X, g * sign(x)))
RULE(abs2,       READS(X, 2 * g * x))
RULE(angle,      READS(X, x.is_complex() ? wirtinger_over(complex(0, g), as_divisor(x)) : zero(g)))
RULE(sign,       READS(X, x.is_complex() ? wirtinger(g, 0.5, -0.5 * square(sign(x))) / as_divisor(abs(x)) : zero(g)))
RULE(square,     READS(X, wirtinger(2 * g, x)))
RULE(reciprocal, READS(Y, -twice(g, y)))
RULE(sqrt,       READS(Y, wirtinger_over(0.5 * g, y)))
RULE(cbrt,       READS(X, g / (3 * square(cbrt(x)))))
RULE(cis,        READS(Y, imag(wirtinger(g, y))))
RULE(exp,        READS(Y, wirtinger(g, y)))
RULE(exp2,       READS(X, wirtinger(g * std::numbers::ln2, exp2(x))))
RULE(expm1,      READS(X, wirtinger(g, exp(x))))
RULE(log,        READS(X, wirtinger_over(g, x)))
RULE(log1p,      READS(X, wirtinger_over(g, 1 + x)))
RULE(log2,       READS(X, wirtinger_over(g * std::numbers::log2e, x)))
RULE(log10,      READS(X, wirtinger_over(g * std::numbers::log10e, x)))
RULE(sin,        READS(X, wirtinger(g, cos(x))))
RULE(cos,        READS(X, wirtinger(-g, sin(x))))
RULE(tan,        READS(X, twice(g, x.is_complex() ? sech(times_i(x)) : reciprocal(cos(x)))))
RULE(asin,       READS(X, wirtinger_over(g, root_one_minus_square(x))))
RULE(acos,       READS(X, wirtinger_over(-g, root_one_minus_square(x))))
RULE(atan,       READS(X, x.is_complex() ? over_both(g, 1 + times_i(x), 1 - times_i(x)) : twice(g, 1 / hypot(1, x))))
RULE(sinh,       READS(X, wirtinger(g, cosh(x))))
RULE(cosh,       READS(X, wirtinger(g, sinh(x))))
RULE(tanh,       READS(X, twice(g, sech(x))))
RULE(asinh,      READS(X, wirtinger_over(g, root_one_plus_square(x))))
RULE(acosh,      READS(X, over_both(g, sqrt(x - 1), sqrt(x + 1))))
RULE(atanh,      READS(X, over_both(g, 1 - x, 1 + x)))
RULE(sigmoid,    READS(X, twice(0.25 * g, sech(0.5 * x))))
RULE(sinc,       READS(X, wirtinger(g, sinc_slope(x))))
RULE(log_cosh,   READS(X, wirtinger(g, tanh(x))))
RULE(erf,        READS(X, 2 * std::numbers::inv_sqrtpi * g * exp(-square(x))))
RULE(deg2rad,    READS(none, deg2rad(g)))
RULE(rad2deg,    READS(none, rad2deg(g)))
RULE(floor,      flat)
RULE(ceil,       flat)
RULE(trunc,      flat)
RULE(round,      flat)

RULE(add,           same, same)
RULE(subtract,      same, negated)
RULE(multiply,      READS(X2, wirtinger(g, x2)), READS(X1, wirtinger(g, x1)))
RULE(multiply_conj, READS(X2, g * x2), READS(X1, wirtinger(g, {}, x1)))
RULE(divide,        READS(X2, wirtinger_over(g, x2)), READS(X1_X2, -wirtinger(wirtinger_over(g, x2), divide(x1, x2))))
RULE(pow,           READS(X1_X2, wirtinger(g, pow_base_slope(x, x2))),
                    READS(X1_X2, wirtinger(g, pow_exponent_slope(x1, x2.tensor(), g.dtype()))))
RULE(floor_divide,  flat, flat)
RULE(remainder,     same, READS(X1_X2, -g * floor_divide(x1, x2)))
RULE(fmod,          same, READS(X1_X2, -g * round((x1 - fmod(x1, x2)) / x2)))
RULE(complex,       READS(none, real(g)), READS(none, imag(g)))
RULE(polar,         READS(X2, wirtinger(g, cis(x2))), READS(X1_X2, imag(wirtinger(g, cis(x2))) * x1))
RULE(atan2,         READS(X1_X2, g * (x2 / radius(x1, x2)) / radius(x1, x2)),
                    READS(X1_X2, -g * (x1 / radius(x1, x2)) / radius(x1, x2)))
RULE(hypot,         READS(X1_X2, g * (x1 / radius(x1, x2))), READS(X1_X2, g * (x2 / radius(x1, x2))))
RULE(logaddexp,     READS(X1_X2, g * exp_share(x1, x2)), READS(X1_X2, g * exp_share(x2, x1)))
RULE(copysign,      READS(X1_X2, where(signbit(x2), -g, g) * sign(x)), flat)
RULE(heaviside,     flat, READS(X1, where(equal(x1, 0), g, 0)))
RULE(nextafter,     same, flat)
RULE(maximum,       READS(X1_X2, share_if_greater(g, x1, x2)), READS(X1_X2, share_if_greater(g, x2, x1)))
RULE(minimum,       READS(X1_X2, share_if_greater(g, x2, x1)), READS(X1_X2, share_if_greater(g, x1, x2)))
RULE(fmax,          READS(X1_X2, where(greater_equal(x1, x2) | isnan(x2), g, 0)),
                    READS(X1_X2, where(greater_equal(x1, x2) | isnan(x2), 0, g)))
RULE(fmin,          READS(X1_X2, where(less_equal(x1, x2) | isnan(x2), g, 0)),
                    READS(X1_X2, where(less_equal(x1, x2) | isnan(x2), 0, g)))
RULE(where,         flat, READS(X1, where(x1, g, 0)), READS(X1, where(x1, 0, g)))

// These give truth values or integers, which have no gradient.
RULE(isnan) RULE(isinf) RULE(isfinite) RULE(signbit)
RULE(equal) RULE(not_equal) RULE(less) RULE(less_equal) RULE(greater) RULE(greater_equal)
RULE(logical_not) RULE(logical_and) RULE(logical_or) RULE(logical_xor)
RULE(bitwise_invert) RULE(bitwise_and) RULE(bitwise_or) RULE(bitwise_xor)
RULE(bitwise_left_shift) RULE(bitwise_right_shift)
// clang-format on

#define ARGAND_ROW(name, ...) name##_rule,
                constexpr std::array rules{ARGAND_ALL_OPS(ARGAND_ROW, ARGAND_ROW, ARGAND_ROW)};
#undef ARGAND_ROW

const Partials& partials_of(Op op) { return rules[static_cast<std::size_t>(op)]; }

/// `numbers` stands in for the first two operands where they were no tensors.
void pull_back(Op op, const std::array<Scalar, 2>& numbers, autograd::Backward& pass) {
  const Partials& partials = partials_of(op);
  const int arity = info(op).arity;
  int reads = none;
  for (int i = 0; i < arity; ++i) reads |= pass.needs(i) ? partials[i].reads : none;

  const DType dtype = pass.grad().dtype();
  const auto saved = [&](Reads value, int index) {
    if ((reads & value) == 0) return Tensor();
    Tensor x = pass.saved(index);
    return op == Op::where || !x.defined() ? x : at_precision(x, dtype);
  };
  const Tensor g = at_precision(pass.grad(), dtype);
  const Tensor first = saved(X1, 0);
  const Tensor second = saved(X2, 1);
  const Tensor y = saved(Y, 2);
  const Operand x1 = first.defined() ? Operand(first) : numbers[0];
  const Operand x2 = second.defined() ? Operand(second) : numbers[1];
  for (int i = 0; i < arity; ++i) {
    if (pass.needs(i)) pass.give(i, partials[i].gradient({g, first, x1, x2, y}));
  }
}

}  // namespace

void record_elementwise(Op op, Operands operands, const Tensor& result) {
  if (!is_inexact(result.dtype())) return;
  int reads = none;
  std::array<Scalar, 2> numbers;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].is_tensor()) {
      if (operands[i].tensor().requires_grad()) reads |= partials_of(op)[i].reads;
    } else if (i < numbers.size()) {
      numbers[i] = operands[i].scalar();
    }
  }
  const Operand nothing = 0;
  autograd::note_origin(result, apply, op, operands);
  autograd::record(info(op).name, operands, {result},
                   {(reads & X1) != 0 ? operands[0] : nothing,
                    (reads & X2) != 0 ? operands[1] : nothing, (reads & Y) != 0 ? result : nothing},
                   [op, numbers](autograd::Backward& pass) { pull_back(op, numbers, pass); });
}

}  // namespace argand
