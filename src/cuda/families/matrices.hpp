#pragma once

#include "core/function_ref.hpp"
#include "cuda/families/launch.hpp"
#include "cuda/families/libraries.hpp"
#include "cuda/kernels/matrices.hpp"
#include "engine/factorisation.hpp"

// What the factorisations share.

namespace argand::cuda {

using items::Diagonal;
using items::Region;

/// Matrices with no gaps, as the libraries take them.
struct ColumnMajor {
  /// Uninitialised. `shape` ends with the rows and the columns.
  ColumnMajor(const Shape& shape, DType dtype);

  std::byte* at(Index matrix) const {
    return address(view) + matrix * rows * columns * itemsize(view.dtype);
  }
  operator items::Matrices() const { return {elements(view), rows, columns}; }

  View view;
  Index rows, columns, count;
};

/// A copy of the input of a factorisation, for a library to overwrite. The identity stands in for
/// each matrix that is not finite, whose results `finish` then makes NaN.
class WorkMatrices : public ColumnMajor {
 public:
  explicit WorkMatrices(const View& a, Region region = Region::whole,
                        Diagonal diagonal = Diagonal::any);

  /// For each matrix, 0 until it fails: LAPACK's `info`.
  int* statuses() const { return flags_.as<int>() + count; }

  /// The number of the matrix behind each index of the results' batch, to which theirs broadcasts.
  /// With `other`, also the offset of its matrix.
  Loop sources(const Shape& batch, const View* other = nullptr) const;

  void check_pivots(items::CheckPivots::Factors factors) const;

  /// Sets NaNs, and zeros outside `region`, in a result whose last `rank` axes are not the batch.
  void finish(const View& result, int rank, Region region = Region::whole) const;

  /// Waits for the GPU.
  engine::Failure first_failure(const Shape& batch) const;

 private:
  int* marks() const { return flags_.as<int>(); }

  Buffer flags_;
};

inline Shape batch_of(const View& view, int rank = 2) {
  return {view.shape.begin(), view.shape.end() - rank};
}

/// `view` as far as `length` along an axis that counts from the end.
View leading_part(View view, int axis, Index length);

/// Pointers to the matrices at the loop's offsets, which count whole matrices of `bytes` bytes.
Buffer list_pointers(const View& first, Index bytes, const Loop& loop);
Buffer list_pointers(const ColumnMajor& matrices);

/// For the routines that take 32-bit sizes. Throws if it does not fit.
int library_int(Index size);

/// Whether one batched call should beat a call for each matrix, which uses the whole GPU on it.
inline bool suits_batched_call(Index count, Index side) { return count > 1 && side <= 16 * count; }

/// The scratch memory of one of cuSOLVER's routines, on the GPU and on the host.
struct Workspace {
  explicit Workspace(FunctionRef<void(std::size_t*, std::size_t*)> ask_sizes);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  /// Waits if the GPU could still be using the host's part.
  ~Workspace();

  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  Buffer device, host;
};

// The routines of `engine::Factorisation` that are not eliminations.
void qr_of(const View& a, const View* q, const View& r);
engine::Failure eigh_of(const View& a, const View& values, const View* vectors);
engine::Failure eig_of(const View& a, const View& values, const View* vectors);
engine::Failure svd_of(const View& a, const View* u, const View& s, const View* vh);

}  // namespace argand::cuda
