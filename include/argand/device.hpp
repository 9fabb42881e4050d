#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace argand {

/// Where a tensor's memory lives and its operations run. `register_device`, in
/// <argand/backend.hpp>, makes further values.
enum class Device : std::uint8_t { cpu, cuda };

/// The most that there can be, these two included.
inline constexpr int max_devices = 8;

/// "cpu", "cuda", or the name that it was registered with.
std::string_view name(Device device);

/// The inverse of `name`. Throws `ValueError` if there is no such device, and `DeviceError` if it
/// cannot be used here.
Device device_from_name(std::string_view name);

/// The devices that can be used here.
std::vector<Device> devices();

/// Waits until the device has done all the work that it has been given.
void synchronize(Device device);

}  // namespace argand
