#include "engine/mask.hpp"

#include <algorithm>
#include <numeric>

#include "core/layout.hpp"
#include "cuda/families/launch.hpp"
#include "cuda/families/scan.hpp"
#include "cuda/kernels/mask.hpp"
#include "engine/backend.hpp"

namespace argand::cuda {
namespace {

/// Writes the coordinates that the true flags have in `shape`, which is of the mask's size.
void find_true_in(const View& mask, const Shape& shape, const View& out) {
  const Index count = out.shape.back();
  if (count == 0) return;
  const Index size = mask.shape.product();
  const Index stretches = ceil_div(size, items::mask_stretch);
  const View totals = temporary({stretches}, DType::int64);
  for_each_item(stretches,
                items::CountStretches{address<char>(mask), size, address<Index>(totals)});
  running_sum(totals, {1, stretches, 1}, totals);
  items::FindTrue kernel{address<char>(mask), size,  address<Index>(totals),
                         address<Index>(out), count, shape.size()};
  static_assert(std::size(kernel.shape) == max_rank);
  std::ranges::copy(shape, kernel.shape);
  for_each_item(count, kernel);
}

void move_slices(const View& mask, const View& table, const View& packed, bool unpacks) {
  const Index bytes = packed.shape.product() * itemsize(packed.dtype);
  if (bytes == 0) return;
  const View positions = temporary({packed.shape[0]}, DType::int64);
  find_true_in(mask, {mask.shape.product()}, positions);
  const Index slice_bytes = bytes / packed.shape[0];
  const auto unit = static_cast<int>(std::gcd(slice_bytes, 16));
  for_each_item(bytes / unit,
                items::MoveSlices{address<char>(table), address<char>(packed),
                                  address<Index>(positions), slice_bytes, unit, unpacks});
}

class CudaMasker final : public engine::Masker {
 public:
  std::int64_t count_true(const View& mask) const override {
    const Index size = mask.shape.product();
    const Index parts = ceil_div(size, 256);
    const Report total(0);
    for_each_item(parts, items::CountTrue{address<char>(mask), size, parts, total.word()});
    return static_cast<std::int64_t>(total.read()[0]);
  }

  void find_true(const View& mask, const View& out) const override {
    find_true_in(mask, mask.shape, out);
  }

  void pack(const View& mask, const View& table, const View& packed) const override {
    move_slices(mask, table, packed, false);
  }

  void unpack(const View& mask, const View& table, const View& packed) const override {
    move_slices(mask, table, packed, true);
  }

  void fill(const View& mask, const View& table, const Scalar& value) const override {
    items::FillTrue kernel{address<char>(mask), address<char>(table),
                           static_cast<int>(itemsize(table.dtype))};
    value.store(table.dtype, reinterpret_cast<std::byte*>(kernel.element));
    for_each_item(mask.shape.product(), kernel);
  }
};

const engine::Registration<engine::Masker, CudaMasker> masker_registration(Device::cuda);

}  // namespace
}  // namespace argand::cuda
