#include <algorithm>
#include <cmath>

#include "argand/runtime.hpp"
#include "cpu/linalg/batch.hpp"
#include "cpu/linalg/dense.hpp"
#include "cpu/linalg/dense_bands.hpp"
#include "cpu/linalg/elements.hpp"
#include "cpu/linalg/equilibrated.hpp"
#include "cpu/linalg/factor_kernels.hpp"
#include "engine/backend.hpp"

// Sends small matrices to the lanes and the others to OpenBLAS.

namespace argand::cpu {
namespace {

using engine::Failure;
using Stacks = Batch::Stacks;

FactorKernels kernels_for(DType dtype) { return ARGAND_DISPATCH(find_factor_kernels)(dtype); }

bool fits_lane(const View& a) {
  return std::max(a.shape[a.shape.size() - 2], a.shape.back()) <= lane_matrix_limit;
}

/// One lane is slow for a few matrices with many right-hand sides.
bool fits_lane(const View& a, const Batch& batch) {
  return fits_lane(a) && (batch.size() >= 4 || batch.first()[0].columns <= lane_matrix_limit);
}

/// About the cycles that a matrix takes in a lane, for `passes` over it for each row.
std::int64_t lane_cost(const View& a, std::int64_t passes, std::int64_t columns = 0) {
  const std::int64_t n = a.shape.back();
  return 8 + n * n * (passes * n + columns) * itemsize(a.dtype) / 32;
}

Stacks from(const Stacks& stacks, std::int64_t index) {
  return {stacks[0].from(index), stacks[1].from(index), stacks[2].from(index),
          stacks[3].from(index)};
}

/// A batch shares its matrices among the threads, and a few large ones share the work on each.
/// LAPACK's drivers meet at every column, so they are lent the pool only for sides from
/// `pooled_side` on.
Failure for_each_matrix(const Batch& batch, FunctionRef<bool(const Stacks&)> routine,
                        std::optional<std::int64_t> pooled_side = {}) {
  const Stack& a = batch.first()[1];
  const std::int64_t area = a.rows * std::max(a.columns, batch.first()[0].columns);
  const bool one_by_one = area >= 128 * 128 && batch.size() < num_threads();
  const bool is_pooled = one_by_one && pooled_side && area >= *pooled_side * *pooled_side;
  const blas::Session session(is_pooled ? blas::Threads::pool : blas::Threads::caller);
  return batch.run(one_by_one ? 1 : 2000 + 8 * area, [&](const Stacks& stacks, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) {
      if (!routine(from(stacks, i))) return i;
    }
    return count;
  });
}

// The solvers take x, a and b, and the triangle of `a` if only that is read.

Stop solve_in_lanes(DType dtype, const Stacks& s, std::optional<engine::Triangle> triangle,
                    std::int64_t count) {
  if (!triangle) return kernels_for(dtype).solve(s[1], s[2], s[0], count);
  return kernels_for(dtype).solve_triangular(s[1], triangle->upper, triangle->unit_diagonal, s[2],
                                             s[0], count);
}

Stop solve_dense(DType dtype, const Stacks& s, std::optional<engine::Triangle> triangle,
                 std::int64_t /*count*/) {
  return triangle ? dense::solve_triangular(dtype, s[1], *triangle, s[2], s[0])
                  : dense::solve(dtype, s[1], s[2], s[0]);
}

/// Gives `solver` each extreme system again, scaled. Returns the first that is singular, or
/// `count`.
std::int64_t solve_at_any_scale(decltype(solve_dense) solver, DType dtype, const Stacks& stacks,
                                std::optional<engine::Triangle> triangle, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    const Stop stop = solver(dtype, from(stacks, i), triangle, count - i);
    i += stop.index;
    if (!stop.is_extreme) return i;
    Equilibrated a(dtype, stacks[1].from(i), triangle);
    const blas::Matrix b = a.scale_sides(stacks[2].from(i));
    const blas::Matrix x(b.rows, b.columns, a.dtype());
    const auto whole = triangle ? std::optional(engine::Triangle{triangle->upper}) : std::nullopt;
    if (solver(a.dtype(), {x, a.matrix(), b}, whole, 1).is_singular) return i;
    a.unscale_solution(x, stacks[0].from(i));
  }
  return count;
}

Failure solve_batch(const View& a, std::optional<engine::Triangle> triangle, const View* b,
                    const View& x) {
  const Batch batch{{&x}, {&a}, {b}};
  if (!fits_lane(a, batch)) {
    return for_each_matrix(batch, [&](const Stacks& s) {
      return solve_at_any_scale(solve_dense, a.dtype, s, triangle, 1) == 1;
    });
  }
  const std::int64_t cost = lane_cost(a, triangle ? 0 : 1, 4 + x.shape.back());
  return batch.run(cost, [&](const Stacks& s, std::int64_t count) {
    return solve_at_any_scale(solve_in_lanes, a.dtype, s, triangle, count);
  });
}

using math::careful::ScaledProduct;

/// Takes the value, the matrix and the log of the modulus.
void write_determinant(DType dtype, const ScaledProduct& product, const Stacks& s) {
  // Adding 0 clears the sign that row exchanges gave to a zero.
  const auto [re, im] = s[2].data != nullptr ? product.sign() : product.value();
  store_element(dtype, s[0].data, complex128(re, im) + complex128());
  if (s[2].data != nullptr) store_element(real_type(dtype), s[2].data, product.log_modulus());
}

