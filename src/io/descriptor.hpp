#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "core/fail.hpp"

namespace argand::io {

/// Throws `FileError` for a system call's failure.
[[noreturn]] inline void fail_system(std::string_view subject, int code = errno) {
  throw FileError(text_of(subject, ": ", std::generic_category().message(code)), code);
}

/// Owns a file descriptor, or the negative result of a failed `open`.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  int number() const { return number_; }
  bool is_open() const { return number_ >= 0; }

  /// Whether `path` still names this file.
  bool is_at(const char* path) const {
    struct stat ours{};
    struct stat named{};
    return fstat(number_, &ours) == 0 && stat(path, &named) == 0 && ours.st_dev == named.st_dev &&
           ours.st_ino == named.st_ino;
  }

 private:
  int number_;
};

/// Throws unless `status` is that of a regular file.
inline void require_regular(std::string_view path, const struct stat& status) {
  if (S_ISDIR(status.st_mode)) fail_system(path, EISDIR);
  if (!S_ISREG(status.st_mode)) fail(path, "it is a pipe or a device, not a regular file");
}

}  // namespace argand::io
