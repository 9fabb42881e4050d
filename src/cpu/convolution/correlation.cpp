#include "cpu/convolution/correlation.hpp"

#include <algorithm>

#include "engine/backend.hpp"
#include "engine/convolution.hpp"

namespace argand::cpu::convolution {
namespace {

using engine::ConvolutionGeometry;

Correlation::Axis axis_of(std::int64_t inputs, std::int64_t outputs, std::int64_t taps,
                          const ConvolutionGeometry& geometry, int number, bool is_transposed) {
  const std::int64_t stride = geometry.stride[number];
  Correlation::Axis axis{inputs, outputs, taps};
  (is_transposed ? axis.output_step : axis.input_step) = stride;
  axis.phases.assign(std::min(axis.output_step, outputs), {});
  for (std::int64_t tap = 0; tap < taps; ++tap) {
    const std::int64_t reach = tap * geometry.dilation[number] - geometry.padding[number];
    if (!is_transposed) {
      axis.phases[0].push_back({tap, reach});
    } else if (const std::int64_t phase = (reach % stride + stride) % stride; phase < outputs) {
      axis.phases[phase].push_back({tap, (phase - reach) / stride});
    }
  }
  return axis;
}

bool is_pointwise(const Correlation::Axis& axis) {
  return axis.taps == 1 && axis.input_step == 1 && axis.output_step == 1 &&
         axis.inputs == axis.outputs && axis.phases[0][0].offset == 0;
}

Correlation correlation_of(const View& input, const View& w, const View* bias, const View& output,
                           const ConvolutionGeometry& geometry, bool is_transposed) {
  Correlation task{.axes = {},
                   .dtype = w.dtype,
                   .groups = geometry.groups,
                   .input_channels = input.shape[1] / geometry.groups,
                   .output_channels = output.shape[1] / geometry.groups,
                   .is_transposed = is_transposed,
                   .input = input.data(),
                   .weights = w.data(),
                   .output = output.data(),
                   .bias = bias != nullptr ? bias->data() : nullptr};
  auto& axes = task.axes;
  axes[0].inputs = axes[0].outputs = input.shape[0];
  for (int i = 2; i < w.shape.size(); ++i) {
    auto axis =
        axis_of(input.shape[i], output.shape[i], w.shape[i], geometry, i - 2, is_transposed);
    // Long rows are the quickest.
    if (is_pointwise(axis) && is_pointwise(axes[3])) {
      axes[3].inputs = axes[3].outputs *= axis.inputs;
    } else {
      std::rotate(axes.begin() + 1, axes.begin() + 2, axes.end());
      axes[3] = std::move(axis);
    }
  }
  return task;
}

class CpuConvolver final : public engine::Convolver {
 public:
  void forward(const View& x, const View& w, const View* bias, const ConvolutionGeometry& geometry,
               const View& y) const override {
    write_output(correlation_of(x, w, bias, y, geometry, false));
  }

  void transposed(const View& y, const View& w, const View* bias,
                  const ConvolutionGeometry& geometry, const View& x) const override {
    write_output(correlation_of(y, w, bias, x, geometry, true));
  }

  void weight_gradient(const View& x, const View& y, const ConvolutionGeometry& geometry,
                       const View& w) const override {
    const Correlation task = correlation_of(x, w, nullptr, y, geometry, false);
    if (!try_tiled_weights(task)) direct_weights(task);
  }

 private:
  static void write_output(const Correlation& task) {
    if (!try_tiled_output(task)) direct_output(task);
  }
};

const engine::Registration<engine::Convolver, CpuConvolver> convolver_registration(Device::cpu);

}  // namespace

std::vector<std::int64_t> Correlation::Axis::offsets() const {
  std::vector<std::int64_t> all;
  for (const auto& phase : phases) {
    for (const Tap& tap : phase) all.push_back(tap.offset);
  }
  std::sort(all.begin(), all.end());
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

}  // namespace argand::cpu::convolution
