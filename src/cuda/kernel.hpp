#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/function_ref.hpp"

namespace argand::cuda {

struct Grid {
  /// Blocks along x, y and z. At most 2^31 - 1, 65535 and 65535.
  std::array<std::int64_t, 3> blocks;
  /// In a block, along x alone.
  int threads;
};

/// What `compile` takes, for one kernel.
struct KernelSource {
  std::string source;
  std::string kernel;
};

/// A kernel that is loaded for good. It is compiled only if neither memory nor disk has it.
class Kernel {
 public:
  /// A kernel from generated source. `key` stands for it, so that it is written only once.
  static Kernel generated(std::string_view key, FunctionRef<KernelSource()> write);

  /// Queues it on the stream, unless the grid is empty. Each argument must have the size and the
  /// alignment of its parameter: nothing is converted.
  template <class... Arguments>
  void launch(const Grid& grid, const Arguments&... arguments) const {
    static_assert((std::is_trivially_copyable_v<Arguments> && ...));
    alignas(16) std::array<std::byte, ((sizeof(Arguments) + alignof(Arguments)) + ...)> packed{};
    std::size_t size = 0;
    const auto append = [&]<class T>(const T& argument) {
      size += -size % alignof(T);
      std::memcpy(packed.data() + size, &argument, sizeof(T));
      size += sizeof(T);
    };
    (append(arguments), ...);
    launch_packed(grid, std::span(packed).first(size));
  }

  /// With the arguments laid out as the members of a struct would be.
  void launch_packed(const Grid& grid, std::span<const std::byte> arguments) const;

 private:
  explicit Kernel(void* function) : function_(function) {}

  void* function_;
};

}  // namespace argand::cuda
