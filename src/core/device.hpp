#pragma once

#include <optional>
#include <string_view>

#include "argand/device.hpp"

namespace argand {

class Backend;

/// Enters a device in the table of names. `register_device` does the rest.
Device add_device(std::string_view name, const Backend& backend);

std::optional<Device> find_device(std::string_view name) noexcept;

/// Null for the CPU, and for a value that names no device.
const Backend* find_backend(Device device) noexcept;

/// The back end of a device other than the CPU.
const Backend& backend_of(Device device);

[[noreturn]] void fail_mixed_devices(std::string_view op, Device a, Device b);

inline void require_same_device(std::string_view op, Device a, Device b) {
  if (a != b) [[unlikely]]
    fail_mixed_devices(op, a, b);
}

}  // namespace argand
