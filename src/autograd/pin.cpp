#include "autograd/pin.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <vector>

#include "argand/cast.hpp"
#include "core/tensor_impl.hpp"
#include "engine/queue.hpp"

namespace argand::autograd {
namespace {

/// The copy is complete on return, so the original may be handed to a writer.
Tensor copy_of_bytes(const std::shared_ptr<Storage>& storage) {
  Tensor bytes = copy(make_tensor({storage, 0, DType::uint8, {storage->bytes()}, {1}}));
  engine::settle(*storage, true);
  return bytes;
}

bool same_bytes(const Storage& a, const Storage& b) {
  return a.device() == Device::cpu && b.device() == Device::cpu && a.bytes() == b.bytes() &&
         std::memcmp(a.data(), b.data(), a.bytes()) == 0;
}

}  // namespace

std::shared_ptr<Pin> Pin::of(const std::shared_ptr<Storage>& storage) {
  std::shared_ptr<StorageWatcher> pin = storage->watcher();
  if (pin == nullptr) pin = storage->watcher(std::make_shared<Pin>(storage));
  return std::static_pointer_cast<Pin>(std::move(pin));
}

std::shared_ptr<Pin> Pin::on_copy_of(const std::shared_ptr<Storage>& storage) {
  struct Copy {
    const std::byte* source;
    std::weak_ptr<Pin> pin;
  };
  constexpr std::size_t remembered = 64;
  thread_local std::vector<Copy> recent;
  const auto found = std::ranges::find(recent, storage->data(), &Copy::source);
  if (found != recent.end()) {
    std::shared_ptr<Pin> pin = found->pin.lock();
    const std::shared_ptr<Storage> held = pin != nullptr ? pin->storage() : nullptr;
    if (held != nullptr && same_bytes(*held, *storage)) return pin;
    recent.erase(found);
  }
  std::shared_ptr<Pin> pin = of(view_of(copy_of_bytes(storage)).storage);
  if (recent.size() == remembered) recent.erase(recent.begin());
  recent.push_back({storage->data(), pin});
  return pin;
}

// It counts as a tensor, so that fusion stores the values and does not reuse their memory.
Pin::Pin(std::shared_ptr<Storage> storage)
    : storage_(std::move(storage)), version_(storage_->version) {
  ++storage_->tensors;
}

Pin::~Pin() { --storage_->tensors; }

std::shared_ptr<Storage> Pin::storage() {
  const std::lock_guard lock(lock_);
  return storage_->version == version_ ? storage_ : nullptr;
}

void Pin::before(Change change) {
  if (change == Change::write) overwritten_ = true;
  const std::shared_ptr<Storage> original = storage();
  if (original == nullptr || (change == Change::write && !survives_writes_)) return;
  const Tensor bytes = copy_of_bytes(original);
  const std::lock_guard lock(lock_);
  --storage_->tensors;
  storage_ = view_of(bytes).storage;
  ++storage_->tensors;
  version_ = storage_->version;
}

}  // namespace argand::autograd
