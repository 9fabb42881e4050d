#include <algorithm>
#include <cmath>
#include <numbers>

#include "argand/runtime.hpp"
#include "cpu/linalg/batch.hpp"
#include "cpu/linalg/dense.hpp"
#include "cpu/linalg/elements.hpp"
#include "cpu/linalg/factor_kernels.hpp"
#include "engine/backend.hpp"

// Sends small matrices to the lanes and the others to OpenBLAS.

namespace argand::cpu {
namespace {

using engine::Failure;
using Stacks = Batch::Stacks;

FactorKernels kernels_for(DType dtype) { return ARGAND_DISPATCH(find_factor_kernels)(dtype); }

bool fits_lane(const View& a) { return a.shape.back() <= lane_matrix_limit; }

/// One lane is slow for a few matrices with many right-hand sides.
bool fits_lane(const View& a, const Batch& batch) {
  return fits_lane(a) && (batch.size() >= 4 || batch.first()[0].columns <= lane_matrix_limit);
}

/// About the cycles that a matrix takes in a lane, for `passes` over it for each row.
std::int64_t lane_cost(const View& a, std::int64_t passes, std::int64_t columns = 0) {
  const std::int64_t n = a.shape.back();
  return 8 + n * n * (passes * n + columns) * itemsize(a.dtype) / 32;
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
      if (!routine({stacks[0].from(i), stacks[1].from(i), stacks[2].from(i), stacks[3].from(i)})) {
        return i;
      }
    }
    return count;
  });
}

/// A product of many numbers that neither overflows nor underflows.
class ScaledProduct {
 public:
  void multiply(complex128 factor) {
    rescale(factor);
    value_ = {value_.real() * factor.real() - value_.imag() * factor.imag(),
              value_.real() * factor.imag() + value_.imag() * factor.real()};
    rescale(value_);
  }

  complex128 value() const { return exponent_ == 0 ? value_ : shifted(value_, exponent_); }
  complex128 sign() const { return value_ == 0.0 ? 0 : value_ / std::sqrt(std::norm(value_)); }
  double log_modulus() const {
    return std::log(std::norm(value_)) / 2 + exponent_ * std::numbers::ln2;
  }

 private:
  static complex128 shifted(complex128 z, int exponent) {
    return {std::ldexp(z.real(), exponent), std::ldexp(z.imag(), exponent)};
  }

  void rescale(complex128& z) {
    const double size = std::max(std::abs(z.real()), std::abs(z.imag()));
    if ((size > 0x1p-200 && size < 0x1p200) || size == 0) return;
    if (!std::isfinite(size)) {
      z = NAN;
      return;
    }
    exponent_ += std::ilogb(size);
    z = shifted(z, -std::ilogb(size));
  }

  complex128 value_ = 1;
  int exponent_ = 0;
};

void write_determinant(DType dtype, const Stack& pivots, const Stack& value,
                       const Stack& log_modulus) {
  ScaledProduct product;
  for (std::int64_t k = 0; k < pivots.columns; ++k) {
    product.multiply(load_element(dtype, pivots.at(0, k)));
  }
  // Adding 0 clears the sign that row exchanges gave to a zero.
  const complex128 result = log_modulus.data != nullptr ? product.sign() : product.value();
  store_element(dtype, value.data, result + complex128());
  if (log_modulus.data != nullptr) {
    store_element(real_type(dtype), log_modulus.data, product.log_modulus());
  }
}

/// In each batch here, an output comes first and the matrix second.
class CpuFactorisation final : public engine::Factorisation {
 public:
  Failure solve(const View& a, const View* b, const View& x) const override {
    const Batch batch{{&x}, {&a}, {b}};
    if (fits_lane(a, batch)) {
      return batch.run(lane_cost(a, 1, x.shape.back()), [&](const Stacks& s, std::int64_t count) {
        return kernels_for(a.dtype).solve(s[1], s[2], s[0], count);
      });
    }
    return for_each_matrix(
        batch, [&](const Stacks& s) { return dense::solve(a.dtype, s[1], s[2], s[0]); });
  }

  Failure solve_triangular(const View& a, engine::Triangle triangle, const View& b,
                           const View& x) const override {
    const Batch batch{{&x}, {&a}, {&b}};
    if (fits_lane(a, batch)) {
      return batch.run(lane_cost(a, 0, 4 + x.shape.back()),
                       [&](const Stacks& s, std::int64_t count) {
                         return kernels_for(a.dtype).solve_triangular(
                             s[1], triangle.upper, triangle.unit_diagonal, s[2], s[0], count);
                       });
    }
    return for_each_matrix(batch, [&](const Stacks& s) {
      return dense::solve_triangular(a.dtype, s[1], triangle, s[2], s[0]);
    });
  }

  void determinant(const View& a, const View& value, const View* log_modulus) const override {
    const Batch batch{{&value, 0}, {&a}, {log_modulus, 0}};
    const std::int64_t n = a.shape.back();
    const std::int64_t size = itemsize(a.dtype);
    const auto compute = [&](const Stacks& s, std::int64_t count) {
      constexpr std::int64_t group = 64;
      const Buffer memory(std::min(count, group) * n * size);
      const Stack pivots{memory.data(), 1, n, n * size, size, n * size};
      for (std::int64_t i = 0; i < count; ++i) {
        if (!fits_lane(a)) {
          dense::pivots(a.dtype, s[1], pivots);
        } else if (i % group == 0) {
          kernels_for(a.dtype).pivots(s[1].from(i), pivots, std::min(group, count - i));
        }
        write_determinant(a.dtype, pivots.from(i % group), s[0].from(i), s[2].from(i));
      }
      return count;
    };
    if (fits_lane(a)) {
      batch.run(lane_cost(a, 1) + 20 * n, compute);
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
    for_each_matrix({{&r}, {&a}, {q}}, [&](const Stacks& s) {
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
        batch, [&](const Stacks& s) { return dense::eigh(a.dtype, s[1], s[0], s[2]); }, 256);
  }

  Failure eig(const View& a, const View& values, const View* vectors) const override {
    return for_each_matrix(
        {{&values, 1}, {&a}, {vectors}},
        [&](const Stacks& s) { return dense::eig(a.dtype, s[1], s[0], s[2]); }, 512);
  }

  Failure svd(const View& a, const View* u, const View& values, const View* vh) const override {
    return for_each_matrix(
        {{&values, 1}, {&a}, {u}, {vh}},
        [&](const Stacks& s) { return dense::svd(a.dtype, s[1], s[2], s[0], s[3]); }, 512);
  }
};

const engine::Registration<engine::Factorisation, CpuFactorisation> registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu
