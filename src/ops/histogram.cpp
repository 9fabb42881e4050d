#include "argand/histogram.hpp"

#include <cmath>
#include <numbers>

#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/indexing.hpp"
#include "argand/manipulation.hpp"
#include "argand/reduce.hpp"
#include "argand/scans.hpp"
#include "argand/searching.hpp"
#include "argand/statistics.hpp"
#include "core/fail.hpp"
#include "core/tensor_impl.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "engine/integer_kernels.hpp"
#include "ops/along_axis.hpp"
#include "ops/composite.hpp"

namespace argand {
namespace {

const engine::IntegerKernels* counter_for(const Tensor& x) {
  return engine::optional_backend<engine::IntegerKernels>(x.device());
}

Tensor tally(std::string_view op, const Shape& shape, const std::vector<Key>& cells,
             const Tensor& like, const std::optional<Tensor>& weights) {
  if (weights && weights->shape() != like.shape())
    fail(op, "weights of shape ", weights->shape(), " do not match values of shape ", like.shape());
  if (!weights && cells.size() == 1 && counter_for(like) != nullptr) {
    Tensor totals = allocate_tensor(op, shape, DType::int64, like.device());
    counter_for(like)->count(engine::read(ravel(std::get<Tensor>(cells[0]))), view_of(totals));
    return totals;
  }
  const bool counts = !weights || !is_inexact(weights->dtype());
  // Terms are added one by one, and in single precision a full bin would lose them.
  const DType wide =
      counts ? DType::int64 : promote_types(compute_type(weights->dtype()), DType::float64);
  Tensor totals = zeros(shape, wide, like.device());
  // Contiguous values take a quicker path than one repeated number.
  index_add(totals, cells, weights ? *weights : ones(like.shape(), DType::int64, like.device()));
  return counts ? totals : to_dtype(totals, compute_type(weights->dtype()));
}

std::pair<double, double> extremes_of(const Tensor& x) {
  // Past this, the reductions' vectors and threads make up for their start.
  constexpr std::int64_t few = 4096;
  if (x.dtype() == DType::int64 && x.size() <= few && counter_for(x) != nullptr)
    return counter_for(x)->extremes(engine::read(ravel(x)));
  const auto [least, greatest] = fuse([&] { return std::pair(min(x.detach()), max(x.detach())); });
  return {least.item<double>(), greatest.item<double>()};
}

std::pair<double, double> outer_edges(const Tensor& x, const BinRange& range) {
  if (x.is_complex()) fail_unordered("histogram", x.dtype());
  const auto [low, high] = range ? *range : (x.size() > 0 ? extremes_of(x) : std::pair(0.0, 1.0));
  if (!std::isfinite(low) || !std::isfinite(high) || low > high)
    fail("histogram", "the range from ", low, " to ", high, " is not finite and rising");
  return low == high ? std::pair(low - 0.5, high + 0.5) : std::pair(low, high);
}

double bin_width(const Tensor& x, BinRule rule) {
  const auto count = static_cast<double>(x.size());
  const auto [low, high] = extremes_of(x);
  switch (rule) {
    case BinRule::fd:
      return 2 * (quantile(x, 0.75) - quantile(x, 0.25)).item<double>() / std::cbrt(count);
    case BinRule::scott:
      return std::cbrt(24 * std::sqrt(std::numbers::pi) / count) * std(x).item<double>();
    case BinRule::rice:
      return (high - low) / (2 * std::cbrt(count));
    case BinRule::sturges:
      return (high - low) / (std::log2(count) + 1);
    case BinRule::sqrt:
      return (high - low) / std::sqrt(count);
    default:
      return std::min(std::max(bin_width(x, BinRule::fd), bin_width(x, BinRule::sqrt) / 2),
                      bin_width(x, BinRule::sturges));
  }
}

bool is_rising(const Tensor& edges) {
  return all(slice(edges, 0, {1}) >= slice(edges, 0, {0, -1})).item<bool>();
}

/// Bins count from 1. Cell 0 and the last take what lies outside.
Tensor cell_of(const Tensor& x, const Tensor& edges) {
  if (x.is_complex() || edges.is_complex()) fail_unordered("histogram", common_type({x, edges}));
  if (edges.ndim() != 1 || edges.size() < 1 || !is_rising(edges))
    fail("histogram", "the edges, of shape ", edges.shape(), ", must be a rising vector");
  const DType dtype = compute_type(common_type({x, edges}));
  const Tensor limits = astype(edges.detach(), dtype);
  const Tensor last = slice(limits, 0, {-1});
  if (is_inexact(dtype) && isfinite(last).item<bool>()) {
    assign(last, nextafter(last, HUGE_VAL));
    return searchsorted(limits, x, Side::right);
  }
  return searchsorted(limits, x, Side::right) - (x == select(last, 0, 0));
}

}  // namespace

Tensor bincount(const Tensor& x, const std::optional<Tensor>& weights, std::int64_t minlength) {
  if (is_inexact(x.dtype()) && x.size() > 0)
    fail<TypeError>("bincount", "it counts integers, not ", x.dtype());
  if (x.ndim() != 1) fail("bincount", "it takes a vector, not shape ", x.shape());
  const auto [low, high] = x.size() > 0 ? extremes_of(x) : std::pair(0.0, -1.0);
  if (low < 0 || high > 0x1p52 || minlength < 0) {
    fail("bincount", "the values and minlength must be from 0 to 2^52, but are ", low, " to ", high,
         " and ", minlength);
  }
  const Shape shape{std::max(static_cast<std::int64_t>(high) + 1, minlength)};
  const Tensor totals = tally("bincount", shape, {to_dtype(x, DType::int64)}, x, weights);
  return weights ? to_dtype(totals, floating_type(weights->dtype())) : totals;
}

Tensor histogram_bin_edges(const Tensor& x, std::int64_t count, const BinRange& range) {
  const auto [low, high] = outer_edges(x, range);
  if (count < 1 || count == INT64_MAX) fail("histogram", "there cannot be ", count, " bins");
  Tensor edges =
      linspace(low, high, count + 1, true, compute_type(floating_type(x.dtype())), x.device());
  if (any(diff(edges) == 0).item<bool>())
    fail("histogram", edges.dtype(), " has too few values from ", low, " to ", high, " for ", count,
         " bins");
  return edges;
}

Tensor histogram_bin_edges(const Tensor& x, BinRule rule, const BinRange& range) {
  const auto [low, high] = outer_edges(x, range);
  const Tensor values = widened(x.detach());
  const Tensor inside = range ? index_get(values, {(values >= low) & (values <= high)}) : values;
  double width = inside.size() > 0 ? bin_width(inside, rule) : 0;
  if (width > 0 && !is_inexact(x.dtype())) width = std::max(width, 1.0);
  const double count = width > 0 ? std::min(std::ceil((high - low) / width), 0x1p62) : 1;
  return histogram_bin_edges(x, static_cast<std::int64_t>(count), std::pair(low, high));
}

Tensor histogram(const std::vector<Tensor>& coordinates, const std::vector<Tensor>& edges,
                 const std::optional<Tensor>& weights, bool density) {
  if (coordinates.empty() || coordinates.size() != edges.size())
    fail("histogram", "there are ", coordinates.size(), " coordinates, but edges for ",
         edges.size());
  std::vector<Key> cells;
  Shape shape;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    if (coordinates[i].shape() != coordinates[0].shape())
      fail("histogram", "coordinates of shapes ", coordinates[0].shape(), " and ",
           coordinates[i].shape(), " differ");
    cells.emplace_back(cell_of(coordinates[i], edges[i]));
    shape.push_back(edges[i].size() + 1);
  }
  Tensor totals = copy(index(tally("histogram", shape, cells, coordinates[0], weights),
                             std::vector<Index>(edges.size(), Slice{1, -1})));
  if (!density) return totals;
  totals = totals / sum(totals);
  for (int axis = 0; axis < totals.ndim(); ++axis) {
    totals = totals / along_axis(diff(edges[axis]), axis, totals.ndim());
  }
  return totals;
}

Tensor digitize(const Tensor& x, const Tensor& edges, bool right) {
  if (edges.ndim() != 1) fail("digitize", "the edges must be a vector, not shape ", edges.shape());
  const Side side = right ? Side::left : Side::right;
  if (is_rising(edges)) return searchsorted(edges, x, side);
  if (!is_rising(flip(edges))) fail("digitize", "the edges must rise or fall throughout");
  return edges.size() - searchsorted(flip(edges), x, side);
}

}  // namespace argand
