#include "engine/convolution.hpp"

#include <algorithm>

#include "core/layout.hpp"
#include "cuda/families/launch.hpp"
#include "cuda/families/product.hpp"
#include "cuda/kernels/convolution.hpp"
#include "engine/backend.hpp"

namespace argand::cuda {
namespace {

using engine::ConvolutionGeometry;

/// The patches of one piece of the work stay under this, unless those of a single output do not.
constexpr Index patch_bytes = 64 << 20;

/// Some images of the batch, and some of their outputs.
struct ConvolutionPiece {
  Index images;
  View patches;  ///< (images, groups, taps of a group's inputs, outputs)
  View y;        ///< (images, groups, a group's channels, outputs)
  items::Patches layout;
  items::Elements x;
};

View with_shape(View view, const Shape& shape) {
  view.shape = shape;
  view.strides = contiguous_strides(shape);
  return view;
}

/// (groups, a group's outputs, taps of a group's inputs)
View as_matrices(const View& w, Index groups) {
  return with_shape(w, {groups, w.shape[0] / groups, w.shape.product() / w.shape[0]});
}

void for_each_piece(const View& x, const View& w, const View& y,
                    const ConvolutionGeometry& geometry,
                    FunctionRef<void(const ConvolutionPiece&)> body) {
  items::Patches layout{};
  const int rank = x.shape.size() - 2;
  for (int k = 0; k < rank; ++k) {
    layout.axes[3 - rank + k] = {x.shape[2 + k],     w.shape[2 + k],       y.shape[2 + k],
                                 geometry.stride[k], geometry.dilation[k], geometry.padding[k]};
  }
  const Index size = itemsize(x.dtype);
  const Index batch = x.shape[0];
  const Index groups = geometry.groups;
  const Index depth = w.shape[1] * layout.taps();
  const Index outputs = y.shape.product() / batch / y.shape[1];
  const Index most_outputs = std::clamp<Index>(patch_bytes / (groups * depth * size), 1, outputs);
  // The weights' gradient also has a matrix for each image.
  const Index image_bytes = std::max<Index>(groups * outputs, w.shape[0]) * depth * size;
  const Index most_images = std::clamp<Index>(patch_bytes / image_bytes, 1, batch);

  const View memory = temporary({most_images, groups, depth, most_outputs}, x.dtype);
  const View whole_y = with_shape(y, {batch, groups, y.shape[1] / groups, outputs});
  layout.elements = elements(memory);
  for (Index image = 0; image < batch; image += most_images) {
    const Index images = std::min(most_images, batch - image);
    for (layout.first = 0; layout.first < outputs; layout.first += most_outputs) {
      layout.count = std::min(most_outputs, outputs - layout.first);
      View part = whole_y;
      part.offset += (image * whole_y.strides[0] + layout.first) * size;
      part.shape[0] = images;
      part.shape[3] = layout.count;
      body({images,
            with_shape(memory, {images, groups, depth, layout.count}),
            part,
            layout,
            {address<char>(x) + image * x.shape[1] * layout.inputs() * size}});
    }
  }
}

void cut_patches(const ConvolutionPiece& piece) {
  for_each_item(piece.patches.shape.product(), items::CutPatches{piece.layout, piece.x},
                {piece.patches.dtype});
}

void add_bias(const View* bias, const View& result) {
  if (bias == nullptr) return;
  const Index channels = result.shape[1];
  add_view(with_shape(*bias, {channels, 1}),
           with_shape(result, {result.shape[0], channels,
                               result.shape.product() / result.shape[0] / channels}));
}

class CudaConvolver final : public engine::Convolver {
 public:
  void forward(const View& x, const View& w, const View* bias, const ConvolutionGeometry& geometry,
               const View& y) const override {
    const View weights = as_matrices(w, geometry.groups);
    for_each_piece(x, w, y, geometry, [&](const ConvolutionPiece& piece) {
      cut_patches(piece);
      multiply({weights, false}, {piece.patches, false}, piece.y);
    });
    add_bias(bias, y);
  }

  void transposed(const View& y, const View& w, const View* bias,
                  const ConvolutionGeometry& geometry, const View& x) const override {
    const View weights = cuda::transposed(as_matrices(w, geometry.groups));
    for_each_piece(x, w, y, geometry, [&](const ConvolutionPiece& piece) {
      multiply({weights, false}, {piece.y, false}, piece.patches);
      for_each_item(piece.images * x.shape[1] * piece.layout.inputs(),
                    items::SumPatches{piece.layout, piece.x}, {x.dtype});
    });
    add_bias(bias, x);
  }

  void weight_gradient(const View& x, const View& y, const ConvolutionGeometry& geometry,
                       const View& w) const override {
    const View totals = temporary(w.shape, promote_types(w.dtype, DType::float64));
    bool is_first = true;
    for_each_piece(x, w, y, geometry, [&](const ConvolutionPiece& piece) {
      Shape shape = as_matrices(w, geometry.groups).shape;
      shape.insert(0, piece.images);
      const View shares = temporary(shape, w.dtype);
      cut_patches(piece);
      multiply({piece.y, false}, {cuda::transposed(piece.patches), true}, shares);
      for_each_item(w.shape.product(),
                    items::SumSlices{elements(shares), piece.images, w.shape.product(),
                                     elements(totals), elements(w), std::exchange(is_first, false)},
                    {w.dtype});
    });
  }
};

const engine::Registration<engine::Convolver, CudaConvolver> convolver_registration(Device::cuda);

}  // namespace
}  // namespace argand::cuda
