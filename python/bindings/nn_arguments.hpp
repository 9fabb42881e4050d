#pragma once

#include "arguments.hpp"

namespace argand::python {

/// A tensor that is undefined where Python gave None, as the layers take those that are optional.
struct TensorOrNone : Tensor {};

}  // namespace argand::python

template <>
struct nanobind::detail::type_caster<argand::python::TensorOrNone> {
  NB_TYPE_CASTER(argand::python::TensorOrNone, const_name("argand._core.Tensor"))

  bool from_python(handle object, uint32_t /*flags*/, cleanup_list* /*cleanup*/) {
    if (object.is_none()) return true;
    const argand::Tensor* given = argand::python::tensor_in(object);
    value = {given != nullptr ? *given : argand::python::as_tensor(object)};
    return true;
  }
};
