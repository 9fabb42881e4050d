#pragma once

#include <string>
#include <string_view>
#include <vector>

// NVIDIA's libraries are opened on first use, so that Argand builds and loads without them. Each
// has a table of the entry points that we call, with one row for each, as in driver.hpp:
//
//   X(name, parameter types...)
//
// Handles are `void*` and enumerations `int`. All return a status. tests/cuda/signatures.cpp checks
// the tables against the toolkit's headers.

namespace argand::cuda {

class Library {
 public:
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

  /// Throws `DeviceError` if the library is too old to have it.
  void* symbol(const char* name) const;

  /// Throws `DeviceError`, naming the call and describing the status.
  [[noreturn]] virtual void fail_call(const char* name, int status) const;

 protected:
  /// Opens the first of `files` that the loader finds, for good. Throws `DeviceError`, with `title`
  /// saying what is missing, if there is none.
  Library(std::string_view title, const std::vector<const char*>& files);
  ~Library() = default;

  virtual std::string describe(int status) const;

 private:
  std::string_view title_;
  void* handle_ = nullptr;
};

/// An entry point, whose status is checked.
template <class... Parameters>
class Call {
 public:
  Call(const Library& library, const char* name)
      : library_(library),
        name_(name),
        function_(reinterpret_cast<int (*)(Parameters...)>(library.symbol(name))) {}

  void operator()(Parameters... arguments) const { check(status_of(arguments...)); }

  /// For a caller that can deal with some failures.
  [[nodiscard]] int status_of(Parameters... arguments) const { return function_(arguments...); }
  void check(int status) const {
    if (status != 0) library_.fail_call(name_, status);
  }

 private:
  const Library& library_;
  const char* name_;
  int (*function_)(Parameters...);
};

/// Expands a table's row to a member of a `Library`.
#define ARGAND_CUDA_CALL(name, ...) Call<__VA_ARGS__> name{*this, #name};

}  // namespace argand::cuda
