#pragma once

#include <nanobind/stl/string_view.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "argand/indexing.hpp"
#include "bindings.hpp"
#include "core/fail.hpp"

// Arguments and results that several families of bindings share.

namespace argand::python {

/// Defines `name` as a function whose first argument is `x`, and as a method.
template <class Function, class... Extra>
void def_both(nb::module_& module, TensorClass& tensor, const char* name, Function function,
              const Extra&... extra) {
  module.def(name, function, "x"_a, extra...);
  tensor.def(name, function, extra...);
}

/// The enumerator whose number is that of `given` among `names`.
template <class Enum>
Enum option_from(std::string_view op, std::string_view given,
                 std::initializer_list<const char*> names) {
  for (const char* const& name : names) {
    if (given == name) return static_cast<Enum>(&name - names.begin());
  }
  std::string listed;
  for (const char* name : names) listed += (listed.empty() ? "'" : ", '") + std::string(name) + "'";
  fail(op, "'", given, "' is not one of ", listed);
}

/// Integers past 64 bits clamp, as they do in Python's own slices.
inline std::int64_t as_position(nb::handle object) {
  int overflow = 0;
  if (PyLong_CheckExact(object.ptr())) {
    const std::int64_t value = PyLong_AsLongLongAndOverflow(object.ptr(), &overflow);
    if (overflow == 0) return value;
  }
  const Py_ssize_t value = PyNumber_AsSsize_t(object.ptr(), nullptr);
  if (value == -1 && PyErr_Occurred() != nullptr) nb::raise_python_error();
  return value;
}

/// One item of what goes between square brackets.
Key as_key(nb::handle item);

using TensorObject = nb::typed<nb::object, Tensor>;
using Sequence = nb::typed<nb::iterable, nb::object>;
using TensorTuple = nb::typed<nb::tuple, Tensor, nb::ellipsis>;

/// Each item of an iterable, as by `asarray`.
std::vector<Tensor> tensors_from(nb::handle items, std::optional<DType> dtype = {});
TensorTuple tuple_of(std::vector<Tensor> tensors);

/// `result` for Python: the object `given` itself, if that is the same plain tensor.
TensorObject same_or_new(nb::handle given, Tensor result);

}  // namespace argand::python

/// An operand borrows from its caster, which the usual optional would not keep.
template <>
struct nanobind::detail::type_caster<std::optional<argand::Operand>> {
  using Value = std::optional<argand::Operand>;
  static constexpr auto Name = const_name("argand._core.Tensor | complex | None");
  template <class T>
  using Cast = Value;
  template <class T>
  static constexpr bool can_cast() {
    return true;
  }

  bool from_python(handle object, uint32_t flags, cleanup_list* cleanup) noexcept {
    given = !object.is_none();
    return !given || operand.from_python(object, flags, cleanup);
  }
  explicit operator Value() const {
    return given ? Value(operand.operator argand::Operand()) : Value();
  }

  bool given = false;
  type_caster<argand::Operand> operand;
};
