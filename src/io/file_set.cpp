#include "io/file_set.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "core/host_lock.hpp"
#include "io/json.hpp"

namespace argand::io {
namespace {

namespace fs = std::filesystem;

/// Makes saves to one head take turns, where the file system has locks.
class CommitLock {
 public:
  explicit CommitLock(fs::path path) : path_(std::move(path)) {
    // The last holder removes the file, perhaps after we opened it.
    do {
      file_ = Descriptor(open(path_.c_str(), O_CREAT | O_RDWR | O_CLOEXEC | O_NOFOLLOW, 0666));
      while (flock(file_.number(), LOCK_EX) != 0) {
        if (errno != EINTR) return;
      }
    } while (!file_.is_at(path_.c_str()));
  }
  CommitLock(const CommitLock&) = delete;
  CommitLock& operator=(const CommitLock&) = delete;
  ~CommitLock() {
    unlink(path_.c_str());
    flock(file_.number(), LOCK_UN);
  }

 private:
  fs::path path_;
  Descriptor file_;
};

void write_text(StagedFile& file, std::string_view text) {
  file.write(0, std::as_bytes(std::span(text)));
  file.sync();
}

/// Points the head at second names of the new data files, which frees their proper names.
void redirect_head(const std::deque<StagedFile>& files, const Head& head, const fs::path& folder,
                   std::string_view prefix) {
  std::vector<std::string> aliases(files.size());
  for (std::string& alias : aliases) alias = unique_name(prefix);
  StagedFile interim(head.path);
  write_text(interim, head.redirect(aliases));
  for (std::size_t i = 0; i < files.size(); ++i) files[i].link_as(folder / aliases[i]);
  sync_folder(folder);
  interim.commit();
}

/// The save has succeeded by now, so a file that stays is no error.
void remove_matching(const fs::path& folder, FunctionRef<bool(const std::string&)> matches) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    if (matches(entry->path().filename())) unlink(entry->path().c_str());
  }
}

}  // namespace

void commit_file_set(std::deque<StagedFile>& files, const Head& head, const fs::path& predecessor) {
  const WithoutHostLock unlocked;
  StagedFile final_head(head.path, predecessor);
  write_text(final_head, head.text);
  for (StagedFile& file : files) file.sync();

  const fs::path folder = head.path.parent_path();
  const std::string stem = text_of(".argand-", std::hash<std::string>{}(head.path.filename()));
  const std::string alias_prefix = stem + "-";
  const CommitLock lock(folder / (stem + ".lock"));
  const bool replaces = access(head.path.c_str(), F_OK) == 0;
  if (replaces) redirect_head(files, head, folder, alias_prefix);
  for (StagedFile& file : files) file.commit();
  final_head.commit();
  if (replaces) {
    remove_matching(folder, [&](const std::string& name) {
      return name.starts_with(alias_prefix) || head.is_stale(name);
    });
  }
}

Contents open_file_set(const fs::path& head, FunctionRef<Contents(const Source&)> open_files) {
  constexpr int max_attempts = 100;
  for (int attempt = 0; attempt < max_attempts; ++attempt) {
    const auto source = FileSource::open(head);
    try {
      Contents contents = open_files(*source);
      if (!source->is_replaced()) return contents;
    } catch (const Error&) {
      if (!source->is_replaced()) throw;
    }
  }
  fail(head.native(), "another process keeps replacing it");
}

bool has_controls(std::string_view name) {
  return std::ranges::any_of(name, [](unsigned char c) { return c < ' '; });
}

std::unique_ptr<Source> open_member(const Source& head, std::string_view name) {
  const fs::path relative(name);
  if (name.empty() || has_controls(name) || relative.is_absolute() ||
      std::find(relative.begin(), relative.end(), "..") != relative.end()) {
    fail(head.name(), "it names ", cited(name), ", which is not a file within its folder");
  }
  try {
    return FileSource::open(fs::path(head.name()).parent_path() / relative);
  } catch (const FileError& error) {
    throw FileError(text_of(error.what(), " (", head.name(), " needs it)"), error.code());
  }
}

}  // namespace argand::io
