#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "autograd/record.hpp"

namespace argand::autograd {

/// Where a backward pass starts.
struct Seed {
  Edge edge;
  Tensor cotangent;
};

/// The cotangent for `output`: `given` if it fits, or 1 for a real scalar. Throws otherwise.
Tensor checked_cotangent(std::string_view op, const Tensor& output, const Tensor& given);

/// The part of the graph that leads to some outputs and was made from some time on.
struct Region {
  /// `start` is a value of `next_sequence`.
  Region(const std::vector<Edge>& outputs, std::uint64_t start);

  /// Oldest first. Leaves are left out.
  std::vector<const Node*> nodes;
  /// The older places that it depends on, each once.
  std::vector<Edge> sources;
};

/// The gradient at each of `targets`, undefined where there is none, by the rules in `region`
/// alone. The pass is itself recorded if recording is on.
std::vector<Tensor> pull_back(const std::vector<Seed>& seeds, const Region& region,
                              const std::vector<Edge>& targets, bool retain_graph);

/// Adds to the gradient of every leaf that the seed depends on.
void accumulate_in_leaves(const Seed& seed, bool retain_graph);

/// `count` of a rule's saved tensors, from the one numbered `first`.
Tensors saved_range(const Backward& pass, int first, int count);

/// Whether nothing but this handle can see the tensor's memory, so that it may be overwritten.
bool is_exclusive(const Tensor& tensor);

/// A gradient for the user to keep: the same values, in row-major memory that nothing else shows.
Tensor into_owned(Tensor gradient);

}  // namespace argand::autograd
