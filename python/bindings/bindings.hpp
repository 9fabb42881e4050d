#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>

#include <optional>

#include "argand/tensor.hpp"

namespace nb = nanobind;

namespace argand::python {

using namespace nb::literals;

using TensorClass = nb::class_<Tensor>;
using BindFunction = void (*)(nb::module_&, TensorClass&);

/// Has `bind` called when the module is imported.
bool register_bindings(BindFunction bind) noexcept;

/// A sub-namespace such as `argand._core.fft`. Several files may add to one.
inline nb::module_ submodule(nb::module_& module, const char* name) {
  return module.def_submodule(name);
}

/// `argand.asarray`.
Tensor as_tensor(nb::handle object, std::optional<DType> dtype = {}, std::optional<bool> copy = {});

/// Whether an argument that wants a tensor takes `object`: a number, a sequence or an array.
bool is_array_like(nb::handle object) noexcept;

/// The tensor that `object` is, or null.
const Tensor* tensor_in(nb::handle object) noexcept;

/// A new Python object for `tensor`, or null with an error set.
PyObject* new_reference(Tensor&& tensor) noexcept;

/// What an argument stands for. Each throws an error that quotes a bad one.
DType dtype_argument(nb::handle object);
Device device_argument(nb::handle object);

// What the casters below do. Each returns false, with no Python error set, if it cannot.
bool load(nb::handle object, bool convert, double& number) noexcept;
bool load(nb::handle object, bool convert, Scalar& number) noexcept;
bool load(nb::handle object, bool convert, DType& dtype) noexcept;
bool load(nb::handle object, bool convert, Device& device) noexcept;
bool load(nb::handle object, bool convert, Dims& dims) noexcept;
nb::object to_python(double number);
nb::object to_python(const Scalar& number);
nb::object to_python(DType dtype);
nb::object to_python(Device device);
nb::object to_python(const Dims& dims);

}  // namespace argand::python

/// Begins the body of a file's bindings, in which `module` and the class `tensor` can be added to.
/// Its names are numbered, since files are compiled together, and it is cold, since it runs once.
#define ARGAND_BINDINGS(module, tensor) ARGAND_NUMBERED_BINDINGS(__COUNTER__, module, tensor)
#define ARGAND_NUMBERED_BINDINGS(number, ...) ARGAND_DEFINE_BINDINGS(number, __VA_ARGS__)
#define ARGAND_DEFINE_BINDINGS(number, module, tensor)                      \
  [[gnu::cold]] static void bind_##number(nb::module_&, TensorClass&);      \
  static const bool registered_##number = register_bindings(bind_##number); \
  static void bind_##number([[maybe_unused]] nb::module_&(module),          \
                            [[maybe_unused]] TensorClass&(tensor))

namespace nanobind::detail {

template <class T>
struct argand_caster {
  NB_TYPE_CASTER(T, const_name("object"))

  bool from_python(handle object, uint32_t flags, cleanup_list* /*cleanup*/) noexcept {
    return argand::python::load(object, (flags & cast_flags::convert) != 0, value);
  }
  static handle from_cpp(const T& value, rv_policy /*policy*/, cleanup_list* /*cleanup*/) noexcept {
    return argand::python::to_python(value).release();
  }
};

/// The usual one searches two tables for each result, which is a tenth of the cost of a view.
template <>
struct type_caster<argand::Tensor> : type_caster_base<argand::Tensor> {
  template <class T>
  static handle from_cpp(T&& value, rv_policy policy, cleanup_list* cleanup) noexcept {
    if constexpr (std::is_same_v<T, argand::Tensor>) {
      return argand::python::new_reference(std::forward<T>(value));
    } else {
      return type_caster_base::from_cpp(std::forward<T>(value), policy, cleanup);
    }
  }
};

/// The usual one takes whatever has `__float__`, and so would drop a gradient or an imaginary part.
template <>
struct type_caster<double> : argand_caster<double> {
  static constexpr auto Name = const_name("float");
};

template <>
struct type_caster<argand::Scalar> : argand_caster<argand::Scalar> {
  static constexpr auto Name = const_name("complex");
};

/// Throws for a bad argument, which says more than a list of overloads does.
template <class T, T (*argument)(handle)>
struct naming_caster : argand_caster<T> {
  bool from_python(handle object, uint32_t flags, cleanup_list* /*cleanup*/) {
    if (argand::python::load(object, false, this->value)) return true;
    if ((flags & cast_flags::convert) == 0) return false;
    this->value = argument(object);
    return true;
  }
};

/// The usual caster of an optional cannot pass an exception on.
template <class T>
struct optional_naming_caster : optional_caster<std::optional<T>> {
  bool from_python(handle object, uint32_t flags, cleanup_list* cleanup) {
    if (object.is_none()) return true;
    make_caster<T> caster;
    if (!caster.from_python(object, flags, cleanup)) return false;
    this->value = caster.value;
    return true;
  }
};

/// Takes Argand's dtypes, NumPy's and names.
template <>
struct type_caster<argand::DType> : naming_caster<argand::DType, argand::python::dtype_argument> {
  static constexpr auto Name = io_name("argand._core.DType | str", "argand._core.DType");
};
template <>
struct type_caster<std::optional<argand::DType>> : optional_naming_caster<argand::DType> {};

template <>
struct type_caster<argand::Device>
    : naming_caster<argand::Device, argand::python::device_argument> {
  static constexpr auto Name = const_name("str");
};
template <>
struct type_caster<std::optional<argand::Device>> : optional_naming_caster<argand::Device> {};

/// Takes one integer or a sequence of them.
template <>
struct type_caster<argand::Dims> : argand_caster<argand::Dims> {
  static constexpr auto Name = io_name("int | collections.abc.Sequence[int]", "tuple[int, ...]");
};

/// Python's own numbers are weak. Anything else becomes a tensor.
template <>
struct type_caster<argand::Operand> {
  using Value = argand::Operand;
  static constexpr auto Name = const_name("argand._core.Tensor | complex");
  template <class T>
  using Cast = Value;
  template <class T>
  static constexpr bool can_cast() {
    return true;
  }

  bool from_python(handle object, uint32_t flags, cleanup_list* cleanup) noexcept;
  explicit operator Value() const { return tensor != nullptr ? Value(*tensor) : Value(number); }

  const argand::Tensor* tensor = nullptr;
  argand::Tensor converted;
  argand::Scalar number;
};

}  // namespace nanobind::detail
