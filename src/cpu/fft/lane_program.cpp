#include "cpu/fft/lane_program.hpp"

#include <algorithm>
#include <complex>
#include <numeric>
#include <utility>

#include "cpu/fft/index_maps.hpp"
#include "cpu/fft/recipe.hpp"
#include "cpu/fft/roots.hpp"
#include "cpu/fft/slots.hpp"

namespace argand::cpu::fft {
namespace {

using Values = std::vector<std::complex<double>>;

/// The slot of each element of a forward DFT, before and after its steps.
struct Placement {
  Slots input;
  Slots output;
};

/// The forward DFT over its length: what a convolution with `kernel` multiplies by.
Values spectrum(Values kernel) {
  const std::int64_t n = std::ssize(kernel);
  auto* data = reinterpret_cast<double*>(kernel.data());
  LanePlan<double>({n}).run({{data, 2, 0}, {data, 2, 0}, 1, 1 / static_cast<double>(n)}, {},
                            Threads::one);
  return kernel;
}

template <class T>
class Builder {
 public:
  explicit Builder(const Transform& transform) : transform_(transform) {
    const LaneRecipe recipe = planner_.lane_recipe(transform.complex_length());
    owned_.cycles = recipe.cycles;
    Placement core = dft(transform.complex_length(), recipe);
    // The inverse transform is the forward one of the input read backwards.
    if (transform.inverse) core.input = rotated(core.input, 0, -1);
    if (recipe.method == LaneRecipe::Method::cooley_tukey && !owned_.steps.empty()) {
      connect_butterflies(core);
    }
    switch (transform.form) {
      case FftForm::complex:
        connect(owned_.program.input, rotated(core.input, transform.input_origin));
        connect(owned_.program.output, rotated(core.output, transform.output_origin));
        break;
      case FftForm::from_real:
        connect_real_input(core);
        break;
      case FftForm::to_real:
        connect_real_output(core);
        break;
    }
  }

  OwnedProgram<T> finish() && {
    owned_.program.steps = owned_.steps.data();
    owned_.program.step_count = static_cast<int>(owned_.steps.size());
    // An odd size keeps the work areas of a block's groups out of each other's cache sets.
    owned_.program.slots = slots_ + 1 - slots_ % 2;
    return std::move(owned_);
  }

 private:
  const Slot* keep(Slots table) { return owned_.slot_tables.emplace_back(std::move(table)).data(); }
  const T* keep(Table<T> table) {
    return table.empty() ? nullptr : owned_.factor_tables.emplace_back(std::move(table)).data();
  }

  Step<T> pointwise(StepKind kind, Slots from, Slots to, Table<T> factors = {}) {
    const int count = static_cast<int>(to.size());
    return {kind, count, keep(std::move(from)), keep(std::move(to)), keep(std::move(factors))};
  }
  Step<T> multiply(Slots from, Slots to, const Values& values) {
    Table<T> factors;
    for (const std::complex<double> value : values) append(factors, value);
    return pointwise(StepKind::multiply, std::move(from), std::move(to), std::move(factors));
  }
  Step<T> clear(Slots vectors) { return pointwise(StepKind::clear, {}, std::move(vectors)); }
  /// Copies slots, multiplying their imaginary parts by `sign`.
  Step<T> copy(const Slots& from, const Slots& to, T sign) {
    Table<T> factors(2 * to.size(), 1);
    for (std::size_t i = 1; i < factors.size(); i += 2) factors[i] = sign;
    return pointwise(StepKind::copy, both_parts(from), both_parts(to), std::move(factors));
  }
  /// `slots` are those of frequencies 0 to n / 2.
  Step<T> untangle(const Slots& slots) {
    const Roots roots(transform_.length, transform_.inverse);
    const std::int64_t count = (std::ssize(slots) + 1) / 2;
    Table<T> factors;
    for (int k = 0; k < count; ++k) append(factors, untangling_factor(roots, transform_.form, k));
    return pointwise(StepKind::untangle, slice(slots, 0, count),
                     Slots(slots.rbegin(), slots.rbegin() + count), std::move(factors));
  }

  void run_first(const Step<T>& step) { owned_.steps.insert(owned_.steps.begin(), step); }
  void run_last(const Step<T>& step) { owned_.steps.push_back(step); }

  Table<T> looped_roots(int radix) const {
    const Roots roots(radix, true);
    Table<T> table;
    for (int done = 0, sweep = 0; done < radix / 2; done += sweep) {
      sweep = outputs_per_sweep(radix / 2 - done);
      for (const bool sines : {false, true}) {
        for (std::int64_t j = 1; j <= radix / 2; ++j) {
          for (int k = done + 1; k <= done + sweep; ++k) {
            table.push_back(static_cast<T>(sines ? roots(j * k).imag() : roots(j * k).real()));
          }
        }
      }
    }
    return table;
  }

