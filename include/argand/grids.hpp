#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "argand/tensor.hpp"

// Grids and patterned matrices. Diagonal `k` is above the main one if `k` is positive.

namespace argand {

/// As `linspace`, but the ends may be tensors, which broadcast. The values run along a new first
/// axis.
Tensor linspace_between(const Operand& start, const Operand& stop, std::int64_t count,
                        bool endpoint = true, std::optional<DType> dtype = {},
                        Device device = Device::cpu);

/// `base` to the powers of `linspace_between`. The ends may be complex.
Tensor logspace(const Operand& start, const Operand& stop, std::int64_t count, bool endpoint = true,
                const Operand& base = 10.0, std::optional<DType> dtype = {},
                Device device = Device::cpu);

/// Values with a constant ratio, along a new first axis. Complex ends are joined by a spiral.
Tensor geomspace(const Operand& start, const Operand& stop, std::int64_t count,
                 bool endpoint = true, std::optional<DType> dtype = {},
                 Device device = Device::cpu);

/// With `xy`, the first two vectors run along the second and the first axis.
enum class GridIndexing : std::uint8_t { xy, ij };

/// The coordinates of each point of a grid. `sparse` ones are left to be broadcast.
std::vector<Tensor> meshgrid(const std::vector<Tensor>& vectors,
                             GridIndexing indexing = GridIndexing::xy, bool sparse = false);

/// Ones on diagonal `k`, and zeros elsewhere.
Tensor eye(std::int64_t rows, std::optional<std::int64_t> columns = {}, std::int64_t k = 0,
           DType dtype = DType::float64, Device device = Device::cpu);
/// The matrix with a vector on diagonal `k`, or a view of that diagonal of a matrix.
Tensor diag(const Tensor& x, std::int64_t k = 0);
/// A copy of each matrix with zeros above diagonal `k`.
Tensor tril(const Tensor& x, std::int64_t k = 0);
/// A copy of each matrix with zeros below diagonal `k`.
Tensor triu(const Tensor& x, std::int64_t k = 0);

/// True on and below diagonal `k`.
Tensor tri(std::int64_t rows, std::int64_t columns, std::int64_t k = 0,
           Device device = Device::cpu);

/// The coordinates along each axis of positions in row-major order.
std::vector<Tensor> unravel_index(const Tensor& flat, const Shape& shape);

enum class OutOfRange : std::uint8_t { raise, wrap, clip };

/// The inverse of `unravel_index`. The coordinates broadcast.
Tensor ravel_multi_index(const std::vector<Tensor>& coordinates, const Shape& shape,
                         OutOfRange mode = OutOfRange::raise);

}  // namespace argand
