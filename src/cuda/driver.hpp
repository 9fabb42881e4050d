#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/function_ref.hpp"
#include "cuda/library.hpp"

// A device's address is a pointer here, and an integer of the same size in NVIDIA's headers.
// clang-format off
#define ARGAND_CUDA_DRIVER(X) \
  X(cuInit, unsigned) \
  X(cuDriverGetVersion, int*) \
  X(cuGetErrorName, int, const char**) \
  X(cuGetErrorString, int, const char**) \
  X(cuDeviceGet, int*, int) \
  X(cuDeviceGetAttribute, int*, int, int) \
  X(cuDevicePrimaryCtxRetain, void**, int) \
  X(cuCtxGetCurrent, void**) \
  X(cuCtxSetCurrent, void*) \
  X(cuCtxGetDevice, int*) \
  X(cuCtxSynchronize) \
  X(cuStreamSynchronize, void*) \
  X(cuStreamWaitEvent, void*, void*, unsigned) \
  X(cuEventCreate, void**, unsigned) \
  X(cuEventRecord, void*, void*) \
  X(cuEventSynchronize, void*) \
  X(cuEventDestroy_v2, void*) \
  X(cuMemPoolCreate, void**, const PoolProperties*) \
  X(cuMemPoolSetAttribute, void*, int, void*) \
  X(cuMemPoolGetAttribute, void*, int, void*) \
  X(cuMemPoolTrimTo, void*, std::size_t) \
  X(cuMemAllocFromPoolAsync, void**, std::size_t, void*, void*) \
  X(cuMemFreeAsync, void*, void*) \
  X(cuMemGetInfo_v2, std::size_t*, std::size_t*) \
  X(cuMemHostAlloc, void**, std::size_t, unsigned) \
  X(cuMemcpyHtoDAsync_v2, void*, const void*, std::size_t, void*) \
  X(cuMemcpyDtoHAsync_v2, void*, const void*, std::size_t, void*) \
  X(cuMemsetD8Async, void*, unsigned char, std::size_t, void*) \
  X(cuModuleLoadData, void**, const void*) \
  X(cuModuleGetFunction, void**, void*, const char*) \
  X(cuLaunchKernel, void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**)

// Each is our name, the name in NVIDIA's headers, and the value.
#define ARGAND_CUDA_CONSTANTS(X) \
  X(out_of_memory,          CUDA_ERROR_OUT_OF_MEMORY,                     2) \
  X(not_initialized,        CUDA_ERROR_NOT_INITIALIZED,                   3) \
  X(multiprocessor_count,   CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,     16) \
  X(capability_major,       CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
  X(capability_minor,       CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
  X(event_without_timing,   CU_EVENT_DISABLE_TIMING,                      2) \
  X(pinned_allocation,      CU_MEM_ALLOCATION_TYPE_PINNED,                1) \
  X(located_on_device,      CU_MEM_LOCATION_TYPE_DEVICE,                  1) \
  X(pool_release_threshold, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD,            4) \
  X(pool_reserved_bytes,    CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT,         5) \
  X(pool_used_bytes,        CU_MEMPOOL_ATTR_USED_MEM_CURRENT,             7) \
  X(launch_buffer,          CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT,        1) \
  X(launch_buffer_size,     CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT,           2)
// clang-format on

namespace argand::cuda {

namespace constants {
#define ARGAND_ROW(name, nvidia_name, value) inline constexpr int name = value;
ARGAND_CUDA_CONSTANTS(ARGAND_ROW)
#undef ARGAND_ROW
}  // namespace constants

/// CUmemPoolProps.
struct PoolProperties {
  int allocation_type;
  int handle_types;
  int location_type;
  int location;
  std::uint64_t unused[9];
};

class Driver final : public Library {
 public:
  Driver();

  ARGAND_CUDA_DRIVER(ARGAND_CUDA_CALL)

  /// The process's one GPU: that of the context that was current at first use, or else the first.
  int ordinal = 0;
  void* context = nullptr;
  int architecture = 0;  ///< 90 for sm_90.
  int multiprocessors = 0;

  /// Running out of memory is a `MemoryError`.
  [[noreturn]] void fail_call(const char* name, int status) const override;

 private:
  std::string describe(int status) const override;
};

/// The driver, with the GPU's context current on this thread. Call it before any other library's
/// entry point too. Throws `DeviceError` if there is no driver or GPU, or after `fork`.
const Driver& driver();

/// Whether `driver` has succeeded, and in this very process.
bool is_started() noexcept;

/// For destructors: leaves the thread's context as it was, does nothing after `fork`, and drops any
/// error. That means that the process is ending, or that the GPU has failed, which the next call
/// will report.
void clean_up(FunctionRef<void(const Driver&)> work) noexcept;

/// All work goes to the legacy default stream, as by default does PyTorch's and CuPy's. So memory
/// may be released as soon as the work that uses it has been queued.
inline void* stream() { return nullptr; }

/// Waits for the stream, and lets the interpreter's other threads run meanwhile.
void wait_for_stream();

/// Of a library's file names in CUDA 13 and in CUDA 12, those that the driver can run.
std::vector<const char*> toolkit_files(const char* in_cuda_13, const char* in_cuda_12);

}  // namespace argand::cuda
