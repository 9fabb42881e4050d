#include "lapack.hpp"

namespace mock {
namespace {

int context = 0;
int products = 0;

char letter(int operation) {
  return operation == constants::as_it_is ? 'N' : operation == constants::transpose ? 'T' : 'C';
}

int trsm(DType dtype, int side, int fill, int operation, int diagonal, int64_t m, int64_t n,
         const void* alpha, const void* a, int64_t lda, void* b, int64_t ldb) {
  if (lda < (side == constants::on_the_left ? m : n) || ldb < m || !is_aligned(a, dtype) ||
      !is_aligned(b, dtype)) {
    return refused;
  }
  lapack("trsm", dtype, side == constants::on_the_left ? 'L' : 'R', fill_letter(fill),
         letter(operation), diagonal == constants::unit_diagonal ? 'U' : 'N', m, n, alpha, a, lda,
         b, ldb);
  return 0;
}

}  // namespace

extern "C" {

ARGAND_CUDA_CUBLAS(MOCK_DECLARE)

int mock_product_calls() { return products; }

int cublasCreate_v2(void** handle) {
  *handle = &context;
  return 0;
}

int cublasSetStream_v2(void* handle, void* /*stream*/) { return handle != nullptr ? 0 : refused; }

int cublasGemmStridedBatchedEx_64(void* /*handle*/, int op_a, int op_b, int64_t m, int64_t n,
                                  int64_t k, const void* alpha, const void* a, int a_type,
                                  int64_t lda, long long a_stride, const void* b, int b_type,
                                  int64_t ldb, long long b_stride, const void* beta, void* c,
                                  int c_type, int64_t ldc, long long c_stride, int64_t count,
                                  int compute, int algorithm) {
  const DeviceAccess access;
  ++products;
  const DType dtype = dtype_of(c_type);
  // Every other compute type rounds the operands.
  const bool is_single = real_type(dtype) == DType::float32;
  if (a_type != c_type || b_type != c_type || algorithm != constants::default_algorithm ||
      compute !=
          (is_single ? constants::full_single_precision : constants::full_double_precision)) {
    return refused;
  }
  if (lda < (op_a == constants::as_it_is ? m : k) || ldb < (op_b == constants::as_it_is ? k : n) ||
      ldc < m || a_stride < 0 || b_stride < 0 || (count > 1 && c_stride <= 0) ||
      !is_aligned(a, dtype) || !is_aligned(b, dtype) || !is_aligned(c, dtype)) {
    return refused;
  }
  for (int64_t i = 0; i < count; ++i) {
    lapack("gemm", dtype, letter(op_a), letter(op_b), m, n, k, alpha,
           advanced(a, i * a_stride, dtype), lda, advanced(b, i * b_stride, dtype), ldb, beta,
           advanced(c, i * c_stride, dtype), ldc);
  }
  return 0;
}

#define MOCK_ROUTINES(P, dtype)                                                                    \
  int cublas##P##getrfBatched(void*, int n, void* const a[], int lda, int* pivots, int* info,      \
                              int count) {                                                         \
    const DeviceAccess access;                                                                     \
    if (lda < n) return refused;                                                                   \
    for (int i = 0; i < count; ++i)                                                                \
      lapack("getrf", dtype, n, n, a[i], lda, pivots + i * n, info + i);                           \
    return 0;                                                                                      \
  }                                                                                                \
  int cublas##P##trsm_v2_64(void*, int side, int fill, int operation, int diagonal, int64_t m,     \
                            int64_t n, const void* alpha, const void* a, int64_t lda, void* b,     \
                            int64_t ldb) {                                                         \
    const DeviceAccess access;                                                                     \
    return trsm(dtype, side, fill, operation, diagonal, m, n, alpha, a, lda, b, ldb);              \
  }                                                                                                \
  int cublas##P##trsmBatched_64(void*, int side, int fill, int operation, int diagonal, int64_t m, \
                                int64_t n, const void* alpha, const void* const a[], int64_t lda,  \
                                void* const b[], int64_t ldb, int64_t count) {                     \
    const DeviceAccess access;                                                                     \
    for (int64_t i = 0; i < count; ++i) {                                                          \
      if (auto status =                                                                            \
              trsm(dtype, side, fill, operation, diagonal, m, n, alpha, a[i], lda, b[i], ldb))     \
        return status;                                                                             \
    }                                                                                              \
    return 0;                                                                                      \
  }
MOCK_PRECISIONS(MOCK_ROUTINES)

}  // extern "C"
}  // namespace mock
