#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>

#include "argand/dtype.hpp"
#include "core/host_lock.hpp"
#include "cuda/library.hpp"

// The entry points of cuFFT, cuBLAS and cuSOLVER. The matrices of the last two are column-major.

// clang-format off
/// The rows for float32, float64, complex64 and complex128.
#define ARGAND_TYPED_ROWS(X, prefix, name, ...) \
  X(prefix##S##name, __VA_ARGS__) X(prefix##D##name, __VA_ARGS__) \
  X(prefix##C##name, __VA_ARGS__) X(prefix##Z##name, __VA_ARGS__)
/// Likewise, for the routine that is orgqr for real numbers and ungqr for complex ones.
#define ARGAND_UNGQR_ROWS(X, suffix, ...) \
  X(cusolverDnSorg##suffix, __VA_ARGS__) X(cusolverDnDorg##suffix, __VA_ARGS__) \
  X(cusolverDnCung##suffix, __VA_ARGS__) X(cusolverDnZung##suffix, __VA_ARGS__)

#define ARGAND_CUDA_CUFFT(X) \
  X(cufftCreate, int*) \
  X(cufftDestroy, int) \
  X(cufftSetAutoAllocation, int, int) \
  X(cufftSetStream, int, void*) \
  X(cufftSetWorkArea, int, void*) \
  X(cufftXtMakePlanMany, int, int, long long*, long long*, long long, long long, int, long long*, long long, long long, int, long long, std::size_t*, int) \
  X(cufftXtExec, int, void*, void*, int)

#define ARGAND_CUDA_CUBLAS(X) \
  X(cublasCreate_v2, void**) \
  X(cublasSetStream_v2, void*, void*) \
  X(cublasGemmStridedBatchedEx_64, void*, int, int, std::int64_t, std::int64_t, std::int64_t, const void*, const void*, int, std::int64_t, long long, const void*, int, std::int64_t, long long, const void*, void*, int, std::int64_t, long long, std::int64_t, int, int) \
  ARGAND_TYPED_ROWS(X, cublas, getrfBatched, void*, int, void* const*, int, int*, int*, int) \
  ARGAND_TYPED_ROWS(X, cublas, trsm_v2_64, void*, int, int, int, int, std::int64_t, std::int64_t, const void*, const void*, std::int64_t, void*, std::int64_t) \
  ARGAND_TYPED_ROWS(X, cublas, trsmBatched_64, void*, int, int, int, int, std::int64_t, std::int64_t, const void*, const void* const*, std::int64_t, void* const*, std::int64_t, std::int64_t)

#define ARGAND_CUDA_CUSOLVER(X) \
  X(cusolverDnCreate, void**) \
  X(cusolverDnCreateParams, void**) \
  X(cusolverDnSetStream, void*, void*) \
  X(cusolverDnXgetrf_bufferSize, void*, void*, std::int64_t, std::int64_t, int, const void*, std::int64_t, int, std::size_t*, std::size_t*) \
  X(cusolverDnXgetrf, void*, void*, std::int64_t, std::int64_t, int, void*, std::int64_t, std::int64_t*, int, void*, std::size_t, void*, std::size_t, int*) \
  X(cusolverDnXpotrf_bufferSize, void*, void*, int, std::int64_t, int, const void*, std::int64_t, int, std::size_t*, std::size_t*) \
  X(cusolverDnXpotrf, void*, void*, int, std::int64_t, int, void*, std::int64_t, int, void*, std::size_t, void*, std::size_t, int*) \
  X(cusolverDnXgeqrf_bufferSize, void*, void*, std::int64_t, std::int64_t, int, const void*, std::int64_t, int, const void*, int, std::size_t*, std::size_t*) \
  X(cusolverDnXgeqrf, void*, void*, std::int64_t, std::int64_t, int, void*, std::int64_t, int, void*, int, void*, std::size_t, void*, std::size_t, int*) \
  X(cusolverDnXsyevd_bufferSize, void*, void*, int, int, std::int64_t, int, const void*, std::int64_t, int, const void*, int, std::size_t*, std::size_t*) \
  X(cusolverDnXsyevd, void*, void*, int, int, std::int64_t, int, void*, std::int64_t, int, void*, int, void*, std::size_t, void*, std::size_t, int*) \
  X(cusolverDnXgesvd_bufferSize, void*, void*, signed char, signed char, std::int64_t, std::int64_t, int, const void*, std::int64_t, int, const void*, int, const void*, std::int64_t, int, const void*, std::int64_t, int, std::size_t*, std::size_t*) \
  X(cusolverDnXgesvd, void*, void*, signed char, signed char, std::int64_t, std::int64_t, int, void*, std::int64_t, int, void*, int, void*, std::int64_t, int, void*, std::int64_t, int, void*, std::size_t, void*, std::size_t, int*) \
  ARGAND_TYPED_ROWS(X, cusolverDn, potrfBatched, void*, int, int, void**, int, int*, int) \
  ARGAND_UNGQR_ROWS(X, qr_bufferSize, void*, int, int, int, const void*, int, const void*, int*) \
  ARGAND_UNGQR_ROWS(X, qr, void*, int, int, int, void*, int, const void*, void*, int, int*)

/// Those that came with CUDA 12.6.2, apart so that the others work without them.
#define ARGAND_CUDA_RECENT_CUSOLVER(X) \
  X(cusolverDnXsyevBatched_bufferSize, void*, void*, int, int, std::int64_t, int, const void*, std::int64_t, int, const void*, int, std::size_t*, std::size_t*, std::int64_t) \
  X(cusolverDnXsyevBatched, void*, void*, int, int, std::int64_t, int, void*, std::int64_t, int, void*, int, void*, std::size_t, void*, std::size_t, int*, std::int64_t) \
  X(cusolverDnXgeev_bufferSize, void*, void*, int, int, std::int64_t, int, const void*, std::int64_t, int, const void*, int, const void*, std::int64_t, int, const void*, std::int64_t, int, std::size_t*, std::size_t*) \
  X(cusolverDnXgeev, void*, void*, int, int, std::int64_t, int, void*, std::int64_t, int, void*, int, void*, std::int64_t, int, void*, std::int64_t, int, void*, std::size_t, void*, std::size_t, int*)

#define ARGAND_CUDA_LIBRARY_CONSTANTS(X) \
  X(real_32,                CUDA_R_32F,                   0) \
  X(real_64,                CUDA_R_64F,                   1) \
  X(complex_32,             CUDA_C_32F,                   4) \
  X(complex_64,             CUDA_C_64F,                   5) \
  X(fft_forward,            CUFFT_FORWARD,                -1) \
  X(fft_inverse,            CUFFT_INVERSE,                1) \
  X(fft_out_of_memory,      CUFFT_ALLOC_FAILED,           2) \
  X(blas_out_of_memory,     CUBLAS_STATUS_ALLOC_FAILED,   3) \
  X(solver_out_of_memory,   CUSOLVER_STATUS_ALLOC_FAILED, 2) \
  X(as_it_is,               CUBLAS_OP_N,                  0) \
  X(transpose,              CUBLAS_OP_T,                  1) \
  X(conjugate_transpose,    CUBLAS_OP_C,                  2) \
  X(lower_triangle,         CUBLAS_FILL_MODE_LOWER,       0) \
  X(upper_triangle,         CUBLAS_FILL_MODE_UPPER,       1) \
  X(stored_diagonal,        CUBLAS_DIAG_NON_UNIT,         0) \
  X(unit_diagonal,          CUBLAS_DIAG_UNIT,             1) \
  X(on_the_left,            CUBLAS_SIDE_LEFT,             0) \
  X(on_the_right,           CUBLAS_SIDE_RIGHT,            1) \
  X(full_single_precision,  CUBLAS_COMPUTE_32F,           68) \
  X(full_double_precision,  CUBLAS_COMPUTE_64F,           70) \
  X(default_algorithm,      CUBLAS_GEMM_DEFAULT,          -1) \
  X(without_vectors,        CUSOLVER_EIG_MODE_NOVECTOR,   0) \
  X(with_vectors,           CUSOLVER_EIG_MODE_VECTOR,     1)
// clang-format on

/// The one of a library's typed rows that is for `dtype`.
#define ARGAND_TYPED_CALL(library, prefix, name, dtype)                  \
  for_dtype(dtype, (library).prefix##S##name, (library).prefix##D##name, \
            (library).prefix##C##name, (library).prefix##Z##name)

namespace argand::cuda {

namespace constants {
#define ARGAND_ROW(name, nvidia_name, value) inline constexpr int name = value;
ARGAND_CUDA_LIBRARY_CONSTANTS(ARGAND_ROW)
#undef ARGAND_ROW
}  // namespace constants

template <class T>
const T& for_dtype(DType dtype, const T& real_32, const T& real_64, const T& complex_32,
                   const T& complex_64) {
  if (real_type(dtype) == DType::float32) return is_complex(dtype) ? complex_32 : real_32;
  return is_complex(dtype) ? complex_64 : real_64;
}

/// NVIDIA's code for an inexact compute type.
inline int data_type(DType dtype) {
  return for_dtype(dtype, constants::real_32, constants::real_64, constants::complex_32,
                   constants::complex_64);
}

/// The number 1 of an inexact compute type, in host memory.
const void* one_of(DType dtype);

/// Gives this thread the libraries' handles and plans, which only one may use at a time.
class LibraryLock {
 public:
  LibraryLock();

 private:
  // First, or the lock's holder could wait for a thread that waits for the lock.
  WithoutHostLock unlocked_;
  std::unique_lock<std::recursive_mutex> lock_;
};

/// One whose failure to allocate is a `MemoryError`.
class ToolkitLibrary : public Library {
 public:
  [[noreturn]] void fail_call(const char* name, int status) const override;

 protected:
  ToolkitLibrary(std::string_view title, const char* in_cuda_13, const char* in_cuda_12,
                 int out_of_memory);
  ~ToolkitLibrary() = default;

 private:
  int out_of_memory_;
};

struct Cufft final : ToolkitLibrary {
  Cufft();
  ARGAND_CUDA_CUFFT(ARGAND_CUDA_CALL)
};

struct Cublas final : ToolkitLibrary {
  Cublas();
  ARGAND_CUDA_CUBLAS(ARGAND_CUDA_CALL)
  void* handle = nullptr;
};

struct Cusolver final : ToolkitLibrary {
  Cusolver();
  ARGAND_CUDA_CUSOLVER(ARGAND_CUDA_CALL)
  void* handle = nullptr;
  void* params = nullptr;
};

struct RecentCusolver final : ToolkitLibrary {
  RecentCusolver();
  ARGAND_CUDA_RECENT_CUSOLVER(ARGAND_CUDA_CALL)
};

/// Opens it on first use, for good.
template <class Toolkit>
const Toolkit& library(const LibraryLock& /*held*/) {
  static const auto* const instance = new Toolkit;
  return *instance;
}

}  // namespace argand::cuda
