#include "engine/nufft.hpp"

#include <algorithm>

#include "cuda/families/launch.hpp"
#include "cuda/families/order.hpp"
#include "cuda/kernels/nufft.hpp"
#include "engine/backend.hpp"

namespace argand::cuda {
namespace {

items::NufftGrid nufft_grid(const engine::NufftProblem& problem) {
  items::NufftGrid grid{{1, 1, 1}, problem.grid.size(), problem.window.width};
  std::ranges::copy_backward(problem.grid, std::end(grid.lengths));
  return grid;
}

View first_cells(const items::NufftGrid& grid, const View& points) {
  View cells = temporary({points.shape[0]}, DType::int64);
  for_each_item(points.shape[0],
                items::FindFirstCells{{grid, elements(points)}, address<Index>(cells)},
                {points.dtype});
  return cells;
}

class CudaGridder final : public engine::Gridder {
 public:
  CudaGridder(const engine::NufftProblem& problem, const View& points)
      : real_(real_type(problem.dtype)),
        grid_(nufft_grid(problem)),
        count_(points.shape[0]),
        cells_(first_cells(grid_, points)),
        starts_(temporary({grid_.cells() + 1}, DType::int32)),
        weights_(temporary({count_, grid_.rank, grid_.width}, real_)) {
    for_each_item(grid_.cells() + 1, items::CountEarlierPoints{address<Index>(cells_.values),
                                                               count_, address<int>(starts_)});
    const Buffer coefficients = uploaded(problem.window.coefficients);
    for_each_item(count_ * grid_.rank,
                  items::WeighPoints{{grid_, elements(points)},
                                     address<Index>(cells_.order),
                                     coefficients.as<double>(),
                                     problem.window.terms,
                                     elements(weights_)},
                  {points.dtype, real_});
  }

  void interpolate(const View& grids, const View& values) const override {
    for_each_item(values.shape.product(),
                  items::InterpolatePoints{sorted_points(), elements(grids), elements(values)},
                  {real_});
  }

  void spread(const View& values, const View& grids) const override {
    for_each_item(grids.shape.product(),
                  items::SpreadPoints{sorted_points(), elements(grids), elements(values)}, {real_});
  }

 private:
  items::SortedPoints sorted_points() const {
    return {grid_,
            count_,
            address<Index>(cells_.values),
            address<Index>(cells_.order),
            address<int>(starts_),
            elements(weights_)};
  }

  DType real_;
  items::NufftGrid grid_;
  Index count_;
  Sorted cells_;
  View starts_, weights_;
};

class CudaNufft final : public engine::NufftKernels {
 public:
  std::unique_ptr<const engine::Gridder> prepare(const engine::NufftProblem& problem,
                                                 const View& points) const override {
    return std::make_unique<CudaGridder>(problem, points);
  }
};

const engine::Registration<engine::NufftKernels, CudaNufft> nufft_registration(Device::cuda);

}  // namespace
}  // namespace argand::cuda
