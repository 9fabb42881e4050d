// The other kernel families against their definitions. With products checked here, the identities
// in families_test.cpp check the factorisations.

#include <algorithm>
#include <numbers>
#include <numeric>

#include "argand/argand.hpp"
#include "oracle.hpp"

namespace argand::oracle {
namespace {

class Kernels : public testing::TestWithParam<DType> {
 protected:
  DType dtype = GetParam();
};

/// `count` sums of `terms` terms each, with the rounding errors added back.
Values sums_of(std::int64_t count, std::int64_t terms,
               const std::function<complex128(std::int64_t, std::int64_t)>& term) {
  Values sums(count);
  for (std::int64_t i = 0; i < count; ++i) {
    complex128 lost = 0;
    for (std::int64_t k = 0; k < terms; ++k) {
      const complex128 next = term(i, k) + lost;
      const complex128 total = sums[i] + next;
      lost = next - (total - sums[i]);
      sums[i] = total;
    }
  }
  return sums;
}

TEST_P(Kernels, Fft) {
  for (const std::int64_t n : {2, 16, 45, 77, 104, 127, 256, 1009, 1920, 8192}) {
    Values roots;
    for (std::int64_t k = 0; k < n; ++k)
      roots.emplace_back(std::polar(1.0L, -2 * std::numbers::pi_v<long double> * k / n));
    // A batch goes one line to a lane, and one line along the lanes.
    for (const std::int64_t lines : {1, 17}) {
      SCOPED_TRACE(to_string(Shape{lines, n}));
      const Tensor x = uniform({lines, n}, dtype);
      const Values last = values_of(select(x, 0, -1));
      const Tensor y = select(x.is_complex() ? fft::fft(x) : fft::rfft(x), 0, -1);
      const std::int64_t step = n / 30 + 1;
      const Tensor bins = slice(y, 0, {0, {}, step});
      const auto term = [&](auto i, auto k) { return last[k] * roots[i * step * k % n]; };
      expect_near(bins, sums_of(bins.size(), n, term), 4);
    }
  }
}

TEST_P(Kernels, Nufft) {
  const Tensor image = uniform({9, 14}, dtype);
  const Tensor points = uniform({101, 2}, real_type(dtype)) * 3;
  const Tensor samples = uniform({101}, dtype);
  const Values u = values_of(image), v = values_of(samples);
  const std::vector<double> p = values_of<double>(points);
  const auto wave = [&](std::int64_t j, std::int64_t n) {
    return std::polar(1.0, p[2 * j] * (n / 14 - 4) + p[2 * j + 1] * (n % 14 - 7));
  };
  const double eps = 64 * epsilon(dtype);
  expect_near(fft::nufft(image, points, eps),
              sums_of(101, 126, [&](auto j, auto n) { return u[n] * std::conj(wave(j, n)); }), 64);
  expect_near(fft::nufft_adjoint(samples, points, {9, 14}, eps),
              sums_of(126, 101, [&](auto n, auto j) { return v[j] * wave(j, n); }), 64);
}

TEST_P(Kernels, Products) {
  for (const Shape& s :
       {Shape{37, 3, 2, 3}, {2, 19, 11, 21}, {1, 5, 301, 1}, {1, 1, 999, 1}, {1, 9, 600, 17}}) {
    SCOPED_TRACE(to_string(s));
    const std::int64_t m = s[1], k = s[2], n = s[3];
    const Tensor a = uniform({s[0], m, k}, dtype), b = uniform({s[0], k, n}, dtype, 1);
    const Values u = values_of(a), v = values_of(b);
    const auto term = [&](auto i, auto j) {
      return u[i / n * k + j] * v[(i / n / m * k + j) * n + i % n];
    };
    expect_near(matmul(a, b), sums_of(s[0] * m * n, k, term), 8);
  }
}

TEST_P(Kernels, Convolutions) {
  // The larger is done by transforms of tiles, if it is complex.
  for (const std::int64_t channels : {3, 32}) {
    const std::int64_t side = 18, area = side * side;
    const Tensor x = uniform({1, channels, side, side}, dtype);
    const Tensor w = uniform({channels, channels, 3, 3}, dtype);
    const Values u = values_of(x), v = values_of(w);
    const auto term = [&](std::int64_t i, std::int64_t k) -> complex128 {
      const std::int64_t row = i / side + k / 3 % 3 - 1, column = i % side + k % 3 - 1;
      if (std::min(row, column) < 0 || std::max(row, column) >= side) return 0;
      return u[k / 9 * area + row * side + column] * v[channels * 9 + k];
    };
    expect_near(select(nn::conv2d(x, w, {}, {.padding = Dims{1}}), 1, 1),
                sums_of(area, channels * 9, term), 8);
  }
  const Tensor x = uniform({1200}, dtype), taps = uniform({13}, dtype);
  const Values u = values_of(x), v = values_of(taps);
  const Values expected = sums_of(1188, 13, [&](auto i, auto k) { return u[i + 12 - k] * v[k]; });
  expect_near(convolve(x, taps, signal::Mode::valid), expected, 4);
  expect_near(signal::fftconvolve(x, taps, signal::Mode::valid), expected, 4);
}

TEST_P(Kernels, ReductionsAndScans) {
  const Tensor x = uniform({37, 67}, dtype);
  const Values u = values_of(x);
  expect_near(sum(x, Axes{1}), sums_of(37, 67, [&](auto i, auto k) { return u[i * 67 + k]; }), 2);
  expect_near(sum(x, Axes{0}), sums_of(67, 37, [&](auto i, auto k) { return u[k * 67 + i]; }), 2);
  const auto running = [&](auto i, auto k) { return k <= i % 67 ? u[i / 67 * 67 + k] : 0; };
  expect_near(cumsum(x, 1), sums_of(x.size(), 67, running), 2);

  const Tensor parts = copy(real(ravel(x)));
  const std::vector<double> v = values_of<double>(parts);
  EXPECT_EQ(min(parts).item<double>(), std::ranges::min(v));
  EXPECT_EQ(argmax(parts).item<int>(), std::ranges::max_element(v) - v.begin());
  assign(select(parts, 0, 1234), NAN);
  EXPECT_TRUE(std::isnan(max(parts).item<double>()));
  EXPECT_EQ(argmin(parts).item<int>(), 1234);
}

TEST_P(Kernels, OrderAndIndexing) {
  for (const std::int64_t n : {7, 100, 5001}) {
    const Tensor x = uniform({n}, dtype);
    const Tensor keys = round(real(x) * 300) + 0;
    const Values u = values_of(x);
    const std::vector<double> v = values_of<double>(keys);
    std::vector<std::int64_t> order(n);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::int64_t i) { return v[i]; });
    std::vector<double> sorted;
    Values taken, positive;
    for (std::int64_t i = 0; i < n; ++i) {
      sorted.push_back(v[order[i]]);
      taken.push_back(u[order[i]]);
      if (v[i] > 0) positive.push_back(u[i]);
    }
    EXPECT_EQ(values_of<std::int64_t>(argsort(keys)), order);
    EXPECT_EQ(values_of<double>(sort(keys)), sorted);
    EXPECT_EQ(values_of(take(x, asarray(order))), taken);
    EXPECT_EQ(values_of(index_get(x, {keys > 0})), positive);
    EXPECT_EQ(searchsorted(asarray(sorted), 1).item<int>(), n - std::ssize(positive));
  }
}

