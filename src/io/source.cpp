#include "io/source.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

#include "core/host_lock.hpp"

namespace argand::io {

std::string Source::text(std::int64_t offset, std::int64_t bytes) const {
  std::string result(std::clamp<std::int64_t>(size() - offset, 0, bytes), '\0');
  read(offset, reinterpret_cast<std::byte*>(result.data()), std::ssize(result));
  return result;
}

std::unique_ptr<FileSource> FileSource::open(const std::string& path) {
  // Without O_NONBLOCK, a pipe would wait for a writer before it could be refused.
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file.is_open() || fstat(file.number(), &status) != 0) fail_system(path);
  require_regular(path, status);
  return std::make_unique<FileSource>(path, status.st_size, std::move(file));
}

void FileSource::read(std::int64_t offset, std::byte* out, std::int64_t bytes) const {
  constexpr std::int64_t largest_call = 1 << 30;
  const WithoutHostLock unlocked;
  for (std::int64_t done = 0; done < bytes;) {
    const ssize_t got =
        pread(file_.number(), out + done, std::min(bytes - done, largest_call), offset + done);
    if (got < 0 && errno != EINTR) fail_system(name());
    if (got == 0) {
      fail(name(), "it was truncated while open: it had ", size(), " bytes, and now has at most ",
           offset + done);
    }
    done += std::max<std::int64_t>(got, 0);
  }
}

std::shared_ptr<std::byte> FileSource::map() const {
  const std::lock_guard lock(mapping_mutex_);
  if (!mapping_) {
    void* start = mmap(nullptr, size(), PROT_READ, MAP_PRIVATE, file_.number(), 0);
    if (start == MAP_FAILED) fail_system(name());
    mapping_.reset(static_cast<std::byte*>(start),
                   [bytes = size()](std::byte* mapped) { munmap(mapped, bytes); });
  }
  return mapping_;
}

void MemorySource::read(std::int64_t offset, std::byte* out, std::int64_t bytes) const {
  if (bytes > 0) std::copy_n(data_ + offset, bytes, out);
}

}  // namespace argand::io
