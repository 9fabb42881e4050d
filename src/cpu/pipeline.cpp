#include "engine/pipeline.hpp"

#include <algorithm>
#include <atomic>
#include <memory>
#include <vector>

#include "argand/runtime.hpp"
#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "core/storage.hpp"
#include "cpu/fft/schedule.hpp"
#include "cpu/stack_sum.hpp"
#include "engine/backend.hpp"

namespace argand::cpu {
namespace {

using engine::Pipeline;
using engine::Port;
using engine::Program;
using engine::Step;

constexpr std::int64_t slab_bytes = 128 << 10;
/// Less than this is not worth sharing among threads.
constexpr std::int64_t smallest_stack_bytes = 48 << 10;

std::int64_t image_bytes(const Step& step) {
  return step.shape.product() / step.shape[0] * itemsize(step.output.dtype);
}

/// How many images make a slab for a transform, or 0 if not every thread could have one.
std::int64_t thickness_for(const Step& step, const fft::SlabTransform& transform) {
  const std::int64_t unit = transform.least_thickness();
  return std::min(round_up(std::max<std::int64_t>(slab_bytes / image_bytes(step), 1), unit),
                  step.shape[0] / std::max(num_threads(), 2) / unit * unit);
}

/// A range of the first axis.
struct Slab {
  std::int64_t first;
  std::int64_t count;
  /// The first image in temporaries. Reusing a few of theirs keeps them in cache.
  std::int64_t home;
};

/// Gives each thread at work a number of its own, and the same one from one pipeline to the next.
class Seats {
 public:
  explicit Seats(std::int64_t count) : taken_(count) {}

  template <class Function>
  void with_seat(int preferred, Function function) {
    int seat = preferred;
    while (taken_[seat].exchange(true)) seat = (seat + 1) % static_cast<int>(taken_.size());
    const std::unique_ptr<std::atomic<bool>, Leave> leave(&taken_[seat]);
    function(seat);
  }
  std::int64_t count() const { return std::ssize(taken_); }

 private:
  struct Leave {
    void operator()(std::atomic<bool>* taken) const { *taken = false; }
  };

  std::vector<std::atomic<bool>> taken_;
};

class PipelineRun {
 public:
  explicit PipelineRun(const Pipeline& pipeline) : pipeline_(pipeline), images_(pipeline.shape[0]) {
    for (const Pipeline::Stage& stage : pipeline.stages) {
      const auto* step = std::get_if<Step>(&stage);
      transforms_.push_back(step != nullptr ? fft::SlabTransform::plan(*step) : nullptr);
      if (step == nullptr) continue;
      thickness_ = std::max(thickness_, thickness_for(*step, *transforms_.back()));
      least_thickness_ = std::max(least_thickness_, transforms_.back()->least_thickness());
    }
  }

  void run() {
    const auto* last = std::get_if<Program>(&pipeline_.stages.back());
    if (last == nullptr || std::ranges::count(last->instructions, engine::Code::reduce,
                                              &engine::Instruction::code) == 0) {
      return run_slabs(pipeline_.stages.size(), true);
    }
    if (least_thickness_ == 1 && run_summing(StackSum(*last))) return;
    run_slabs(pipeline_.stages.size() - 1, false);
    runner_.run(*last);
  }

 private:
  /// Calls `run_part(first image, end, home)` on all of the stack, in parts of `size` images.
  template <class Function>
  void share(std::int64_t parts, std::int64_t size, Function run_part) const {
    Seats seats(std::min<std::int64_t>(num_threads(), images_ / thickness_));
    parallel_for(parts, 1, [&](std::int64_t begin, std::int64_t end) {
      seats.with_seat(static_cast<int>(begin * seats.count() / parts), [&](int seat) {
        for (std::int64_t part = begin; part < end; ++part) {
          run_part(part * size, std::min((part + 1) * size, images_), seat * thickness_);
        }
      });
    });
  }

