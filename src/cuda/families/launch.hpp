#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "cuda/kernel.hpp"
#include "cuda/kernels/number.hpp"
#include "cuda/memory.hpp"

// What the kernel families share: launching item kernels, and making their arguments.

namespace argand::cuda {

namespace items = gpu::items;
using items::Index;

/// What `compile` takes for an item kernel.
std::string item_source(items::Name name);
std::string item_kernel_name(items::Name name, std::span<const DType> types);

Kernel item_kernel(items::Name name, std::initializer_list<DType> types);

/// A thread for each item, up to a limit past which each thread takes several.
Grid item_grid(Index count);

/// Queues `kernel.at<types...>(i)` for each i below `count`.
template <class Arguments>
void for_each_item(Index count, const Arguments& kernel, std::initializer_list<DType> types = {}) {
  if (count > 0) item_kernel(Arguments::name, types).launch(item_grid(count), kernel, count);
}

inline items::Elements elements(const View& view) { return {address<char>(view)}; }
inline items::Elements elements(const Buffer& buffer) { return {buffer.as<char>()}; }

/// The unsigned integer of `dtype`'s size if that is an integer, since only those may wrap around.
DType wrapping(DType dtype);

/// Uninitialised and row-major.
View temporary(const Shape& shape, DType dtype);

/// Broadcasts `from` to `to`, which has its dtype and does not overlap it.
void copy_view(const View& from, const View& to, bool conjugate = false);

/// Adds `term`, which broadcasts, to `total`.
void add_view(const View& term, const View& total);

/// With its last two axes exchanged.
View transposed(View view);

/// Whether it is aligned as NVIDIA's libraries want it: to a whole element of `dtype`.
inline bool is_aligned(const View& view, DType dtype) {
  return reinterpret_cast<std::uintptr_t>(address(view)) % itemsize(dtype) == 0;
}

template <class T>
Buffer uploaded(const std::vector<T>& values) {
  const auto bytes = static_cast<std::int64_t>(values.size() * sizeof(T));
  Buffer buffer = scratch(bytes);
  if (bytes > 0) upload(buffer.data(), values.data(), bytes);
  return buffer;
}

/// Words through which kernels tell the host a count or a fault.
class Report {
 public:
  static constexpr items::Word none = ~items::Word{0};

  /// Each starts as 0 or as `none`.
  explicit Report(items::Word start, int count = 1);

  items::Word* word(int i = 0) const { return words_.as<items::Word>() + i; }
  /// Waits for the GPU.
  std::vector<items::Word> read() const;

 private:
  Buffer words_;
  int count_;
};

/// A row-major loop over up to three arrays, whose axes merge where all allow it.
struct Loop {
  struct Axis {
    Index length;
    std::array<Index, 3> steps;
  };

  /// Adds a faster axis.
  void add(Axis axis);
  Index size() const;

  template <int operands>
  items::Walk<operands> walk() const {
    items::Walk<operands> result{};
    for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis, ++result.rank) {
      result.lengths[result.rank] = axis->length;
      std::copy_n(axis->steps.begin(), operands, result.steps[result.rank]);
    }
    return result;
  }

  std::vector<Axis> axes;
};

/// The stride of `view` along `axis` of a shape to which it broadcasts, if its own axes end just
/// before `end`.
Index stride_along(const View& view, int axis, int end);

}  // namespace argand::cuda
