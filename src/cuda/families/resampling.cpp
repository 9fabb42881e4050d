#include "engine/resampling.hpp"

#include "cuda/families/launch.hpp"
#include "cuda/kernels/resampling.hpp"
#include "engine/backend.hpp"

namespace argand::cuda {
namespace {

using engine::Windows;

Buffer upload_windows(const Windows& axis) {
  std::vector<items::Window> windows;
  windows.reserve(axis.windows.size());
  Index weights = 0;
  for (const auto [first, count] : axis.windows) {
    windows.push_back({first, count, weights});
    weights += count;
  }
  return uploaded(windows);
}

class CudaResampler final : public engine::Resampler {
 public:
  void sum(const View& x, std::span<const Windows> axes, const View& y) const override {
    View source = x;
    Index inner = is_complex(x.dtype) ? 2 : 1;
    for (int axis = x.shape.size() - 1; axis >= 2; --axis) {
      Shape shape = source.shape;
      shape[axis] = y.shape[axis];
      const View target = axis == 2 ? y : temporary(shape, x.dtype);
      const Buffer windows = upload_windows(axes[axis - 2]);
      const Buffer weights = uploaded(axes[axis - 2].weights);
      inner *= shape[axis];
      for_each_item(Shape(shape.begin(), shape.begin() + axis).product() * inner,
                    items::SumWindows{elements(source),
                                      elements(target),
                                      {windows.as<items::Window>(), x.shape[axis], shape[axis], 1},
                                      inner / shape[axis],
                                      weights.as<double>()},
                    {real_type(x.dtype)});
      source = target;
    }
  }

  void maximum(const View& x, std::span<const Windows> axes, const View& y,
               const View* positions) const override {
    items::LargestInBox kernel{elements(x), elements(y),
                               positions != nullptr ? address<Index>(*positions) : nullptr};
    const Windows single{{{0, 1}}};
    std::array<Buffer, 3> tables;
    for (int k = 0; k < 3; ++k) {
      const int own = k - (3 - static_cast<int>(axes.size()));
      const Windows& axis = own < 0 ? single : axes[own];
      tables[k] = upload_windows(axis);
      kernel.axes[k] = {tables[k].as<items::Window>(), own < 0 ? 1 : x.shape[2 + own],
                        std::ssize(axis.windows), axis.step};
    }
    for_each_item(y.shape.product(), kernel, {x.dtype});
  }
};

const engine::Registration<engine::Resampler, CudaResampler> resampler_registration(Device::cuda);

}  // namespace
}  // namespace argand::cuda
