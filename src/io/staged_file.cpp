#include "io/staged_file.hpp"

#include <fcntl.h>
#include <sys/random.h>

#include <algorithm>
#include <cstdio>

#include "core/host_lock.hpp"

namespace argand::io {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t writeback_bytes = 8 << 20;
constexpr std::string_view temporary_prefix = ".argand-unfinished-";

/// The file that writing to `path` would change or create.
fs::path follow_symlinks(const fs::path& path) {
  constexpr int max_links = 40;
  std::error_code error;
  fs::path target = fs::absolute(path, error);
  if (error) fail_system(path.native(), ENOENT);
  for (int links = 0; links < max_links; ++links) {
    const fs::path next = fs::read_symlink(target, error);
    if (error) return target;
    target = target.parent_path() / next;
  }
  fail_system(path.native(), ELOOP);
}

/// A file with no name that can later be given one, where the system has such files.
Descriptor open_unnamed([[maybe_unused]] const fs::path& folder, [[maybe_unused]] mode_t mode) {
#ifdef O_TMPFILE
  if (access("/proc/self/fd", X_OK) == 0) {
    return Descriptor(open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode));
  }
#endif
  return Descriptor();
}

/// Lets the disk work while the rest is being written, so that little is left for `fsync`.
void start_writeback([[maybe_unused]] const Descriptor& file, [[maybe_unused]] std::int64_t begin,
                     [[maybe_unused]] std::int64_t end) {
#ifdef SYNC_FILE_RANGE_WRITE
  sync_file_range(file.number(), begin, end - begin, SYNC_FILE_RANGE_WRITE);
#endif
}

/// Only root may give a file away, but its group can often be kept.
bool copy_owner(const Descriptor& file, const struct stat& old) {
  return fchown(file.number(), old.st_uid, old.st_gid) == 0 ||
         fchown(file.number(), static_cast<uid_t>(-1), old.st_gid) == 0;
}

/// Whether there is a file at `path`. Throws if there is one that may not be replaced.
bool find_replaceable(const fs::path& path, struct stat& status) {
  if (stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT) fail_system(path.native());
    return false;
  }
  require_regular(path.native(), status);
  if (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) fail_system(path.native());
  return true;
}

}  // namespace

StagedFile::StagedFile(const fs::path& path, const fs::path& predecessor)
    : subject_(path), target_(follow_symlinks(path)) {
  struct stat old{};
  const bool replaces = find_replaceable(path, old) || find_replaceable(predecessor, old);
  const mode_t mode = replaces ? 0600 : 0666;
  file_ = open_unnamed(target_.parent_path(), mode);
  if (!file_.is_open()) {
    temporary_ = target_.parent_path() / unique_name(temporary_prefix);
    file_ = Descriptor(open(temporary_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode));
    if (!file_.is_open()) fail_system(subject_);
  }
  if (replaces) {
    // Both fail on file systems that have no owners or modes to keep.
    copy_owner(file_, old);
    fchmod(file_.number(), old.st_mode & 07777U);
  }
}

StagedFile::~StagedFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void StagedFile::write(std::int64_t offset, std::span<const std::byte> bytes) {
  const WithoutHostLock unlocked;
  if (offset != run_end_) run_begin_ = run_end_ = offset;
  while (!bytes.empty()) {
    const ssize_t written = pwrite(file_.number(), bytes.data(),
                                   std::min(std::ssize(bytes), writeback_bytes), run_end_);
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) fail_system(subject_, written < 0 ? errno : ENOSPC);
    bytes = bytes.subspan(written);
    run_end_ += written;
    if (run_end_ - run_begin_ >= writeback_bytes) {
      start_writeback(file_, std::exchange(run_begin_, run_end_), run_end_);
    }
  }
}

void StagedFile::sync() {
  const WithoutHostLock unlocked;
  if (fsync(file_.number()) != 0) fail_system(subject_);
}

bool StagedFile::link_as(const fs::path& name) const {
  const std::string self =
      temporary_.empty() ? text_of("/proc/self/fd/", file_.number()) : temporary_.native();
  return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void StagedFile::commit() {
  const WithoutHostLock unlocked;
  sync();
  if (temporary_.empty()) {
    fs::path name = target_.parent_path() / unique_name(temporary_prefix);
    if (!link_as(name)) fail_system(subject_);
    temporary_ = std::move(name);
  }
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_system(subject_);
  temporary_.clear();
  sync_folder(target_.parent_path());
}

std::string unique_name(std::string_view prefix) {
  std::uint64_t random = 0;
  if (getentropy(&random, sizeof random) != 0) fail_system("getentropy");
  return text_of(prefix, random);
}

void sync_folder(const fs::path& folder) {
  // A folder may be writable but unreadable, and some file systems cannot sync one.
  const Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (opened.is_open() && fsync(opened.number()) != 0 && errno != EINVAL && errno != ENOTSUP) {
    fail_system(folder.native());
  }
}

}  // namespace argand::io
