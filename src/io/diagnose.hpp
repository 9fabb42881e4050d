#pragma once

#include <cstdint>
#include <string_view>

#include "io/source.hpp"

// Errors that say what a file that will not load probably is.

namespace argand::io {

/// Throws if the first bytes show `source` to be something other than `expected`, as in "a .npy
/// file". Call it only once loading has failed: valid data may start with anything.
void fail_if_mistaken(const Source& source, std::string_view expected);

/// Throws unless `source` has at least the bytes that `what` needs.
void require_size(const Source& source, std::int64_t needed, std::string_view what);

}  // namespace argand::io
