#pragma once

#include <cstdint>
#include <string_view>

namespace argand {

/// Where a tensor's memory lives and its operations run.
enum class Device : std::uint8_t { cpu };

inline constexpr int device_count = 1;

std::string_view name(Device device);

/// Throws `ValueError` if there is no such device.
Device device_from_name(std::string_view name);

}  // namespace argand
