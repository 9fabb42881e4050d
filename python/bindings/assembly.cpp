#include "argand/assembly.hpp"

#include "argand/cast.hpp"
#include "argand/editing.hpp"
#include "argand/grids.hpp"
#include "argand/manipulation.hpp"
#include "argand/numeric.hpp"
#include "arguments.hpp"
#include "core/layout.hpp"
#include "order.hpp"

namespace argand::python {
namespace {

using TensorList = nb::typed<nb::list, Tensor>;

/// A tensor, or a view of an array. Writes to a copy would be lost.
Tensor written(nb::handle object) { return as_tensor(object, {}, false); }

Tensor with_axes(const Tensor& x, int ndim) {
  return ndim == 3 ? atleast_3d(x) : atleast_nd(x, ndim);
}

/// `sections` is a number of parts, or positions.
TensorList split_by(const Tensor& x, nb::handle sections, std::int64_t axis, bool evenly) {
  Dims numbers;
  if (!load(sections, true, numbers))
    fail<TypeError>("split", "it takes a number of parts or a sequence of positions");
  const bool is_count = PyLong_Check(sections.ptr()) ||
                        (!PyList_Check(sections.ptr()) && as_tensor(sections).ndim() == 0);
  nb::list parts;
  for (Tensor& part : is_count ? (evenly ? split : array_split)(x, numbers[0], axis)
                               : split_at(x, numbers, axis)) {
    parts.append(std::move(part));
  }
  return TensorList(parts);
}

/// How deep the first item of nested lists lies.
int depth_of_blocks(nb::handle item) {
  int depth = 0;
  for (; PyList_Check(item.ptr()) && PyList_GET_SIZE(item.ptr()) > 0; ++depth) {
    if (depth == max_rank) fail("block", "its lists nest deeper than the limit of ", max_rank);
    item = PyList_GET_ITEM(item.ptr(), 0);
  }
  return depth;
}

Tensor joined_blocks(nb::handle item, int depth) {
  if (PyTuple_Check(item.ptr()))
    fail<TypeError>("block", "blocks are arranged with lists, not tuples");
  const bool is_list = PyList_Check(item.ptr());
  if (is_list != (depth > 0) || (is_list && nb::len(item) == 0))
    fail("block", "the lists must not be empty, and must nest to one depth");
  if (!is_list) return as_tensor(item);
  std::vector<Tensor> parts;
  int ndim = depth;
  for (const nb::handle part : item)
    ndim = std::max(ndim, parts.emplace_back(joined_blocks(part, depth - 1)).ndim());
  for (Tensor& part : parts) part = atleast_nd(part, ndim);
  return concat(parts, -depth);
}

Tensor block(nb::handle arrays) {
  const int depth = depth_of_blocks(arrays);
  const Tensor joined = joined_blocks(arrays, depth);
  return depth == 0 ? copy(joined) : joined;
}

template <class Items>
Items slowest_first(Items items, bool is_reversed) {
  if (is_reversed) std::reverse(items.begin(), items.end());
  return items;
}

TensorTuple coordinates_of(const Tensor& flat, const Shape& shape, const Order& order) {
  const bool is_reversed = is_column_major("unravel_index", order);
  return tuple_of(
      slowest_first(unravel_index(flat, slowest_first(shape, is_reversed)), is_reversed));
}

Tensor positions_of(const Sequence& coordinates, const Shape& shape, std::string_view mode,
                    const Order& order) {
  constexpr std::string_view op = "ravel_multi_index";
  const bool is_reversed = is_column_major(op, order);
  return ravel_multi_index(slowest_first(tensors_from(coordinates), is_reversed),
                           slowest_first(shape, is_reversed),
                           option_from<OutOfRange>(op, mode, {"raise", "wrap", "clip"}));
}

/// Calls `function(x, little)` with `axis` last, or with `x` flattened.
template <class Function>
Tensor along_bits(std::string_view op, const Tensor& x, std::optional<std::int64_t> axis,
                  std::string_view bitorder, Function function) {
  const bool little = option_from<bool>(op, bitorder, {"big", "little"});
  if (!axis) return function(ravel(x), little);
  normalize_axis(op, *axis, x.ndim());
  return swapaxes(function(swapaxes(x, *axis, -1), little), *axis, -1);
}

Tensor unpacked_bits(const Tensor& x, std::optional<std::int64_t> axis,
                     std::optional<std::int64_t> count, std::string_view bitorder) {
  return along_bits("unpackbits", x, axis, bitorder, [count](const Tensor& bytes, bool little) {
    Tensor bits = unpackbits(bytes, little);
    if (!count) return bits;
    if (*count < -bits.shape(-1)) fail("unpackbits", "there are too few bits for count=", *count);
    if (*count <= bits.shape(-1)) return slice(bits, -1, {0, count});
    Dims after = Dims::filled(bits.ndim(), 0);
    after.back() = *count - bits.shape(-1);
    return pad(bits, Dims::filled(bits.ndim(), 0), after);
  });
}

void bind_assembly(nb::module_& module) {
  for (const auto& [name, ndim] :
       {std::pair("atleast_1d", 1), {"atleast_2d", 2}, {"atleast_3d", 3}}) {
    module.def(
        name, [ndim = ndim](nb::handle x) { return same_or_new(x, with_axes(as_tensor(x), ndim)); },
        "x"_a,
        ndim == 3
            ? "With three axes or more. A vector runs along the second; a matrix gains a last."
            : "With at least so many axes. New ones come first.");
    module.def(
        name,
        [ndim = ndim](nb::handle x, nb::handle y, const nb::args& more) {
          std::vector<Tensor> tensors = tensors_from(nb::make_tuple(x, y) + more);
          for (Tensor& each : tensors) each = with_axes(each, ndim);
          return tuple_of(std::move(tensors));
        },
        "A tuple of each of several.");
  }
  const auto bind_join = [&](const char* name, decltype(&vstack) join, const char* doc) {
    module.def(
        name,
        [join](const Sequence& arrays, std::optional<DType> dtype) {
          return join(tensors_from(arrays, dtype));
        },
        "arrays"_a, nb::kw_only(), "dtype"_a = nb::none(), doc);
  };
  bind_join("vstack", vstack, "Joins along the first axis. A vector is a row.");
  bind_join("hstack", hstack, "Joins along the second axis, or vectors end to end.");
  bind_join("dstack", dstack, "Joins along the third axis.");
  bind_join("column_stack", column_stack, "Joins along the second axis. A vector is a column.");
  for (const bool evenly : {false, true}) {
    module.def(
        evenly ? "split" : "array_split",
        [evenly](const Tensor& x, nb::handle sections, std::int64_t axis) {
          return split_by(x, sections, axis, evenly);
        },
        "x"_a, "sections"_a, "axis"_a = 0,
        evenly ? "As `array_split`, but a number of parts must divide the axis."
               : "Views of so many nearly equal parts of an axis, or of those between positions.");
  }
  module
      .def(
          "block", block, "arrays"_a,
          "Joins the innermost of nested lists along the last axis, the next along the one before.")
      .def(
          "rot90",
          [](const Tensor& x, std::int64_t k, const Axes& axes) {
            if (axes.size() != 2) fail("rot90", "it takes two axes, not ", axes);
            return rot90(x, k, axes[0], axes[1]);
          },
          "m"_a, "k"_a = 1, "axes"_a = Axes{0, 1},
          "A view turned `k` times from the first of two axes towards the second.")
      .def("resize", &resize, "a"_a, "new_shape"_a,
           "A tensor filled with the elements of `a` in row-major order, over and over.")
      .def("_indices", [](const Shape& shape, DType dtype) { return indices(shape, dtype); })
      .def(
          "ix_", [](const nb::args& vectors) { return tuple_of(open_mesh(tensors_from(vectors))); },
          "Vectors of positions or masks, shaped to index every combination of them.");
}

void bind_editing(nb::module_& module, TensorClass& tensor) {
  using Axis = std::optional<std::int64_t>;
  const auto axis = "axis"_a = nb::none();
  module
      .def(
          "delete",
          [](const Tensor& x, nb::handle key, Axis at) { return erase(x, as_key(key), at); },
          "arr"_a, "obj"_a, axis, "A copy without the slices that `obj` indexes.")
      .def(
          "insert",
          [](const Tensor& x, nb::handle key, nb::handle values, Axis at) {
            return insert(x, as_key(key), as_tensor(values, x.dtype()), at);
          },
          "arr"_a, "obj"_a, "values"_a, axis,
          "A copy with `values` before the slices that `obj` indexes.")
      .def(
          "choose",
          [](const Tensor& which, const Sequence& choices) {
            return choose(which, tensors_from(choices));
          },
          "a"_a, "choices"_a, "For each element of `a`, that of the choice with its number.")
      .def(
          "copyto",
          [](nb::handle destination, Operand source, Operand mask) {
            const Tensor target = written(destination);
            if (mask.is_tensor()) return copyto(target, source, mask.tensor());
            if (mask.scalar() != 0) assign(target, source);
          },
          "dst"_a, "src"_a, nb::kw_only(), "where"_a = true,
          "`dst[...] = src`, but only where `where` holds.")
      .def("put", &put, "a"_a.noconvert(), "ind"_a, "v"_a,
           "Writes `v`, repeated as needed, to positions of the flattened `a`.")
      .def(
          "fill_diagonal", [](nb::handle a, Operand value) { fill_diagonal(written(a), value); },
          "a"_a, "val"_a,
          "Writes `val`, repeated as needed, to the elements whose coordinates are all equal.");
  tensor.def("put", &put, "indices"_a, "values"_a, "The same as `put(x, indices, values)`.");
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  bind_assembly(module);
  bind_editing(module, tensor);
  const auto axis = "axis"_a = nb::none();
  const auto order = "order"_a = nb::none();
  module
      .def("unravel_index", coordinates_of, "indices"_a, "shape"_a, order,
           "The coordinates along each axis of positions in the flattened shape.")
      .def("ravel_multi_index", positions_of, "multi_index"_a, "dims"_a, "mode"_a = "raise", order,
           "The inverse of `unravel_index`. `mode` may also 'wrap' or 'clip' what is out of range.")
      .def(
          "packbits",
          [](const Tensor& x, std::optional<std::int64_t> along, std::string_view bitorder) {
            return along_bits("packbits", x, along, bitorder, packbits);
          },
          "a"_a, axis, "bitorder"_a = "big",
          "Each 8 truth values along an axis as one uint8, with zeros after the last.")
      .def("unpackbits", unpacked_bits, "a"_a, axis, "count"_a = nb::none(), "bitorder"_a = "big",
           "The inverse of `packbits`: `count` bits, or if it is negative, all but so many.");
}

}  // namespace argand::python
