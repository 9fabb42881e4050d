#include "argand/runtime.hpp"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "argand/error.hpp"
#include "bindings.hpp"
#include "engine/queue.hpp"

namespace argand::python {

ARGAND_BINDINGS(module, tensor) {
  nb::class_<MemoryStats>(module, "MemoryStats",
                          "Bytes of one device's memory taken from Argand's allocator.")
      .def_ro("in_use", &MemoryStats::in_use)
      .def_ro("peak", &MemoryStats::peak, "The most in use since the start or `reset_peak_memory`.")
      .def_ro("cached", &MemoryStats::cached, "Freed, and kept for reuse.");
  const nb::exception<DeviceError> device_error(
      module, "DeviceError",
      nb::make_tuple(nb::handle(PyExc_RuntimeError), nb::handle(PyExc_ValueError)));
  device_error.attr("__doc__") = "A device cannot be used here, or it failed.";
  module.attr("__version__") = version();
  module.def("num_threads", num_threads, "How many threads kernels use.")
      .def("set_num_threads", set_num_threads, "count"_a, "Sets how many threads kernels use.")
      .def("isa", isa,
           "The instruction set that CPU kernels run on. ARGAND_ISA overrides the widest.")
      .def("available_isas", available_isas,
           "The instruction sets that this build and this CPU both have.")
      .def("memory_stats", memory_stats, "device"_a = Device::cpu, "How much memory tensors use.")
      .def("devices", devices, "The names of the devices that can be used here.")
      .def("synchronize", synchronize, "device"_a,
           "Waits until the device has done all the work that it has been given.")
      .def("reset_peak_memory", reset_peak_memory,
           "Starts `memory_stats().peak` again from what is in use.")
      .def("empty_cache", empty_cache, "Returns every device's cached memory to the system.")
      .def("set_cache_limit", set_cache_limit, "bytes"_a,
           "Bounds the freed host memory that is kept for reuse.")
      .def("_begin_fusing", engine::begin_fusing)
      .def("_end_fusing", engine::end_fusing);
}

}  // namespace argand::python
