#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "argand/tensor.hpp"
#include "engine/ranges.hpp"

// Evenly spaced values, on any device.

namespace argand {

struct RangePiece {
  std::int64_t count;
  engine::Range range;
};

/// The pieces end to end, each value rounded once to `dtype`.
Tensor real_range(std::string_view op, std::initializer_list<RangePiece> pieces, DType dtype,
                  Device device);

/// `i * step + first` as int64, with wrapping arithmetic.
Tensor integer_range(std::string_view op, std::int64_t count, std::int64_t first, std::int64_t step,
                     Device device);

}  // namespace argand
