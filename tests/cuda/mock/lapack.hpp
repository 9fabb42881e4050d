#pragma once

#include <cstdint>
#include <cstdlib>
#include <map>
#include <string>
#include <type_traits>

#include "toolkit.hpp"

// NVIDIA defines its dense routines as those of BLAS and LAPACK. So the mocks hand their arguments
// to SciPy's, whose conventions owe nothing to our reading of the manual.

extern "C" {
int PyGILState_Ensure();
void PyGILState_Release(int state);
void* PyImport_ImportModule(const char* name);
void* PyObject_GetAttrString(void* object, const char* name);
void* PyDict_GetItemString(void* dictionary, const char* key);
const char* PyCapsule_GetName(void* capsule);
void* PyCapsule_GetPointer(void* capsule, const char* name);
}

namespace mock {

using argand::DType;
using std::int64_t;

inline DType dtype_of(int type) {
  if (type == constants::real_32) return DType::float32;
  if (type == constants::real_64) return DType::float64;
  return type == constants::complex_32 ? DType::complex64 : DType::complex128;
}

inline bool is_aligned(const void* data, DType dtype) {
  return data != nullptr && reinterpret_cast<std::uintptr_t>(data) % itemsize(dtype) == 0;
}

inline std::byte* advanced(const void* first, int64_t elements, DType dtype) {
  return static_cast<std::byte*>(const_cast<void*>(first)) + elements * itemsize(dtype);
}

inline char fill_letter(int fill) { return fill == constants::lower_triangle ? 'L' : 'U'; }

inline void* find_routine(const std::string& name) {
  static std::map<std::string, void*> found;
  if (found.contains(name)) return found[name];
  const int state = PyGILState_Ensure();
  for (const char* library : {"scipy.linalg.cython_blas", "scipy.linalg.cython_lapack"}) {
    void* module = PyImport_ImportModule(library);
    if (module == nullptr) std::abort();
    void* capsule =
        PyDict_GetItemString(PyObject_GetAttrString(module, "__pyx_capi__"), name.c_str());
    if (capsule != nullptr) found[name] = PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
  }
  PyGILState_Release(state);
  return found.at(name);
}

/// Fortran takes letters and 32-bit integers by reference.
struct Reference {
  template <class T>
  explicit Reference(T value) {
    if constexpr (std::is_pointer_v<T>) {
      pointer = value;
    } else {
      number = static_cast<int>(value);
    }
  }

  int number = 0;
  const void* pointer = &number;
};

/// `name` lacks the letter of its precision.
template <class... Arguments>
void lapack(const char* name, DType dtype, Arguments... arguments) {
  void* routine =
      find_routine(argand::cuda::for_dtype(dtype, 's', 'd', 'c', 'z') + std::string(name));
  using Routine = void (*)(std::conditional_t<true, const void*, Arguments>...);
  reinterpret_cast<Routine>(routine)(Reference(arguments).pointer...);
}

/// Expands `X(letter, dtype)` for each precision.
#define MOCK_PRECISIONS(X) \
  X(S, DType::float32) X(D, DType::float64) X(C, DType::complex64) X(Z, DType::complex128)

}  // namespace mock
