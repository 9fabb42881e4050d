#include "core/device.hpp"

#include <array>
#include <atomic>
#include <mutex>
#include <string>

#include "argand/backend.hpp"
#include "core/fail.hpp"

namespace argand {
namespace {

struct DeviceEntry {
  std::string_view name;
  const Backend* backend = nullptr;
};

// Constant, so that it is ready before any static registration.
constinit std::array<DeviceEntry, max_devices> device_table{{{"cpu"}, {"cuda"}}};
constinit std::atomic<int> devices_named{2};

}  // namespace

Device add_device(std::string_view name, const Backend& backend) {
  constexpr std::string_view op = "register_device";
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (const std::optional<Device> known = find_device(name)) {
    if (known == Device::cpu || find_backend(*known) != nullptr)
      fail(op, "there already is a device \"", name, '"');
    device_table[static_cast<int>(*known)].backend = &backend;
    return *known;
  }
  const int index = devices_named;
  if (index == max_devices) fail(op, "there is room for only ", max_devices, " devices");
  // Never destroyed: static tensors may outlive it.
  static auto* const names = new std::array<std::string, max_devices>;
  device_table[index] = {(*names)[index] = name, &backend};
  ++devices_named;
  return static_cast<Device>(index);
}

std::optional<Device> find_device(std::string_view name) noexcept {
  for (int i = 0; i < devices_named; ++i) {
    if (device_table[i].name == name) return static_cast<Device>(i);
  }
  return std::nullopt;
}

const Backend* find_backend(Device device) noexcept {
  const int index = static_cast<int>(device);
  return index < devices_named ? device_table[index].backend : nullptr;
}

const Backend& backend_of(Device device) {
  const Backend* backend = find_backend(device);
  if (backend == nullptr) fail<DeviceError>(name(device), "this device has no back end");
  return *backend;
}

std::string_view name(Device device) {
  const int index = static_cast<int>(device);
  return index < devices_named ? device_table[index].name : "unregistered";
}

Device device_from_name(std::string_view name) {
  const std::optional<Device> device = find_device(name);
  if (!device) {
    std::string known;
    for (int i = 0; i < devices_named; ++i)
      known += text_of(i > 0 ? ", \"" : "\"", device_table[i].name, '"');
    fail("device", '"', name, "\" is not one of ", known);
  }
  if (device != Device::cpu) backend_of(*device).require_available();
  return *device;
}

std::vector<Device> devices() {
  std::vector<Device> usable;
  for (int i = 0; i < devices_named; ++i) {
    try {
      usable.push_back(device_from_name(device_table[i].name));
    } catch (const DeviceError&) {
    }
  }
  return usable;
}

void fail_mixed_devices(std::string_view op, Device a, Device b) {
  fail(op, "its tensors are on different devices, \"", name(a), "\" and \"", name(b),
       "\"; move one with to_device");
}

}  // namespace argand
