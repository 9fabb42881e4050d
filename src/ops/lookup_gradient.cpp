#include "ops/lookup_gradient.hpp"

#include <algorithm>

#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/indexing.hpp"
#include "argand/reduce.hpp"
#include "argand/sorting.hpp"
#include "argand/views.hpp"

namespace argand {
namespace {

/// The axis of `positions` that lies along one of the selection's, or -1 if they do not vary there.
int varying_axis(const Tensor& positions, const engine::Selection& selection, int axis) {
  const int own = axis - (selection.shape.size() - selection.trailing - positions.ndim());
  return own >= 0 && own < positions.ndim() && positions.shape(own) > 1 ? own : -1;
}

/// Whether some element of the table is read thousands of times, going by a sample of the reads.
bool has_hot_element(Lookup lookup, Shape table, Device device) {
  constexpr std::int64_t hot = 2048;
  constexpr std::int64_t reads_per_sample = 32;
  engine::Selection& selection = lookup.selection;
  std::int64_t most_reads = 1;
  int longest = -1;
  for (int axis = 0; axis < selection.shape.size(); ++axis) {
    const auto follower = std::ranges::find(selection.follows, axis) - selection.follows.begin();
    const auto varies = [&](const Tensor& x) { return varying_axis(x, selection, axis) >= 0; };
    if (follower == table.size() || table[follower] == 1) {
      most_reads *= selection.shape[axis];
      if (longest < 0 || selection.shape[axis] > selection.shape[longest]) longest = axis;
    } else if (std::ranges::none_of(lookup.positions, varies)) {
      selection.shape[axis] = table[follower] = 1;  // One element stands for its row.
    }
  }
  if (most_reads <= hot) return false;

  // A prime step falls on every phase of a pattern.
  const std::int64_t length = selection.shape[longest];
  const std::int64_t count = std::clamp(length / reads_per_sample,
                                        std::min(length, reads_per_sample), std::int64_t{1} << 32);
  const Tensor places = arange(0, count, 1, {}, device) * 1'000'000'007 % length;
  for (Tensor& positions : lookup.positions) {
    const int axis = varying_axis(positions, selection, longest);
    if (axis >= 0) positions = take(positions, places, axis);
  }
  selection.shape[longest] = count;
  const Tensor tally = empty(table, DType::int32, device);
  scatter(lookup, tally, 0, Write::replace);
  scatter(lookup, tally, 1, Write::add);
  return max(gather(lookup, tally)).item<std::int64_t>() > hot * count / length;
}

/// Renumbers the positions, to suit a table of only the rows that they name. Returns the lookup of
/// that table in the whole.
Lookup compact(Lookup& lookup, const Shape& table) {
  Lookup rows{{lookup.selection.op, table, lookup.selection.follows, 0, false}, {}};
  auto positions = lookup.positions.begin();
  for (int axis = 0; axis < table.size(); ++axis) {
    if (lookup.selection.follows[axis] != engine::Selection::indexed) {
      rows.selection.follows[axis] = axis;
      continue;
    }
    const Unique named = unique_inverse(*positions);
    *positions++ = named.inverse_indices;
    Shape along = Shape::filled(table.size() - axis, 1);
    rows.selection.shape[axis] = along[0] = named.values.size();
    rows.positions.push_back(reshape(named.values, along));
  }
  return rows;
}

}  // namespace

void add_back(const Lookup& lookup, autograd::Backward& pass) {
  constexpr std::int64_t many = 256;
  const Tensor& g = pass.grad();
  const Shape& table = pass.shape(0);
  const DType wide = promote_types(compute_type(g.dtype()), DType::float64);
  if (wide == g.dtype() || g.size() <= many ||
      (g.size() / many <= table.product() && !has_hot_element(lookup, table, g.device()))) {
    return scatter(lookup, pass.total(0), g, Write::add);
  }
  const auto sums = [&](const Lookup& reads, const Shape& shape) {
    Tensor total = zeros(shape, wide, g.device());
    scatter(reads, total, g, Write::add);
    return total;
  };
  if (table.product() <= g.size()) return pass.give(0, sums(lookup, table));
  Lookup renumbered = lookup;
  const Lookup rows = compact(renumbered, table);
  scatter(rows, pass.total(0), sums(renumbered, rows.selection.shape), Write::add);
}

}  // namespace argand
