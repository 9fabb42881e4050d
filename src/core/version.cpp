#include "argand/runtime.hpp"

namespace argand {

std::string_view version() { return ARGAND_VERSION; }

}  // namespace argand
