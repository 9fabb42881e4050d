#include "argand/indexing.hpp"

#include <algorithm>

#include "argand/elementwise.hpp"
#include "argand/manipulation.hpp"
#include "argand/searching.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "engine/mask.hpp"
#include "ops/composite.hpp"
#include "ops/lookup.hpp"
#include "ops/write.hpp"

namespace argand {
namespace {

constexpr std::int64_t indexed = engine::Selection::indexed;

/// What keys mean: a view of the tensor, and a lookup in it if any key is a tensor.
struct Indexing {
  Tensor table;
  Lookup lookup;
};

/// The lookup whose positions, broadcast together, index `axes` and stand at `place` among the
/// rest.
Lookup outer_lookup(std::string_view op, const Shape& table, const Axes& axes,
                    std::vector<Tensor> positions, int place) {
  Shape block = positions[0].shape();
  for (const Tensor& next : positions) {
    if (next.shape() == block) continue;
    try {
      block = broadcast_shapes(op, block, next.shape());
    } catch (const ValueError&) {
      fail<IndexError>(op, "positions of shapes ", block, " and ", next.shape(),
                       " do not broadcast");
    }
  }
  Lookup lookup{{op, {}, {}, table.size() - axes.size() - place}, std::move(positions)};
  Shape& shape = lookup.selection.shape;
  Axes& follows = lookup.selection.follows;
  for (int axis = 0; axis < table.size(); ++axis) {
    const int next = shape.size();
    follows.push_back(axes.contains(axis) ? indexed : next + (next < place ? 0 : block.size()));
    if (!axes.contains(axis)) shape.push_back(table[axis]);
  }
  for (int i = 0; i < block.size(); ++i) shape.insert(place + i, block[i]);
  return lookup;
}

const Tensor* mask_in(const Key& key) {
  const auto* tensor = std::get_if<Tensor>(&key);
  return tensor != nullptr && tensor->dtype() == DType::bool_ ? tensor : nullptr;
}

/// How many of the tensor's axes a key stands for, an ellipsis aside.
int axes_named(const Key& key) {
  if (const Tensor* mask = mask_in(key)) return mask->ndim();
  return std::holds_alternative<NewAxis>(key) || std::holds_alternative<Ellipsis>(key) ? 0 : 1;
}

void require_mask_fits(const Tensor& mask, const Tensor& x, int axis) {
  const Shape& shape = mask.shape();
  // The Array API lets an empty axis of a mask stand for any.
  const auto fits = [](std::int64_t given, std::int64_t length) {
    return given == length || given == 0;
  };
  if (axis + shape.size() > x.ndim() ||
      !std::equal(shape.begin(), shape.end(), x.shape().begin() + axis, fits)) {
    fail<IndexError>("index", "a mask of shape ", shape, " does not match shape ", x.shape(),
                     " from axis ", axis);
  }
}

/// The view in which integers and slices have been applied, and tensors' axes are left whole.
Tensor apply_basic_keys(const Tensor& x, const std::vector<Key>& keys) {
  std::vector<Index> basic;
  basic.reserve(keys.size());
  for (const Key& key : keys) {
    std::visit(
        [&]<class Kind>(const Kind& item) {
          if constexpr (std::is_same_v<Kind, Tensor>) {
            basic.insert(basic.end(), axes_named(key), Slice{});
            if (axes_named(key) == 0) basic.emplace_back(NewAxis{});
          } else {
            basic.emplace_back(item);
          }
        },
        key);
  }
  return index(x, basic);
}

/// One tensor alone needs no view. A mask over axes that merge into one needs only flat positions.
std::optional<Indexing> resolve_lone(const Tensor& x, const Key& key) {
  const auto* tensor = std::get_if<Tensor>(&key);
  if (tensor == nullptr || x.ndim() == 0) return std::nullopt;
  if (mask_in(key) == nullptr) {
    return Indexing{x, outer_lookup("index", x.shape(), {0}, {as_positions("index", *tensor)}, 0)};
  }
  require_mask_fits(*tensor, x, 0);
  Shape merged(x.shape().begin() + tensor->ndim(), x.shape().end());
  merged.insert(0, tensor->size());
  if (tensor->size() == 0 || !reshaped_strides(x.shape(), x.strides(), merged)) return std::nullopt;
  return Indexing{tensor->ndim() == 1 ? x : reshape(x, merged),
                  outer_lookup("index", merged, {0}, nonzero(ravel(*tensor)), 0)};
}

Indexing resolve(const Tensor& x, const std::vector<Key>& keys) {
  if (keys.size() == 1) {
    if (std::optional<Indexing> lone = resolve_lone(x, keys[0])) return std::move(*lone);
  }
  Tensor table = apply_basic_keys(x, keys);
  int ellipsis = x.ndim();
  for (const Key& key : keys) ellipsis -= axes_named(key);

  // As in NumPy, the positions' axes replace those that they index if the tensors and integers
  // among the keys are all neighbours, and otherwise come first.
  Axes axes;
  std::vector<Tensor> positions;
  int axis = 0;
  int place = 0;
  int groups = 0;
  bool in_group = false;
  for (const Key& key : keys) {
    const auto* tensor = std::get_if<Tensor>(&key);
    const bool picks = tensor != nullptr || std::holds_alternative<std::int64_t>(key);
    if (picks && !in_group) place = ++groups == 1 ? axis : 0;
    in_group = picks;
    if (!picks) {
      axis += std::holds_alternative<Ellipsis>(key) ? ellipsis : 1;
    } else if (mask_in(key) != nullptr) {
      require_mask_fits(*tensor, table, axis);
      for (Tensor& found : nonzero(tensor->ndim() == 0 ? ravel(*tensor) : *tensor)) {
        positions.push_back(std::move(found));
        axes.push_back(axis++);
      }
    } else if (tensor != nullptr) {
      positions.push_back(as_positions("index", *tensor));
      axes.push_back(axis++);
    }
  }
  if (positions.empty()) return {std::move(table), {}};
  return {table, outer_lookup("index", table.shape(), axes, std::move(positions), place)};
}

const Tensor* lone_mask(const std::vector<Key>& keys) {
  return keys.size() == 1 ? mask_in(keys[0]) : nullptr;
}

/// The shape of `x[mask]`, for a contiguous mask.
Shape packed_shape(const Tensor& x, const Tensor& mask) {
  require_mask_fits(mask, x, 0);
  Shape shape(x.shape().begin() + mask.ndim(), x.shape().end());
  shape.insert(0,
               engine::backend<engine::Masker>("index", x.device()).count_true(engine::read(mask)));
  return shape;
}

/// `x[mask]`, where it can be copied straight out, with no positions.
std::optional<Tensor> read_masked(const Tensor& x, const Tensor& mask) {
  constexpr std::int64_t cheap_to_copy = 1024;
  if ((!x.is_contiguous() && x.size() > cheap_to_copy) || mask.device() != x.device() ||
      autograd::records({x}))
    return std::nullopt;
  const Tensor flags = dense(mask, DType::bool_);
  Tensor result = allocate_tensor("index", packed_shape(x, flags), x.dtype(), x.device());
  engine::backend<engine::Masker>("index", x.device())
      .pack(view_of(flags), engine::read(dense(x, x.dtype())), view_of(result));
  return result;
}

/// `x[mask] = values`, where they can be copied straight in. Returns whether it did so.
bool write_masked(const Tensor& x, const Tensor& mask, const Operand& values) {
  const auto is_apart = [&](const Tensor& other) {
    return other.is_contiguous() && other.device() == x.device() &&
           !may_overlap(view_of(x), view_of(other));
  };
  if (!x.is_contiguous() || !is_apart(mask) || autograd::records({x, values})) return false;
  const auto& masker = engine::backend<engine::Masker>("index", x.device());
  if (!values.is_tensor() && mask.shape() == x.shape()) {
    require_fits("index", values.scalar(), x.dtype());
    masker.fill(engine::read(mask), engine::write("index", x), values.scalar());
    return true;
  }
  if (!values.is_tensor()) return false;
  const Tensor& packed = values.tensor();
  if (!is_apart(packed) || packed.dtype() != x.dtype() || packed.shape() != packed_shape(x, mask))
    return false;
  masker.unpack(view_of(mask), engine::write("index", x), engine::read(packed));
  return true;
}

/// Whether it is `table[:, positions]`, of a matrix whose long columns are contiguous.
bool picks_whole_columns(const Lookup& lookup, const Tensor& table) {
  constexpr std::int64_t long_column = 16;
  return table.ndim() == 2 && table.strides()[0] == 1 && table.shape()[0] >= long_column &&
         lookup.selection.shape.size() == 2 && lookup.selection.follows == Axes{0, indexed};
}

/// As in NumPy, the result is column-major too, so that each column is one copy.
Tensor columns_of(const Tensor& table, const Tensor& positions) {
  const Tensor rows = matrix_transpose(table);
  const Tensor picked =
      matrix_transpose(gather(outer_lookup("index", rows.shape(), {0}, {positions}, 0), rows));
  return picked.requires_grad() ? picked : picked.detach();
}

Lookup lookup_along(std::string_view op, const Tensor& x, const Tensor& indices,
                    std::int64_t given) {
  const int axis = normalize_axis(op, given, x.ndim());
  if (indices.ndim() != x.ndim()) {
    fail(op, "positions of shape ", indices.shape(), " need as many axes as shape ", x.shape());
  }
  Shape others = x.shape();
  others[axis] = 1;
  Axes follows = normalize_axes(op, {}, x.ndim());
  follows[axis] = indexed;
  return {{op, broadcast_shapes(op, others, indices.shape()), follows},
          {as_positions(op, indices)}};
}

/// The corner of `x` that is as long as `shape` on every axis but `spared`.
Tensor corner(std::string_view op, const Tensor& x, const Shape& shape, int spared) {
  Tensor part = x;
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (shape.size() != x.ndim() || (axis != spared && shape[axis] > x.shape(axis))) {
      fail(op, "positions of shape ", shape, " do not fit within shape ", x.shape());
    }
    if (axis != spared && shape[axis] < x.shape(axis)) part = slice(part, axis, {0, shape[axis]});
  }
  return part;
}

}  // namespace