  /// In place, in slots of its own.
  Placement cooley_tukey(std::int64_t length) {
    const std::vector<int> radices = planner_.radices(length);
    const int n = static_cast<int>(length);
    // A gap after each leg of the first step keeps legs from falling into one cache set.
    const int first_span = radices.empty() ? 1 : n / radices.front();
    const int gap = first_span % 16 == 0 ? 1 : 0;
    const auto slot = [=, start = slots_](int i) { return start + i + i / first_span * gap; };
    slots_ = slot(n - 1) + 1;

    const Roots roots(n);
    // Each step splits every run into `radix` shorter ones. These are the first of each.
    Offsets runs{{0}, {0}};
    for (const int radix : radices) {
      const int count = static_cast<int>(runs.inputs.size());
      const int span = n / count / radix;
      const Offsets legs = leg_offsets(n, count, radix);
      const bool twiddled = std::gcd(count, radix) > 1;
      Slots starts;
      Table<T> twiddles;
      Offsets next;
      for (int run = 0; run < count; ++run) {
        starts.push_back(slot(run * radix * span));
        for (int j = 0; j < radix; ++j) {
          if (twiddled && j > 0) append(twiddles, roots(runs.outputs[run] * legs.inputs[j]));
          next.inputs.push_back(wrap(runs.inputs[run] + legs.inputs[j], n));
          next.outputs.push_back(wrap(runs.outputs[run] + legs.outputs[j], n));
        }
      }
      run_last({.kind = StepKind::butterflies,
                .count = count,
                .from = keep(std::move(starts)),
                .factors = keep(std::move(twiddles)),
                .radix = radix,
                .leg = count == 1 ? span + gap : span,
                .span = span,
                .roots = is_unrolled(radix) ? nullptr : keep(looped_roots(radix))});
      runs = std::move(next);
    }
    Placement placement{Slots(n), Slots(n)};
    for (int i = 0; i < n; ++i) {
      placement.input[runs.inputs[i]] = placement.output[runs.outputs[i]] = slot(i);
    }
    return placement;
  }

  /// The two transforms of a cyclic convolution, and the step where the second starts.
  struct Convolution {
    Placement forward;
    Placement backward;
    std::int64_t backward_step;
  };

  Convolution convolve(const Values& factors) {
    const std::int64_t n = std::ssize(factors);
    Placement forward = cooley_tukey(n);
    const std::int64_t middle = std::ssize(owned_.steps);
    Placement backward = cooley_tukey(n);
    backward.output = rotated(backward.output, 0, -1);
    owned_.steps.insert(owned_.steps.begin() + middle,
                        multiply(forward.output, backward.input, factors));
    return {std::move(forward), std::move(backward), middle + 1};
  }

  /// With its indices in the order of a generator's powers, a DFT of prime length is a convolution,
  /// but for input 0 and output 0.
  Placement rader(std::int64_t n) {
    const std::vector<std::int64_t> powers = generator_powers(n);
    const Roots roots(n);
    Values kernel;
    for (const std::int64_t power : powers) kernel.push_back(roots(power));
    // These are Gauss sums, whose moduli are known exactly. Restoring them removes half the error.
    Values factors = spectrum(std::move(kernel));
    const auto inner = static_cast<long double>(n - 1);
    for (std::complex<double>& factor : factors) {
      const std::complex<long double> wide = factor;
      factor = wide * (std::sqrt((inner + 1) / std::norm(wide)) / inner);
    }
    factors[0] = static_cast<double>(-1 / inner);
    const auto [forward, backward, backward_step] = convolve(factors);
    const Slot zeroth = slots_++;
    owned_.steps.insert(
        owned_.steps.begin() + backward_step,
        pointwise(StepKind::add, {zeroth, forward.output[0]}, {backward.input[0], zeroth}));
    Placement placement{Slots(n, zeroth), Slots(n, zeroth)};
    for (std::int64_t i = 0; i < n - 1; ++i) {
      placement.input[powers[wrap(-i, n - 1)]] = forward.input[i];
      placement.output[powers[i]] = backward.output[i];
    }
    return placement;
  }

