#pragma once

#include <memory>
#include <utility>

#include "bindings.hpp"

namespace argand::python {

/// A Python function that C++ may copy, keep in the gradient graph and drop without the GIL.
class Callable {
 public:
  explicit Callable(nb::handle function) : function_(function.inc_ref().ptr(), release) {}

  template <class... Arguments>
  nb::object operator()(Arguments&&... arguments) const {
    return nb::handle(function_.get())(std::forward<Arguments>(arguments)...);
  }

 private:
  static void release(PyObject* function) {
    if (!nb::is_alive()) return;
    const nb::gil_scoped_acquire gil;
    Py_DECREF(function);
  }

  std::shared_ptr<PyObject> function_;
};

}  // namespace argand::python
