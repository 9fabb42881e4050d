#include "core/interrupt.hpp"

#include <csignal>
#include <exception>

#include "bindings.hpp"

namespace argand::python {
namespace {

/// From `_signal`, whose functions run no bytecode, unlike `signal`'s.
nb::handle get_signal_handler;
nb::handle default_interrupt_handler;

/// A program's own handler might use tensors that are in the middle of an op, and might not mean to
/// stop it. So only the default's effect is had early, and any other runs when the op returns.
bool take_ctrl_c() {
  return PyGILState_Check() != 0 && get_signal_handler(SIGINT).is(default_interrupt_handler) &&
         PyOS_InterruptOccurred() != 0;
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  const nb::module_ signal = nb::module_::import_("_signal");
  get_signal_handler = nb::getattr(signal, "getsignal").release();
  default_interrupt_handler = nb::getattr(signal, "default_int_handler").release();
  take_interrupt_request = take_ctrl_c;
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Interrupted&) {
      PyErr_SetNone(PyExc_KeyboardInterrupt);
    }
  });
}

}  // namespace argand::python
