#include "cuda/families/matrices.hpp"
#include "cuda/kernels/equilibration.hpp"
#include "engine/backend.hpp"

// LU, Cholesky and triangular solves.

namespace argand::cuda {
namespace {

using engine::Failure;
using engine::Triangle;
using Factors = items::CheckPivots::Factors;

/// Scales the rows and then the columns of square matrices to a largest element near 1, so that
/// elimination stays in range. It is done to all, since to ask which need it would mean waiting.
class Equilibration {
 public:
  explicit Equilibration(const WorkMatrices& a)
      : a_(a), exponents_(scratch(2 * a.count * a.rows * Index{sizeof(int)})) {
    const Index n = a.rows;
    const Shape batch = batch_of(a.view);
    const items::Elements matrices = elements(a.view);
    const auto types = {a.view.dtype};
    for_each_item(a.count * n,
                  items::FindExponents{matrices, n, 1, n, false, rows(), shared(nullptr, batch)},
                  types);
    for_each_item(a.count * n,
                  items::FindExponents{matrices, n, n, 1, false, columns(), shared(rows(), batch)},
                  types);
    for_each_item(a.count * n * n,
                  items::ShiftExponents{matrices, n, rows(), -1, shared(columns(), batch)}, types);
  }

  int* rows() const { return exponents_.as<int>(); }
  int* columns() const { return rows() + a_.count * a_.rows; }

  /// Scales the right-hand sides in `x` for `solve`, and the solutions that it leaves there back.
  void around(const View& x, FunctionRef<void()> solve) const {
    const Shape batch = batch_of(x);
    const Index width = x.shape.back();
    const View sides = temporary({batch.product(), width}, DType::int32);
    const auto shift = [&](const int* by_row, int sign) {
      for_each_item(x.shape.product(),
                    items::ShiftExponents{elements(x), width, address<int>(sides), sign,
                                          shared(by_row, batch)},
                    {x.dtype});
    };
    for_each_item(sides.shape.product(),
                  items::FindExponents{elements(x), width, 1, width, true, address<int>(sides),
                                       shared(rows(), batch)},
                  {x.dtype});
    shift(rows(), -1);
    solve();
    shift(columns(), 1);
  }

 private:
  items::SharedExponents shared(const int* values, const Shape& batch) const {
    return {values, a_.rows, a_.sources(batch).walk<1>()};
  }

  const WorkMatrices& a_;
  Buffer exponents_;
};

/// P a = L U, once `a` has been scaled.
struct LuFactors {
  explicit LuFactors(const View& a)
      : lu(a), scaling(lu), memory(scratch(lu.count * lu.rows * Index{sizeof(std::int64_t)})) {
    const Index n = lu.rows;
    const LibraryLock lock;
    exchanges = {elements(memory), !suits_batched_call(lu.count, n)};
    if (!exchanges.is_wide) {
      const auto& cublas = library<Cublas>(lock);
      ARGAND_TYPED_CALL(cublas, cublas, getrfBatched, a.dtype)
      (cublas.handle, library_int(n), list_pointers(lu).as<void*>(), library_int(n),
       memory.as<int>(), lu.statuses(), library_int(lu.count));
      return;
    }
    const auto& solver = library<Cusolver>(lock);
    const int type = data_type(a.dtype);
    const Workspace work([&](std::size_t* device, std::size_t* host) {
      solver.cusolverDnXgetrf_bufferSize(solver.handle, solver.params, n, n, type, lu.at(0), n,
                                         type, device, host);
    });
    for (Index i = 0; i < lu.count; ++i) {
      solver.cusolverDnXgetrf(solver.handle, solver.params, n, n, type, lu.at(i), n,
                              memory.as<std::int64_t>() + i * n, type, work.device.data(),
                              work.device_bytes, work.host.data(), work.host_bytes,
                              lu.statuses() + i);
    }
  }

  /// Writes P b, or P if `b` is null. Call it once: it permutes the rows' scales too.
  void permute(const View* b, const View& x) const {
    const Index n = lu.rows;
    const View origins = temporary({lu.count, n}, DType::int64);
    for_each_item(lu.count,
                  items::TraceRows{exchanges, n, address<Index>(origins), scaling.rows()});
    const View& source = b != nullptr ? *b : x;
    for_each_item(
        x.shape.product(),
        items::PermuteRows{elements(x), b != nullptr ? elements(*b) : items::Elements{}, n,
                           x.shape.back(), source.strides.end()[-2], source.strides.back(),
                           address<Index>(origins), lu.sources(batch_of(x), b).walk<2>()},
        {x.dtype});
  }

