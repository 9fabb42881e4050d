#pragma once

#include <array>
#include <string_view>

#include "argand/device.hpp"

// A back end is a set of kernel families. A family is a small abstract class in this folder, such
// as `ProgramRunner`; a device implements those that it can, and the rest are a clear error.

namespace argand::engine {

template <class Family>
inline std::array<const Family*, max_devices> implementations{};

/// Defining a static one makes `Implementation` the device's `Family`.
template <class Family, class Implementation>
class Registration {
 public:
  explicit Registration(Device device) noexcept {
    implementations<Family>[static_cast<int>(device)] = &implementation_;
  }

 private:
  Implementation implementation_;
};

[[noreturn]] void fail_not_implemented(std::string_view op, Device device);

/// Null if the device has no implementation of `Family`.
template <class Family>
const Family* optional_backend(Device device) {
  return implementations<Family>[static_cast<int>(device)];
}

/// The device's implementation of `Family`. `op` is named in the error if it has none.
template <class Family>
const Family& backend(std::string_view op, Device device) {
  const Family* implementation = optional_backend<Family>(device);
  if (implementation == nullptr) fail_not_implemented(op, device);
  return *implementation;
}

}  // namespace argand::engine
