#pragma once

#include "bindings.hpp"

// Python reaches a bound operator through a lookup and two calls, which take a third of the time of
// an op on a tiny tensor. So the commonest also go straight into the type's slots. The methods
// stay, for subclasses, type stubs and calls by name.

namespace argand::python {

inline PyTypeObject& slots_of(const TensorClass& tensor) {
  return *reinterpret_cast<PyTypeObject*>(tensor.ptr());
}

/// Inside a `catch` block, sets the Python error that a bound function would have raised.
inline void raise_current_exception() noexcept {
  static const nb::handle rethrow = nb::cpp_function([] { throw; }).release();
  Py_XDECREF(PyObject_CallNoArgs(rethrow.ptr()));
}

/// What a slot returns: `function()`, or `failure` with its exception raised.
template <class Result, class Function>
Result slot_result(Result failure, Function function) noexcept {
  try {
    return function();
  } catch (...) {
    raise_current_exception();
    return failure;
  }
}

/// The tensor that a slot is called on.
inline const Tensor& self_of(PyObject* self) {
  const Tensor* tensor = tensor_in(self);
  if (tensor == nullptr) throw nb::type_error("the tensor was never initialised");
  return *tensor;
}

/// An operand of an operator, as a bound method would take it.
class OperandArgument {
 public:
  explicit OperandArgument(PyObject* object)
      : valid_(caster_.from_python(object, nb::detail::cast_flags::convert, nullptr)) {}

  explicit operator bool() const { return valid_; }
  Operand operator*() const { return static_cast<Operand>(caster_); }

 private:
  nb::detail::make_caster<Operand> caster_;
  bool valid_;
};

}  // namespace argand::python
