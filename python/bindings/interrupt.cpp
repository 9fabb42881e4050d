#include "core/interrupt.hpp"

#include <pthread.h>

#include <csignal>
#include <exception>

#include "bindings.hpp"

namespace argand::python {
namespace {

/// From `_signal`, whose functions run no bytecode, unlike `signal`'s.
nb::handle get_signal_handler;
nb::handle default_interrupt_handler;
unsigned long main_thread = 0;

/// A program's own handler might use tensors that are in the middle of an op, and might not mean to
/// stop it. So only the default's effect is had early, and any other runs when the op returns.
bool take_ctrl_c() {
  // Only the main thread gets signals, so no other waits for the GIL.
  if (PyThread_get_thread_ident() != main_thread) return false;
  const nb::gil_scoped_acquire gil;
  return get_signal_handler(SIGINT).is(default_interrupt_handler) && PyOS_InterruptOccurred() != 0;
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  const nb::module_ signal = nb::module_::import_("_signal");
  get_signal_handler = nb::getattr(signal, "getsignal").release();
  default_interrupt_handler = nb::getattr(signal, "default_int_handler").release();
  const nb::object thread = nb::module_::import_("threading").attr("main_thread")();
  main_thread = nb::cast<unsigned long>(thread.attr("ident"));
  pthread_atfork(nullptr, nullptr, [] { main_thread = PyThread_get_thread_ident(); });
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
