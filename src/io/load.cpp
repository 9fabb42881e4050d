#include "argand/io.hpp"
#include "io/decode.hpp"
#include "io/format.hpp"
#include "io/safetensors.hpp"

namespace argand {
namespace {

TensorMap read_all(const io::Contents& contents, const LoadOptions& options) {
  std::vector<Tensor> tensors = io::read_tensors(contents.tensors(), options);
  TensorMap named;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    named.emplace_hint(named.end(), contents.tensors()[i].name, std::move(tensors[i]));
  }
  return named;
}

}  // namespace

Tensor load(const std::filesystem::path& path, const LoadOptions& options) {
  const Reader reader(path);
  return reader.read(reader.info().name, options);
}

TensorMap load_all(const std::filesystem::path& path, const LoadOptions& options) {
  return read_all(io::open_contents(path), options);
}

TensorMap load_bytes(std::span<const std::byte> bytes, const LoadOptions& options) {
  return read_all(io::open_safetensors(std::make_unique<io::MemorySource>(bytes)), options);
}

Reader::Reader(const std::filesystem::path& path)
    : contents_(std::make_shared<io::Contents>(io::open_contents(path))) {}

std::vector<TensorInfo> Reader::tensors() const {
  return {contents_->tensors().begin(), contents_->tensors().end()};
}

const Metadata& Reader::metadata() const { return contents_->metadata(); }

const TensorInfo& Reader::info(std::optional<std::string_view> name) const {
  return contents_->find(name);
}

Tensor Reader::read(std::string_view name, const LoadOptions& options) const {
  return read_slice(name, {}, options);
}

Tensor Reader::read_slice(std::string_view name, const std::vector<Index>& indices,
                          const LoadOptions& options) const {
  return io::read_slice(contents_->find(name), indices, options);
}

}  // namespace argand
