#pragma once

#include <nanobind/nanobind.h>

namespace argand::python {

/// The buffer protocol, through which NumPy views a tensor's memory.
PyType_Slot* buffer_slots();

}  // namespace argand::python
