#include "ops/ranges.hpp"

#include "argand/cast.hpp"
#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/manipulation.hpp"
#include "argand/views.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "engine/backend.hpp"

namespace argand {
namespace {

Tensor composed_range(std::string_view op, std::initializer_list<RangePiece> pieces, DType dtype,
                      Device device) {
  return fuse([&] {
    std::vector<Tensor> parts;
    for (const auto& [count, range] : pieces) {
      const Tensor values = integer_range(op, count, 0, 1, device) * range.step + range.first;
      parts.push_back(to_dtype(range.divisor == 1 ? values : values / range.divisor, dtype));
    }
    return parts.size() == 1 ? parts[0] : concat(parts);
  });
}

}  // namespace

Tensor real_range(std::string_view op, std::initializer_list<RangePiece> pieces, DType dtype,
                  Device device) {
  const auto* filler = engine::optional_backend<engine::RangeFiller>(device);
  if (filler == nullptr) return composed_range(op, pieces, dtype, device);
  std::int64_t total = 0;
  for (const RangePiece& piece : pieces) total += piece.count;
  const DType made = dtype == DType::float32 ? dtype : DType::float64;
  Tensor result = allocate_tensor(op, {total}, made, device);
  View part = view_of(result);
  for (const auto& [count, range] : pieces) {
    part.shape[0] = count;
    filler->fill(range, part);
    part.offset += count * itemsize(made);
  }
  return made == dtype ? result : astype(result, dtype);
}

Tensor integer_range(std::string_view op, std::int64_t count, std::int64_t first, std::int64_t step,
                     Device device) {
  if (const auto* filler = engine::optional_backend<engine::RangeFiller>(device)) {
    Tensor result = allocate_tensor(op, {count}, DType::int64, device);
    filler->fill_integers(first, step, view_of(result));
    return result;
  }
  // A long range is made from two short ones, as the sums of a column and a row.
  constexpr std::int64_t row = 1 << 12;
  if (count <= row) return to_device(integer_range(op, count, first, step, Device::cpu), device);
  checked_nbytes(op, {count}, DType::int64);
  const auto row_step = static_cast<std::int64_t>(static_cast<std::uint64_t>(step) * row);
  const Tensor starts = integer_range(op, ceil_div(count, row), first, row_step, device);
  const Tensor sums = expand_dims(starts, {1}) + integer_range(op, row, 0, step, device);
  return slice(ravel(sums), 0, {0, count}).detach();
}

}  // namespace argand
