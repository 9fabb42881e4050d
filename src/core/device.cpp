#include "argand/device.hpp"

#include "core/fail.hpp"

namespace argand {

std::string_view name(Device /*device*/) { return "cpu"; }

Device device_from_name(std::string_view name) {
  if (name != "cpu") fail("device", "\"", name, "\" is not available; this build has only \"cpu\"");
  return Device::cpu;
}

}  // namespace argand
