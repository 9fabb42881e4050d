#include "io/npy.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "core/layout.hpp"
#include "io/diagnose.hpp"
#include "io/json.hpp"

namespace argand::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::int64_t version_end = 8;
constexpr std::int64_t max_npy_header_bytes = 1 << 20;

/// NumPy's name for a dtype, less its byte order; empty if it has none.
std::string type_code(DType dtype) {
  if (is_narrow(dtype) && dtype != DType::float16) return {};
  constexpr std::string_view letter_of_kind = "biufc";
  return text_of(letter_of_kind[static_cast<std::size_t>(kind(dtype))], itemsize(dtype));
}

/// Reads the one Python literal that a header holds: a dict of a string, a bool and a tuple.
class LiteralParser {
 public:
  LiteralParser(std::string_view subject, std::string_view text) : subject_(subject), rest_(text) {}

  StoredTensor parse() {
    std::vector<std::string_view> keys;
    expect("{");
    parse_items("}", [&] {
      keys.push_back(parse_string());
      expect(":");
      parse_field(keys.back());
    });
    std::ranges::sort(keys);
    if (keys != std::vector<std::string_view>{"descr", "fortran_order", "shape"}) {
      fail(subject_, "it is damaged: its header needs descr, fortran_order and shape, once each");
    }
    skip_space();
    if (!rest_.empty()) refuse("nothing");
    return std::move(tensor_);
  }

 private:
  [[noreturn]] void refuse(std::string_view expected) const {
    fail(subject_, "it is damaged: its header has ", cited(rest_.substr(0, 20)), " where ",
         expected, " belongs");
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(token);
  }

  void parse_items(std::string_view closer, FunctionRef<void()> parse_item) {
    while (!accept(closer)) {
      parse_item();
      if (!accept(",")) return expect(closer);
    }
  }

  std::string_view parse_string() {
    const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const std::size_t end = rest_.find(quote);
    if (quote == '\0' || end == std::string_view::npos) refuse("a string");
    return std::exchange(rest_, rest_.substr(end + 1)).substr(0, end);
  }

  void parse_field(std::string_view key) {
    if (key == "descr") {
      parse_dtype();
    } else if (key == "fortran_order") {
      tensor_.column_major = accept("True");
      if (!tensor_.column_major) expect("False");
    } else if (key == "shape") {
      expect("(");
      parse_items(")", [&] { parse_length(); });
    } else {
      fail(subject_, "it is damaged: its header has the unknown key ", cited(key));
    }
  }

  void parse_dtype() {
    if (accept("[")) {
      fail<NotATensor>(subject_, "it holds a structured array, which is not a tensor");
    }
    const std::string_view descr = parse_string();
    const std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
    if (code.starts_with('O')) {
      fail<Pickled>(subject_,
                    "it holds Python objects as a pickle, never loaded since it can run code");
    }
    const auto* row = std::ranges::find(dtype_table, code,
                                        [](const DTypeInfo& row) { return type_code(row.dtype); });
    if (code.empty() || row == dtype_table.end()) {
      fail<NotATensor>(subject_, "its dtype ", cited(descr), " is not one that a tensor can hold");
    }
    tensor_.dtype = row->dtype;
    tensor_.big_endian = descr.starts_with('>');
  }

  void parse_length() {
    std::int64_t length = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), length);
    if (error != std::errc{}) refuse("a length");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2's long integers.
    tensor_.shape.push_back(length);
  }

  std::string_view subject_;
  std::string_view rest_;
  StoredTensor tensor_{{std::string(default_tensor_name), DType::float32, {}}};
};

}  // namespace

Contents open_npy(std::unique_ptr<Source> source) {
  const std::string& subject = source->name();
  const std::string start = source->text(0, version_end + 4);
  if (start.empty() || !magic.starts_with(start.substr(0, magic.size()))) {
    fail_if_mistaken(*source, "a .npy file");
    fail(subject, "it is not a .npy file: it does not start with NumPy's signature");
  }
  require_size(*source, version_end + 4, "the start of its header");
  const int major = static_cast<unsigned char>(start[magic.size()]);
  if (major < 1 || major > 3) fail(subject, "its .npy version is ", major, ", not 1, 2 or 3");

  const int length_bytes = major == 1 ? 2 : 4;
  std::int64_t length = 0;
  std::memcpy(&length, &start[version_end], length_bytes);
  if (length > max_npy_header_bytes) {
    fail(subject, "its header would take ", length, " bytes, more than the limit of ",
         max_npy_header_bytes);
  }
  const std::int64_t data_start = version_end + length_bytes + length;
  require_size(*source, data_start, "its header alone");

  StoredTensor tensor = LiteralParser(subject, source->text(data_start - length, length)).parse();
  require_size(*source, data_start + checked_nbytes(subject, tensor.shape, tensor.dtype),
               "its header says that it");
  tensor.offset = data_start;
  tensor.source = source.get();
  return {std::move(source), {std::move(tensor)}};
}

FileLayout plan_npy(std::string_view subject, const TensorInfo& tensor) {
  const std::string code = type_code(tensor.dtype);
  if (code.empty()) {
    fail<TypeError>(subject, "NumPy's format cannot name ", tensor.dtype, "; convert to ",
                    compute_type(tensor.dtype), " or save as .safetensors");
  }
  checked_nbytes(subject, tensor.shape, tensor.dtype);
  std::string dict = text_of("{'descr': '", itemsize(tensor.dtype) == 1 ? '|' : '<', code,
                             "', 'fortran_order': False, 'shape': ", tensor.shape, ", }");
  // NumPy leaves room for the first axis to grow, and starts the data on a cache line.
  constexpr std::size_t growth_digits = 21;
  constexpr std::size_t alignment = 64;
  if (!tensor.shape.empty()) dict.append(growth_digits - text_of(tensor.shape[0]).size(), ' ');
  dict.append(alignment - (version_end + 2 + dict.size() + 1) % alignment, ' ').push_back('\n');
  std::string header = text_of(magic, '\1', '\0', static_cast<char>(dict.size() % 256),
                               static_cast<char>(dict.size() / 256), dict);
  const std::int64_t data_start = std::ssize(header);
  return {std::move(header), {{tensor, data_start}}};
}

}  // namespace argand::io
