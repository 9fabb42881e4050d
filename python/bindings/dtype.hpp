#pragma once

#include <nanobind/nanobind.h>

#include "argand/device.hpp"
#include "argand/dtype.hpp"

namespace argand::python {

/// Comes before all other bindings, whose default arguments may be dtypes.
void bind_dtypes(nanobind::module_& module);

/// What an argument stands for. Each throws an error that quotes a bad one.
DType dtype_argument(nanobind::handle object);
Device device_argument(nanobind::handle object);

}  // namespace argand::python
