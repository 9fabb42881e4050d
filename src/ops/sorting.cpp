#include "argand/sorting.hpp"

#include <span>

#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/indexing.hpp"
#include "argand/manipulation.hpp"
#include "argand/reduce.hpp"
#include "argand/scans.hpp"
#include "argand/searching.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/interrupt.hpp"
#include "core/layout.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "engine/sort.hpp"
#include "ops/composite.hpp"

namespace argand {
namespace {

engine::Ranks ranks_around(std::string_view op, std::span<const std::int64_t> kth,
                           std::int64_t length) {
  engine::Ranks ranks{length, 0};
  for (const std::int64_t k : kth) {
    if (k < -length || k >= length) fail(op, k, " is out of range for an axis of length ", length);
    const std::int64_t place = k < 0 ? k + length : k;
    ranks = {std::min(ranks.first, place), std::max(ranks.end, place + 1)};
  }
  return ranks;
}

/// The sorted values, in a dtype of at least 32 bits, or else their positions. With `kth`, only
/// as far as it takes to fill those places.
Tensor run_sort(std::string_view op, const Tensor& x, std::int64_t given, bool descending,
                bool positions, std::span<const std::int64_t> kth = {}) {
  if (x.is_complex()) fail_unordered(op, x.dtype());
  const int axis = normalize_axis(op, given, x.ndim());
  const bool is_last = axis == x.ndim() - 1;
  const DType dtype = compute_type(x.dtype());
  const Tensor rows =
      dense(is_last ? x : swapaxes(x, axis, -1), itemsize(dtype) < 4 ? DType::int32 : dtype);
  const Tensor result =
      allocate_tensor(op, rows.shape(), positions ? DType::int64 : rows.dtype(), x.device());
  const engine::Ranks wanted = ranks_around(op, kth, x.shape(axis));
  const auto& sorter = engine::backend<engine::Sorter>(op, x.device());
  const Interruptible scope(result.size());
  if (result.size() > 0 && kth.empty()) {
    const auto method = positions ? &engine::Sorter::argsort : &engine::Sorter::sort;
    (sorter.*method)(engine::read(rows), descending, view_of(result));
  } else if (result.size() > 0) {
    const auto method = positions ? &engine::Sorter::argpartition : &engine::Sorter::partition;
    (sorter.*method)(engine::read(rows), wanted, view_of(result));
  }
  return is_last ? result : swapaxes(result, axis, -1);
}

/// Positions that bring a vector's equal values together, in their first order, and NaNs last.
Tensor grouping_order(const Tensor& x) {
  if (!x.is_complex()) return argsort(x);
  const Tensor z = fuse([&] { return where(isnan(x), complex128(NAN, NAN), x); });
  return lexsort({imag(z), real(z)});
}

/// Whether each element of a sorted vector starts a run of equal ones.
Tensor run_starts(const Tensor& sorted, bool equal_nan) {
  Tensor starts = empty_like(sorted, DType::bool_);
  const Tensor earlier = slice(sorted, 0, {0, -1});
  fuse([&] {
    const Tensor differs = slice(sorted, 0, {1}) != earlier;
    assign(slice(starts, 0, {1}),
           equal_nan && is_inexact(sorted.dtype()) ? differs & ~isnan(earlier) : differs);
  });
  assign(slice(starts, 0, {0, 1}), true);
  return starts;
}

/// What `unique` needs to know of the things that it compares.
struct Runs {
  Tensor sorted;
  Tensor order;   ///< Undefined if it was not needed.
  Tensor starts;  ///< Whether each sorted item differs from the one before.
};

Runs runs_of_elements(const Tensor& x, const UniqueOptions& options) {
  const Tensor flat = ravel(x);
  const bool needs_order = options.indices || options.inverse_indices || x.is_complex();
  const Tensor order = needs_order ? grouping_order(flat) : Tensor();
  const Tensor sorted = needs_order ? take(flat, order) : sort(flat);
  return {sorted, order, run_starts(sorted, options.equal_nan)};
}

/// Of slices along the first axis. Each column costs a sort, so it tries the first few alone.
Runs runs_of_slices(const Tensor& x) {
  const std::int64_t count = x.shape(0);
  const Tensor parts = x.is_complex() ? view_as_real(x.detach()) : x.detach();
  const Tensor rows = reshape(parts, {count, parts.size() / std::max<std::int64_t>(count, 1)});
  const Tensor starts = ones({count}, DType::bool_, x.device());
  for (std::int64_t width = 4;; width *= 4) {
    const Tensor order = rows.size() > 0
                             ? lexsort(unstack(flip(slice(rows, 1, {0, width}), Axes{1}), 1))
                             : arange(0, count, 1, {}, x.device());
    const Tensor sorted = take(rows, order, 0);
    const Tensor differs = slice(sorted, 0, {1}) != slice(sorted, 0, {0, -1});
    assign(slice(starts, 0, {1}), any(differs, Axes{1}));
    if (width >= rows.shape(1) ||
        all(any(slice(differs, 1, {0, width}), Axes{1}) == slice(starts, 0, {1})).item<bool>())
      return {take(x, order, 0), order, starts};
  }
}

/// Looks integers up in a table of flags, unless the candidates are too far apart for one.
std::optional<Tensor> isin_by_table(const Tensor& x, const Tensor& candidates) {
  constexpr double flags_per_element = 8;
  constexpr double safe = 0x1p52;
  const auto low = min(candidates).item<double>();
  const auto high = max(candidates).item<double>();
  if (low < -safe || high > safe ||
      high - low > flags_per_element * static_cast<double>(x.size() + candidates.size())) {
    return std::nullopt;
  }
  // The first and the last flag stand for everything out of range.
  const auto below = static_cast<std::int64_t>(low) - 1;
  const auto above = static_cast<std::int64_t>(high) + 1;
  const auto place = [&](const Tensor& values) {
    return fuse(
        [&] { return minimum(maximum(to_dtype(values, DType::int64), below), above) - below; });
  };
  const Tensor flags = zeros({above - below + 1}, DType::bool_, x.device());
  index_put(flags, {place(candidates)}, true);
  return take(flags, place(x));
}

/// Both are of one dtype, and there is at least one candidate.
Tensor find_among(const Tensor& x, const Tensor& candidates) {
  if (x.is_complex()) {
    const Tensor labels = unique_inverse(concat({ravel(x), candidates})).inverse_indices;
    return find_among(reshape(slice(labels, 0, {0, x.size()}), x.shape()),
                      slice(labels, 0, {x.size()}));
  }
  if (!is_inexact(x.dtype()) && x.dtype() != DType::uint64) {
    if (std::optional<Tensor> found = isin_by_table(x, candidates)) return *found;
  }
  const Tensor sorted = sort(candidates);
  return take(sorted, searchsorted(slice(sorted, 0, {0, -1}), x)) == x;
}

Tensor contained(const Operand& x, const Operand& candidates) {
  if (!candidates.is_tensor()) return equal(x, candidates);
  if (!x.is_tensor()) return any(equal(x, candidates));
  const Tensor& values = x.tensor();
  const Tensor list = ravel(candidates.tensor());
  if (list.size() == 0) return zeros_like(values, DType::bool_);
  const DType dtype = compute_type(common_type({values, list}));
  if (is_inexact(dtype) && is_integer(values.dtype()) && is_integer(list.dtype())) {
    // Signed beside uint64, which their common float64 would round.
    const Tensor unsigned_list = to_dtype(index_get(list, {list >= 0}), DType::uint64);
    return contained(to_dtype(values, DType::uint64), unsigned_list) & (values >= 0);
  }
  return find_among(to_dtype(values.detach(), dtype), to_dtype(list.detach(), dtype));
}

}  // namespace

Tensor sort(const Tensor& x, std::int64_t axis, bool descending) {
  if (autograd::records({x}))
    return take_along_axis(x, run_sort("sort", x, axis, descending, true), axis);
  return to_dtype(run_sort("sort", x, axis, descending, false), x.dtype());
}

Tensor argsort(const Tensor& x, std::int64_t axis, bool descending) {
  return run_sort("argsort", x, axis, descending, true);
}

Tensor partition(const Tensor& x, const std::vector<std::int64_t>& kth, std::int64_t axis) {
  if (autograd::records({x}))
    return take_along_axis(x, run_sort("partition", x, axis, false, true, kth), axis);
  return to_dtype(run_sort("partition", x, axis, false, false, kth), x.dtype());
}

Tensor argpartition(const Tensor& x, const std::vector<std::int64_t>& kth, std::int64_t axis) {
  return run_sort("argpartition", x, axis, false, true, kth);
}

Tensor lexsort(const std::vector<Tensor>& keys, std::int64_t axis) {
  if (keys.empty()) fail("lexsort", "there must be at least one key");
  Tensor order;
  for (const Tensor& key : keys) {
    if (key.shape() != keys[0].shape())
      fail("lexsort", "keys of shapes ", keys[0].shape(), " and ", key.shape(), " differ");
    order = order.defined()
                ? take_along_axis(order, argsort(take_along_axis(key.detach(), order, axis), axis),
                                  axis)
                : run_sort("lexsort", key, axis, false, true);
  }
  return order;
}

Tensor sort_complex(const Tensor& x) {
  if (x.is_complex()) return take_along_axis(x, grouping_order(x));
  return to_dtype(sort(x), complex_type(floating_type(x.dtype())));
}

Unique unique(const Tensor& x, const UniqueOptions& options) {
  const int axis = options.axis ? normalize_axis("unique", *options.axis, x.ndim()) : 0;
  const bool by_slices = options.axis && x.ndim() > 1;
  const auto [sorted, order, starts] =
      by_slices ? runs_of_slices(moveaxis(x, {axis}, {0})) : runs_of_elements(x, options);
  const Tensor firsts = options.indices || options.counts ? nonzero(starts)[0] : Tensor();
  Unique result{
      firsts.defined() ? take(sorted, firsts, 0) : index_get(sorted, {starts}), {}, {}, {}};
  if (axis > 0) result.values = moveaxis(result.values, {0}, {axis});
  if (options.indices) result.indices = take(order, firsts);
  if (options.counts) result.counts = diff(firsts, 1, 0, {}, starts.size());
  if (options.inverse_indices) {
    result.inverse_indices = empty_like(by_slices ? starts : x, DType::int64);
    assign(slice(starts, 0, {0, 1}), false);
    index_put(ravel(result.inverse_indices), {order}, cumulative_sum(starts));
  }
  return result;
}

Tensor isin(const Operand& x, const Operand& candidates, bool invert) {
  const Tensor found = contained(x, candidates);
  return invert ? ~found : found;
}

}  // namespace argand
