#include "cuda/families/libraries.hpp"

#include "core/fail.hpp"
#include "cuda/driver.hpp"

namespace argand::cuda {

const void* one_of(DType dtype) {
  static constexpr float in_single[]{1, 0};
  static constexpr double in_double[]{1, 0};
  return real_type(dtype) == DType::float32 ? static_cast<const void*>(in_single) : in_double;
}

LibraryLock::LibraryLock() {
  // First, since a forked child must not touch the lock.
  driver();
  static std::recursive_mutex mutex;
  lock_ = std::unique_lock(mutex);
}

ToolkitLibrary::ToolkitLibrary(std::string_view title, const char* in_cuda_13,
                               const char* in_cuda_12, int out_of_memory)
    : Library(title, toolkit_files(in_cuda_13, in_cuda_12)), out_of_memory_(out_of_memory) {}

void ToolkitLibrary::fail_call(const char* name, int status) const {
  if (status == out_of_memory_)
    fail<MemoryError>("cuda", name, " failed: the GPU is out of memory");
  Library::fail_call(name, status);
}

Cufft::Cufft()
    : ToolkitLibrary("cuFFT", "libcufft.so.12", "libcufft.so.11", constants::fft_out_of_memory) {}

Cublas::Cublas()
    : ToolkitLibrary("cuBLAS", "libcublas.so.13", "libcublas.so.12",
                     constants::blas_out_of_memory) {
  cublasCreate_v2(&handle);
  cublasSetStream_v2(handle, stream());
}

Cusolver::Cusolver()
    : ToolkitLibrary("cuSOLVER", "libcusolver.so.12", "libcusolver.so.11",
                     constants::solver_out_of_memory) {
  cusolverDnCreate(&handle);
  cusolverDnSetStream(handle, stream());
  cusolverDnCreateParams(&params);
}

RecentCusolver::RecentCusolver()
    : ToolkitLibrary("cuSOLVER", "libcusolver.so.12", "libcusolver.so.11",
                     constants::solver_out_of_memory) {}

}  // namespace argand::cuda
