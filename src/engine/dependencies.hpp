#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/step.hpp"

namespace argand::engine {

inline constexpr int no_step = -1;

/// How an input gets what an earlier step wrote.
enum class Link : std::uint8_t {
  memory,     ///< It sees the elements differently, so the writer's program must finish first.
  value,      ///< It is the writer's output, index for index.
  real_part,  ///< It is the real part of that.
  imag_part,
};

struct Source {
  int step = no_step;  ///< The last earlier step to write the input's storage.
  Link link = Link::memory;
};

/// Step `after` may not run before step `before`, nor in the same program if `separate`.
struct Ordering {
  int before;
  int after;
  bool separate;
};

/// How the steps of a queue depend on each other.
struct Dependencies {
  explicit Dependencies(std::span<const Step> steps);

  struct Node {
    std::array<Source, max_arity> sources;
    /// The first step to write the same storage. It stands for that storage.
    int first_writer = no_step;
    /// Whether any tensor will show the step's result or something computed from it.
    bool live = false;
  };

  std::vector<Node> nodes;
  /// Between live steps only, sorted by `after`.
  std::vector<Ordering> orderings;
};

/// Whether anything but queued steps can still read `storage`.
inline bool is_visible(const Storage& storage) {
  return storage.tensors > 0 || storage.exports > 0;
}

}  // namespace argand::engine
