#pragma once

#include <optional>
#include <string>
#include <string_view>

// Compiled kernels, kept between runs in $ARGAND_CACHE_DIR, or else in the user's cache folder. Any
// number of processes and versions may share it. A folder that cannot be used only costs time.

namespace argand::cuda {

/// Nothing unless a whole, undamaged entry was stored under this very key.
std::optional<std::string> read_cached(std::string_view key);

void write_cached(std::string_view key, std::string_view value);

}  // namespace argand::cuda
