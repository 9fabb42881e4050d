#include "core/fail.hpp"

#include <array>
#include <charconv>

namespace argand {

std::string shortest_text(double value) {
  std::array<char, 32> buffer{};
  return {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value).ptr};
}

}  // namespace argand
