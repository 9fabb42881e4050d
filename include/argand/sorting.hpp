#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "argand/tensor.hpp"

namespace argand {

/// A sorted copy. It is stable, and NaN comes last in either direction. Complex values have no
/// order.
Tensor sort(const Tensor& x, std::int64_t axis = -1, bool descending = false);
/// The int64 positions that `sort` takes its values from.
Tensor argsort(const Tensor& x, std::int64_t axis = -1, bool descending = false);

/// A copy that agrees with `sort` from the first of the places `kth` to the last, with no greater
/// value before them and no lesser one after.
Tensor partition(const Tensor& x, const std::vector<std::int64_t>& kth, std::int64_t axis = -1);
/// The int64 positions of such a partition.
Tensor argpartition(const Tensor& x, const std::vector<std::int64_t>& kth, std::int64_t axis = -1);

/// The positions that sort the last key, with ties going to the keys before it in turn.
Tensor lexsort(const std::vector<Tensor>& keys, std::int64_t axis = -1);
/// A complex copy, sorted along the last axis by real and then imaginary part.
Tensor sort_complex(const Tensor& x);

/// A tensor's distinct values. Members that were not asked for are undefined.
struct Unique {
  Tensor values;           ///< Ascending; if complex, by real and then imaginary part.
  Tensor indices;          ///< Where each first occurs in the flattened tensor.
  Tensor inverse_indices;  ///< For each element, its position in `values`.
  Tensor counts;
};

struct UniqueOptions {
  bool indices = false;
  bool inverse_indices = false;
  bool counts = false;
  /// Count all NaNs as one value. Otherwise each is distinct.
  bool equal_nan = false;
  /// Compare whole slices along this axis, in dictionary order.
  std::optional<std::int64_t> axis = {};
};

/// The distinct values, and what `options` asks for.
Unique unique(const Tensor& x, const UniqueOptions& options = {});
/// The Array API's forms of it.
inline Tensor unique_values(const Tensor& x) { return unique(x).values; }
inline Unique unique_counts(const Tensor& x) { return unique(x, {.counts = true}); }
inline Unique unique_inverse(const Tensor& x) { return unique(x, {.inverse_indices = true}); }
inline Unique unique_all(const Tensor& x) { return unique(x, {true, true, true}); }

/// Whether each element of `x` equals any of `candidates`.
Tensor isin(const Operand& x, const Operand& candidates, bool invert = false);

}  // namespace argand
