#include "cuda/headers.hpp"

#include <algorithm>
#include <string>

#include "argand/float_format.hpp"
#include "argand/op.hpp"
#include "core/fail.hpp"

namespace argand::cuda {
namespace {

/// What kernels need of the dtype and op tables, whose own headers NVRTC cannot read.
std::string write_tables() {
  std::string text = "#pragma once\n#define ARGAND_NARROW_FORMATS(X)";
  for (const DTypeInfo& row : dtype_table) {
    if (!is_narrow(row.dtype) || is_complex(row.dtype)) continue;
    const FloatFormat& f = float_format(row.dtype);
    text += text_of(" X(", row.name, ", uint", 8 * itemsize(row.dtype));
    for (const int field :
         std::initializer_list<int>{f.exponent_bits, f.mantissa_bits, f.bias, f.has_infinity,
                                    f.has_nan, f.has_negative_zero, f.has_sign,
                                    static_cast<int>(f.max_code), static_cast<int>(f.nan_code)}) {
      text += text_of(", ", field);
    }
    text += text_of(", ", f.max, ", ", f.smallest_normal, ')');
  }
  text += "\n#define ARGAND_OP_NAMES(X)";
  for (const engine::OpInfo& row : engine::op_table) text += text_of(" X(", row.name, ')');
  return text + '\n';
}

Header find_header(std::string_view path) {
  static const std::string tables = write_tables();
  constexpr std::string_view tables_path = "cuda/kernels/tables.hpp";
  if (path == tables_path) return {tables_path, tables};
  const auto found = std::ranges::find(embedded_headers(), path, &Header::path);
  if (found == embedded_headers().end()) fail<Error>("cuda", "no header ", path, " is embedded");
  return *found;
}

void add_included(std::string_view source, std::vector<Header>& headers) {
  constexpr std::string_view directive = "#include \"";
  for (std::size_t at = source.find(directive); at != std::string_view::npos;
       at = source.find(directive, at)) {
    at += directive.size();
    const std::string_view path = source.substr(at, source.find('"', at) - at);
    if (std::ranges::find(headers, path, &Header::path) != headers.end()) continue;
    add_included(headers.emplace_back(find_header(path)).text, headers);
  }
}

}  // namespace

std::vector<Header> headers_of(std::string_view source) {
  std::vector<Header> headers;
  add_included(source, headers);
  return headers;
}

}  // namespace argand::cuda
