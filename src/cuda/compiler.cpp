#include "cuda/compiler.hpp"

#include <array>
#include <functional>
#include <memory>

#include "core/fail.hpp"
#include "core/host_lock.hpp"
#include "cuda/driver.hpp"
#include "cuda/headers.hpp"

namespace argand::cuda {
namespace {

class Nvrtc final : public Library {
 public:
  Nvrtc()
      : Library("NVRTC, the CUDA toolkit's compiler library",
                toolkit_files("libnvrtc.so.13", "libnvrtc.so.12")) {}

  ARGAND_CUDA_NVRTC(ARGAND_CUDA_CALL)
};

const Nvrtc& nvrtc() {
  static const Nvrtc instance;
  return instance;
}

/// Rounding is explicit, as on the CPU.
std::array<std::string, 7> options_for(int architecture) {
  return {text_of("--gpu-architecture=sm_", architecture),
          "--std=c++20",
          "--device-as-default-execution-space",
          "--fmad=false",
          "--ftz=false",
          "--prec-div=true",
          "--prec-sqrt=true"};
}

std::string log_of(void* program) {
  std::size_t size = 0;
  nvrtc().nvrtcGetProgramLogSize(program, &size);
  std::string log(size, '\0');
  nvrtc().nvrtcGetProgramLog(program, log.data());
  return log.substr(0, log.find('\0'));
}

}  // namespace

void require_compiler() { nvrtc(); }

Binary compile(std::string_view source, std::span<const std::string> kernels, int architecture) {
  const Nvrtc& rtc = nvrtc();
  const WithoutHostLock unlocked;
  std::vector<const char*> paths;
  std::vector<const char*> texts;
  for (const Header& header : headers_of(source)) {
    paths.push_back(header.path.data());
    texts.push_back(header.text.data());
  }
  const std::string text = text_of(source, "\nusing namespace argand::gpu;\n");
  void* program = nullptr;
  rtc.nvrtcCreateProgram(&program, text.c_str(), "kernel.cu", static_cast<int>(paths.size()),
                         texts.data(), paths.data());
  const auto destroy = [&](void* done) { std::ignore = rtc.nvrtcDestroyProgram.status_of(&done); };
  const std::unique_ptr<void, decltype(destroy)> owner(program, destroy);

  for (const std::string& kernel : kernels) rtc.nvrtcAddNameExpression(program, kernel.c_str());
  const auto options = options_for(architecture);
  std::vector<const char*> words;
  words.reserve(options.size());
  for (const std::string& option : options) words.push_back(option.c_str());
  if (rtc.nvrtcCompileProgram.status_of(program, static_cast<int>(words.size()), words.data()) != 0)
    fail<DeviceError>("cuda", "NVRTC could not compile for sm_", architecture, ":\n",
                      log_of(program));

  Binary binary;
  std::size_t size = 0;
  rtc.nvrtcGetCUBINSize(program, &size);
  binary.cubin.resize(size);
  rtc.nvrtcGetCUBIN(program, binary.cubin.data());
  for (const std::string& kernel : kernels) {
    const char* symbol = nullptr;
    rtc.nvrtcGetLoweredName(program, kernel.c_str(), &symbol);
    binary.symbols.emplace_back(symbol);
  }
  return binary;
}

std::string compilation_key(std::string_view source, std::string_view kernel, int architecture) {
  int major = 0;
  int minor = 0;
  nvrtc().nvrtcVersion(&major, &minor);
  std::string key = text_of("NVRTC ", major, '.', minor);
  for (const std::string& option : options_for(architecture)) key += ' ' + option;
  for (const Header& header : headers_of(source))
    key += text_of('\n', header.path, ' ', std::hash<std::string_view>{}(header.text));
  return text_of(key, '\n', kernel, '\n', source);
}

}  // namespace argand::cuda
