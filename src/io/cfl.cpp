#include "io/cfl.hpp"

#include <algorithm>
#include <charconv>
#include <sstream>

#include "core/layout.hpp"
#include "io/diagnose.hpp"
#include "io/format.hpp"
#include "io/json.hpp"

namespace argand::io {
namespace {

namespace fs = std::filesystem;

constexpr int max_bart_rank = 16;
constexpr std::int64_t max_hdr_bytes = 1 << 20;

/// One file of the pair: in whichever case it exists, or else in the case of `path`.
fs::path pair_member(const fs::path& path, std::string_view lower, std::string_view upper) {
  if (has_suffix(path, lower)) return path;
  const bool is_upper = path.extension() == ".CFL" || path.extension() == ".HDR";
  const fs::path same_case = fs::path(path).replace_extension(is_upper ? upper : lower);
  const fs::path other_case = fs::path(path).replace_extension(is_upper ? lower : upper);
  return !is_present(same_case) && is_present(other_case) ? other_case : same_case;
}

struct Header {
  std::optional<Shape> shape;
  /// BART's way to keep the data under another name.
  std::string data_name;
};

std::int64_t parse_length(const Source& hdr, std::string_view word) {
  std::int64_t length = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), length);
  if (error != std::errc{} || end != word.data() + word.size() || length < 0) {
    fail(hdr.name(), "it is damaged: ", cited(word), " under # Dimensions is not a length");
  }
  return length;
}

Header parse_header(const Source& hdr) {
  if (hdr.size() > max_hdr_bytes) {
    fail(hdr.name(), "it is not a BART header: it exceeds the limit of ", max_hdr_bytes, " bytes");
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::string text = hdr.text(0, hdr.size());
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  std::ranges::replace(text, '\r', '\n');

  Header header;
  std::istringstream lines(text);
  std::string section;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    if ((words >> std::ws).peek() == '#') {
      section.clear();
      words.ignore() >> section;
      if (section != "Dimensions") continue;
      if (header.shape) fail(hdr.name(), "it is damaged: it has # Dimensions twice");
      header.shape.emplace();
    }
    if (section == "Data") words >> header.data_name;
    for (std::string word; section == "Dimensions" && words >> word;) {
      header.shape->push_back(parse_length(hdr, word));
    }
  }
  if (!header.shape || header.shape->empty()) {
    fail_if_mistaken(hdr, "a BART header");
    fail(hdr.name(), "it is not a BART header: it has no lengths under # Dimensions");
  }
  while (header.shape->size() > 1 && header.shape->back() == 1) header.shape->pop_back();
  return header;
}

void check_rank(std::string_view subject, const Shape& shape) {
  if (shape.size() > max_bart_rank) {
    fail(subject, shape.size(), " axes are more than BART's limit of ", max_bart_rank);
  }
}

}  // namespace

Contents open_cfl(const fs::path& path) {
  if (!is_present(path)) fail_system(path.native());
  return open_file_set(pair_member(path, ".hdr", ".HDR"), [&](const Source& hdr) -> Contents {
    const Header header = parse_header(hdr);
    const Shape& shape = *header.shape;
    check_rank(hdr.name(), shape);
    const std::int64_t bytes = checked_nbytes(hdr.name(), shape, DType::complex64);
    auto data = header.data_name.empty() ? FileSource::open(pair_member(path, ".cfl", ".CFL"))
                                         : open_member(hdr, header.data_name);
    if (data->size() != bytes) {
      fail_if_mistaken(*data, "BART data");
      require_size(*data, bytes, text_of("its header's shape ", shape));
      fail(data->name(), "it has ", data->size(), " bytes, but its header's shape ", shape,
           " needs only ", bytes);
    }
    StoredTensor tensor{{std::string(default_tensor_name), DType::complex64, shape}};
    tensor.column_major = true;
    tensor.source = data.get();
    return {std::move(data), {std::move(tensor)}};
  });
}

SavePlan plan_cfl(const fs::path& path, const TensorInfo& tensor) {
  if (!fits_complex64(tensor.dtype)) {
    fail<TypeError>(path.native(), "BART stores complex64, which cannot hold every ", tensor.dtype,
                    "; convert to complex64 first");
  }
  check_rank(path.native(), tensor.shape);
  checked_nbytes(path.native(), tensor.shape, DType::complex64);
  StoredTensor stored{{tensor.name, DType::complex64, tensor.shape}};
  stored.column_major = true;

  std::string text = "# Dimensions\n";
  for (const std::int64_t length : tensor.shape.empty() ? Shape{1} : tensor.shape) {
    text += text_of(length, " ");
  }
  text += '\n';
  // With the name first, readers that know only the dimensions fail, and so never mix files.
  const auto redirect = [text](const std::vector<std::string>& names) {
    return text_of("# Data\n", names.front(), "\n", text);
  };
  return {{{pair_member(path, ".cfl", ".CFL"), {{}, {std::move(stored)}}}},
          Head{fs::absolute(pair_member(path, ".hdr", ".HDR")), text, redirect}};
}

}  // namespace argand::io
