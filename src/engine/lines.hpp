#pragma once

#include <cstdint>

namespace argand::engine {

/// A contiguous array as `outer` x `inner` lines along its middle axis.
struct Lines {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
};

}  // namespace argand::engine
