#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <optional>

#include "argand/tensor.hpp"
#include "core/storage.hpp"

namespace argand::python {

/// The buffer protocol, through which NumPy views a tensor's memory.
PyType_Slot* buffer_slots();

/// Marks a storage as visible to another library for as long as it lives, and holds the layout
/// that the library is given pointers to.
struct Export {
  Export(const Tensor& memory, Shape lengths, Strides steps);
  Export(const Export&) = delete;
  Export& operator=(const Export&) = delete;
  ~Export() { storage->end_export(); }

  std::shared_ptr<Storage> storage;
  Shape shape;
  Strides strides;
};

struct Imported {
  Tensor tensor;
  /// Whether it views memory that its source still shows.
  bool is_shared;
};

/// From an object with `__dlpack__`, or a capsule.
Imported import_dlpack(nanobind::handle object, bool to_cpu, std::optional<bool> copy);

/// Regular nested lists or tuples of Python's own numbers, which take less time to read than NumPy
/// takes to call. Nothing for any other object, or if making them `wanted` needs checks.
std::optional<Tensor> read_numbers(nanobind::handle items, std::optional<DType> wanted);

/// The stack of nested lists or tuples, or nothing unless they hold a tensor. Numbers are weak.
std::optional<Tensor> stack_nested(nb::handle items, std::optional<DType> dtype);

/// The memory of an object with a contiguous buffer, as a row of uint8.
Tensor view_bytes(nanobind::handle object);

}  // namespace argand::python