TEST_P(Kernels, Resampling) {
  const Tensor x = uniform({1, 9, 4, 22}, dtype);
  const Values u = values_of(x);
  const auto window = [&](auto i, auto k) {
    return u[(i / 11 * 2 + k / 2) * 22 + i % 11 * 2 + k % 2];
  };
  const Values means = sums_of(x.size() / 4, 4, [&](auto i, auto k) { return window(i, k) / 4.0; });
  Values peaks;
  for (std::int64_t i = 0; i < x.size() / 4; ++i) {
    peaks.push_back(
        std::ranges::max({window(i, 0), window(i, 1), window(i, 2), window(i, 3)}, {},
                         [&](complex128 z) { return x.is_complex() ? std::abs(z) : z.real(); }));
  }
  EXPECT_EQ(values_of(nn::max_pool(2, x, {2})), peaks);
  // At half the size, linear interpolation gives the means too.
  std::vector<double> centres;
  for (int i = 0; i < 22; ++i)
    centres.insert(centres.end(), {(i % 11 * 2 + 1) / 11.0 - 1, i / 11 - 0.5});
  expect_near(nn::avg_pool(2, x, {2}), means, 2);
  expect_near(nn::interpolate(x, {.size = {2, 11}, .mode = nn::Interpolation::linear}), means, 2);
  expect_near(nn::grid_sample(x, astype(asarray(centres, Shape{1, 2, 11, 2}), real_type(dtype))),
              means, 32);
}

