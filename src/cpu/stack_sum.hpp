#pragma once

#include <cstdint>
#include <memory>

#include "engine/step.hpp"

namespace argand::cpu {

/// A program that sums over its first axis, taken apart so that the thread which makes each image
/// can add it to its leaf of the sum's tree. The result is that of the program, bit for bit.
class StackSum {
 public:
  /// Whether a reduction can be taken apart, and its leaves shared evenly among the threads.
  static bool suits(const engine::Step& step);

  explicit StackSum(const engine::Program& program);

  std::int64_t images_per_leaf() const { return images_per_leaf_; }

  /// Elementwise programs for the first image of a leaf and for each later one. The ports that they
  /// add to the original's have one image for each leaf.
  const engine::Program& starting() const { return starting_; }
  const engine::Program& continuing() const { return continuing_; }
  bool holds_leaves(const engine::Port& port) const { return port.storage == leaves_.get(); }

  /// Writes the results. Returns false if one is not finite, which the program itself may do
  /// better.
  bool finish() const;

 private:
  std::int64_t images_per_leaf_;
  std::int64_t images_;
  std::unique_ptr<Storage> leaves_;
  engine::Program starting_;
  engine::Program continuing_;
  engine::Program joining_;
};

}  // namespace argand::cpu
