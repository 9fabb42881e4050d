#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "lapack.hpp"

namespace mock {
namespace {

int context = 0;
constexpr std::size_t device_bytes = 384;
constexpr std::size_t host_bytes = 40;
constexpr int ungqr_length = 24;

int give_sizes(size_t* device, size_t* host) {
  *device = device_bytes;
  *host = host_bytes;
  return 0;
}

/// Scribbles on the workspaces, if they are of the sizes that were given.
bool use_workspace(void* device, size_t on_device, void* host, size_t on_host) {
  if (on_device != device_bytes || on_host != host_bytes) return false;
  std::memset(device, 0xFF, on_device);
  std::memset(host, 0xFF, on_host);
  return true;
}

/// Room for any of LAPACK's own workspaces.
struct Room {
  explicit Room(int64_t side) : length(64 + 8 * side * (side + 8)), memory(2 * length) {}
  double* data() { return memory.data(); }

  int64_t length;
  std::vector<double> memory;
};

/// Whether the matrix is one for which cuSOLVER promises anything.
bool is_fit(DType dtype, int64_t m, int64_t n, const void* a, int64_t lda) {
  if (lda < m || !is_aligned(a, dtype)) return false;
  const int64_t parts = is_complex(dtype) ? 2 : 1;
  for (int64_t i = 0; i < m * n * parts; ++i) {
    const int64_t k = i / (m * parts) * lda * parts + i % (m * parts);
    const bool is_single = real_type(dtype) == DType::float32;
    if (!std::isfinite(is_single ? static_cast<const float*>(a)[k]
                                 : static_cast<const double*>(a)[k]))
      return false;
  }
  return true;
}

char job_letter(int job) { return job == constants::with_vectors ? 'V' : 'N'; }

int ungqr(DType dtype, int m, int n, int k, void* a, int lda, const void* tau, void* work,
          int length, int* info) {
  if (n > m || k > n || lda < m || length != ungqr_length) return refused;
  const DeviceAccess access;
  std::memset(work, 0xFF, length * itemsize(dtype));
  Room room(m);
  lapack(is_complex(dtype) ? "ungqr" : "orgqr", dtype, m, n, k, a, lda, tau, room.data(),
         room.length, info);
  return 0;
}

}  // namespace

extern "C" {

ARGAND_CUDA_CUSOLVER(MOCK_DECLARE)
ARGAND_CUDA_RECENT_CUSOLVER(MOCK_DECLARE)

#define MOCK_REQUIRE(condition) \
  if (!(condition)) return refused
#define MOCK_HANDLES void*, void*
#define MOCK_WORKSPACE void *device, size_t on_device, void *host, size_t on_host
#define MOCK_USE_WORKSPACE   \
  const DeviceAccess access; \
  MOCK_REQUIRE(use_workspace(device, on_device, host, on_host))

int cusolverDnCreate(void** handle) {
  *handle = &context;
  return 0;
}

int cusolverDnCreateParams(void** params) {
  *params = &context;
  return 0;
}

int cusolverDnSetStream(void* handle, void* /*stream*/) { return handle != nullptr ? 0 : refused; }

// clang-format off
int cusolverDnXgetrf_bufferSize(MOCK_HANDLES, int64_t, int64_t, int, const void*, int64_t, int, size_t* device, size_t* host) { return give_sizes(device, host); }
int cusolverDnXpotrf_bufferSize(MOCK_HANDLES, int, int64_t, int, const void*, int64_t, int, size_t* device, size_t* host) { return give_sizes(device, host); }
int cusolverDnXgeqrf_bufferSize(MOCK_HANDLES, int64_t, int64_t, int, const void*, int64_t, int, const void*, int, size_t* device, size_t* host) { return give_sizes(device, host); }
int cusolverDnXsyevd_bufferSize(MOCK_HANDLES, int, int, int64_t, int, const void*, int64_t, int, const void*, int, size_t* device, size_t* host) { return give_sizes(device, host); }
int cusolverDnXsyevBatched_bufferSize(MOCK_HANDLES, int, int, int64_t, int, const void*, int64_t, int, const void*, int, size_t* device, size_t* host, int64_t) { return give_sizes(device, host); }
int cusolverDnXgesvd_bufferSize(MOCK_HANDLES, signed char, signed char, int64_t, int64_t, int, const void*, int64_t, int, const void*, int, const void*, int64_t, int, const void*, int64_t, int, size_t* device, size_t* host) { return give_sizes(device, host); }
int cusolverDnXgeev_bufferSize(MOCK_HANDLES, int, int, int64_t, int, const void*, int64_t, int, const void*, int, const void*, int64_t, int, const void*, int64_t, int, size_t* device, size_t* host) { return give_sizes(device, host); }
// clang-format on

int cusolverDnXgetrf(MOCK_HANDLES, int64_t m, int64_t n, int type, void* a, int64_t lda,
                     int64_t* pivots, int compute, MOCK_WORKSPACE, int* info) {
  MOCK_USE_WORKSPACE;
  MOCK_REQUIRE(compute == type && is_fit(dtype_of(type), m, n, a, lda));
  std::vector<int> narrow(std::min(m, n));
  lapack("getrf", dtype_of(type), m, n, a, lda, narrow.data(), info);
  std::ranges::copy(narrow, pivots);
  return 0;
}

int cusolverDnXpotrf(MOCK_HANDLES, int fill, int64_t n, int type, void* a, int64_t lda, int compute,
                     MOCK_WORKSPACE, int* info) {
  MOCK_USE_WORKSPACE;
  const DType dtype = dtype_of(type);
  MOCK_REQUIRE(compute == type && is_fit(dtype, n, n, a, lda));
  lapack("potrf", dtype, fill_letter(fill), n, a, lda, info);
  // The other triangle is used as workspace.
  for (int64_t j = 1; fill == constants::lower_triangle && j < n; ++j)
    std::memset(static_cast<std::byte*>(a) + j * lda * itemsize(dtype), 0xFF, j * itemsize(dtype));
  return 0;
}

int cusolverDnXgeqrf(MOCK_HANDLES, int64_t m, int64_t n, int type, void* a, int64_t lda,
                     int tau_type, void* tau, int compute, MOCK_WORKSPACE, int* info) {
  MOCK_USE_WORKSPACE;
  MOCK_REQUIRE(compute == type && tau_type == type && is_fit(dtype_of(type), m, n, a, lda));
  Room room(n);
  lapack("geqrf", dtype_of(type), m, n, a, lda, tau, room.data(), room.length, info);
  return 0;
}

int cusolverDnXsyevd(MOCK_HANDLES, int job, int fill, int64_t n, int type, void* a, int64_t lda,
                     int w_type, void* w, int compute, MOCK_WORKSPACE, int* info) {
  MOCK_USE_WORKSPACE;
  const DType dtype = dtype_of(type);
  MOCK_REQUIRE(compute == type && dtype_of(w_type) == real_type(dtype) &&
               is_fit(dtype, n, n, a, lda));
  Room room(n), reals(n);
  const auto call = [&](auto... real_room) {
    lapack(is_complex(dtype) ? "heev" : "syev", dtype, job_letter(job), fill_letter(fill), n, a,
           lda, w, room.data(), room.length, real_room..., info);
  };
  is_complex(dtype) ? call(reals.data()) : call();
  return 0;
}

int cusolverDnXsyevBatched(void* handle, void* params, int job, int fill, int64_t n, int type,
                           void* a, int64_t lda, int w_type, void* w, int compute, MOCK_WORKSPACE,
                           int* info, int64_t count) {
  const DeviceAccess access;
  for (int64_t i = 0; i < count; ++i) {
    if (const int status = cusolverDnXsyevd(
            handle, params, job, fill, n, type,
            static_cast<std::byte*>(a) + i * n * lda * itemsize(dtype_of(type)), lda, w_type,
            static_cast<std::byte*>(w) + i * n * itemsize(dtype_of(w_type)), compute, device,
            on_device, host, on_host, info + i)) {
      return status;
    }
  }
  return 0;
}

int cusolverDnXgesvd(MOCK_HANDLES, signed char job_u, signed char job_vh, int64_t m, int64_t n,
                     int type, void* a, int64_t lda, int s_type, void* s, int u_type, void* u,
                     int64_t ldu, int vh_type, void* vh, int64_t ldvh, int compute, MOCK_WORKSPACE,
                     int* info) {
  MOCK_USE_WORKSPACE;
  const DType dtype = dtype_of(type);
  MOCK_REQUIRE(compute == type && u_type == type && vh_type == type &&
               dtype_of(s_type) == real_type(dtype));
  MOCK_REQUIRE(m >= n && ldu >= m && ldvh >= n && is_fit(dtype, m, n, a, lda));
  Room room(m), reals(m);
  const auto call = [&](auto... real_room) {
    lapack("gesvd", dtype, static_cast<char>(job_u), static_cast<char>(job_vh), m, n, a, lda, s, u,
           ldu, vh, ldvh, room.data(), room.length, real_room..., info);
  };
  is_complex(dtype) ? call(reals.data()) : call();
  return 0;
}

int cusolverDnXgeev(MOCK_HANDLES, int left_job, int job, int64_t n, int type, void* a, int64_t lda,
                    int w_type, void* w, int left_type, void* left, int64_t ldl, int right_type,
                    void* right, int64_t ldr, int compute, MOCK_WORKSPACE, int* info) {
  MOCK_USE_WORKSPACE;
  const DType dtype = dtype_of(type);
  MOCK_REQUIRE(compute == type && left_type == type && right_type == type && ldr >= n);
  MOCK_REQUIRE(left_job == constants::without_vectors && is_complex(dtype_of(w_type)) &&
               real_type(dtype_of(w_type)) == real_type(dtype));
  MOCK_REQUIRE(is_fit(dtype, n, n, a, lda));
  Room room(n), reals(n), imaginaries(n);
  if (is_complex(dtype)) {
    lapack("geev", dtype, 'N', job_letter(job), n, a, lda, w, left, ldl, right, ldr, room.data(),
           room.length, reals.data(), info);
    return 0;
  }
  lapack("geev", dtype, 'N', job_letter(job), n, a, lda, reals.data(), imaginaries.data(), left,
         ldl, right, ldr, room.data(), room.length, info);
  lapack("copy", dtype, n, reals.data(), 1, w, 2);
  lapack("copy", dtype, n, imaginaries.data(), 1, static_cast<std::byte*>(w) + itemsize(dtype), 2);
  return 0;
}

#define MOCK_POTRF(P, dtype)                                                             \
  int cusolverDn##P##potrfBatched(void*, int fill, int n, void* a[], int lda, int* info, \
                                  int count) {                                           \
    const DeviceAccess access;                                                           \
    for (int i = 0; i < count; ++i) {                                                    \
      MOCK_REQUIRE(fill == constants::lower_triangle && is_fit(dtype, n, n, a[i], lda)); \
      lapack("potrf", dtype, 'L', n, a[i], lda, info + i);                               \
    }                                                                                    \
    return 0;                                                                            \
  }
MOCK_PRECISIONS(MOCK_POTRF)

#define MOCK_UNGQR(name, dtype)                                                                   \
  int name##_bufferSize(void*, int, int, int, const void*, int, const void*, int* length) {       \
    *length = ungqr_length;                                                                       \
    return 0;                                                                                     \
  }                                                                                               \
  int name(void*, int m, int n, int k, void* a, int lda, const void* tau, void* work, int length, \
           int* info) {                                                                           \
    return ungqr(dtype, m, n, k, a, lda, tau, work, length, info);                                \
  }
MOCK_UNGQR(cusolverDnSorgqr, DType::float32)
MOCK_UNGQR(cusolverDnDorgqr, DType::float64)
MOCK_UNGQR(cusolverDnCungqr, DType::complex64)
MOCK_UNGQR(cusolverDnZungqr, DType::complex128)

}  // extern "C"
}  // namespace mock
