// libFuzzer's entry point for each of Argand's own parsers. FUZZ_TARGET chooses one, and the
// working folder holds the files that a header or an index may refer to. An input passes if it is
// accepted or raises `Error`.

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "argand/creation.hpp"
#include "argand/error.hpp"
#include "argand/io.hpp"
#include "argand/matmul.hpp"
#include "io/decode.hpp"
#include "io/npy.hpp"

namespace argand {
namespace {

void safetensors(std::string_view input) { load_bytes(std::as_bytes(std::span(input))); }

void npy(std::string_view input) {
  auto source = std::make_unique<io::MemorySource>(std::as_bytes(std::span(input)));
  io::read_tensors(io::open_npy(std::move(source)).tensors(), {});
}

void load_as(const char* name, std::string_view input) {
  std::ofstream(name, std::ios::binary) << input;
  load_all(name);
}

void hdr(std::string_view input) { load_as("x.hdr", input); }
void shard_index(std::string_view input) { load_as("x.safetensors.index.json", input); }

/// Operands that fit the equation's terms, so that a sound one is evaluated. Few labels are longer
/// than 1, which keeps results small.
void equation(std::string_view input) {
  std::vector<Shape> shapes(1);
  for (const unsigned char c : input.substr(0, input.find("->"))) {
    Shape& shape = shapes.back();
    if (c == ',') {
      shapes.emplace_back();
    } else if (c >= 'a' && c <= 'e' && std::ranges::count(shape, 2) < 6) {
      shape.push_back(2);
    } else if (std::isalpha(c) != 0 || c >= 0xc0 || c == '.') {
      shape.push_back(c == 'z' ? 0 : 1);
    }
  }
  std::vector<Tensor> operands;
  operands.reserve(shapes.size());
  for (const Shape& shape : shapes) operands.push_back(ones(shape, DType::int32));
  einsum(input, operands);
}

}  // namespace
}  // namespace argand

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace argand;
  static const auto target =
      std::map<std::string, void (*)(std::string_view)>{
          {"safetensors", safetensors}, {"npy", npy},         {"hdr", hdr},
          {"index", shard_index},       {"einsum", equation},
      }
          .at(std::getenv("FUZZ_TARGET"));
  try {
    target({reinterpret_cast<const char*>(data), size});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
