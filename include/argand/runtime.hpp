#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "argand/device.hpp"

namespace argand {

/// The release, as in "1.2.0".
std::string_view version();

/// How many threads kernels use. It starts as `ARGAND_NUM_THREADS` or else as the number of cores
/// that the process's affinity and cgroup allow. No result of Argand's own kernels depends on it.
int num_threads();
void set_num_threads(int count);

/// The instruction set that CPU kernels run on: the widest available, unless `ARGAND_ISA` names
/// one.
std::string_view isa();

/// The instruction sets that this build holds and this CPU runs, narrowest first.
std::vector<std::string_view> available_isas();

/// Bytes of one device's memory taken from Argand's allocator.
struct MemoryStats {
  std::int64_t in_use;
  std::int64_t peak;    ///< The most in use since the start or `reset_peak_memory`.
  std::int64_t cached;  ///< Freed, and kept for reuse.
};

/// The counts at this moment.
MemoryStats memory_stats(Device device = Device::cpu);
/// Lowers the peak to what is in use.
void reset_peak_memory();

/// Returns every device's cached memory to the system.
void empty_cache();

/// Bounds the CPU's cache. It starts as an eighth of the memory available to the process, at most 2
/// GiB.
void set_cache_limit(std::int64_t bytes);

}  // namespace argand
