#pragma once

#include "ops/linalg/call.hpp"

namespace argand::linalg {

enum class SvdVectors : std::uint8_t { none, reduced, full };

/// The SVD of the call's matrices, with its derivative, and not yet narrowed.
Svd decompose(const Call& call, SvdVectors vectors);

}  // namespace argand::linalg
