#pragma once

#include <filesystem>

#include "io/file_set.hpp"

// BART's pair of files. `path` is either of them.

namespace argand::io {

Contents open_cfl(const std::filesystem::path& path);
SavePlan plan_cfl(const std::filesystem::path& path, const TensorInfo& tensor);

}  // namespace argand::io
