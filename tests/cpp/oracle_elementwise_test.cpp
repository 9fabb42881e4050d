// Elementwise kernels against the C library in long double, at ordinary and special values.

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>

#include "argand/elementwise.hpp"
#include "argand/reduce.hpp"
#include "argand/searching.hpp"
#include "oracle.hpp"

namespace argand::oracle {
namespace {

using Wide = long double;
using WideComplex = std::complex<Wide>;

/// Of either sign and many magnitudes, and then special ones.
template <class T>
std::vector<T> awkward_reals(unsigned seed) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values = values_of<T>(uniform({150}, dtype_of<T>, seed));
  for (int i = 0; i < 100; ++i) values[i] = std::ldexp(values[i], (i - 50) * std::abs(i - 50) / 21);
  for (const T x : {T(0), T(0.5), T(1), T(2.5), T(0x1p23 - 0.5), Limits::denorm_min(),
                    Limits::min(), Limits::max(), Limits::infinity(), Limits::quiet_NaN()}) {
    values.insert(values.end(), {x, -x});
  }
  return values;
}

template <class T>
bool is_within(T actual, Wide exact, double epsilons) {
  using Limits = std::numeric_limits<T>;
  const auto rounded = static_cast<T>(exact);
  if (std::isnan(rounded)) return std::isnan(actual);
  if (std::isinf(rounded) || exact == 0)
    return actual == rounded && std::signbit(actual) == std::signbit(rounded);
  const Wide unit = std::max<Wide>(std::abs(exact) * Limits::epsilon(), Limits::denorm_min());
  return epsilons == 0 ? actual == rounded : std::abs(actual - exact) <= epsilons * unit;
}

template <class T>
void check_real_functions() {
  const std::vector<T> x = awkward_reals<T>(0);
  const auto check = [&](const char* name, const Tensor& result, double epsilons,
                         const std::function<Wide(T)>& exact) {
    const std::vector<T> y = values_of<T>(result);
    for (std::size_t i = 0; i < x.size(); ++i) {
      EXPECT_TRUE(is_within(y[i], exact(x[i]), epsilons)) << name << " " << x[i] << ": " << y[i];
    }
  };
#define CHECK(name, epsilons) \
  check(#name, name(asarray(x)), epsilons, [](Wide a) { return std::name(a); })
  CHECK(abs, 0), CHECK(floor, 0), CHECK(ceil, 0), CHECK(trunc, 0), CHECK(exp, 1), CHECK(log, 1.5);
  CHECK(log1p, 1.5), CHECK(sin, 1.5), CHECK(cos, 1.5), CHECK(erf, 1.5), CHECK(expm1, 2);
  CHECK(log2, 2), CHECK(log10, 2), CHECK(asin, 2), CHECK(acos, 2), CHECK(atan, 2), CHECK(sinh, 2);
  CHECK(cosh, 2), CHECK(tanh, 2), CHECK(asinh, 2), CHECK(acosh, 2), CHECK(atanh, 2), CHECK(tan, 3);
#undef CHECK
  check("sqrt", sqrt(asarray(x)), 0, [](T a) { return std::sqrt(a); });
  check("reciprocal", reciprocal(asarray(x)), 0, [](T a) { return 1 / a; });
  check("round", round(asarray(x)), 0, [](T a) { return std::nearbyint(a); });
}

template <class T>
void check_real_pairs() {
  const std::vector<T> all = awkward_reals<T>(1);
  const std::vector<T> x(all.end() - 41, all.end());
  const Tensor row = asarray(x);
  const Tensor column = expand_dims(row, {1});
  const auto check = [&](const char* name, const Tensor& result, double epsilons,
                         const std::function<Wide(T, T)>& exact) {
    const std::vector<T> y = values_of<T>(result);
    for (std::size_t i = 0; i < y.size(); ++i) {
      const T a = x[i / x.size()], b = x[i % x.size()];
      EXPECT_TRUE(is_within(y[i], exact(a, b), epsilons))
          << name << " " << a << " " << b << ": " << y[i];
    }
  };
  check("-", column - row, 0, std::minus<T>());
  check("*", column * row, 0, std::multiplies<T>());
  check("/", column / row, 0, std::divides<T>());
  check("<=", column <= row, 0, std::less_equal<T>());
  check("!=", column != row, 0, std::not_equal_to<T>());
  check("pow", pow(column, row), 1, [](Wide a, Wide b) { return std::pow(a, b); });
  check("hypot", hypot(column, row), 1.5, [](Wide a, Wide b) { return std::hypot(a, b); });
  check("atan2", atan2(column, row), 2, [](Wide a, Wide b) { return std::atan2(a, b); });
  // Adding 0 makes both zeros one.
  check("maximum", maximum(column, row) + 0, 0,
        [](T a, T b) { return std::isunordered(a, b) ? a + b : std::max(a, b) + 0; });
}

template <class T>
void check_complex_functions() {
  using Complex = std::complex<T>;
  std::vector<Complex> z = values_of<Complex>(uniform({123}, dtype_of<Complex>));
  for (int i = 0; i < 123; ++i) z[i] *= std::ldexp(T(1), i < 100 ? i % 10 - 4 : 100 - i);
  const Tensor x = asarray(z);
  const auto check = [&](const char* name, const Tensor& result,
                         const std::function<WideComplex(WideComplex)>& function) {
    const std::vector<Complex> y = values_of<Complex>(result);
    for (std::size_t i = 0; i < z.size(); ++i) {
      const WideComplex exact = function(z[i]);
      EXPECT_LE(std::abs(WideComplex(y[i]) - exact), 4 * epsilon(x.dtype()) * std::abs(exact))
          << name << " " << z[i];
    }
  };
#define CHECK(name) check(#name, name(x), [](WideComplex a) { return std::name(a); })
  CHECK(abs), CHECK(sqrt), CHECK(exp), CHECK(log), CHECK(sin), CHECK(cos), CHECK(tan), CHECK(asin);
  CHECK(acos), CHECK(atan), CHECK(sinh), CHECK(cosh), CHECK(tanh), CHECK(asinh), CHECK(acosh);
  CHECK(atanh);
#undef CHECK
  const WideComplex w(0.75, -1.5);
  check("angle", angle(x), [](WideComplex a) { return std::arg(a); });
  check("*", x * Complex(w), [&](WideComplex a) { return a * w; });
  check("/", Complex(w) / x, [&](WideComplex a) { return w / a; });
}

template <class T>
void check_integers() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> x{Limits::min(), Limits::max()};
  for (int i = -20; i < 20; ++i) x.push_back(static_cast<T>(i * 1'234'567'891'011));
  const Tensor a = asarray(x);
  const auto check = [&](const char* name, const Tensor& result, const std::function<T(T)>& exact) {
    std::vector<T> expected(x.size());
    std::ranges::transform(x, expected.begin(), exact);
    EXPECT_EQ(values_of<T>(result), expected) << name << " " << info(a.dtype()).name;
  };
  const auto modulo = [](T v) { return static_cast<T>((v % 7 + 7) % 7); };
  check("*", a * a, [](T v) { return static_cast<T>(std::uint64_t(v) * std::uint64_t(v)); });
  check("%", a % 7, modulo);
  check("//", floor_divide(a, 7), [](T v) { return static_cast<T>(v / 7 - (v % 7 < 0)); });
  check(">>", bitwise_right_shift(a, 3), [](T v) { return static_cast<T>(v >> 3); });
  check("<", a < 5, [](T v) { return static_cast<T>(v < 5); });
  EXPECT_EQ(max(a).item<T>(), Limits::max());
  EXPECT_EQ(argmax(a).item<int>(), 1);
}

TEST(ElementwiseKernels, RealFunctions) {
  check_real_functions<float>();
  check_real_functions<double>();
}

TEST(ElementwiseKernels, RealPairs) {
  check_real_pairs<float>();
  check_real_pairs<double>();
}

TEST(ElementwiseKernels, ComplexFunctions) {
  check_complex_functions<float>();
  check_complex_functions<double>();
}

TEST(ElementwiseKernels, Integers) {
  check_integers<std::int8_t>();
  check_integers<std::uint16_t>();
  check_integers<std::int32_t>();
  check_integers<std::int64_t>();
}

}  // namespace
}  // namespace argand::oracle
