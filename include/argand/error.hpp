#pragma once

#include <stdexcept>
#include <string>

namespace argand {

/// The base of Argand's exceptions. A message names the operation or file, the values and the
/// cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A shape, a size, an option or a file's content is wrong.
class ValueError : public Error {
 public:
  using Error::Error;
};

/// The operation has no meaning for a dtype.
class TypeError : public Error {
 public:
  using Error::Error;
};

/// An index is out of range.
class IndexError : public Error {
 public:
  using Error::Error;
};

/// An axis is out of range. In Python it is both a `ValueError` and an `IndexError`.
class AxisError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// A value does not fit the type asked for.
class OverflowError : public Error {
 public:
  using Error::Error;
};

/// Memory could not be allocated.
class MemoryError : public Error {
 public:
  using Error::Error;
};

/// A device cannot be used here, or it failed. In Python it is also a `RuntimeError`.
class DeviceError : public ValueError {
 public:
  using ValueError::ValueError;
};

/// The operating system refused a file operation.
class FileError : public Error {
 public:
  FileError(const std::string& message, int code) : Error(message), code_(code) {}

  /// The `errno` value.
  int code() const { return code_; }

 private:
  int code_;
};

}  // namespace argand