  void run_slabs(std::size_t stages, bool reuses_temporaries) const {
    const std::int64_t whole = evenly_shared(ceil_div(images_, thickness_));
    share(whole, thickness_, [&](std::int64_t first, std::int64_t end, std::int64_t home) {
      run_stages(stages, {first, end - first, reuses_temporaries ? home : first},
                 fft::Threads::one);
    });
    const std::int64_t first = whole * thickness_;
    if (first < images_) run_stages(stages, {first, images_ - first, first}, fft::Threads::all);
  }

  bool run_summing(const StackSum& sum) const {
    const std::int64_t size = sum.images_per_leaf();
    const auto run_leaf = [&](std::int64_t start, std::int64_t end, std::int64_t home) {
      for (std::int64_t first = start; first < end; first += thickness_) {
        const Slab slab{first, std::min(thickness_, end - first), home};
        run_stages(pipeline_.stages.size() - 1, slab, fft::Threads::one);
        for (std::int64_t i = 0; i < slab.count; ++i) {
          run_program(first + i == start ? sum.starting() : sum.continuing(), 1,
                      [&](const Port& port) {
                        return sum.holds_leaves(port) ? start / size : place(port, slab) + i;
                      });
        }
      }
    };
    share(ceil_div(images_, size), size, run_leaf);
    return sum.finish();
  }

  void run_stages(std::size_t stages, const Slab& slab, fft::Threads threads) const {
    const auto address = [&](const Port& port) {
      return port.data() + bytes_to(port, place(port, slab));
    };
    for (std::size_t i = 0; i < stages; ++i) {
      if (const auto* step = std::get_if<Step>(&pipeline_.stages[i])) {
        transforms_[i]->run_slab(slab.count, address(step->inputs[0]),
                                 step->arity > 1 ? address(step->inputs[1]) : nullptr,
                                 address(step->output), threads);
      } else {
        run_program(std::get<Program>(pipeline_.stages[i]), slab.count,
                    [&](const Port& port) { return place(port, slab); });
      }
    }
  }

  /// Runs `count` images of a program, which start at `first_in(port)` in each port.
  void run_program(const Program& whole, std::int64_t count,
                   FunctionRef<std::int64_t(const Port&)> first_in) const {
    thread_local Program program;
    program = whole;
    program.shape[0] = count;
    if (count == 1) program.shape.erase(0);
    for (Port& port : program.ports) {
      port.offset += bytes_to(port, first_in(port));
      if (count == 1) port.strides.erase(0);
    }
    runner_.run(program);
  }

  std::int64_t place(const Port& port, const Slab& slab) const {
    return std::ranges::count(pipeline_.temporaries, port.storage->data()) > 0 ? slab.home
                                                                               : slab.first;
  }
  static std::int64_t bytes_to(const Port& port, std::int64_t image) {
    return image * port.strides[0] * itemsize(port.dtype);
  }

  const Pipeline& pipeline_;
  const engine::ProgramRunner& runner_ =
      engine::backend<engine::ProgramRunner>("elementwise op", Device::cpu);
  /// For each stage, and null for a program.
  std::vector<std::unique_ptr<const fft::SlabTransform>> transforms_;
  std::int64_t images_;
  std::int64_t thickness_ = 1;
  std::int64_t least_thickness_ = 1;
};

class SlabRunner final : public engine::PipelineRunner {
 public:
  bool suits(const Step& step) const override {
    if (step.kind == engine::StepKind::reduce) return StackSum::suits(step);
    return !step.fft->axes.contains(0) &&
           step.shape[0] * image_bytes(step) >= smallest_stack_bytes &&
           thickness_for(step, *fft::SlabTransform::plan(step)) > 0;
  }

  void run(const Pipeline& pipeline) const override { PipelineRun(pipeline).run(); }
};

const engine::Registration<engine::PipelineRunner, SlabRunner> registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu
