#pragma once

#include <cstdint>
#include <optional>

#include "argand/tensor.hpp"

// Pooling as in PyTorch, over the last `rank` axes, which is 1, 2 or 3. The input is (batch,
// channels, ...) or has no batch axis. Each `Dims` has a value for each of those axes, or one for
// all.

namespace argand::nn {

struct AvgPoolOptions {
  /// If empty, the kernel's size.
  Dims stride = {};
  Dims padding = {0};
  /// Keeps a last window that overhangs the input.
  bool ceil_mode = false;
  bool count_include_pad = true;
  std::optional<std::int64_t> divisor_override = {};
};

/// The mean of each window.
Tensor avg_pool(int rank, const Tensor& input, const Dims& kernel_size,
                const AvgPoolOptions& options = {});
/// The same, with windows that give `output_size`.
Tensor adaptive_avg_pool(int rank, const Tensor& input, const Dims& output_size);

struct MaxPoolOptions {
  /// If empty, the kernel's size.
  Dims stride = {};
  Dims padding = {0};
  Dims dilation = {1};
  bool ceil_mode = false;
};

/// The largest value in each window, or the complex one of largest modulus: the first of equals, or
/// a NaN. Unless null, `indices` gets the row-major position of each in its channel.
Tensor max_pool(int rank, const Tensor& input, const Dims& kernel_size,
                const MaxPoolOptions& options = {}, Tensor* indices = nullptr);
/// The same, with windows that give `output_size`.
Tensor adaptive_max_pool(int rank, const Tensor& input, const Dims& output_size,
                         Tensor* indices = nullptr);

}  // namespace argand::nn
