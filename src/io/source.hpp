#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>

#include "io/descriptor.hpp"

namespace argand::io {

/// Bytes to read tensors from.
class Source {
 public:
  virtual ~Source() = default;

  /// What an error calls it.
  const std::string& name() const { return name_; }
  std::int64_t size() const { return size_; }

  /// The range must lie within `size()`.
  virtual void read(std::int64_t offset, std::byte* out, std::int64_t bytes) const = 0;
  /// Whether it must be read by the calling thread, and is quick only from front to back.
  virtual bool is_stream() const { return false; }
  /// All of it, mapped read-only; null if it is not a file.
  virtual std::shared_ptr<std::byte> map() const { return nullptr; }

  /// As much of the range as exists.
  std::string text(std::int64_t offset, std::int64_t bytes) const;

 protected:
  Source(std::string name, std::int64_t size) : name_(std::move(name)), size_(size) {}

 private:
  std::string name_;
  std::int64_t size_;
};

class FileSource final : public Source {
 public:
  static std::unique_ptr<FileSource> open(const std::string& path);
  FileSource(const std::string& path, std::int64_t size, Descriptor file)
      : Source(path, size), file_(std::move(file)) {}

  void read(std::int64_t offset, std::byte* out, std::int64_t bytes) const override;
  std::shared_ptr<std::byte> map() const override;

  /// Whether its path has since come to name another file.
  bool is_replaced() const { return !file_.is_at(name().c_str()); }

 private:
  Descriptor file_;
  mutable std::mutex mapping_mutex_;
  mutable std::shared_ptr<std::byte> mapping_;
};

/// Borrowed memory.
class MemorySource final : public Source {
 public:
  explicit MemorySource(std::span<const std::byte> bytes)
      : Source("<bytes>", std::ssize(bytes)), data_(bytes.data()) {}

  void read(std::int64_t offset, std::byte* out, std::int64_t bytes) const override;

 private:
  const std::byte* data_;
};

}  // namespace argand::io
