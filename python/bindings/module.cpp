#include <unistd.h>

#include <cstring>
#include <exception>
#include <vector>

#include "argand/error.hpp"
#include "argand/runtime.hpp"
#include "bindings.hpp"
#include "core/host_lock.hpp"
#include "dtype.hpp"
#include "exchange.hpp"

namespace argand::python {
namespace {

std::vector<BindFunction>& bind_functions() {
  static std::vector<BindFunction> functions;
  return functions;
}

/// A message can quote a file's bytes, which need not be UTF-8.
nb::object message_of(const Error& error) {
  const auto size = static_cast<Py_ssize_t>(std::strlen(error.what()));
  return nb::steal(PyUnicode_DecodeUTF8(error.what(), size, "backslashreplace"));
}

void translate(const std::exception_ptr& thrown, void* axis_error) {
  const auto raise = [](void* type, const Error& error) {
    PyErr_SetObject(static_cast<PyObject*>(type), message_of(error).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const FileError& error) {
    // OSError picks the subclass for the code, such as FileNotFoundError.
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code(), message_of(error)).ptr());
  } catch (const AxisError& error) {
    raise(axis_error, error);
  } catch (const ValueError& error) {
    raise(PyExc_ValueError, error);
  } catch (const TypeError& error) {
    raise(PyExc_TypeError, error);
  } catch (const IndexError& error) {
    raise(PyExc_IndexError, error);
  } catch (const OverflowError& error) {
    raise(PyExc_OverflowError, error);
  } catch (const MemoryError& error) {
    raise(PyExc_MemoryError, error);
  } catch (const Error& error) {
    raise(PyExc_RuntimeError, error);
  }
}

/// At exit, Python ends a daemon thread by unwinding its stack from here, which would run
/// destructors without the GIL. The thread sleeps instead, as it does from Python 3.14 on.
void reacquire_gil(void* state) {
  try {
    PyEval_RestoreThread(static_cast<PyThreadState*>(state));
  } catch (...) {
    while (true) pause();
  }
}

void bind_errors(nb::module_& module) {
  const nb::tuple bases =
      nb::make_tuple(nb::handle(PyExc_ValueError), nb::handle(PyExc_IndexError));
  PyObject* axis_error = PyErr_NewExceptionWithDoc(
      "argand._core.AxisError", "An axis is out of range.", bases.ptr(), nullptr);
  module.attr("AxisError") = nb::handle(axis_error);
  nb::register_exception_translator(translate, axis_error);
}

/// The package's own modules of the same names take the submodules' places.
void list_exports(nb::module_& module) {
  nb::list names;
  for (const auto [name, value] : nb::cast<nb::dict>(module.attr("__dict__"))) {
    if (nb::str(name).c_str()[0] != '_' && !PyModule_Check(value.ptr())) names.append(name);
  }
  module.attr("__all__") = names;
}

}  // namespace

bool register_bindings(BindFunction bind) noexcept {
  bind_functions().push_back(bind);
  return true;
}

}  // namespace argand::python

NB_MODULE(_core, module) {
  using namespace argand;
  using namespace argand::python;
  // A bad ARGAND_ISA or ARGAND_NUM_THREADS is reported here, not by the first op.
  isa();
  num_threads();
  // Tensors in a daemon thread's frames or in another extension's caches may outlive the module.
  nb::set_leak_warnings(false);
  host_lock.release = []() -> void* {
    return PyGILState_Check() != 0 ? PyEval_SaveThread() : nullptr;
  };
  host_lock.reacquire = reacquire_gil;

  bind_errors(module);
  bind_dtypes(module);
  TensorClass tensor(module, "Tensor", "A strided, mutable array. Make one with `asarray`.",
                     nb::type_slots(buffer_slots()), nb::is_weak_referenceable(), nb::pooled());
  for (const BindFunction bind : bind_functions()) bind(module, tensor);
  list_exports(module);
}
