#pragma once

#include <cstdint>

// What the operating system lets this process use.

namespace argand {

/// Cores, within the affinity mask and the cgroup's quota.
int available_cores();

/// Bytes of memory, within the cgroup's limit.
std::int64_t available_memory();

}  // namespace argand
