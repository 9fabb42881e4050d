#include "cuda/library.hpp"

#include <dlfcn.h>

#include "core/fail.hpp"

namespace argand::cuda {

Library::Library(std::string_view title, const std::vector<const char*>& files) : title_(title) {
  std::string causes;
  for (const char* file : files) {
    handle_ = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) return;
    causes += text_of(causes.empty() ? "" : "; ", dlerror());
  }
  fail<DeviceError>("cuda", title, " is not installed, or not on the library path (", causes, ")");
}

void* Library::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail<DeviceError>("cuda", title_, " is too old: it has no ", name);
  return address;
}

void Library::fail_call(const char* name, int status) const {
  fail<DeviceError>("cuda", name, " failed: ", describe(status));
}

std::string Library::describe(int status) const { return text_of(title_, " gave status ", status); }

}  // namespace argand::cuda
