#pragma once

#include <algorithm>
#include <cstdint>

#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/view.hpp"

namespace argand {

/// Applies integers, slices and new axes to a view, from its first axis on. The caller sees to it
/// that they name no more axes than it has.
class ViewPicker {
 public:
  explicit ViewPicker(const View& source) : source_(source) { picked_.offset = source.offset; }

  void select(std::int64_t position) {
    const std::int64_t length = source_.shape[axis_];
    if (position < -length || position >= length) {
      fail<IndexError>("index", position, " is out of range for axis ", axis_, " of length ",
                       length);
    }
    advance(position < 0 ? position + length : position);
  }

  void slice(const Slice& range) {
    if (range.step == 0) fail("index", "a slice's step must not be 0");
    const std::int64_t length = source_.shape[axis_];
    const bool forward = range.step > 0;
    const auto bound = [&](const std::optional<std::int64_t>& given, bool defaults_low) {
      const std::int64_t low = forward ? 0 : -1;
      if (!given) return defaults_low ? low : low + length;
      return std::clamp(*given < 0 ? *given + length : *given, low, low + length);
    };
    const std::int64_t start = bound(range.start, forward);
    const std::int64_t distance = bound(range.stop, !forward) - start;
    const std::int64_t sign = forward ? 1 : -1;
    const std::int64_t count = distance * sign > 0 ? (distance - sign) / range.step + 1 : 0;
    append(count, source_.strides[axis_] * (count > 1 ? range.step : 1));
    advance(count > 0 ? start : 0);
  }

  void add_axis() { append(1, 0); }

  /// Takes the next `count` axes whole.
  void keep(int count) {
    for (; count > 0; --count, ++axis_) append(source_.shape[axis_], source_.strides[axis_]);
  }

  /// The view, with the remaining axes whole. It lies in the picker, to be moved only once.
  View&& finish() {
    keep(source_.shape.size() - axis_);
    picked_.storage = source_.storage;
    picked_.dtype = source_.dtype;
    return std::move(picked_);
  }

 private:
  void append(std::int64_t length, std::int64_t stride) {
    picked_.shape.push_back(length);
    picked_.strides.push_back(stride);
  }
  void advance(std::int64_t position) {
    picked_.offset += position * source_.strides[axis_++] * itemsize(source_.dtype);
  }

  const View& source_;
  View picked_;
  int axis_ = 0;
};

}  // namespace argand
