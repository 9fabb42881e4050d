#pragma once

#include "cpu/convolution/tile_plan.hpp"

namespace argand::cpu::convolution {

/// Makes the spectra of all filters, or turns the sum of `count` sets of them back into filters.
/// Returns whether the filters are finite, and have not drowned in the rounding of the spectra.
bool transform_filters(const TilePlan& plan, std::byte* spectra, bool inverse, std::int64_t count);

}  // namespace argand::cpu::convolution
