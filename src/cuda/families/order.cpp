#include "cuda/families/order.hpp"

#include "core/layout.hpp"
#include "cuda/families/launch.hpp"
#include "cuda/kernels/order.hpp"
#include "engine/backend.hpp"
#include "engine/search.hpp"
#include "engine/sort.hpp"

namespace argand::cuda {
namespace {

class CudaSorter final : public engine::Sorter {
 public:
  void sort(const View& x, bool descending, const View& out) const override {
    sort_rows(x, descending, out, nullptr);
  }

  void argsort(const View& x, bool descending, const View& out) const override {
    sort_rows(x, descending, temporary(x.shape, x.dtype), &out);
  }
};

class CudaSearcher final : public engine::Searcher {
 public:
  bool takes_lines(const engine::Lines& /*lines*/, DType /*dtype*/) const override { return true; }

  void arg_extreme(const View& x, const engine::Lines& lines, bool greatest,
                   const View& out) const override {
    constexpr Index contestants = 32;
    View candidates;
    Index count = lines.length;
    do {
      const Index winners = ceil_div(count, contestants);
      const Index size = lines.outer * winners * lines.inner;
      const View found = winners == 1 ? out : temporary({size}, DType::int64);
      for_each_item(size,
                    items::ExtremeRound{elements(x), lines.length, lines.inner, greatest,
                                        candidates.storage ? address<Index>(candidates) : nullptr,
                                        count, winners, address<Index>(found)},
                    {x.dtype});
      candidates = found;
      count = winners;
    } while (count > 1);
  }

  void search_sorted(const View& sorted, const View& values, bool right,
                     const View& out) const override {
    for_each_item(values.shape.product(),
                  items::SearchSorted{elements(sorted), elements(values), sorted.shape[0], right,
                                      address<Index>(out)},
                  {sorted.dtype});
  }
};

const engine::Registration<engine::Sorter, CudaSorter> sorter_registration(Device::cuda);
const engine::Registration<engine::Searcher, CudaSearcher> searcher_registration(Device::cuda);

}  // namespace

void sort_rows(const View& x, bool descending, const View& sorted, const View* order) {
  const Index size = x.shape.product();
  const Index length = x.shape.back();
  int merges = 0;
  while ((items::SortPass::first_run << merges) < length) ++merges;
  const Buffer spare_values = merges > 0 ? scratch(size * itemsize(x.dtype)) : Buffer();
  const Buffer spare_order =
      merges > 0 && order != nullptr ? scratch(size * itemsize(DType::int64)) : Buffer();

  items::SortPass pass{{},        elements(x), nullptr, nullptr, length, items::SortPass::first_run,
                       descending};
  for (; merges >= 0; --merges, pass.run *= 2) {
    const bool to_result = merges % 2 == 0;
    pass.from = std::exchange(pass.to, to_result ? elements(sorted) : elements(spare_values));
    if (order != nullptr) {
      pass.order = std::exchange(pass.to_order,
                                 to_result ? address<Index>(*order) : spare_order.as<Index>());
    }
    for_each_item(size, pass, {x.dtype});
  }
}

Sorted::Sorted(const View& rows)
    : values(temporary(rows.shape, rows.dtype)), order(temporary(rows.shape, DType::int64)) {
  sort_rows(rows, false, values, &order);
}

}  // namespace argand::cuda
