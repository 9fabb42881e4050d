#include <deque>

#include "argand/io.hpp"
#include "io/decode.hpp"
#include "io/encode.hpp"
#include "io/format.hpp"
#include "io/pieces.hpp"
#include "io/safetensors.hpp"
#include "io/shards.hpp"

namespace argand {

namespace fs = std::filesystem;

/// The staged files of one save.
class io::PendingSave {
 public:
  PendingSave(const fs::path& path, SavePlan plan)
      : encoder_(path), head_(std::move(plan.head)), replaced_(std::move(plan.replaced)) {
    for (PlannedFile& file : plan.files) {
      encoder_.add_file(files_.emplace_back(file.path, predecessor()), std::move(file.layout));
    }
  }

  Encoder& encoder() { return encoder_; }

  void commit() {
    encoder_.finish();
    if (!head_) return files_.front().commit();
    commit_file_set(files_, *head_, predecessor());
    if (!replaced_) return;
    if (unlink(replaced_->c_str()) != 0 && errno != ENOENT) fail_system(replaced_->native());
    sync_folder(replaced_->parent_path());
  }

 private:
  /// Shards under new names must be as private as what they replace.
  fs::path predecessor() const {
    if (replaced_ && is_present(*replaced_)) return *replaced_;
    return head_ ? head_->path : fs::path();
  }

  std::deque<StagedFile> files_;
  Encoder encoder_;
  std::optional<Head> head_;
  std::optional<fs::path> replaced_;
};

namespace {

/// The same files, each with the same tensors, under new headers.
io::SavePlan plan_rewrite(const io::Contents& contents, const Metadata& metadata) {
  io::SavePlan plan;
  auto tensor = contents.tensors().begin();
  for (const auto& source : contents.sources()) {
    std::vector<TensorInfo> held;
    for (; tensor != contents.tensors().end() && tensor->source == source.get(); ++tensor) {
      held.push_back(*tensor);
    }
    if (held.size() != io::read_safetensors_header(*source).tensors.size()) {
      fail(source->name(), "it holds tensors that its index omits, and a rewrite would lose them");
    }
    plan.files.push_back({source->name(), io::plan_safetensors(source->name(), held, metadata)});
  }
  if (io::format_of(contents.name()) == io::Format::shards) {
    plan.head = io::plan_index(contents.name(), plan.files);
    const auto index = io::FileSource::open(contents.name());
    plan.head->text = index->text(0, index->size());
  }
  return plan;
}

void copy_in_pieces(io::StoredTensor tensor, io::Encoder& encoder) {
  const std::int64_t count = tensor.shape.product();
  const std::int64_t step = io::max_piece_bytes / itemsize(tensor.dtype);
  if (tensor.shape.size() > 1) tensor.shape = {count};
  if (tensor.shape.empty()) return encoder.append(tensor.name, io::read_slice(tensor, {}, {}));
  for (std::int64_t start = 0; start < count; start += step) {
    encoder.append(tensor.name, io::read_slice(tensor, {Slice{start, start + step}}, {}));
  }
}

}  // namespace

void save(const fs::path& path, const Tensor& tensor, const SaveOptions& options) {
  save(path, TensorMap{{std::string(default_tensor_name), tensor}}, options);
}

void save(const fs::path& path, const TensorMap& tensors, const SaveOptions& options) {
  io::PendingSave pending(path, io::plan_save(path, io::describe(tensors), options));
  pending.encoder().append_all(tensors);
  pending.commit();
}

std::vector<std::byte> save_bytes(const TensorMap& tensors,
                                  const std::optional<Metadata>& metadata) {
  std::vector<std::byte> bytes;
  io::encode_bytes(tensors, metadata, [&](std::int64_t size) {
    bytes.resize(size);
    return bytes.data();
  });
  return bytes;
}

void set_metadata(const fs::path& path, const Metadata& metadata) {
  const io::Format format = io::format_of(io::locate(path));
  if (format == io::Format::npy || format == io::Format::cfl) {
    fail(path.native(), "its format has no metadata; save as .safetensors");
  }
  const io::Contents contents = io::open_contents(path);
  io::PendingSave pending(path, plan_rewrite(contents, metadata));
  for (const io::StoredTensor& tensor : contents.tensors()) {
    copy_in_pieces(tensor, pending.encoder());
  }
  pending.commit();
}

Writer::Writer(const fs::path& path, const std::vector<TensorInfo>& tensors,
               const SaveOptions& options)
    : pending_(std::make_unique<io::PendingSave>(path, io::plan_save(path, tensors, options))) {}

Writer::Writer(Writer&& other) noexcept = default;
Writer& Writer::operator=(Writer&& other) noexcept = default;
Writer::~Writer() = default;

void Writer::write(std::string_view name, const Tensor& piece) { encoder().append(name, piece); }

void Writer::commit() {
  encoder().finish();
  // A failed sync may have lost data that a second attempt would not notice.
  std::exchange(pending_, nullptr)->commit();
}

io::Encoder& Writer::encoder() const {
  if (!pending_) fail("Writer", "it has already been committed");
  return pending_->encoder();
}

}  // namespace argand