  WorkMatrices lu;
  Equilibration scaling;
  Buffer memory;
  items::Exchanges exchanges{};
};

/// Replaces the row-major `x` with a^-1 x.
void substitute(const WorkMatrices& a, Triangle triangle, const View& x) {
  // cuBLAS sees x^T, and so solves y a^T = x^T. A single column it sees as it is.
  const Index n = a.rows;
  const bool is_column = x.shape.back() == 1;
  const int side = is_column ? constants::on_the_left : constants::on_the_right;
  const int operation = is_column ? constants::as_it_is : constants::transpose;
  const Index rows = is_column ? n : x.shape.back();
  const Index columns = is_column ? 1 : n;
  const int fill = triangle.upper ? constants::upper_triangle : constants::lower_triangle;
  const int diagonal =
      triangle.unit_diagonal ? constants::unit_diagonal : constants::stored_diagonal;
  const Index x_bytes = rows * columns * itemsize(x.dtype);
  const Loop sources = a.sources(batch_of(x));
  const Index count = sources.size();

  const LibraryLock lock;
  const auto& cublas = library<Cublas>(lock);
  if (suits_batched_call(count, n)) {
    const Buffer triangles = list_pointers(a.view, a.at(1) - a.at(0), sources);
    const Buffer sides = list_pointers(x, x_bytes, {{{count, {1}}}});
    return ARGAND_TYPED_CALL(cublas, cublas, trsmBatched_64, x.dtype)(
        cublas.handle, side, fill, operation, diagonal, rows, columns, one_of(x.dtype),
        triangles.as<const void*>(), n, sides.as<void*>(), rows, count);
  }
  const auto walk = sources.walk<1>();
  const auto& trsm = ARGAND_TYPED_CALL(cublas, cublas, trsm_v2_64, x.dtype);
  for (Index i = 0; i < count; ++i) {
    trsm(cublas.handle, side, fill, operation, diagonal, rows, columns, one_of(x.dtype),
         a.at(walk.offsets(i).of[0]), n, address(x) + i * x_bytes, rows);
  }
}

void factor_definite(const WorkMatrices& a) {
  const Index n = a.rows;
  const LibraryLock lock;
  const auto& solver = library<Cusolver>(lock);
  if (suits_batched_call(a.count, n)) {
    return ARGAND_TYPED_CALL(solver, cusolverDn, potrfBatched, a.view.dtype)(
        solver.handle, constants::lower_triangle, library_int(n), list_pointers(a).as<void*>(),
        library_int(n), a.statuses(), library_int(a.count));
  }
  const int type = data_type(a.view.dtype);
  const Workspace work([&](std::size_t* device, std::size_t* host) {
    solver.cusolverDnXpotrf_bufferSize(solver.handle, solver.params, constants::lower_triangle, n,
                                       type, a.at(0), n, type, device, host);
  });
  for (Index i = 0; i < a.count; ++i) {
    solver.cusolverDnXpotrf(solver.handle, solver.params, constants::lower_triangle, n, type,
                            a.at(i), n, type, work.device.data(), work.device_bytes,
                            work.host.data(), work.host_bytes, a.statuses() + i);
  }
}

class CudaFactorisation final : public engine::Factorisation {
 public:
  Failure solve(const View& a, const View* b, const View& x) const override {
    const LuFactors factors(a);
    factors.lu.check_pivots(Factors::lu);
    factors.permute(b, x);
    factors.scaling.around(x, [&] {
      substitute(factors.lu, {.upper = false, .unit_diagonal = true}, x);
      substitute(factors.lu, {.upper = true}, x);
    });
    factors.lu.finish(x, 2);
    return factors.lu.first_failure(batch_of(x));
  }

  Failure solve_triangular(const View& a, Triangle triangle, const View& b,
                           const View& x) const override {
    const WorkMatrices work(a, triangle.upper ? Region::upper : Region::lower,
                            triangle.unit_diagonal ? Diagonal::unit : Diagonal::any);
    copy_view(b, x);
    Equilibration(work).around(x, [&] { substitute(work, {.upper = triangle.upper}, x); });
    work.finish(x, 2);
    if (triangle.unit_diagonal) return {};
    work.check_pivots(Factors::triangle);
    return work.first_failure(batch_of(x));
  }

  void determinant(const View& a, const View& value, const View* log_modulus) const override {
    const LuFactors factors(a);
    for_each_item(
        factors.lu.count,
        items::MultiplyPivots{factors.lu, factors.exchanges, factors.scaling.rows(),
                              factors.scaling.columns(), elements(value),
                              log_modulus != nullptr ? elements(*log_modulus) : items::Elements{}},
        {a.dtype});
    factors.lu.finish(value, 0);
    if (log_modulus != nullptr) factors.lu.finish(*log_modulus, 0);
  }

  Failure cholesky(const View& a, const View& l) const override {
    const WorkMatrices work(a, Region::lower, Diagonal::real);
    factor_definite(work);
    work.check_pivots(Factors::cholesky);
    copy_view(work.view, l);
    work.finish(l, 2, Region::lower);
    return work.first_failure(batch_of(l));
  }

  void qr(const View& a, const View* q, const View& r) const override { qr_of(a, q, r); }

  Failure eigh(const View& a, const View& values, const View* vectors) const override {
    return eigh_of(a, values, vectors);
  }

  Failure eig(const View& a, const View& values, const View* vectors) const override {
    return eig_of(a, values, vectors);
  }

  Failure svd(const View& a, const View* u, const View& s, const View* vh) const override {
    return svd_of(a, u, s, vh);
  }
};

const engine::Registration<engine::Factorisation, CudaFactorisation> factorisation_registration(
    Device::cuda);

}  // namespace
}  // namespace argand::cuda
