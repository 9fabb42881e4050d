#pragma once

#include <memory>
#include <utility>

#include "core/storage.hpp"

namespace argand::io {

/// Keeps a slab or a mapping alive for one of its tensors; with null, the caller does.
class SharedOwner final : public MemoryOwner {
 public:
  SharedOwner(std::shared_ptr<void> memory, bool others_can_write)
      : memory_(std::move(memory)), others_can_write_(others_can_write) {}
  bool is_shared() const override { return others_can_write_; }

 private:
  std::shared_ptr<void> memory_;
  bool others_can_write_;
};

}  // namespace argand::io
