#pragma once

#include <optional>

#include "core/allocator.hpp"
#include "cpu/convolution/tile_plan.hpp"

// A tile's rounding error is in proportion to the tile as a whole. These find where a result could
// drown in it, so that direct sums can take over.

namespace argand::cpu::convolution {

/// How much the energy of each input channel counts: a real number up to 1, for all groups.
Buffer equal_gains(const Correlation& task);

/// The gains by which the channels reach the outputs. Nothing if no one set stands for all outputs
/// of a group, as when one of them ignores a channel that the others read.
std::optional<Buffer> filter_gains(const Correlation& task);

/// Whether the cell whose first slot is at `energies` is in range and even enough to be
/// transformed.
bool has_even_samples(const TilePlan& plan, const std::byte* energies, const Point& positions);

/// Whether no tap of the weights just computed has drowned in the rounding of the others, as one
/// does that meets a large output only in the padding.
bool has_even_taps(const Correlation& task);

}  // namespace argand::cpu::convolution
