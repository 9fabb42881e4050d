#include "argand/runtime.hpp"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "engine/queue.hpp"

namespace argand::python {

ARGAND_BINDINGS(module, tensor) {
  nb::class_<MemoryStats>(module, "MemoryStats",
                          "Bytes of host memory taken from Argand's allocator.")
      .def_ro("in_use", &MemoryStats::in_use)
      .def_ro("peak", &MemoryStats::peak, "The most in use since the start or `reset_peak_memory`.")
      .def_ro("cached", &MemoryStats::cached, "Freed, and kept for reuse.");
  module.attr("__version__") = version();
  module.def("num_threads", num_threads, "How many threads kernels use.")
      .def("set_num_threads", set_num_threads, "count"_a, "Sets how many threads kernels use.")
      .def("isa", isa,
           "The instruction set that CPU kernels run on. ARGAND_ISA overrides the widest.")
      .def("available_isas", available_isas,
           "The instruction sets that this build and this CPU both have.")
      .def("memory_stats", memory_stats, "How much memory tensors use.")
      .def("reset_peak_memory", reset_peak_memory,
           "Starts `memory_stats().peak` again from what is in use.")
      .def("empty_cache", empty_cache, "Returns cached memory to the operating system.")
      .def("set_cache_limit", set_cache_limit, "bytes"_a,
           "Bounds the freed memory that is kept for reuse.")
      .def("_begin_fusing", engine::begin_fusing)
      .def("_end_fusing", engine::end_fusing);
}

}  // namespace argand::python
