#pragma once

#include <span>

#include "engine/resampling.hpp"

namespace argand::cpu::resampling {

/// `engine::Resampler::maximum`.
void find_maxima(const View& x, std::span<const engine::Windows> axes, const View& y,
                 const View* positions);

}  // namespace argand::cpu::resampling
