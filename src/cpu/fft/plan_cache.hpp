#pragma once

#include <cstdint>
#include <memory>

#include "cpu/fft/transform.hpp"

namespace argand::cpu::fft {

struct CachedPlan {
  std::shared_ptr<const void> plan;
  std::int64_t bytes;
};
using PlanBuilder = CachedPlan (*)(const Transform&);

/// What `build` makes of `transform`, from a cache that drops the least recently used plans once it
/// holds too many or too much. It is safe across threads and `fork`.
std::shared_ptr<const void> find_or_build(PlanBuilder build, const Transform& transform);

/// A `Plan` is immutable, is made from a `Transform`, and tells its size by `bytes()`.
template <class Plan>
std::shared_ptr<const Plan> cached(const Transform& transform) {
  const PlanBuilder build = [](const Transform& wanted) {
    const auto plan = std::make_shared<const Plan>(wanted);
    return CachedPlan{plan, plan->bytes()};
  };
  return std::static_pointer_cast<const Plan>(find_or_build(build, transform));
}

}  // namespace argand::cpu::fft
