// A driver whose GPU is this CPU. It runs what the mock NVRTC compiles, at once, and takes the real
// NVRTC's code without running it. MOCK_CUDA_ARCHITECTURE sets its GPU, and 0 means none.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "cuda/driver.hpp"
#include "device.hpp"
#include "memory.hpp"
#include "threads.hpp"

namespace mock {
namespace {

namespace constants = argand::cuda::constants;

enum Status { success = 0, invalid_value = 1, no_device = 100, no_context = 201, failed = 719 };

/// Never destroyed: tensors are released until the very end.
struct Gpu {
  std::recursive_mutex mutex;
  Memory memory;
  int accesses = 0;
  std::size_t reserved = 0;
  std::vector<std::pair<const char*, std::size_t>> pinned;
  /// As on a GPU, a kernel's failure shows in every later call.
  Status sticky = success;
  std::string log;
}& gpu = *new Gpu;

thread_local void* current_context = nullptr;

int architecture() {
  const char* chosen = std::getenv("MOCK_CUDA_ARCHITECTURE");
  return chosen != nullptr ? std::atoi(chosen) : 90;
}

/// Runs the body of a call that needs a context, and logs it.
template <class Body>
int in_context(const std::string& call, Body body) {
  const std::lock_guard lock(gpu.mutex);
  if (current_context == nullptr) return no_context;
  if (gpu.log.size() < 1 << 20) gpu.log += call + '\n';
  return gpu.sticky != success ? gpu.sticky : body() ? success : invalid_value;
}

int logged(const char* call, const void* stream = nullptr) {
  const auto number = reinterpret_cast<std::size_t>(stream);
  return in_context(number > 1 ? call + (' ' + std::to_string(number)) : call, [] { return true; });
}

template <class T, class Value>
int answer(T* place, Value value) {
  *place = value;
  return success;
}

bool copy(void* to, const void* from, std::size_t bytes) {
  const DeviceAccess access;
  return std::memmove(to, from, bytes) != nullptr;
}

bool is_pinned(const void* memory, std::size_t bytes) {
  const auto* start = static_cast<const char*>(memory);
  return std::ranges::any_of(gpu.pinned, [&](const auto& range) {
    return start >= range.first && start + bytes <= range.first + range.second;
  });
}

void* load_library(const ImageHeader& header, const char* bytes) {
  // The loader knows a library by its path, so each needs one of its own.
  static int count = 0;
  std::string path = P_tmpdir "/mock-module-" + std::to_string(count++) + "-XXXXXX";
  const int file = mkstemp(path.data());
  const bool is_written = write(file, bytes, header.bytes) == static_cast<ssize_t>(header.bytes);
  close(file);
  void* library = is_written ? dlopen(path.c_str(), RTLD_NOW) : nullptr;
  if (is_written && library == nullptr) std::fprintf(stderr, "%s\n", dlerror());
  unlink(path.c_str());
  return library;
}

void run_grid(const Entry& entry, const char* packed, Triple grid, unsigned threads) {
  alignas(16) char arguments[32764];
  std::memcpy(arguments, packed, entry.argument_bytes);
  const DeviceAccess access;
  place = {{}, {}, {threads, 1, 1}, grid};
  for (Triple& block = place.block; block.z < grid.z; ++block.z) {
    for (block.y = 0; block.y < grid.y; ++block.y) {
      for (block.x = 0; block.x < grid.x; ++block.x) {
        if (!Block::instance().run(entry, arguments)) gpu.sticky = failed;
      }
    }
  }
}

}  // namespace

Place place;

DeviceAccess::DeviceAccess() {
  gpu.mutex.lock();
  if (gpu.accesses++ == 0) gpu.memory.set_open(true);
}

DeviceAccess::~DeviceAccess() {
  if (--gpu.accesses == 0) gpu.memory.set_open(false);
  gpu.mutex.unlock();
}

void meet_block() { Block::instance().meet_block(); }
const unsigned long long* meet_warp(unsigned long long value) {
  return Block::instance().meet_warp(value);
}

extern "C" {

// These make a definition that differs from Argand's table an error.
#define ARGAND_ROW(name, ...) int name(__VA_ARGS__);
using argand::cuda::PoolProperties;
ARGAND_CUDA_DRIVER(ARGAND_ROW)
#undef ARGAND_ROW

/// For tests: the calls since it was last asked, a line each, with any stream but the default.
const char* mock_take_log() {
  static std::string taken;
  const std::lock_guard lock(gpu.mutex);
  taken = std::exchange(gpu.log, {});
  return taken.c_str();
}

/// The real NVRTC asks any driver that it finds for a cache, which this one lacks.
int cuGetExportTable(const void**, const void*) { return invalid_value; }

int cuInit(unsigned) { return architecture() == 0 ? no_device : success; }
int cuDriverGetVersion(int* version) { return answer(version, 13000); }
int cuGetErrorName(int status, const char** name) {
  return answer(name, status == no_device ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR");
}
int cuGetErrorString(int status, const char** text) {
  return answer(text, status == no_device    ? "no CUDA-capable device is detected"
                      : status == no_context ? "no context is current"
                      : status == failed     ? "a kernel hung or wrote out of bounds"
                                             : "invalid argument");
}

int cuDeviceGet(int* device, int ordinal) { return answer(device, ordinal); }
int cuDeviceGetAttribute(int* value, int which, int) {
  if (which == constants::multiprocessor_count) return answer(value, 2);
  return answer(value,
                which == constants::capability_major ? architecture() / 10 : architecture() % 10);
}
int cuDevicePrimaryCtxRetain(void** context, int) { return answer(context, &gpu); }
int cuCtxGetCurrent(void** context) { return answer(context, current_context); }
int cuCtxSetCurrent(void* context) { return answer(&current_context, context); }
int cuCtxGetDevice(int* device) { return answer(device, 0); }

int cuCtxSynchronize() { return logged(__func__); }
int cuStreamSynchronize(void* stream) { return logged(__func__, stream); }
int cuStreamWaitEvent(void* stream, void*, unsigned) { return logged(__func__, stream); }
int cuEventCreate(void** event, unsigned) { return answer(event, &gpu); }
int cuEventRecord(void*, void* stream) { return logged(__func__, stream); }
int cuEventSynchronize(void*) { return logged(__func__); }
int cuEventDestroy_v2(void*) { return success; }

int cuMemPoolCreate(void** pool, const PoolProperties*) { return answer(pool, &gpu); }
int cuMemPoolSetAttribute(void*, int, void*) { return success; }
int cuMemPoolGetAttribute(void*, int which, void* value) {
  const bool used = which == constants::pool_used_bytes;
  return answer(static_cast<std::size_t*>(value), used ? gpu.memory.in_use() : gpu.reserved);
}
int cuMemPoolTrimTo(void*, std::size_t) { return answer(&gpu.reserved, gpu.memory.in_use()); }
int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  *total = Memory::capacity;
  return answer(free, Memory::capacity - gpu.reserved);
}

int cuMemAllocFromPoolAsync(void** memory, std::size_t bytes, void*, void*) {
  const int status = in_context(__func__, [&] {
    *memory = gpu.memory.allocate(bytes);
    gpu.reserved = std::max(gpu.reserved, gpu.memory.in_use());
    return bytes > 0;
  });
  return status == success && *memory == nullptr ? constants::out_of_memory : status;
}
int cuMemFreeAsync(void* memory, void*) {
  return in_context(__func__, [&] {
    if (!gpu.memory.release(static_cast<char*>(memory))) gpu.sticky = failed;
    return true;
  });
}
int cuMemHostAlloc(void** memory, std::size_t bytes, unsigned) {
  return in_context(__func__, [&] {
    *memory = std::malloc(bytes);
    gpu.pinned.emplace_back(static_cast<char*>(*memory), bytes);
    return true;
  });
}

/// A real driver takes pageable memory too, but Argand must not give it any.
int cuMemcpyHtoDAsync_v2(void* to, const void* from, std::size_t bytes, void*) {
  return in_context(__func__, [&] {
    return gpu.memory.holds(to, bytes) && is_pinned(from, bytes) && copy(to, from, bytes);
  });
}
int cuMemcpyDtoHAsync_v2(void* to, const void* from, std::size_t bytes, void*) {
  return in_context(__func__, [&] {
    return gpu.memory.holds(from, bytes) && !gpu.memory.holds(to, 1) && copy(to, from, bytes);
  });
}
int cuMemsetD8Async(void* to, unsigned char value, std::size_t bytes, void*) {
  return in_context(__func__, [&] {
    const DeviceAccess access;
    return gpu.memory.holds(to, bytes) && std::memset(to, value, bytes) != nullptr;
  });
}

/// Real code is loaded as the module `&gpu`, whose functions are `&gpu` too.
int cuModuleLoadData(void** module, const void* image) {
  return in_context(__func__, [&] {
    const auto* header = static_cast<const ImageHeader*>(image);
    if (header->magic == ImageHeader().magic) {
      *module = load_library(*header, reinterpret_cast<const char*>(header + 1));
    } else {
      *module = std::memcmp(image, "\177ELF", 4) == 0 ? &gpu : nullptr;
    }
    return *module != nullptr;
  });
}
int cuModuleGetFunction(void** function, void* module, const char* name) {
  *function = module == &gpu ? module : dlsym(module, name);
  return *function != nullptr ? success : invalid_value;
}

int cuLaunchKernel(void* function, unsigned x, unsigned y, unsigned z, unsigned threads,
                   unsigned threads_y, unsigned threads_z, unsigned shared_bytes, void*,
                   void** /*parameters*/, void** extra) {
  return in_context(__func__, [&] {
    const std::size_t bytes = *static_cast<std::size_t*>(extra[3]);
    if (x == 0 || threads == 0 || threads > Block::most_threads || threads_y * threads_z != 1 ||
        shared_bytes != 0 || bytes > 32764) {
      return false;
    }
    if (function == &gpu) return true;
    const Entry& entry = *static_cast<const Entry*>(function);
    if (bytes != entry.argument_bytes) return false;
    run_grid(entry, static_cast<const char*>(extra[1]), {x, y, z}, threads);
    return true;
  });
}

}  // extern "C"
}  // namespace mock
