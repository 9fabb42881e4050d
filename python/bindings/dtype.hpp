#pragma once

#include <nanobind/nanobind.h>

namespace argand::python {

/// Comes before all other bindings, whose default arguments may be dtypes.
void bind_dtypes(nanobind::module_& module);

}  // namespace argand::python