TEST_P(Kernels, Layers) {
  const Tensor x = uniform({3, 67}, dtype);
  const Values u = values_of(x);
  const auto by_row = [&](auto term) {
    return sums_of(3, 67, [&](auto i, auto k) { return complex128(term(u[i * 67 + k])); });
  };
  const Values exponentials = by_row([](complex128 z) { return std::exp(z.real()); });
  const Values squares = by_row([](complex128 z) { return std::norm(z); });
  Values soft, normalised, shrunk;
  for (std::size_t i = 0; i < u.size(); ++i) {
    soft.push_back(std::exp(u[i].real()) / exponentials[i / 67]);
    normalised.push_back(u[i] / std::sqrt(squares[i / 67].real() / 67 + 0.125));
    shrunk.push_back(u[i] * std::max(1 - 0.25 / std::abs(u[i]), 0.0));
  }
  expect_near(nn::softmax(real(x)), soft, 3);
  expect_near(nn::rms_norm(x, {67}, {}, 0.125), normalised, 3);
  expect_near(nn::modrelu(x, -0.25), shrunk, 3);
}

INSTANTIATE_TEST_SUITE_P(Each, Kernels, testing::ValuesIn(inexact_dtypes), [](const auto& test) {
  return std::string(argand::info(test.param).name);
});

TEST(RandomKernels, GivePhiloxsPublishedBlockAndTheRightMoments) {
  const Tensor words = random::Generator(0).integers(0, UINT64_MAX, {2}, DType::uint64, true);
  EXPECT_EQ(values_of<std::uint64_t>(words),
            (std::vector<std::uint64_t>{0xe169c58d6627e8d5, 0x9b00dbd8bc57ac4c}));
  for (const DType dtype : {DType::float32, DType::float64}) {
    const Tensor x = random::Generator(1).standard_normal({40'000}, dtype);
    EXPECT_NEAR(mean(x).item<double>(), 0, 0.02);
    EXPECT_NEAR(mean(x * x).item<double>(), 1, 0.03);
    EXPECT_NEAR(mean(square(x * x)).item<double>(), 3, 0.2);
  }
}

TEST(BlockKernels, RoundToTheNearestMultipleOfTheScale) {
  const std::array grid{0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0};
  // Each block's largest value is from 32 to 64, which makes its scale 8.
  const Tensor x = uniform({5, 64}, DType::float32) * 60;
  std::vector<double> expected = values_of<double>(x);
  for (double& v : expected) {
    const auto distance = [&](double level) { return std::abs(8 * level - std::abs(v)); };
    v = std::copysign(8 * std::ranges::min(grid, {}, distance), v);
  }
  EXPECT_EQ(values_of<double>(dequantize(quantize(x, QuantFormat::mxfp4))), expected);
}

}  // namespace
}  // namespace argand::oracle
