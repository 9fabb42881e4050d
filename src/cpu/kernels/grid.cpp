#include "cpu/kernels/shuffle.hpp"
#include "cpu/resampling/elements.hpp"
#include "cpu/resampling/grid_kernels.hpp"

namespace argand::cpu::ARGAND_TARGET {
namespace {

using generic::load_unaligned;
using generic::Pattern;
using generic::rearrange;
using generic::store_unaligned;

/// Where a block of points read, and with what weights.
template <class T>
class Stencil {
 public:
  explicit Stencil(const GridWork<T>& work) : work_(work) {}

  void run() {
    for (first_ = 0; first_ < work_.points; first_ += grid_block) {
      points_ = work_.points - first_ < grid_block ? work_.points - first_ : grid_block;
      find_taps();
      if (work_.spreads) {
        work_.is_complex ? apply<2, true>() : apply<1, true>();
      } else {
        work_.is_complex ? apply<2, false>() : apply<1, false>();
      }
    }
  }

 private:
  using Vector = generic::Vector<T>;
  static constexpr int lanes = generic::lanes<Vector>;
  using Integers = generic::Vector<std::int32_t, 4 * lanes>;

  void find_taps() {
    const int rank = work_.rank;
    const T* grid = work_.grid + first_ * rank;
    alignas(Vector) T coordinates[3][grid_block + lanes];
    std::int64_t done = 0;
    for (; rank == 2 && done + lanes <= points_; done += lanes) {
      const auto low = load_unaligned<Vector>(grid + 2 * done);
      const auto high = load_unaligned<Vector>(grid + 2 * done + lanes);
      store_unaligned(&coordinates[0][done], rearrange<Pattern::unzip, 0>(low, high));
      store_unaligned(&coordinates[1][done], rearrange<Pattern::unzip, 1>(low, high));
    }
    taps_ = 1;
    for (int axis = rank - 1; axis >= 0; --axis) {
      for (std::int64_t i = done; i < points_; ++i) coordinates[axis][i] = grid[i * rank + axis];
      store_unaligned(&coordinates[axis][points_], Vector{});
      const int taps = work_.axes[axis].taps();
      if (taps == 1) extend<1>(axis, coordinates[axis]);
      if (taps == 2) extend<2>(axis, coordinates[axis]);
      if (taps == 4) extend<4>(axis, coordinates[axis]);
    }
  }

  /// Replaces each tap so far by its products with those along one more axis.
  template <int Taps>
  void extend(int number, const T* coordinates) {
    const math::GridAxis<T> axis = work_.axes[number];
    const std::int32_t length = work_.lengths[number];
    const bool is_first = number == work_.rank - 1;
    const std::int64_t taps = taps_, points = points_;
    // In one loop, the chain of each vector's steps would be too long to overlap with the next.
    typename math::GridAxis<T>::template Location<Vector> locations[grid_block / lanes];
    for (std::int64_t i = 0; i < points; i += lanes) {
      locations[i / lanes] = axis.template locate<Taps>(load_unaligned<Vector>(coordinates + i));
    }
    for (std::int64_t i = 0; i < points; i += lanes) {
      Integers places[Taps];
      Vector weights[Taps];
      axis.template spread<Taps>(locations[i / lanes],
                                 [&](int tap, Vector place, Vector weight)
                                     __attribute__((always_inline)) {
                                       places[tap] = __builtin_convertvector(place, Integers);
                                       weights[tap] = weight;
                                     });
      for (std::int64_t from = taps - 1; from >= 0; --from) {
        const auto outer = is_first ? Integers{} : load_unaligned<Integers>(&places_[from][i]);
        const auto factor = is_first ? Vector{} + 1 : load_unaligned<Vector>(&weights_[from][i]);
        const Integers row = (outer < 0 ? Integers{} : outer) * length;
#pragma GCC unroll 4
        for (int tap = 0; tap < Taps; ++tap) {
          store_unaligned(&places_[from * Taps + tap][i],
                          (row + places[tap]) | ((outer | places[tap]) >> 31));
          store_unaligned(&weights_[from * Taps + tap][i], factor * weights[tap]);
        }
      }
    }
    taps_ *= Taps;
  }

  /// A few channels share the cost of each tap. `Taps` is 0 for any number.
  template <int Parts, bool Spreads, int Channels, int Taps>
  [[gnu::noinline]] void apply_to(std::int64_t channel) const {
    using Element = resampling::Reals<T, Parts>;
    const std::int64_t image_step = work_.image_step, sample_step = work_.sample_step;
    const std::int64_t taps = Taps > 0 ? Taps : taps_, points = points_;
    Element* const pixels = reinterpret_cast<Element*>(work_.image) + channel * image_step;
    Element* const values =
        reinterpret_cast<Element*>(work_.samples) + channel * sample_step + first_;
    for (std::int64_t i = 0; i < points; ++i) {
      Element held[Channels];
#pragma GCC unroll 4
      for (int c = 0; c < Channels; ++c)
        held[c] = Spreads ? values[c * sample_step + i] : Element{};
      const auto visit = [&](std::int64_t tap) __attribute__((always_inline)) {
        const std::int64_t place = places_[tap][i];
        if (place < 0) [[unlikely]]
          return;
        const T weight = weights_[tap][i];
#pragma GCC unroll 4
        for (int c = 0; c < Channels; ++c) {
          Element& pixel = pixels[c * image_step + place];
          Spreads ? pixel += weight * held[c] : held[c] += weight * pixel;
        }
      };
#pragma GCC unroll 4
      for (int tap = 0; tap < Taps; ++tap) visit(tap);
      for (std::int64_t tap = Taps; tap < taps; ++tap) visit(tap);
      if constexpr (!Spreads) {
#pragma GCC unroll 4
        for (int c = 0; c < Channels; ++c) values[c * sample_step + i] = held[c];
      }
    }
  }

  template <int Parts, bool Spreads>
  void apply() const {
    std::int64_t c = 0;
    for (; c + 4 <= work_.channels; c += 4) {
      taps_ == 4 ? apply_to<Parts, Spreads, 4, 4>(c) : apply_to<Parts, Spreads, 4, 0>(c);
    }
    for (; c < work_.channels; ++c) {
      taps_ == 4 ? apply_to<Parts, Spreads, 1, 4>(c) : apply_to<Parts, Spreads, 1, 0>(c);
    }
  }

  const GridWork<T>& work_;
  std::int64_t first_ = 0, points_ = 0, taps_ = 0;
  /// Negative outside the image. The rows are staggered in the cache.
  alignas(64) std::int32_t places_[64][grid_block + 16];
  alignas(64) T weights_[64][grid_block + 16];
};

}  // namespace

void run_grid32(const GridWork<float>& work) { Stencil(work).run(); }
void run_grid64(const GridWork<double>& work) { Stencil(work).run(); }

}  // namespace argand::cpu::ARGAND_TARGET
