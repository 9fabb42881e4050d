#pragma once

// As much of CUDA C++ as Argand's kernels use, for the host's compiler.

#include "device.hpp"

#define __global__
#define __device__
#define __launch_bounds__(...)
#define __grid_constant__
#define __shared__ static  // Blocks run one at a time.

#define threadIdx mock::place.thread
#define blockIdx mock::place.block
#define blockDim mock::place.block_size
#define gridDim mock::place.grid_size

#define memcpy __builtin_memcpy

inline void __syncthreads() { mock::meet_block(); }

inline unsigned __shfl_xor_sync(unsigned /*mask*/, unsigned value, int distance) {
  return static_cast<unsigned>(mock::meet_warp(value)[(threadIdx.x ^ distance) % 32]);
}

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned long long>(static_cast<unsigned __int128>(a) * b >> 64);
}

// Threads give way only where they meet, so every update is atomic.
#define MOCK_ATOMIC(name, update)                 \
  template <class T>                              \
  T name(T* place, decltype(T{} + T{}) operand) { \
    const T old = *place;                         \
    *place = update;                              \
    return old;                                   \
  }
MOCK_ATOMIC(atomicAdd, old + operand)
MOCK_ATOMIC(atomicMin, operand < old ? operand : old)
MOCK_ATOMIC(atomicMax, operand > old ? operand : old)
#undef MOCK_ATOMIC

namespace mock {

/// Where an argument starts, having moved `end` past it.
template <class T>
constexpr unsigned long next_argument(unsigned long& end) {
  end += -end % alignof(T) + sizeof(T);
  return end - sizeof(T);
}

template <class... Parameters>
struct Caller {
  Caller(void (*kernel)(Parameters...), const Parameters&... arguments) { kernel(arguments...); }
};

template <auto kernel, class... Parameters>
constexpr Entry entry_of(void (* /*kernel*/)(Parameters...)) {
  unsigned long bytes = 0;
  (next_argument<Parameters>(bytes), ...);
  const auto run = [](const char* arguments) {
    unsigned long end = 0;
    // Braces evaluate in order.
    Caller<Parameters...>{kernel, *reinterpret_cast<const Parameters*>(
                                      arguments + next_argument<Parameters>(end))...};
  };
  return {run, bytes};
}

}  // namespace mock
