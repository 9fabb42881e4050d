#include "ops/lookup.hpp"

#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/views.hpp"
#include "autograd/backward.hpp"
#include "autograd/graph.hpp"
#include "autograd/record.hpp"
#include "core/device.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "ops/composite.hpp"
#include "ops/lookup_gradient.hpp"
#include "ops/write.hpp"

namespace argand {
namespace {

Lookup saved_lookup(const engine::Selection& selection, const autograd::Backward& pass) {
  Lookup lookup{selection, {}};
  lookup.selection.checks_first = false;
  const auto count = std::ranges::count(selection.follows, engine::Selection::indexed);
  for (int i = 0; i < count; ++i) lookup.positions.push_back(pass.saved(i));
  return lookup;
}

bool has_positions_elsewhere(const Lookup& lookup, Device device) {
  return std::ranges::any_of(lookup.positions,
                             [&](const Tensor& x) { return x.device() != device; });
}

/// Positions are often lists or NumPy arrays, so they go to the tensor that they index.
Lookup moved_to(Device device, Lookup lookup) {
  for (Tensor& positions : lookup.positions) positions = to_device(positions, device);
  return lookup;
}

void run_scatter(const Lookup& lookup, const Tensor& table, const Tensor& values, Write write) {
  const std::string_view op = lookup.selection.op;
  const auto read_apart = [&](const Tensor& x) {
    return engine::read(may_overlap(view_of(x), view_of(table)) ? copy(x) : x);
  };
  std::vector<View> positions;
  positions.reserve(lookup.positions.size());
  for (const Tensor& tensor : lookup.positions) positions.push_back(read_apart(tensor));
  const View source = read_apart(values);
  engine::backend<engine::Indexer>(op, table.device())
      .scatter(lookup.selection, positions, engine::write(op, table), source, write == Write::add);
}

/// Which of the selected elements are the last to be written to their place in a table of `shape`.
Tensor last_writers(const Lookup& lookup, const Shape& shape, Device device) {
  const Shape& selected = lookup.selection.shape;
  const Tensor turns = reshape(arange(0, selected.product(), 1, {}, device), selected);
  const Tensor latest = empty(shape, turns.dtype(), device);
  scatter(lookup, latest, turns, Write::replace);
  return gather(lookup, latest) == turns;
}

/// Scatters into a tensor that is no view and no leaf, and gives it the derivative.
void record_scatter(const Lookup& lookup, const Tensor& table, const Tensor& values, Write write) {
  std::vector<autograd::Edge> inputs = autograd::edges_of({table, values});
  run_scatter(lookup, table, values.detach(), write);
  const auto rule = [selection = lookup.selection, write](autograd::Backward& pass) {
    const Lookup saved = saved_lookup(selection, pass);
    const Tensor& g = pass.grad();
    if (pass.needs(1)) {
      const Tensor taken = gather(saved, g);
      pass.give(1, write == Write::add
                       ? taken
                       : where(last_writers(saved, g.shape(), g.device()), taken, 0));
    }
    if (!pass.needs(0)) return;
    // Reusing the gradient keeps a loop that fills a tensor linear in its size.
    const Tensor kept = write == Write::add || autograd::is_exclusive(g) ? g : copy(g);
    if (write == Write::replace) scatter(saved, kept, 0, write);
    pass.give(0, kept);
  };
  autograd::record_edges(lookup.selection.op, std::move(inputs), {table}, lookup.positions, rule);
}

}  // namespace

Tensor as_positions(std::string_view op, const Tensor& indices) {
  if (indices.dtype() == DType::int64) return indices;
  if (!is_integer(indices.dtype()) && indices.size() > 0) {
    fail<IndexError>(op, "positions must be integers, not ", indices.dtype());
  }
  // A huge position must not wrap around to a negative one.
  return dense(indices.dtype() == DType::uint64 ? minimum(indices, INT64_MAX) : real(indices),
               DType::int64);
}

Tensor gather(const Lookup& lookup, const Tensor& table) {
  if (has_positions_elsewhere(lookup, table.device()))
    return gather(moved_to(table.device(), lookup), table);
  const engine::Selection& selection = lookup.selection;
  std::vector<View> several;
  if (lookup.positions.size() > 1) {
    for (const Tensor& tensor : lookup.positions) several.push_back(engine::read(tensor));
  }
  const engine::Positions positions =
      several.empty() ? engine::Positions(&engine::read(lookup.positions[0]), 1) : several;
  const View& source = engine::read(table);
  Tensor result = allocate_tensor(selection.op, selection.shape, table.dtype(), table.device());
  engine::backend<engine::Indexer>(selection.op, table.device())
      .gather(selection, positions, source, view_of(result));
  if (autograd::records({table})) {
    autograd::record(
        selection.op, {table}, {result}, lookup.positions,
        [selection](autograd::Backward& pass) { add_back(saved_lookup(selection, pass), pass); });
  }
  return result;
}

void scatter(const Lookup& lookup, const Tensor& table, const Operand& values, Write write) {
  if (has_positions_elsewhere(lookup, table.device()))
    return scatter(moved_to(table.device(), lookup), table, values, write);
  const std::string_view op = lookup.selection.op;
  const Shape& shape = lookup.selection.shape;
  const DType dtype = table.dtype();
  require_writable(op, table);
  checked_nbytes(op, shape, dtype);
  if (write == Write::add && is_narrow(dtype)) {
    const Tensor wide = widened(table);
    scatter(lookup, wide, values, write);
    return assign(table, wide);
  }
  if (values.is_tensor()) {
    require_keeps_imaginary(op, values.tensor().dtype(), dtype);
  } else {
    require_fits(op, values.scalar(), dtype);
  }
  if (write == Write::add && !is_inexact(dtype) && is_inexact(common_type({values}))) {
    fail<TypeError>(op, common_type({values}), " values cannot be added to a tensor of ", dtype);
  }
  Tensor source = to_tensor(values, dtype, table.device());
  require_same_device(op, table.device(), source.device());
  while (source.ndim() > shape.size() && source.shape(0) == 1) source = select(source, 0, 0);
  if (!broadcasts_to(source.shape(), shape)) {
    fail(op, "values of shape ", source.shape(), " do not broadcast to the selection's shape ",
         shape);
  }
  if (!autograd::records({table, source})) return run_scatter(lookup, table, source, write);
  const bool is_leaf = table.requires_grad() && !autograd::is_computed(table);
  if (table.impl().base == nullptr && !is_leaf) return record_scatter(lookup, table, source, write);
  const Tensor result = copy(table);
  record_scatter(lookup, result, source, write);
  assign(table, result);
}

}  // namespace argand
