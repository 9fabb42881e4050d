// Compiles only if Argand's declarations of NVIDIA's entry points agree with NVIDIA's own.

#include <cublas_v2.h>
#include <cuda.h>
#include <cufftXt.h>
#include <cusolverDn.h>
#include <nvrtc.h>

#include <cstddef>
#include <type_traits>

#include "cuda/compiler.hpp"
#include "cuda/driver.hpp"
#include "cuda/families/libraries.hpp"

using namespace argand::cuda;

/// Whether the two are passed alike, and so is what they point to where we say what that is.
template <class Ours, class Theirs>
constexpr bool is_alike() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using Target = std::remove_pointer_t<Ours>;
    if constexpr (std::is_void_v<Target>) {
      return true;
    } else {
      return is_alike<Target, std::remove_pointer_t<Theirs>>();
    }
  } else {
    return sizeof(Ours) == sizeof(Theirs) && std::is_class_v<Ours> == std::is_class_v<Theirs> &&
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  }
}

template <class... Ours, class Status, class... Theirs>
constexpr bool matches(Status (* /*function*/)(Theirs...)) {
  return sizeof(Status) == sizeof(int) && (is_alike<Ours, Theirs>() && ...);
}

#define ARGAND_ROW(name, ...) static_assert(matches<__VA_ARGS__>(&::name), #name);
ARGAND_CUDA_DRIVER(ARGAND_ROW)
ARGAND_CUDA_NVRTC(ARGAND_ROW)
ARGAND_CUDA_CUFFT(ARGAND_ROW)
ARGAND_CUDA_CUBLAS(ARGAND_ROW)
ARGAND_CUDA_CUSOLVER(ARGAND_ROW)
ARGAND_CUDA_RECENT_CUSOLVER(ARGAND_ROW)
#undef ARGAND_ROW

#define ARGAND_ROW(name, nvidia_name, value) static_assert(nvidia_name == value);
ARGAND_CUDA_CONSTANTS(ARGAND_ROW)
ARGAND_CUDA_LIBRARY_CONSTANTS(ARGAND_ROW)
#undef ARGAND_ROW

static_assert(offsetof(PoolProperties, allocation_type) == offsetof(CUmemPoolProps, allocType));
static_assert(offsetof(PoolProperties, location_type) == offsetof(CUmemPoolProps, location.type));
static_assert(offsetof(PoolProperties, location) == offsetof(CUmemPoolProps, location.id));
