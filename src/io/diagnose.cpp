#include "io/diagnose.hpp"

#include <array>
#include <string>

namespace argand::io {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view start;
  std::string_view description;
};

constexpr std::string_view pickle = "a Python pickle, which is never loaded since it can run code";

constexpr std::array signatures{
    Signature{"version https://git-lfs", "a Git LFS pointer; run `git lfs pull` to get the data"},
    Signature{"\x93NUMPY", "a .npy file"},
    Signature{"PK\x03\x04", "a zip archive, such as a .npz file or a pickled PyTorch checkpoint"},
    Signature{"PK\x05\x06", "an empty zip archive"},
    Signature{"GGUF", "a GGUF file"},
    Signature{"\x89HDF", "an HDF5 file"},
    Signature{"MATLAB", "a .mat file"},
    Signature{"\x89PNG", "a PNG picture"},
    Signature{"\x1f\x8b", "gzip data; decompress it first"},
    Signature{"BZh", "bzip2 data; decompress it first"},
    Signature{"# Dimensions", "a BART header"},
    Signature{"\x80\x02", pickle},
    Signature{"\x80\x03", pickle},
    Signature{"\x80\x04", pickle},
    Signature{"\x80\x05", pickle},
};

std::string_view likely_content(std::string_view start) {
  if (start.size() > 9 && start.substr(4, 6) == "\0\0\0\0{\""sv) return "a safetensors file";
  for (const Signature& signature : signatures) {
    if (start.starts_with(signature.start)) return signature.description;
  }
  const std::size_t first = start.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  if (first == std::string_view::npos || start.find('\0') != std::string_view::npos) return {};
  if (start[first] == '<') return "an HTML page, probably from a failed download";
  if (start[first] == '{') return "JSON text, such as a shard index or a server's error";
  return {};
}

}  // namespace

void fail_if_mistaken(const Source& source, std::string_view expected) {
  if (source.size() == 0) fail(source.name(), "it is empty, not ", expected);
  const std::string_view content = likely_content(source.text(0, 64));
  if (!content.empty() && !content.starts_with(expected)) {
    fail(source.name(), "it is not ", expected, ", but looks like ", content);
  }
}

void require_size(const Source& source, std::int64_t needed, std::string_view what) {
  if (source.size() < needed) {
    fail(source.name(), "it is truncated: it has ", source.size(), " bytes, but ", what, " needs ",
         needed);
  }
}

}  // namespace argand::io
