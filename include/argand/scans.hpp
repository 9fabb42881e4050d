#pragma once

#include <cstdint>
#include <optional>

#include "argand/tensor.hpp"

namespace argand {

/// Running sums, in the dtype that `sum` gives. The rounding error does not grow with the length.
/// Only a vector needs no axis. `include_initial` puts a 0 first.
Tensor cumulative_sum(const Tensor& x, std::optional<std::int64_t> axis = {},
                      std::optional<DType> dtype = {}, bool include_initial = false);
/// Running products. `include_initial` puts a 1 first.
Tensor cumulative_prod(const Tensor& x, std::optional<std::int64_t> axis = {},
                       std::optional<DType> dtype = {}, bool include_initial = false);

/// As the two above, but with no axis, `x` is flattened.
Tensor cumsum(const Tensor& x, std::optional<std::int64_t> axis = {},
              std::optional<DType> dtype = {});
Tensor cumprod(const Tensor& x, std::optional<std::int64_t> axis = {},
               std::optional<DType> dtype = {});

/// Differences between neighbours, taken `n` times, after `x` is extended at either end.
Tensor diff(const Tensor& x, std::int64_t n = 1, std::int64_t axis = -1,
            const std::optional<Operand>& prepend = {}, const std::optional<Operand>& append = {});

/// Adds whole periods to phases, wherever neighbours differ by more than half of one and by at
/// least `discont`.
Tensor unwrap(const Tensor& phases, std::optional<double> discont = {}, std::int64_t axis = -1,
              double period = 6.283185307179586);

}  // namespace argand
