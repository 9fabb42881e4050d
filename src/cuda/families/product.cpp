#include "cuda/families/product.hpp"

#include <algorithm>
#include <optional>

#include "cuda/families/launch.hpp"
#include "cuda/families/libraries.hpp"
#include "cuda/kernels/product.hpp"
#include "engine/backend.hpp"

namespace argand::cuda {
namespace {

using engine::Factor;

Index row_count(const View& view) { return view.shape[view.shape.size() - 2]; }
Index row_stride(const View& view) { return view.strides[view.shape.size() - 2]; }

Loop batch_loop(const View& a, const View& b, const View& c) {
  const int rank = c.shape.size();
  Loop loop;
  for (int axis = 0; axis < rank - 2; ++axis) {
    loop.add({c.shape[axis],
              {stride_along(a, axis, rank), stride_along(b, axis, rank), c.strides[axis]}});
  }
  return loop;
}

void multiply_directly(Factor a, Factor b, const View& c) {
  Loop loop = batch_loop(a.view, b.view, c);
  loop.add({row_count(c), {row_stride(a.view), 0, row_stride(c)}});
  loop.add({c.shape.back(), {0, b.view.strides.back(), 1}});
  for_each_item(loop.size(),
                items::DirectProduct{{elements(a.view), a.view.strides.back(), a.conjugate},
                                     {elements(b.view), row_stride(b.view), b.conjugate},
                                     elements(c),
                                     a.view.shape.back(),
                                     loop.walk<3>()},
                {wrapping(c.dtype)});
}

/// The distance between the rows of a matrix, if each is contiguous and they do not overlap.
std::optional<Index> leading_dimension(const View& view) {
  const Index columns = view.shape.back();
  if (columns > 1 && view.strides.back() != 1) return std::nullopt;
  if (row_count(view) == 1) return columns;
  return row_stride(view) >= columns ? std::optional<Index>(row_stride(view)) : std::nullopt;
}

/// cuBLAS sees a row-major matrix as its transpose, and so computes c^T = b^T a^T.
struct GemmOperand {
  View view;
  int operation;
  Index leading;
};

GemmOperand gemm_operand(Factor factor) {
  View view = factor.view;
  const bool conjugate = factor.conjugate && is_complex(view.dtype);
  const int batch_rank = view.shape.size() - 2;
  if (is_aligned(view, view.dtype) &&
      std::all_of(view.strides.begin(), view.strides.begin() + batch_rank,
                  [](Index stride) { return stride >= 0; })) {
    // There is no flag for a conjugate that is not also a transpose.
    if (const auto leading = leading_dimension(view); leading && !conjugate) {
      return {view, constants::as_it_is, *leading};
    }
    if (const auto leading = leading_dimension(transposed(view))) {
      return {view, conjugate ? constants::conjugate_transpose : constants::transpose, *leading};
    }
  }
  for (int axis = 0; axis < batch_rank; ++axis) {
    if (view.strides[axis] == 0) view.shape[axis] = 1;
  }
  const View copy = temporary(view.shape, view.dtype);
  copy_view(view, copy, conjugate);
  return {copy, constants::as_it_is, view.shape.back()};
}

void multiply_by_cublas(const GemmOperand& a, const GemmOperand& b, const View& c) {
  Index rows = row_count(c);
  const Index c_leading = *leading_dimension(c);
  Loop loop = batch_loop(a.view, b.view, c);
  // Matrices that follow each other and share `b` are one taller matrix.
  if (!loop.axes.empty() && a.operation == constants::as_it_is &&
      loop.axes.back().steps == std::array<Index, 3>{rows * a.leading, 0, rows * c_leading}) {
    rows *= loop.axes.back().length;
    loop.axes.pop_back();
  }
  // One call takes one batch axis.
  Loop::Axis batch{1, {}};
  if (!loop.axes.empty()) {
    const auto longest = std::ranges::max_element(loop.axes, {}, &Loop::Axis::length);
    batch = *longest;
    loop.axes.erase(longest);
  }

  const LibraryLock lock;
  const auto& cublas = library<Cublas>(lock);
  const int type = data_type(c.dtype);
  const int precision = real_type(c.dtype) == DType::float32 ? constants::full_single_precision
                                                             : constants::full_double_precision;
  const complex128 zero;
  const auto walk = loop.walk<3>();
  for (Index call = 0; call < loop.size(); ++call) {
    const auto offsets = walk.offsets(call);
    const auto start = [&](const View& view, int k) {
      return address(view) + offsets.of[k] * itemsize(c.dtype);
    };
    cublas.cublasGemmStridedBatchedEx_64(
        cublas.handle, b.operation, a.operation, c.shape.back(), rows, a.view.shape.back(),
        one_of(c.dtype), start(b.view, 1), type, b.leading, batch.steps[1], start(a.view, 0), type,
        a.leading, batch.steps[0], &zero, start(c, 2), type, c_leading, batch.steps[2],
        batch.length, precision, constants::default_algorithm);
  }
}

class CudaProduct final : public engine::MatrixProduct {
 public:
  void multiply(Factor a, Factor b, const View& c) const override { cuda::multiply(a, b, c); }

  bool transform(Factor /*matrix*/, Factor /*x*/, const View& /*y*/) const override {
    return false;
  }
};

const engine::Registration<engine::MatrixProduct, CudaProduct> product_registration(Device::cuda);

}  // namespace

void multiply(Factor a, Factor b, const View& c) {
  // These would fill little of one of cuBLAS's tiles.
  const bool is_thin =
      a.view.shape.back() <= 16 && std::min<Index>(row_count(c), c.shape.back()) <= 16;
  if (is_thin || !is_inexact(c.dtype)) return multiply_directly(a, b, c);
  multiply_by_cublas(gemm_operand(a), gemm_operand(b), c);
}

}  // namespace argand::cuda
