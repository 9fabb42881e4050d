#pragma once

#include "cpu/fft/lane_plan.hpp"

namespace argand::cpu::fft {

/// The steps and tables that compute `transform` in each lane.
template <class T>
OwnedProgram<T> build_lane_program(const Transform& transform);

}  // namespace argand::cpu::fft
