#include "cuda/driver.hpp"

#include <pthread.h>

#include <atomic>

#include "core/fail.hpp"
#include "core/host_lock.hpp"

namespace argand::cuda {
namespace {

/// The first that takes kernel arguments of more than 4 KB.
constexpr int oldest_driver = 12010;

enum class DriverState : std::uint8_t { unused, started, forked };
std::atomic<DriverState> driver_state{DriverState::unused};
/// As new as any until it is known, so that kernels can be compiled with no driver.
std::atomic<int> driver_version{INT32_MAX};

[[noreturn]] void fail_after_fork() {
  fail<DeviceError>("cuda",
                    "it cannot be used in a process that was forked after its first use; start "
                    "processes with the \"spawn\" method");
}

const Driver& started_driver() {
  if (driver_state == DriverState::forked) fail_after_fork();
  // Never destroyed: static tensors may outlive it.
  static const auto* const instance = new Driver;
  return *instance;
}

}  // namespace

Driver::Driver() : Library("the NVIDIA driver", {"libcuda.so.1"}) {
  const int status = cuInit.status_of(0);
  // The parent's first use was another library's.
  if (status == constants::not_initialized) fail_after_fork();
  if (status != 0)
    fail<DeviceError>("cuda", "the driver found no GPU that it can use: ", describe(status));
  int version = 0;
  cuDriverGetVersion(&version);
  if (version < oldest_driver) {
    fail<DeviceError>("cuda", "the driver supports CUDA ", version / 1000, '.', version % 1000 / 10,
                      ", and 12.1 or later is needed");
  }
  driver_version = version;

  cuCtxGetCurrent(&context);
  context != nullptr ? cuCtxGetDevice(&ordinal) : cuDeviceGet(&ordinal, 0);
  cuDevicePrimaryCtxRetain(&context, ordinal);
  const auto attribute = [&](int which) {
    int value = 0;
    cuDeviceGetAttribute(&value, which, ordinal);
    return value;
  };
  architecture =
      10 * attribute(constants::capability_major) + attribute(constants::capability_minor);
  multiprocessors = attribute(constants::multiprocessor_count);

  pthread_atfork(nullptr, nullptr, [] { driver_state = DriverState::forked; });
  driver_state = DriverState::started;
}

void Driver::fail_call(const char* name, int status) const {
  if (status == constants::out_of_memory)
    fail<MemoryError>("cuda", name, " failed: the GPU is out of memory");
  Library::fail_call(name, status);
}

std::string Driver::describe(int status) const {
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (cuGetErrorName.status_of(status, &name) != 0 ||
      cuGetErrorString.status_of(status, &meaning) != 0) {
    return Library::describe(status);
  }
  return text_of(meaning, " (", name, ')');
}

const Driver& driver() {
  const Driver& cu = started_driver();
  void* current = nullptr;
  cu.cuCtxGetCurrent(&current);
  if (current != cu.context) cu.cuCtxSetCurrent(cu.context);
  return cu;
}

bool is_started() noexcept { return driver_state == DriverState::started; }

void clean_up(FunctionRef<void(const Driver&)> work) noexcept {
  try {
    if (!is_started()) return;
    const Driver& cu = started_driver();
    void* previous = nullptr;
    cu.cuCtxGetCurrent(&previous);
    work(driver());
    if (previous != cu.context) cu.cuCtxSetCurrent(previous);
  } catch (const Error&) {
  }
}

void wait_for_stream() {
  const Driver& cu = driver();
  const WithoutHostLock unlocked;
  cu.cuStreamSynchronize(stream());
}

std::vector<const char*> toolkit_files(const char* in_cuda_13, const char* in_cuda_12) {
  if (driver_version < 13000) return {in_cuda_12};
  return {in_cuda_13, in_cuda_12};
}

}  // namespace argand::cuda
