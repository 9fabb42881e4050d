#include "argand/editing.hpp"

#include "argand/assembly.hpp"
#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/manipulation.hpp"
#include "argand/reduce.hpp"
#include "argand/searching.hpp"
#include "argand/sorting.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/composite.hpp"

namespace argand {
namespace {

std::vector<Key> keys_along(int axis, const Key& key) {
  std::vector<Key> keys(axis, Slice{});
  keys.push_back(key);
  return keys;
}

/// The positions that a key of `insert` stands for.
Tensor places_of(const Key& key, std::int64_t length, Device device) {
  const auto* given = std::get_if<Tensor>(&key);
  if (given == nullptr) return index_get(arange(0, length, 1, {}, device), {key});
  if (given->dtype() == DType::bool_ || given->size() == 0) return nonzero(ravel(*given))[0];
  if (!is_integer(given->dtype()))
    fail<IndexError>("insert", "positions must be integers, not ", given->dtype());
  return *given;
}

void require_places_fit(bool fit, std::int64_t length) {
  if (!fit) fail<IndexError>("insert", "a position is out of range for an axis of length ", length);
}

Tensor insert_at(const Tensor& x, int axis, std::int64_t place, const Tensor& values) {
  const std::int64_t length = x.shape(axis);
  require_places_fit(place >= -length && place <= length, length);
  Shape shape = x.shape();
  shape[axis] = values.shape(axis);
  return concat({slice(x, axis, {0, place}), broadcast_to(values, shape), slice(x, axis, {place})},
                axis);
}

Tensor insert_at_each(const Tensor& x, int axis, const Tensor& given, const Tensor& values) {
  const std::int64_t length = x.shape(axis);
  require_places_fit(all((given >= -length) & (given <= length)).item<bool>(), length);
  Tensor places = to_device(to_dtype(given, DType::int64), x.device());
  places = where(places < 0, places + length, places);
  places = places + argsort(argsort(places));
  Shape shape = x.shape();
  shape[axis] += places.size();
  Tensor result = empty(shape, x.dtype(), x.device());
  const Tensor is_old = ones({shape[axis]}, DType::bool_, x.device());
  index_put(is_old, {places}, false);
  index_put(result, keys_along(axis, places), values);
  index_put(result, keys_along(axis, is_old), x);
  return result;
}

/// A vector of `count` values, or of one.
Tensor cycled(const Tensor& values, std::int64_t count) {
  return values.size() == 1 || values.size() == count ? ravel(values) : resize(values, {count});
}

}  // namespace

Tensor erase(const Tensor& x, const Key& which, std::optional<std::int64_t> axis) {
  const Tensor source = axis ? x : ravel(x);
  const int along = normalize_axis("delete", axis.value_or(0), source.ndim());
  const std::int64_t length = source.shape(along);
  const auto* place = std::get_if<std::int64_t>(&which);
  if (place != nullptr && *place >= -length && *place < length) {
    const std::int64_t next = *place == -1 ? length : *place + 1;
    return concat({slice(source, along, {0, *place}), slice(source, along, {next})}, along);
  }
  const Tensor kept = ones({length}, DType::bool_, x.device());
  index_put(kept, {which}, false);
  return index_get(source, keys_along(along, kept));
}

Tensor insert(const Tensor& x, const Key& before, const Operand& values,
              std::optional<std::int64_t> axis) {
  const Tensor source = axis ? x : ravel(x);
  const int along = normalize_axis("insert", axis.value_or(0), source.ndim());
  const Tensor added =
      atleast_nd(to_device(to_tensor(values, x.dtype(), x.device()), x.device()), source.ndim());
  // With one position and no list, the values' first axis counts the new slices.
  if (const auto* place = std::get_if<std::int64_t>(&before))
    return insert_at(source, along, *place, moveaxis(added, {0}, {along}));
  const Tensor places = places_of(before, source.shape(along), x.device());
  if (places.size() != 1) return insert_at_each(source, along, places, added);
  return insert_at(source, along, places.item<std::int64_t>(),
                   places.ndim() == 0 ? moveaxis(added, {0}, {along}) : added);
}

Tensor choose(const Tensor& which, const std::vector<Tensor>& choices) {
  if (any(which < 0).item<bool>())
    fail<IndexError>("choose", "the number of a choice must not be negative");
  std::vector<Tensor> options = choices;
  options.push_back(which.dtype() == DType::bool_ ? astype(which, DType::int64) : which);
  options = broadcast_arrays(options);
  const Tensor picks = expand_dims(options.back());
  options.pop_back();
  return select(take_along_axis(stack(options), picks, 0), 0, 0);
}

void copyto(const Tensor& target, const Operand& source, const Tensor& mask) {
  // Converted first, so that promotion cannot round the elements that stay.
  const Tensor values = to_tensor(source, target.dtype(), target.device());
  const Fuse scope;
  assign(target, where(mask, values, target));
}

void put(const Tensor& target, const Tensor& positions, const Operand& values) {
  const Tensor flat = ravel(target);
  const Tensor each = values.is_tensor() ? cycled(values.tensor(), positions.size()) : Tensor();
  index_put(flat, {ravel(positions)}, each.defined() ? each : values);
  if (target.ndim() > 1 && !target.is_contiguous()) assign(target, reshape(flat, target.shape()));
}

void fill_diagonal(const Tensor& target, const Operand& values) {
  Tensor line = diagonal(target, 0, 0, 1);
  while (line.ndim() > 1) line = diagonal(line, 0, 0, 1);
  values.is_tensor() ? assign(line, cycled(values.tensor(), line.size())) : assign(line, values);
}

}  // namespace argand
