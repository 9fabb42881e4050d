#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "cpu/fold.hpp"

namespace argand::cpu {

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

  void push(const std::byte* array) {
    if (in_leaf_ == 0) {
      std::memcpy(top_, array, bytes_);
      top_ += bytes_;
    } else {
      combine_(top_ - bytes_, top_ - bytes_, array, count_);
    }
    if (++in_leaf_ < leaf_) return;
    in_leaf_ = 0;
    for (std::int64_t carries = ++leaves_; carries % 2 == 0; carries /= 2) merge_top();
  }

  std::byte* result() {
    while (top_ - bottom_ > bytes_) merge_top();
    return bottom_;
  }

 private:
  void merge_top() {
    top_ -= bytes_;
    combine_(top_ - bytes_, top_ - bytes_, top_, count_);
  }

  decltype(FoldKernels::combine) combine_;
  std::byte* bottom_;
  std::byte* top_;
  std::int64_t count_;
  std::int64_t bytes_;
  std::int64_t leaf_;
  std::int64_t in_leaf_ = 0;
  std::int64_t leaves_ = 0;
};

}  // namespace argand::cpu
