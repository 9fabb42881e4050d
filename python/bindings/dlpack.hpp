#pragma once

#include <nanobind/ndarray.h>

#include <cstdint>

#include "bindings.hpp"
#include "core/fail.hpp"

// DLPack's capsules. nanobind's `ndarray` hides their flags, which 4- and 6-bit values need.

namespace argand::python::dlpack {

using nb::dlpack::dltensor;

struct Legacy {
  static constexpr const char* name = "dltensor";
  static constexpr const char* used_name = "used_dltensor";

  dltensor tensor;
  void* context;
  void (*deleter)(Legacy*);
};

struct Versioned {
  static constexpr const char* name = "dltensor_versioned";
  static constexpr const char* used_name = "used_dltensor_versioned";

  std::uint32_t major;
  std::uint32_t minor;
  void* context;
  void (*deleter)(Versioned*);
  std::uint64_t flags;
  dltensor tensor;
};

inline constexpr std::uint64_t read_only = 1;
inline constexpr std::uint64_t copied = 2;
/// 4- and 6-bit values take a byte each. Versions before 1.1 do not have it.
inline constexpr std::uint64_t padded = 4;

inline constexpr int cpu = nb::device::cpu::value;
inline constexpr int cuda = nb::device::cuda::value;

/// The protocol's numbers for streams. The legacy default stream is the one that Argand uses.
inline constexpr int no_ordering = -1;
inline constexpr int legacy_stream = 1;

/// The protocol reports every refusal as a `BufferError`.
template <class... Parts>
[[noreturn]] void refuse(std::string_view op, const Parts&... cause) {
  throw nb::buffer_error(text_of(op, ": ", cause...).c_str());
}

}  // namespace argand::python::dlpack
