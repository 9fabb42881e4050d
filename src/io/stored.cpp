#include "io/stored.hpp"

#include "io/json.hpp"

namespace argand::io {

Contents::Contents(std::string name, Sources sources, std::vector<StoredTensor> tensors,
                   Metadata metadata)
    : name_(std::move(name)),
      sources_(std::move(sources)),
      tensors_(std::move(tensors)),
      metadata_(std::move(metadata)),
      by_name_(std::bit_ceil(2 * tensors_.size())) {
  for (const StoredTensor& tensor : tensors_) {
    if (std::exchange(by_name_[slot_of(tensor.name)], &tensor) != nullptr) {
      fail(name_, "it has duplicate tensors named ", cited(tensor.name));
    }
  }
}

Contents::Contents(std::unique_ptr<Source> source, std::vector<StoredTensor> tensors,
                   Metadata metadata)
    : Contents(source->name(), {}, std::move(tensors), std::move(metadata)) {
  sources_.push_back(std::move(source));
}

std::size_t Contents::slot_of(std::string_view name) const {
  const std::size_t mask = by_name_.size() - 1;
  std::size_t slot = std::hash<std::string_view>{}(name)&mask;
  while (by_name_[slot] != nullptr && by_name_[slot]->name != name) slot = (slot + 1) & mask;
  return slot;
}

const StoredTensor& Contents::find(std::optional<std::string_view> name) const {
  if (!name) {
    if (tensors_.size() != 1) {
      fail(name_, "it holds ", tensors_.size(), " tensors, not one; name one or load them all");
    }
    return tensors_.front();
  }
  const StoredTensor* tensor = by_name_[slot_of(*name)];
  if (tensor == nullptr) fail(name_, "it has no tensor named ", cited(*name));
  return *tensor;
}

}  // namespace argand::io
