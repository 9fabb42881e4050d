#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "argand/tensor.hpp"

// Counts are int64. Weights, which may be complex, are summed in their place, and get gradients.

namespace argand {

/// How often each of 0, 1, 2, ... occurs in a vector of non-negative integers.
Tensor bincount(const Tensor& x, const std::optional<Tensor>& weights = {},
                std::int64_t minlength = 0);

/// The lowest and the highest edge. By default they are the extremes of the values.
using BinRange = std::optional<std::pair<double, double>>;

/// The edges of `count` equal bins.
Tensor histogram_bin_edges(const Tensor& x, std::int64_t count = 10, const BinRange& range = {});

/// NumPy's rules for the width of a bin. `fd` is Freedman and Diaconis's.
enum class BinRule : std::uint8_t { automatic, fd, scott, rice, sturges, sqrt };
/// The edges of equal bins of the rule's width.
Tensor histogram_bin_edges(const Tensor& x, BinRule rule, const BinRange& range = {});

/// The points in each cell of a grid, given their coordinates and the edges along each axis. A bin
/// holds its lower edge, and the last also its upper one. A `density` integrates to 1.
Tensor histogram(const std::vector<Tensor>& coordinates, const std::vector<Tensor>& edges,
                 const std::optional<Tensor>& weights = {}, bool density = false);

/// The bin of each value, where 0 is before the first of the rising or falling `edges`. With
/// `right`, a bin holds its upper edge and not its lower one.
Tensor digitize(const Tensor& x, const Tensor& edges, bool right = false);

}  // namespace argand
