#include "autograd/pin.hpp"

#include <mutex>

#include "argand/cast.hpp"
#include "core/tensor_impl.hpp"
#include "engine/queue.hpp"

namespace argand::autograd {

std::shared_ptr<Pin> Pin::of(const std::shared_ptr<Storage>& storage) {
  std::shared_ptr<StorageWatcher> pin = storage->watcher();
  if (pin == nullptr) pin = storage->watcher(std::make_shared<Pin>(storage));
  return std::static_pointer_cast<Pin>(std::move(pin));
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
  const Tensor bytes = copy(make_tensor({original, 0, DType::uint8, {original->bytes()}, {1}}));
  engine::settle(*original, true);
  const std::lock_guard lock(lock_);
  --storage_->tensors;
  storage_ = view_of(bytes).storage;
  ++storage_->tensors;
  version_ = storage_->version;
}

}  // namespace argand::autograd
