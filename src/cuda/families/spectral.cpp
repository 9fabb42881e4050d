#include <algorithm>
#include <optional>

#include "cuda/families/matrices.hpp"

// QR, eigenvalues and singular values, by cuSOLVER.

namespace argand::cuda {
namespace {

/// The start of vector `i` of a row-major batch.
std::byte* vector_at(const View& vectors, Index i) {
  return address(vectors) + i * vectors.shape.back() * itemsize(vectors.dtype);
}

int vector_job(const View* vectors) {
  return vectors != nullptr ? constants::with_vectors : constants::without_vectors;
}

void write_result(const WorkMatrices& source, const View& matrices, const View& result) {
  copy_view(matrices, result);
  source.finish(result, 2);
}

/// Multiplies out the reflections that stand below the diagonal of `factors`.
void write_q(const Cusolver& solver, const WorkMatrices& factors, const View& tau, const View& q) {
  const ColumnMajor columns(q.shape, q.dtype);
  const int m = library_int(columns.rows);
  const int n = library_int(columns.columns);
  const int rank = library_int(tau.shape.back());
  copy_view(leading_part(factors.view, -1, rank), leading_part(columns.view, -1, rank));
  int length = 0;
  for_dtype(q.dtype, solver.cusolverDnSorgqr_bufferSize, solver.cusolverDnDorgqr_bufferSize,
            solver.cusolverDnCungqr_bufferSize, solver.cusolverDnZungqr_bufferSize)(
      solver.handle, m, n, rank, columns.at(0), m, address(tau), &length);
  const Buffer work = scratch(std::max(length, 1) * itemsize(q.dtype));
  const auto& ungqr = for_dtype(q.dtype, solver.cusolverDnSorgqr, solver.cusolverDnDorgqr,
                                solver.cusolverDnCungqr, solver.cusolverDnZungqr);
  for (Index i = 0; i < columns.count; ++i) {
    ungqr(solver.handle, m, n, rank, columns.at(i), m, vector_at(tau, i), work.data(), length,
          factors.statuses() + i);
  }
  write_result(factors, columns.view, q);
}

void diagonalise_batch(const WorkMatrices& a, int job, const View& values) {
  const LibraryLock lock;
  const auto& solver = library<Cusolver>(lock);
  const auto& recent = library<RecentCusolver>(lock);
  const Index n = a.rows;
  const int type = data_type(a.view.dtype);
  const int real = data_type(values.dtype);
  // The workspace grows with the batch, and the routine's offsets have 32 bits.
  const Index most = std::clamp<Index>(INT32_MAX / (a.at(1) - a.at(0)), 1, 1024);
  for (Index i = 0; i < a.count; i += most) {
    const Index count = std::min(most, a.count - i);
    const Workspace work([&](std::size_t* device, std::size_t* host) {
      recent.cusolverDnXsyevBatched_bufferSize(solver.handle, solver.params, job,
                                               constants::lower_triangle, n, type, a.at(i), n, real,
                                               vector_at(values, i), type, device, host, count);
    });
    recent.cusolverDnXsyevBatched(solver.handle, solver.params, job, constants::lower_triangle, n,
                                  type, a.at(i), n, real, vector_at(values, i), type,
                                  work.device.data(), work.device_bytes, work.host.data(),
                                  work.host_bytes, a.statuses() + i, count);
  }
}

void diagonalise_each(const WorkMatrices& a, int job, const View& values) {
  const LibraryLock lock;
  const auto& solver = library<Cusolver>(lock);
  const Index n = a.rows;
  const int type = data_type(a.view.dtype);
  const int real = data_type(values.dtype);
  const Workspace work([&](std::size_t* device, std::size_t* host) {
    solver.cusolverDnXsyevd_bufferSize(solver.handle, solver.params, job, constants::lower_triangle,
                                       n, type, a.at(0), n, real, address(values), type, device,
                                       host);
  });
  for (Index i = 0; i < a.count; ++i) {
    solver.cusolverDnXsyevd(solver.handle, solver.params, job, constants::lower_triangle, n, type,
                            a.at(i), n, real, vector_at(values, i), type, work.device.data(),
                            work.device_bytes, work.host.data(), work.host_bytes, a.statuses() + i);
  }
}

/// For matrices that are at least as tall as wide, the only ones that cuSOLVER takes.
engine::Failure tall_svd(const View& a, const View* u, const View& s, const View* vh) {
  const WorkMatrices work(a);
  const Index m = work.rows;
  const Index n = work.columns;
  std::optional<ColumnMajor> left, right;
  if (u != nullptr) left.emplace(u->shape, a.dtype);
  if (vh != nullptr) right.emplace(vh->shape, a.dtype);
  const auto at = [](const std::optional<ColumnMajor>& vectors, Index i) {
    return vectors ? vectors->at(i) : nullptr;
  };
  const signed char left_job = !left ? 'N' : left->columns == m ? 'A' : 'S';
  const signed char right_job = right ? 'A' : 'N';
  const int type = data_type(a.dtype);
  const int real = data_type(s.dtype);

  const LibraryLock lock;
  const auto& solver = library<Cusolver>(lock);
  const Workspace space([&](std::size_t* device, std::size_t* host) {
    solver.cusolverDnXgesvd_bufferSize(solver.handle, solver.params, left_job, right_job, m, n,
                                       type, work.at(0), m, real, address(s), type, at(left, 0), m,
                                       type, at(right, 0), n, type, device, host);
  });
  for (Index i = 0; i < work.count; ++i) {
    solver.cusolverDnXgesvd(solver.handle, solver.params, left_job, right_job, m, n, type,
                            work.at(i), m, real, vector_at(s, i), type, at(left, i), m, type,
                            at(right, i), n, type, space.device.data(), space.device_bytes,
                            space.host.data(), space.host_bytes, work.statuses() + i);
  }
  work.finish(s, 1);
  if (left) write_result(work, left->view, *u);
  if (right) write_result(work, right->view, *vh);
  return work.first_failure(batch_of(a));
}

}  // namespace

void qr_of(const View& a, const View* q, const View& r) {
  const WorkMatrices work(a);
  const Index m = work.rows;
  const Index n = work.columns;
  const View tau = temporary({work.count, std::min(m, n)}, a.dtype);
  const int type = data_type(a.dtype);

  const LibraryLock lock;
  const auto& solver = library<Cusolver>(lock);
  const Workspace space([&](std::size_t* device, std::size_t* host) {
    solver.cusolverDnXgeqrf_bufferSize(solver.handle, solver.params, m, n, type, work.at(0), m,
                                       type, address(tau), type, device, host);
  });
  for (Index i = 0; i < work.count; ++i) {
    solver.cusolverDnXgeqrf(solver.handle, solver.params, m, n, type, work.at(i), m, type,
                            vector_at(tau, i), type, space.device.data(), space.device_bytes,
                            space.host.data(), space.host_bytes, work.statuses() + i);
  }
  copy_view(leading_part(work.view, -2, r.shape.end()[-2]), r);
  work.finish(r, 2, Region::upper);
  if (q != nullptr) write_q(solver, work, tau, *q);
}

engine::Failure eigh_of(const View& a, const View& values, const View* vectors) {
  const WorkMatrices work(a, Region::lower, Diagonal::real);
  const bool is_batched = suits_batched_call(work.count, work.rows);
  (is_batched ? diagonalise_batch : diagonalise_each)(work, vector_job(vectors), values);
  work.finish(values, 1);
  if (vectors != nullptr) write_result(work, work.view, *vectors);
  return work.first_failure(batch_of(a));
}

engine::Failure eig_of(const View& a, const View& values, const View* vectors) {
  const WorkMatrices work(a);
  const Index n = work.rows;
  const ColumnMajor columns(a.shape, a.dtype);
  const int type = data_type(a.dtype);
  const int complex = data_type(values.dtype);
  const int job = vector_job(vectors);

  const LibraryLock lock;
  const auto& solver = library<Cusolver>(lock);
  const auto& recent = library<RecentCusolver>(lock);
  const Workspace space([&](std::size_t* device, std::size_t* host) {
    recent.cusolverDnXgeev_bufferSize(solver.handle, solver.params, constants::without_vectors, job,
                                      n, type, work.at(0), n, complex, address(values), type,
                                      nullptr, n, type, columns.at(0), n, type, device, host);
  });
  for (Index i = 0; i < work.count; ++i) {
    recent.cusolverDnXgeev(solver.handle, solver.params, constants::without_vectors, job, n, type,
                           work.at(i), n, complex, vector_at(values, i), type, nullptr, n, type,
                           columns.at(i), n, type, space.device.data(), space.device_bytes,
                           space.host.data(), space.host_bytes, work.statuses() + i);
  }
  if (vectors != nullptr && is_complex(a.dtype)) {
    write_result(work, columns.view, *vectors);
  } else if (vectors != nullptr) {
    for_each_item(a.shape.product(),
                  items::UnpackPairs{columns, elements(values), elements(*vectors)}, {a.dtype});
    work.finish(*vectors, 2);
  }
  work.finish(values, 1);
  return work.first_failure(batch_of(a));
}

engine::Failure svd_of(const View& a, const View* u, const View& s, const View* vh) {
  if (a.shape.end()[-2] >= a.shape.back()) return tall_svd(a, u, s, vh);
  // a^T = vh^T s u^T
  const View left = vh != nullptr ? transposed(*vh) : View();
  const View right = u != nullptr ? transposed(*u) : View();
  return tall_svd(transposed(a), vh != nullptr ? &left : nullptr, s,
                  u != nullptr ? &right : nullptr);
}

}  // namespace argand::cuda
