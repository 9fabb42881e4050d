#include "autograd/closure.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/fail.hpp"
#include "core/tensor_impl.hpp"
#include "engine/observer.hpp"
#include "engine/queue.hpp"

namespace argand::autograd {
namespace {

std::size_t hash_of(Storage& storage) {
  engine::settle(storage, false);
  return std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(storage.data()), static_cast<std::size_t>(storage.bytes())});
}

class UseOfTensors final : engine::AccessObserver {
 public:
  explicit UseOfTensors(const Tensors& tensors) : tensors_(tensors) {}

  std::optional<std::size_t> used;

 private:
  void observe(Storage& storage, bool /*is_write*/) override {
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      const Storage& own = *view_of(tensors_[i]).storage;
      // Each op wraps a NumPy array anew.
      if (&own == &storage || (own.is_foreign() && own.data() == storage.data())) used = i;
    }
  }

  const Tensors& tensors_;
};

}  // namespace

class Closure::Reads final : engine::AccessObserver {
 public:
  explicit Reads(const Tensors& arguments) { ignore(arguments); }

  /// What is still held after the call came from outside it.
  Closure finish(const Tensors& outputs) {
    Closure closure;
    closure.hashes_ = hashes_;
    ignore(outputs);
    forget_temporaries();
    std::vector<std::shared_ptr<Storage>> outside;
    for (const auto& [address, use] : uses_) {
      const std::shared_ptr<Storage> storage = use.storage.lock();
      if (storage != nullptr && use.needs_pin && storage->tensors > 0) outside.push_back(storage);
    }
    for (const auto& [memory, array] : arrays_) closure.hashed_.push_back(array);
    for (const std::shared_ptr<Storage>& storage : outside) {
      if (storage->is_exposed() && storage->device() == Device::cpu) {
        closure.hashed_.push_back({storage, hash_of(*storage)});
      } else {
        closure.pinned_.push_back({storage, Pin::of(storage)});
      }
    }
    return closure;
  }

  const std::unordered_set<std::size_t>& hashes() const { return hashes_; }

 private:
  struct Use {
    std::weak_ptr<Storage> storage;
    bool needs_pin = false;
  };

  using Memory = std::pair<const std::byte*, std::int64_t>;

  void ignore(const Tensors& tensors) {
    for (const Tensor& x : tensors) observe(*view_of(x).storage, true);
  }

  void observe(Storage& storage, bool is_write) override {
    if (uses_.size() >= limit_ || arrays_.size() >= array_limit_) forget_temporaries();
    const bool is_array =
        storage.device() == Device::cpu && (storage.is_foreign() || storage.is_exposed());
    const Memory memory(storage.data(), storage.bytes());
    Use& use = uses_[&storage];
    const bool is_new = use.storage.expired();
    if (is_new) use = {storage.weak_from_this(), !is_array};
    if (is_write) {
      use.needs_pin = false;
      if (const auto found = arrays_.find(memory); found != arrays_.end()) {
        hashes_.erase(found->second.hash);
        arrays_.erase(found);
      }
    } else if (is_new && is_array && !arrays_.contains(memory)) {
      // Each op wraps a NumPy array anew, so it is known by its memory.
      const std::size_t hash = hash_of(storage);
      arrays_[memory] = {storage.shared_from_this(), hash};
      if (storage.is_foreign()) hashes_.insert(hash);
    }
  }

  /// Keeps the notes on a long call in proportion to the tensors that are alive.
  void forget_temporaries() {
    std::erase_if(arrays_, [](const auto& entry) {
      const Storage& storage = *entry.second.storage;
      return storage.tensors == 0 && !storage.is_exposed();
    });
    std::erase_if(uses_, [](const auto& entry) { return entry.second.storage.expired(); });
    limit_ = 2 * uses_.size() + 256;
    array_limit_ = 2 * arrays_.size() + 4;
  }

  std::unordered_map<const Storage*, Use> uses_;
  std::map<Memory, Hashed> arrays_;
  std::unordered_set<std::size_t> hashes_;
  std::size_t limit_ = 0;
  std::size_t array_limit_ = 0;
};

Closure Closure::of(const Tensors& arguments, Tensors& outputs, FunctionRef<Tensors()> call) {
  Reads reads(arguments);
  outputs = call();
  Closure closure = reads.finish(outputs);
  // An argument may be closed over too, which shows once the graph passes a copy in its place.
  for (const Tensor& x : arguments) {
    Storage& storage = *view_of(x).storage;
    if (storage.is_foreign() && x.device() == Device::cpu) closure.hashes_.insert(hash_of(storage));
  }
  return closure;
}

void Closure::require_unchanged(std::string_view op) const {
  const auto was_written = [](const Pinned& pinned) {
    const std::shared_ptr<Storage> kept = pinned.pin->storage();
    if (kept == nullptr || pinned.pin->overwritten()) return true;
    return kept != pinned.storage && kept->device() == Device::cpu &&
           hash_of(*kept) != hash_of(*pinned.storage);
  };
  const auto differs = [](const Hashed& array) { return hash_of(*array.storage) != array.hash; };
  if (std::ranges::any_of(pinned_, was_written) || std::ranges::any_of(hashed_, differs)) {
    fail<Error>(op,
                "a tensor or array that the function closes over was changed in place before the "
                "backward pass called it again; change it afterwards, or close over a copy");
  }
}

bool Closure::reads_the_same(const Tensors& arguments, FunctionRef<void()> call) const {
  Reads reads(arguments);
  call();
  return std::ranges::all_of(reads.hashes(),
                             [&](std::size_t hash) { return hashes_.contains(hash); });
}

std::optional<std::size_t> find_used(const Tensors& tensors, FunctionRef<void()> call) {
  UseOfTensors use(tensors);
  call();
  return use.used;
}

}  // namespace argand::autograd
