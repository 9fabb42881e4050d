#include "io/stored.hpp"

#include "io/json.hpp"

namespace argand::io {

Contents::Contents(std::string name, Sources sources, std::vector<StoredTensor> tensors,
                   Metadata metadata)
    : name_(std::move(name)),
      sources_(std::move(sources)),
      tensors_(std::move(tensors)),
      metadata_(std::move(metadata)) {
  index_names();
}

Contents::Contents(std::unique_ptr<Source> source, std::vector<StoredTensor> tensors,
                   Metadata metadata)
    : Contents(source->name(), {}, std::move(tensors), std::move(metadata)) {
  sources_.push_back(std::move(source));
}

void Contents::index_names() {
  by_name_.reserve(tensors_.size());
  for (const StoredTensor& tensor : tensors_) {
    if (!by_name_.emplace(tensor.name, &tensor).second) {
      fail(name_, "it has duplicate tensors named ", cited(tensor.name));
    }
  }
}

const StoredTensor& Contents::find(std::optional<std::string_view> name) const {
  if (!name) {
    if (tensors_.size() != 1) {
      fail(name_, "it holds ", tensors_.size(), " tensors, not one; name one or load them all");
    }
    return tensors_.front();
  }
  const auto entry = by_name_.find(*name);
  if (entry == by_name_.end()) fail(name_, "it has no tensor named ", cited(*name));
  return *entry->second;
}

}  // namespace argand::io