Tensor index_get(const Tensor& x, const std::vector<Key>& keys) {
  if (const Tensor* mask = lone_mask(keys)) {
    if (std::optional<Tensor> packed = read_masked(x, *mask)) return std::move(*packed);
  }
  const auto [table, lookup] = resolve(x, keys);
  if (lookup.positions.empty()) return table;
  return picks_whole_columns(lookup, table) ? columns_of(table, lookup.positions[0])
                                            : gather(lookup, table);
}

void index_put(const Tensor& x, const std::vector<Key>& keys, const Operand& values) {
  if (lone_mask(keys) != nullptr && write_masked(x, *lone_mask(keys), values)) return;
  const auto [table, lookup] = resolve(x, keys);
  lookup.positions.empty() ? assign(table, values) : scatter(lookup, table, values, Write::replace);
}

void index_add(const Tensor& x, const std::vector<Key>& keys, const Operand& values) {
  const auto [table, lookup] = resolve(x, keys);
  lookup.positions.empty() ? void(table += values) : scatter(lookup, table, values, Write::add);
}

Tensor take(const Tensor& x, const Tensor& indices, std::optional<std::int64_t> axis) {
  const Tensor table = axis ? x : ravel(x);
  const int along = normalize_axis("take", axis.value_or(0), table.ndim());
  return gather(
      outer_lookup("take", table.shape(), {along}, {as_positions("take", indices)}, along), table);
}

