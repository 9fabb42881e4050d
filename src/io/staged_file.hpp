#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "io/descriptor.hpp"

namespace argand::io {

/// Where the bytes of a save go.
class Sink {
 public:
  virtual ~Sink() = default;
  virtual void write(std::int64_t offset, std::span<const std::byte> bytes) = 0;
};

/// A new file that takes the place of `path` at `commit`, and otherwise leaves no trace. It follows
/// symlinks, and takes the old file's mode and owner, or else the umask's mode.
class StagedFile final : public Sink {
 public:
  /// If `path` is new, `predecessor` counts as the old file.
  explicit StagedFile(const std::filesystem::path& path,
                      const std::filesystem::path& predecessor = {});
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile() override;

  int descriptor() const { return file_.number(); }

  void write(std::int64_t offset, std::span<const std::byte> bytes) override;
  /// Makes what was written durable.
  void sync();
  /// Gives it a further name. False where the file system cannot.
  bool link_as(const std::filesystem::path& name) const;
  void commit();

 private:
  std::string subject_;
  std::filesystem::path target_;
  /// Empty while the file has no name, in which case even a kill leaves nothing behind.
  std::filesystem::path temporary_;
  Descriptor file_;
  /// The latest consecutive bytes that the disk has not been asked to take.
  std::int64_t run_begin_ = 0;
  std::int64_t run_end_ = 0;
};

/// `prefix` and then digits that no other file's name has.
std::string unique_name(std::string_view prefix);

/// Makes the names in `folder` durable.
void sync_folder(const std::filesystem::path& folder);

}  // namespace argand::io
