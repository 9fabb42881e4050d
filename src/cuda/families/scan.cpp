#include "cuda/families/scan.hpp"

#include "cuda/families/launch.hpp"
#include "cuda/kernels/scan.hpp"
#include "engine/backend.hpp"

namespace argand::cuda {
namespace {

class CudaScanner final : public engine::Scanner {
 public:
  void sum(const View& x, const engine::Lines& lines, const View& out) const override {
    running_sum(x, lines, out);
  }

  void product(const View& x, const engine::Lines& lines, const View& out) const override {
    for_each_item(lines.outer * lines.inner,
                  items::RunningProduct{
                      {elements(x), lines.length}, {elements(out), lines.length}, lines.inner},
                  {wrapping(x.dtype)});
  }
};

const engine::Registration<engine::Scanner, CudaScanner> scanner_registration(Device::cuda);

}  // namespace

void running_sum(const View& x, const engine::Lines& lines, const View& out) {
  const DType part = wrapping(real_type(x.dtype));
  const Index inner = is_complex(x.dtype) ? 2 * lines.inner : lines.inner;
  const Index total_bytes = (is_inexact(part) ? 2 : 1) * itemsize(part);
  const auto groups_in = [&](const items::ScanLevel& level) {
    return lines.outer * level.groups() * inner;
  };
  items::FinishSums finish{{elements(x), lines.length}, {elements(out), lines.length}, inner};
  std::vector<Buffer> memory;
  items::ScanLevel level = finish.x;
  for (; level.groups() > 1; level = finish.levels[memory.size() - 1]) {
    const bool is_input = memory.empty();
    const items::Elements totals =
        elements(memory.emplace_back(scratch(groups_in(level) * total_bytes)));
    for_each_item(groups_in(level), items::SumGroups{level, is_input, inner, totals}, {part});
    finish.levels[memory.size() - 1] = {totals, level.groups()};
  }
  if (!memory.empty()) {
    for_each_item(groups_in(level), items::SumGroups{level, false, inner, {}}, {part});
  }
  for_each_item(groups_in(finish.x), finish, {part});
}

}  // namespace argand::cuda
