#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include "argand/optim.hpp"

namespace argand::optim {

/// Throws unless 0 <= value < limit.
void require_option(std::string_view op, std::string_view name, double value,
                    double limit = INFINITY);

/// Whether single precision holds `x` with room to spare, so that a sum that gave it has lost
/// nothing to overflow or underflow.
inline bool is_moderate_in_single(double x) { return std::abs(x) > 1e-28 && std::abs(x) < 1e28; }

/// Throws if the state lacks the entry, as when it is another optimiser's.
Tensor& entry_of(std::string_view op, State& state, const std::string& name);

/// The state's count of steps, which is kept on the CPU.
std::int64_t& step_count(std::string_view op, State& state);

}  // namespace argand::optim
