#include "core/storage.hpp"

#include <mutex>

namespace argand {

std::shared_ptr<StorageWatcher> Storage::watcher(const std::shared_ptr<StorageWatcher>& candidate) {
  const std::lock_guard lock(watcher_lock_);
  if (std::shared_ptr<StorageWatcher> current = watcher_.lock()) return current;
  watcher_ = candidate;
  watched_ = candidate != nullptr;
  return candidate;
}

void Storage::notify(StorageWatcher::Change change) {
  const std::shared_ptr<StorageWatcher> current = watcher();
  if (current == nullptr) return;
  current->before(change);
  const std::lock_guard lock(watcher_lock_);
  watcher_.reset();
  watched_ = false;
}

}  // namespace argand
