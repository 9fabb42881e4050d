#include <dlfcn.h>
#include <nanobind/stl/string.h>

#include <algorithm>
#include <atomic>
#include <string>
#include <utility>

#include "bindings.hpp"
#include "core/thread_policy.hpp"

namespace argand::python {
namespace {

/// The OpenMP runtime that another library has loaded. GNU's, LLVM's and Intel's all export these.
struct OpenMp {
  void (*parallel)(void (*region)(void*), void* data, unsigned threads, unsigned flags);
  int (*thread_number)();
  int (*team_size)();
};

OpenMp openmp{};

bool find_openmp(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return false;
  const auto find = [handle]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(handle, name));
    return function != nullptr;
  };
  return find(openmp.parallel, "GOMP_parallel") &&
         find(openmp.thread_number, "omp_get_thread_num") &&
         find(openmp.team_size, "omp_get_num_threads");
}

bool run_on_openmp(int count, FunctionRef<void(int)> work) {
  std::atomic<bool> ran = false;
  auto region = [&] {
    const int index = openmp.thread_number();
    if (index >= count || openmp.team_size() < count) return;
    work(index);
    ran = true;
  };
  // The whole team starts, since GNU's runtime ends the threads that a region leaves out.
  openmp.parallel([](void* data) { (*static_cast<decltype(region)*>(data))(); }, &region, 0, 0);
  return ran;
}

/// A `with` block in which this thread has another policy.
struct ThreadScope {
  void swap() { std::swap(thread_policy(), other); }

  ThreadPolicy other;
};

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  nb::module_ exchange = submodule(module, "_exchange");
  exchange.def("find_openmp", find_openmp, "library"_a,
               "Looks for OpenMP among the dependencies of a loaded shared library.");
  nb::class_<ThreadScope>(
      exchange, "Threads",
      "A scope in which this thread's kernels use at most `limit` threads: with "
      "`on_openmp`, those of the runtime that `find_openmp` found.")
      .def(
          "__init__",
          [](ThreadScope* self, int limit, bool on_openmp) {
            new (self) ThreadScope{{std::max(limit, 1), on_openmp ? run_on_openmp : nullptr}};
          },
          "limit"_a, "on_openmp"_a = false)
      .def("__enter__", &ThreadScope::swap)
      .def("__exit__", [](ThreadScope& self, const nb::args& /*exception*/) { self.swap(); });
}

}  // namespace argand::python
