#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// clang-format off
#define ARGAND_CUDA_NVRTC(X) \
  X(nvrtcVersion, int*, int*) \
  X(nvrtcCreateProgram, void**, const char*, const char*, int, const char* const*, const char* const*) \
  X(nvrtcDestroyProgram, void**) \
  X(nvrtcAddNameExpression, void*, const char*) \
  X(nvrtcCompileProgram, void*, int, const char* const*) \
  X(nvrtcGetProgramLogSize, void*, std::size_t*) \
  X(nvrtcGetProgramLog, void*, char*) \
  X(nvrtcGetLoweredName, void*, const char*, const char**) \
  X(nvrtcGetCUBINSize, void*, std::size_t*) \
  X(nvrtcGetCUBIN, void*, char*)
// clang-format on

namespace argand::cuda {

struct Binary {
  std::string cubin;
  /// The symbol of each kernel that was asked for.
  std::vector<std::string> symbols;
};

/// Throws `DeviceError` if NVRTC is missing.
void require_compiler();

/// Compiles `source`, which may include the embedded headers, for sm_`architecture`. Each of
/// `kernels` names a `__global__` function in `argand::gpu`, with any template arguments. It needs
/// no driver or GPU. Throws `DeviceError`, with the compiler's messages.
Binary compile(std::string_view source, std::span<const std::string> kernels, int architecture);

/// A text that differs whenever `compile` could give another result for one kernel.
std::string compilation_key(std::string_view source, std::string_view kernel, int architecture);

}  // namespace argand::cuda