ScaledProduct product_of(DType dtype, const Stack& row, int exponent = 0) {
  ScaledProduct product(exponent);
  for (std::int64_t k = 0; k < row.columns; ++k) {
    const complex128 pivot = load_element(dtype, row.at(0, k));
    product.multiply({pivot.real(), pivot.imag()});
  }
  return product;
}

Stop find_pivots(DType dtype, const Stack& a, const Stack& pivots, std::int64_t count) {
  return a.rows <= lane_matrix_limit ? kernels_for(dtype).pivots(a, pivots, count)
                                     : dense::pivots(dtype, a, pivots);
}

/// `count` is 1 unless the matrices fit a lane.
void write_determinants(DType dtype, const Stacks& stacks, std::int64_t count) {
  constexpr std::int64_t group = 64;
  const std::int64_t n = stacks[1].rows, size = itemsize(dtype);
  const Buffer memory(std::min(count, group) * n * size);
  const Stack pivots{memory.data(), 1, n, n * size, size, n * size};
  for (std::int64_t i = 0; i < count;) {
    const Stop stop = find_pivots(dtype, stacks[1].from(i), pivots, std::min(group, count - i));
    for (std::int64_t k = 0; k < stop.index; ++k) {
      write_determinant(dtype, product_of(dtype, pivots.from(k)), from(stacks, i++));
    }
    if (!stop.is_extreme) continue;
    const Equilibrated a(dtype, stacks[1].from(i));
    const blas::Matrix scaled(1, n, a.dtype());
    find_pivots(a.dtype(), a.matrix(), scaled, 1);
    write_determinant(dtype, product_of(a.dtype(), scaled, a.determinant_exponent()),
                      from(stacks, i++));
  }
}

/// In each batch here, an output comes first and the matrix second.
class CpuFactorisation final : public engine::Factorisation {
 public:
  Failure solve(const View& a, const View* b, const View& x) const override {
    return solve_batch(a, {}, b, x);
  }

  Failure solve_triangular(const View& a, engine::Triangle triangle, const View& b,
                           const View& x) const override {
    return solve_batch(a, triangle, &b, x);
  }

  void determinant(const View& a, const View& value, const View* log_modulus) const override {
    const Batch batch{{&value, 0}, {&a}, {log_modulus, 0}};
    const auto compute = [&](const Stacks& s, std::int64_t count) {
      write_determinants(a.dtype, s, count);
      return count;
    };
    if (fits_lane(a)) {
      batch.run(lane_cost(a, 1) + 20 * a.shape.back(), compute);
    } else {
      for_each_matrix(batch, [&](const Stacks& s) { return compute(s, 1) == 1; });
    }
  }

  Failure cholesky(const View& a, const View& l) const override {
    const Batch batch{{&l}, {&a}};
    if (fits_lane(a)) {
      return batch.run(lane_cost(a, 0, 8), [&](const Stacks& s, std::int64_t count) {
        return kernels_for(a.dtype).cholesky(s[1], s[0], count);
      });
    }
    return for_each_matrix(batch,
                           [&](const Stacks& s) { return dense::cholesky(a.dtype, s[1], s[0]); });
  }

  void qr(const View& a, const View* q, const View& r) const override {
    const Batch batch{{&r}, {&a}, {q}};
    if (fits_lane(a)) {
      batch.run(lane_cost(a, 2, 16), [&](const Stacks& s, std::int64_t count) {
        kernels_for(a.dtype).qr(s[1], s[2], s[0], count);
        return count;
      });
      return;
    }
    for_each_matrix(batch, [&](const Stacks& s) {
      dense::qr(a.dtype, s[1], s[2], s[0]);
      return true;
    });
  }

  Failure eigh(const View& a, const View& values, const View* vectors) const override {
    const Batch batch{{&values, 1}, {&a}, {vectors}};
    if (fits_lane(a)) {
      return batch.run(lane_cost(a, 4, 40), [&](const Stacks& s, std::int64_t count) {
        return kernels_for(a.dtype).eigh(s[1], s[0], s[2], count);
      });
    }
    return for_each_matrix(
        batch, [&](const Stacks& s) { return dense::eigh(a.dtype, s[1], s[0], s[2]); },
        dense::band_limit);
  }

  Failure eig(const View& a, const View& values, const View* vectors) const override {
    return for_each_matrix(
        {{&values, 1}, {&a}, {vectors}},
        [&](const Stacks& s) { return dense::eig(a.dtype, s[1], s[0], s[2]); }, 512);
  }

  Failure svd(const View& a, const View* u, const View& values, const View* vh) const override {
    const Batch batch{{&values, 1}, {&a}, {u}, {vh}};
    // Jacobi's method does more arithmetic than LAPACK's, so larger matrices must fill the lanes.
    if (fits_lane(a) && (values.shape.back() <= 8 || batch.size() >= 4)) {
      return batch.run(lane_cost(a, 20, 40), [&](const Stacks& s, std::int64_t count) {
        return kernels_for(a.dtype).svd(s[1], s[2], s[0], s[3], count);
      });
    }
    return for_each_matrix(
        batch, [&](const Stacks& s) { return dense::svd(a.dtype, s[1], s[2], s[0], s[3]); },
        dense::band_limit);
  }
};

const engine::Registration<engine::Factorisation, CpuFactorisation> registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu
