#pragma once

#include <cstdint>
#include <optional>

#include "core/host_lock.hpp"

namespace argand::cpu {

/// Releases the host lock around work on many elements that `parallel_for` may be unable to split.
inline std::optional<WithoutHostLock> unlock_if_long(std::int64_t elements) {
  constexpr std::int64_t many = 32 << 10;
  if (elements < many) return std::nullopt;
  return std::optional<WithoutHostLock>(std::in_place);
}

}  // namespace argand::cpu
