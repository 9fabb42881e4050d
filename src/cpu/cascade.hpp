#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "cpu/fold.hpp"

namespace argand::cpu {

inline constexpr std::int64_t largest_leaf = 8;

/// Combines a stream of equal-sized arrays pairwise, keeping one partial result per level of the
/// tree as a binary counter does. Runs of `leaf` arrays are combined in order first. Cutting the
/// stream at multiples of `leaf` x 2^k and combining the pieces' results with a `leaf` of 1 gives
/// the same tree, which is how threads share a sum without changing it.
class Cascade {
 public:
  /// `stack` has room for `depth(n)` arrays of `count` scalars, each `bytes` long.
  Cascade(const FoldKernels& kernels, std::byte* stack, std::int64_t count, std::int64_t bytes,
          std::int64_t leaf)
      : combine_(kernels.combine),
        bottom_(stack),
        top_(stack),
        count_(count),
        bytes_(bytes),
        leaf_(leaf) {}

  static std::int64_t depth(std::int64_t arrays) {
    return std::bit_width(static_cast<std::uint64_t>(arrays)) + 1;
  }

  /// An array that `lasts` until `result` may wait, to be combined with its leaf in one pass.
  void push(const std::byte* array, bool lasts = false) {
    waiting_[waiting_count_++] = array;
    const bool ends_leaf = ++in_leaf_ == leaf_;
    if (lasts && !ends_leaf) return;
    combine_waiting();
    if (!ends_leaf) return;
    in_leaf_ = waiting_count_ = 0;
    for (std::int64_t carries = ++leaves_; carries % 2 == 0; carries /= 2) merge_top();
  }

  std::byte* result() {
    if (waiting_count_ > 0) combine_waiting();
    while (top_ - bottom_ > bytes_) merge_top();
    return bottom_;
  }

 private:
  /// Leaves their total on top of the stack, as the only one waiting.
  void combine_waiting() {
    if (!is_on_top(waiting_[0])) top_ += bytes_;
    combine_(top_ - bytes_, waiting_.data(), waiting_count_, count_);
    waiting_[0] = top_ - bytes_;
    waiting_count_ = 1;
  }

  bool is_on_top(const std::byte* array) const { return top_ != bottom_ && array == top_ - bytes_; }

  void merge_top() {
    top_ -= bytes_;
    const std::array<const std::byte*, 2> pair{top_ - bytes_, top_};
    combine_(top_ - bytes_, pair.data(), 2, count_);
  }

  decltype(FoldKernels::combine) combine_;
  std::byte* bottom_;
  std::byte* top_;
  std::int64_t count_;
  std::int64_t bytes_;
  std::int64_t leaf_;
  std::int64_t in_leaf_ = 0;
  std::int64_t leaves_ = 0;
  std::array<const std::byte*, largest_leaf> waiting_{};
  std::int64_t waiting_count_ = 0;
};

}  // namespace argand::cpu
