#pragma once

#include "cuda/families/libraries.hpp"
#include "device.hpp"

// What the mocks of cuFFT, cuBLAS and cuSOLVER share. They need no toolkit: they take Argand's own
// declarations, which signatures.cpp checks against NVIDIA's.

namespace mock {

namespace constants = argand::cuda::constants;

/// The status of a call that the manual does not allow.
inline constexpr int refused = 7;

/// Expands a table's row to a declaration, which a definition with other parameters then
/// contradicts.
#define MOCK_DECLARE(name, ...) int name(__VA_ARGS__);

}  // namespace mock
