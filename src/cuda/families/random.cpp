#include "engine/random.hpp"

#include "core/layout.hpp"
#include "cuda/families/launch.hpp"
#include "cuda/families/order.hpp"
#include "cuda/kernels/random.hpp"
#include "engine/backend.hpp"

namespace argand::cuda {
namespace {

using engine::Affine;
using engine::RandomStream;

void draw_reals(RandomStream stream, double factor, Affine map, const View& out) {
  const DType part = real_type(out.dtype);
  const Index bytes = out.shape.product() * itemsize(out.dtype);
  for_each_item(ceil_div(bytes, RandomStream::block_bytes),
                items::DrawReals{{stream.seed, stream.first},
                                 factor,
                                 map.scale,
                                 map.shift,
                                 address<char>(out),
                                 bytes / itemsize(part)},
                {part});
}

void draw_integers(RandomStream stream, items::Word low, items::Word span, items::Word growth,
                   const View& out) {
  for_each_item(out.shape.product(),
                items::DrawIntegers{
                    {stream.seed, stream.first}, low, span, growth, address<items::Word>(out)},
                {DType::uint64});
}

class CudaRandom final : public engine::RandomSource {
 public:
  void uniform(RandomStream stream, Affine map, const View& out) const override {
    draw_reals(stream, 0, map, out);
  }

  void normal(RandomStream stream, Affine map, const View& out) const override {
    draw_reals(stream, is_complex(out.dtype) ? -1 : -2, map, out);
  }

  void integers(RandomStream stream, std::uint64_t low, std::uint64_t span,
                const View& out) const override {
    draw_integers(stream, low, span, 0, out);
  }

  void permutation(RandomStream stream, const View& out) const override {
    const View picks = temporary(out.shape, DType::int64);
    draw_integers(stream, 0, 0, 1, picks);
    const Sorted sorted(picks);
    for_each_item(
        out.shape[0],
        items::TraceShuffle{address<Index>(picks), address<Index>(sorted.values),
                            address<Index>(sorted.order), out.shape[0], address<Index>(out)});
  }
};

const engine::Registration<engine::RandomSource, CudaRandom> random_registration(Device::cuda);

}  // namespace
}  // namespace argand::cuda