Tensor take_along_axis(const Tensor& x, const Tensor& indices, std::int64_t axis) {
  return gather(lookup_along("take_along_axis", x, indices, axis), x);
}

void put_along_axis(const Tensor& x, const Tensor& indices, const Operand& values,
                    std::int64_t axis) {
  scatter(lookup_along("put_along_axis", x, indices, axis), x, values, Write::replace);
}

Tensor gather(const Tensor& x, std::int64_t axis, const Tensor& indices) {
  const Tensor table =
      corner("gather", x, indices.shape(), normalize_axis("gather", axis, x.ndim()));
  return gather(lookup_along("gather", table, indices, axis), table);
}

Tensor scatter_add(const Tensor& x, std::int64_t axis, const Tensor& indices,
                   const Operand& values) {
  constexpr std::string_view op = "scatter_add";
  Tensor result = astype(x, common_type({x, values}));
  const Tensor table = corner(op, result, indices.shape(), normalize_axis(op, axis, x.ndim()));
  const bool has_spare =
      values.is_tensor() && !broadcasts_to(values.tensor().shape(), indices.shape());
  const Tensor used = has_spare ? corner(op, values.tensor(), indices.shape(), -1) : Tensor();
  Lookup lookup = lookup_along(op, table, indices, axis);
  lookup.selection.checks_first = false;
  scatter(lookup, table, has_spare ? used : values, Write::add);
  return result;
}

}  // namespace argand
