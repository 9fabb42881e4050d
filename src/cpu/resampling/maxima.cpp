#include "cpu/resampling/maxima.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/resampling/elements.hpp"

// Each lane of a vector searches the same window of another channel.

namespace argand::cpu::resampling {
namespace {

using engine::Windows;

template <class T, int Parts>
struct Maxima {
  static constexpr int lanes = 16 / sizeof(T);
  using Keys = Reals<T, lanes>;
  using Places = decltype(Keys{} < Keys{});
  using Place = std::remove_cvref_t<decltype(Places{}[0])>;
  using Element = Reals<T, Parts>;

  /// The channels that the lanes read.
  std::array<const T*, lanes> channels;
  /// Where the rows of the present windows begin.
  std::vector<std::int64_t> rows = {};

  Keys part_at(std::int64_t position, int part) const {
    const auto at = [&](int lane) { return channels[lane][position * Parts + part]; };
    if constexpr (lanes == 4) {
      return Keys{at(0), at(1), at(2), at(3)};
    } else {
      return Keys{at(0), at(1)};
    }
  }

  Keys keys_at(std::int64_t position) const {
    const Keys re = part_at(position, 0);
    if constexpr (Parts == 1) return re;
    const Keys im = part_at(position, Parts - 1);
    return re * re + im * im;
  }

  /// For a window whose squared moduli leave the range of `T`.
  [[gnu::noinline]] std::int64_t careful_search(int lane, Windows::Window window,
                                                std::int64_t step) const {
    std::int64_t best = 0;
    long double largest = -1;
    for (const std::int64_t row : rows) {
      for (std::int64_t i = 0, at = row + window.first; i < window.count; ++i, at += step) {
        const long double re = channels[lane][2 * at], im = channels[lane][2 * at + 1];
        const long double key = re * re + im * im;
        if (key > largest || std::isnan(key)) {
          best = at;
          largest = key;
        }
      }
    }
    return best;
  }

  /// One row of the result for the first `live` lanes, whose channels are `area` apart there.
  void search_row(const Windows& axis, int live, std::int64_t area, T* values,
                  std::int64_t* positions) const {
    const std::int64_t step = axis.step;
    for (std::int64_t output = 0; output < std::ssize(axis.windows); ++output) {
      const Windows::Window window = axis.windows[output];
      Keys largest = -std::numeric_limits<T>::infinity() + Keys{};
      Places best = static_cast<Place>(rows[0] + window.first) + Places{};
      for (const std::int64_t row : rows) {
        for (std::int64_t i = 0, at = row + window.first; i < window.count; ++i, at += step) {
          const Keys keys = keys_at(at);
          const Places wins =
              (keys > largest) | (keys != keys);  // NOLINT(misc-redundant-expression)
          largest = wins ? keys : largest;
          best = wins ? static_cast<Place>(at) + Places{} : best;
        }
      }
#pragma GCC unroll 4
      for (int lane = 0; lane < lanes; ++lane) {
        if (lane == live) break;
        std::int64_t at = best[lane];
        if (Parts == 2 && !std::isnormal(largest[lane])) at = careful_search(lane, window, step);
        reinterpret_cast<Element*>(values)[lane * area + output] =
            reinterpret_cast<const Element*>(channels[lane])[at];
        if (positions != nullptr) positions[lane * area + output] = at;
      }
    }
  }

  static void run(const View& x, std::span<const Windows> axes, const View& y,
                  const View* positions) {
    const std::int64_t count = x.shape[0] * x.shape[1];
    const std::int64_t inputs = x.shape.product() / count, outputs = y.shape.product() / count;
    const std::int64_t width = y.shape.back(), lines = outputs / width;
    const Windows single{{{0, 1}}};
    const Windows& deep = axes.size() == 3 ? axes[0] : single;
    const Windows& high = axes.size() >= 2 ? axes[axes.size() - 2] : single;
    const std::int64_t height = x.shape[x.shape.size() - 2];
    parallel_for(ceil_div(count, lanes) * lines, 1024 * lines / inputs, [&](auto begin, auto end) {
      Maxima search{};
      for (auto task = begin; task < end; ++task) {
        const std::int64_t first = task / lines * lanes, line = task % lines;
        const auto live = static_cast<int>(std::min<std::int64_t>(lanes, count - first));
        for (int i = 0; i < lanes; ++i)
          search.channels[i] = x.as<T>() + (first + i % live) * inputs * Parts;
        const auto d = deep.windows[line / high.windows.size()],
                   h = high.windows[line % high.windows.size()];
        search.rows.clear();
        for (std::int64_t i = 0; i < d.count; ++i) {
          for (std::int64_t j = 0; j < h.count; ++j) {
            search.rows.push_back(((d.first + i * deep.step) * height + h.first + j * high.step) *
                                  x.shape.back());
          }
        }
        const std::int64_t at = first * outputs + line * width;
        search.search_row(axes.back(), live, outputs, y.as<T>() + at * Parts,
                          positions != nullptr ? positions->as<std::int64_t>() + at : nullptr);
      }
    });
  }
};

}  // namespace

void find_maxima(const View& x, std::span<const Windows> axes, const View& y,
                 const View* positions) {
  if (x.dtype == DType::float32) Maxima<float, 1>::run(x, axes, y, positions);
  if (x.dtype == DType::float64) Maxima<double, 1>::run(x, axes, y, positions);
  if (x.dtype == DType::complex64) Maxima<float, 2>::run(x, axes, y, positions);
  if (x.dtype == DType::complex128) Maxima<double, 2>::run(x, axes, y, positions);
}

}  // namespace argand::cpu::resampling