  /// Since 2jk = j^2 + k^2 - (k - j)^2, any DFT is a convolution between two chirps.
  Placement bluestein(std::int64_t n, std::int64_t padded) {
    const Values factors = chirp<double>(n, false, n);
    Values kernel(padded);
    for (std::int64_t j = 0; j < n; ++j) kernel[j] = kernel[wrap(-j, padded)] = conj(factors[j]);
    const Convolution convolution = convolve(spectrum(std::move(kernel)));
    Placement placement{slice(convolution.forward.input, 0, n),
                        slice(convolution.backward.output, 0, n)};
    run_first(clear(both_parts(slice(convolution.forward.input, n, padded))));
    run_first(multiply(placement.input, placement.input, factors));
    run_last(multiply(placement.output, placement.output, factors));
    return placement;
  }

  Placement dft(std::int64_t n, const LaneRecipe& recipe) {
    if (recipe.method == LaneRecipe::Method::rader) return rader(n);
    if (recipe.method == LaneRecipe::Method::bluestein) return bluestein(n, recipe.inner_length);
    return cooley_tukey(n);
  }

  /// A port for a line whose scalars are in `vectors`.
  void connect_scalars(Port& port, Slots vectors) {
    const int vector_bytes = active_kernels<T>().lanes * int{sizeof(T)};
    for (Slot& vector : vectors) vector *= vector_bytes;
    port.scalars = static_cast<int>(vectors.size());
    port.places = keep(std::move(vectors));
  }

  /// A port for a line whose complex elements are in `slots`.
  void connect(Port& port, const Slots& slots) {
    port.is_complex = true;
    connect_scalars(port, both_parts(slots));
  }

  /// The element on each leg of each butterfly, for a step that works on exactly these slots.
  Slots legs_of(const Step<T>& step, const Slots& slots) const {
    Slots element_in(slots_);
    for (Slot i = 0; i < std::ssize(slots); ++i) element_in[slots[i]] = i;
    Slots legs;
    for (int i = 0; i < step.count * step.span; ++i) {
      const Slot first = step.from[i / step.span] + i % step.span;
      for (int j = 0; j < step.radix; ++j) legs.push_back(element_in[first + j * step.leg]);
    }
    return legs;
  }

  /// Lets the first and the last butterflies meet any line that is the core's own input or output.
  void connect_butterflies(const Placement& core) {
    const bool is_complex = transform_.form == FftForm::complex;
    const bool reads_pairs = transform_.form == FftForm::from_real && transform_.is_halved() &&
                             transform_.odd_origin() == 0;
    if (is_complex || reads_pairs) {
      const Step<T>& first = owned_.steps.front();
      const Slots legs = legs_of(first, rotated(core.input, transform_.core().input_origin));
      owned_.program.input.legs = keep(in_memory_order(legs, first.radix));
    }
    if (is_complex) {
      owned_.program.output.legs =
          keep(legs_of(owned_.steps.back(), rotated(core.output, transform_.output_origin)));
    }
  }

  /// With an even length the output is twice the transform, as `StepKind::untangle` leaves it.
  void connect_real_input(const Placement& core) {
    Slots frequencies = core.output;
    if (transform_.is_halved()) {
      frequencies.push_back(slots_++);
      run_last(copy({frequencies.front()}, {frequencies.back()}, 1));
      run_last(untangle(frequencies));
    } else {
      frequencies.resize(transform_.length / 2 + 1);
      run_first(clear(parts(core.input, 1)));
      run_last(clear(parts({frequencies.front()}, 1)));
    }
    connect_scalars(owned_.program.input, rotated(samples(core.input), transform_.input_origin));
    connect(owned_.program.output, frequencies);
  }

  void connect_real_output(const Placement& core) {
    Slots frequencies = core.input;
    if (transform_.is_halved()) {
      frequencies.push_back(slots_++);
      run_first(untangle(frequencies));
      run_first(clear(parts({frequencies.front(), frequencies.back()}, 1)));
    } else {
      const std::int64_t half = transform_.length / 2;
      frequencies.resize(half + 1);
      const Slots mirrored(core.input.rbegin(), core.input.rbegin() + half);
      run_first(copy(slice(frequencies, 1, half + 1), mirrored, -1));
      run_first(clear(parts({frequencies.front()}, 1)));
    }
    connect(owned_.program.input, frequencies);
    connect_scalars(owned_.program.output, rotated(samples(core.output), transform_.output_origin));
  }

  /// The vectors that hold a real line.
  Slots samples(const Slots& slots) const {
    return transform_.is_halved() ? both_parts(slots) : parts(slots, 0);
  }

  const Transform transform_;
  Planner planner_ = planner_for<T>();
  OwnedProgram<T> owned_;
  Slot slots_ = 0;
};

}  // namespace

template <class T>
OwnedProgram<T> build_lane_program(const Transform& transform) {
  return Builder<T>(transform).finish();
}

template OwnedProgram<float> build_lane_program(const Transform&);
template OwnedProgram<double> build_lane_program(const Transform&);

}  // namespace argand::cpu::fft
