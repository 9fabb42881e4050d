#include "cuda/kernels/grid_sample.hpp"

#include "cuda/families/launch.hpp"
#include "cuda/families/order.hpp"
#include "engine/backend.hpp"
#include "engine/resampling.hpp"

namespace argand::cuda {
namespace {

using engine::GridRule;

struct GridStencils {
  GridStencils(const View& x, const View& grid, const GridRule& rule) {
    const Index batch = x.shape[0];
    items::FindGridTaps kernel{elements(grid), {}, rule.derivatives.size()};
    taps = {nullptr, {}, grid.shape.product() / batch / kernel.rank, 1, x.shape[1], 1};
    for (int k = 0; k < kernel.rank; ++k) {
      const Index length = x.shape.end()[-1 - k];
      kernel.axes[k] = {
          length, {rule, length, rule.derivatives[k]}, {rule, length, rule.derivatives[k]}};
      taps.taps *= kernel.axes[k].in_single.taps();
      taps.area *= length;
    }
    places = temporary({batch, taps.points * taps.taps}, DType::int64);
    weights = temporary(places.shape, grid.dtype);
    taps.places = address<Index>(places);
    taps.weights = elements(weights);
    kernel.out = taps;
    for_each_item(places.shape.product(), kernel, {grid.dtype});
  }

  View places, weights;
  items::GridTaps taps{};
};

class CudaGridSampler final : public engine::GridSampler {
 public:
  void sample(const View& x, const View& grid, const GridRule& rule, const View& y) const override {
    const GridStencils stencils(x, grid, rule);
    for_each_item(y.shape.product(), items::SampleGrid{stencils.taps, elements(x), elements(y)},
                  {x.dtype});
  }

  void spread(const View& y, const View& grid, const GridRule& rule, const View& x) const override {
    const GridStencils stencils(x, grid, rule);
    const Sorted sorted(stencils.places);
    items::SpreadGrid kernel{stencils.taps, address<Index>(sorted.order), elements(x), elements(y)};
    kernel.taps.places = address<Index>(sorted.values);
    for_each_item(x.shape.product(), kernel, {x.dtype});
  }
};

const engine::Registration<engine::GridSampler, CudaGridSampler> grid_registration(Device::cuda);

}  // namespace
}  // namespace argand::cuda
