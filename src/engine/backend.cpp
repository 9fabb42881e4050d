#include "engine/backend.hpp"

#include "core/fail.hpp"

namespace argand::engine {

void fail_not_implemented(std::string_view op, Device device) {
  fail(op, "it is not implemented on device \"", name(device), "\"");
}

}  // namespace argand::engine
