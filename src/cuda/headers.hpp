#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace argand::cuda {

/// Both strings end in a null character.
struct Header {
  std::string_view path;  ///< As it is included: "math/lane.hpp".
  std::string_view text;
};

/// Those of src/math and src/cuda/kernels. The build writes its definition.
std::span<const Header> embedded_headers();

/// The headers that `source` includes, directly or not.
std::vector<Header> headers_of(std::string_view source);

}  // namespace argand::cuda
