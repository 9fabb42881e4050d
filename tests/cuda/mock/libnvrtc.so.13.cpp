// An NVRTC that compiles for this CPU, with the host's compiler, into a module for the mock driver.
// A misaligned access traps, as it would on a GPU. With MOCK_NVRTC_IDLE set, its kernels do
// nothing.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include "cuda/compiler.hpp"
#include "device.hpp"

namespace mock {
namespace {

namespace fs = std::filesystem;

struct Program {
  std::map<std::string, std::string> files;
  /// The symbol of each kernel.
  std::map<std::string, std::string> symbols;
  std::string log;
  std::string image;
};

Program& program_of(void* handle) { return *static_cast<Program*>(handle); }

std::string content_of(const fs::path& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

}  // namespace

extern "C" {

#define ARGAND_ROW(name, ...) int name(__VA_ARGS__);
ARGAND_CUDA_NVRTC(ARGAND_ROW)
#undef ARGAND_ROW

/// No real version, so that its code is never taken for a GPU's.
int nvrtcVersion(int* major, int* minor) {
  *major = 0;
  *minor = MOCK_VERSION;
  return 0;
}

int nvrtcCreateProgram(void** handle, const char* source, const char*, int count,
                       const char* const* texts, const char* const* paths) {
  auto* program = new Program{{{"kernel.cpp", source}}, {}, {}, {}};
  for (int i = 0; i < count; ++i) program->files[paths[i]] = texts[i];
  *handle = program;
  return 0;
}

int nvrtcDestroyProgram(void** handle) {
  delete &program_of(*handle);
  return 0;
}

int nvrtcAddNameExpression(void* handle, const char* expression) {
  Program& program = program_of(handle);
  const std::string kernel = expression;
  const std::string symbol = "kernel_" + std::to_string(program.symbols.size());
  program.symbols[kernel] = symbol;
  program.files["kernel.cpp"] += "extern \"C\" const mock::Entry " + symbol +
                                 " = mock::entry_of<&" + kernel + ">(&" + kernel + ");\n";
  return 0;
}

int nvrtcCompileProgram(void* handle, int, const char* const*) {
  Program& program = program_of(handle);
  if (std::getenv("MOCK_NVRTC_IDLE") != nullptr) {
    program.image = "\177ELF";
    return 0;
  }
  std::string name = fs::temp_directory_path() / "mock-nvrtc-XXXXXX";
  const fs::path folder = mkdtemp(name.data());
  for (const auto& [path, text] : program.files) {
    fs::create_directories((folder / path).parent_path());
    std::ofstream(folder / path) << text;
  }
  const std::string command =
      "cd '" + name + "' && " MOCK_COMPILER " -I. kernel.cpp -o kernel.so >log 2>&1";
  const int status = std::system(command.c_str());
  program.log = content_of(folder / "log");
  const std::string library = content_of(folder / "kernel.so");
  const ImageHeader header{.bytes = library.size()};
  program.image = std::string(reinterpret_cast<const char*>(&header), sizeof header) + library;
  fs::remove_all(folder);
  return status;
}

int nvrtcGetProgramLogSize(void* handle, std::size_t* size) {
  *size = program_of(handle).log.size() + 1;
  return 0;
}

int nvrtcGetProgramLog(void* handle, char* log) {
  program_of(handle).log.copy(log, std::string::npos);
  return 0;
}

int nvrtcGetLoweredName(void* handle, const char* expression, const char** symbol) {
  *symbol = program_of(handle).symbols.at(expression).c_str();
  return 0;
}

int nvrtcGetCUBINSize(void* handle, std::size_t* size) {
  *size = program_of(handle).image.size();
  return 0;
}

int nvrtcGetCUBIN(void* handle, char* cubin) {
  program_of(handle).image.copy(cubin, std::string::npos);
  return 0;
}

}  // extern "C"
}  // namespace mock
