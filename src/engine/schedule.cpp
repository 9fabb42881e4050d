#include "engine/schedule.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "core/interrupt.hpp"
#include "core/layout.hpp"
#include "engine/backend.hpp"
#include "engine/fft.hpp"
#include "engine/grouping.hpp"
#include "engine/pipeline.hpp"
#include "engine/product_transform.hpp"
#include "engine/program_builder.hpp"

namespace argand::engine {
namespace {

/// A pipeline's outputs all exist at once.
constexpr int longest_pipeline = 16;

/// Runs a queue's groups: each alone, or several as a pipeline.
class Schedule {
 public:
  explicit Schedule(std::span<const Step> steps)
      : steps_(steps), grouping_(steps), groups_(grouping_.groups()), values_(steps.size()) {}

  void run(FunctionRef<void(int)> finished) {
    double work = 0;
    for (int s = 0; s < std::ssize(steps_); ++s) {
      work += static_cast<double>(steps_[s].shape.product());
      if (grouping_.group_of(s) == no_group) finished(s);
    }
    const Interruptible scope(work);
    while (first_ < std::ssize(groups_)) {
      int end = pipeline_end();
      if (end > first_ + 1) {
        run_together(end);
      } else if (const std::optional<Step> step = merge_product(first_, false)) {
        product_transforms()->run(*step);
        end = first_ + 2;
      } else {
        run_alone();
        end = first_ + 1;
      }
      for (; first_ < end; ++first_) std::ranges::for_each(groups_[first_].members, finished);
    }
  }

 private:
  void run_alone() {
    const Group& group = groups_[first_];
    if (group.members.empty()) return;
    if (!group.transforms()) return build(first_).run();
    allocate(first_, *group.leader);
    const Step& step = *group.leader;
    const View output = step.view(step.output);
    const bool in_place = step.inputs[0].data() == step.output.data();
    backend<FftKernels>("fft", output.device())
        .transform(*step.fft, in_place ? output : step.view(step.inputs[0]), output);
  }

  void run_together(int end) {
    Pipeline pipeline{groups_[first_].leader->shape};
    const bool keeps_inputs = groups_[end - 1].reduces();
    for (int g = first_; g < end; ++g) {
      if (const auto merged = g + 1 < end ? merge_product(g, keeps_inputs) : std::nullopt) {
        pipeline.stages.emplace_back(*merged);
        ++g;
      } else if (groups_[g].transforms()) {
        allocate(g, *groups_[g].leader, keeps_inputs);
        pipeline.stages.emplace_back(*groups_[g].leader);
      } else if (!groups_[g].members.empty()) {
        pipeline.stages.emplace_back(build(g, keeps_inputs).finish());
      }
    }
    pipeline.temporaries = temporaries_before(end);
    pipeline_runner()->run(pipeline);
  }

  /// One step, with its memory, for a group that is a product and the next, if that transforms it.
  std::optional<Step> merge_product(int g, bool keeps_inputs) const {
    if (g + 1 == std::ssize(groups_) || groups_[g].members.size() != 1 ||
        !groups_[g + 1].transforms() || product_transforms() == nullptr) {
      return std::nullopt;
    }
    const Step& product = steps_[groups_[g].members[0]];
    const Step& transform = *groups_[g + 1].leader;
    std::optional<Step> merged = transform_of_product(product, transform);
    if (!merged || is_visible(*product.output.storage) || !ends_in(g + 1, product.output) ||
        !product_transforms()->suits(*merged)) {
      return std::nullopt;
    }
    // The product's memory passes to the transform, as if it were stored.
    allocate(g, product, keeps_inputs);
    allocate(g + 1, transform, keeps_inputs);
    return merged;
  }

  const ProductTransforms* product_transforms() const {
    return optional_backend<ProductTransforms>(groups_[first_].leader->output.storage->device());
  }

  const PipelineRunner* pipeline_runner() const {
    return optional_backend<PipelineRunner>(groups_[first_].leader->output.storage->device());
  }

  /// The end of the longest pipeline that starts at the next group. Without a transform it is
  /// empty.
  int pipeline_end() const {
    const auto begin = groups_.begin() + first_;
    const auto limit = begin + std::min<std::ptrdiff_t>(groups_.end() - begin, longest_pipeline);
    if (pipeline_runner() == nullptr ||
        std::none_of(begin, limit, std::mem_fn(&Group::transforms))) {
      return first_;
    }
    auto end = begin;
    while (end != limit && std::ranges::all_of(end->members, [&](int s) { return fits(s); })) {
      if ((end++)->reduces()) break;
    }
    return std::any_of(begin, end, std::mem_fn(&Group::transforms))
               ? static_cast<int>(end - groups_.begin())
               : first_;
  }

  /// Whether a pipeline that starts at the next group could hold a step.
  bool fits(int s) const {
    const Step& step = steps_[s];
    const Step& first = *groups_[first_].leader;
    const Port& stack = step.kind == StepKind::reduce ? step.inputs[0] : step.output;
    if (step.shape != first.shape || step.shape.size() < 2 || step.overwrites() ||
        step.output.storage->device() != first.output.storage->device() ||
        !is_contiguous(step.shape, stack.strides)) {
      return false;
    }
    for (int i = 0; i < step.arity; ++i) {
      if (is_pending(s, i) && grouping_.source(s, i).link == Link::memory) return false;
    }
    return step.kind == StepKind::apply || step.kind == StepKind::convert ||
           pipeline_runner()->suits(step);
  }

  /// Whether a step's input is written by a group that has not run.
  bool is_pending(int s, int input) const {
    const int source = grouping_.source(s, input).step;
    return source != no_step && grouping_.group_of(source) >= first_;
  }

  /// The memory that only the groups from the next one up to `end` use.
  std::vector<const std::byte*> temporaries_before(int end) const {
    std::vector<const std::byte*> temporaries;
    std::vector<const std::byte*> lasting;
    for (int g = first_; g < end; ++g) {
      for (const int s : groups_[g].members) {
        const Step& step = steps_[s];
        for (int i = 0; i < step.arity; ++i) {
          const Storage* input = step.inputs[i].storage;
          if (input != nullptr && !is_pending(s, i)) lasting.push_back(input->data());
        }
        const Storage& output = *step.output.storage;
        if (output.data() == nullptr) continue;
        (!is_visible(output) && ends_in(end - 1, step.output) ? temporaries : lasting)
            .push_back(output.data());
      }
    }
    std::erase_if(temporaries,
                  [&](const std::byte* data) { return std::ranges::count(lasting, data) > 0; });
    return temporaries;
  }

  ProgramBuilder build(int group, bool keeps_inputs = false) {
    ProgramBuilder builder(*groups_[group].leader);
    for (const int s : groups_[group].members) {
      const Step& step = steps_[s];
      values_[s] = builder.add(step, inputs_of(s, builder));
      const bool reduces = step.kind == StepKind::reduce;
      if (grouping_.is_stored(s) || reduces) allocate(group, step, keeps_inputs);
      if (grouping_.is_stored(s) && !reduces) builder.store(step.output, values_[s]);
    }
    return builder;
  }

  ProgramBuilder::Inputs inputs_of(int s, ProgramBuilder& builder) const {
    ProgramBuilder::Inputs inputs{};
    for (int i = 0; i < max_arity; ++i) {
      const Source& source = grouping_.source(s, i);
      if (!grouping_.in_registers(s, source)) {
        inputs[i] = ProgramBuilder::from_step;
      } else if (source.link == Link::value) {
        inputs[i] = values_[source.step];
      } else {
        inputs[i] = builder.part(values_[source.step], source.link == Link::real_part ? 0 : 1);
      }
    }
    return inputs;
  }

  /// A new output takes over the memory of an input that is read for the last time, if there is
  /// one. With `keeps_inputs`, only of one that is still to be computed.
  void allocate(int group, const Step& step, bool keeps_inputs = false) const {
    const Port& output = step.output;
    const auto can_donate = [&](const Port& input) {
      Storage* storage = input.storage;
      return storage != nullptr && storage->owns_memory() && !is_visible(*storage) &&
             (!keeps_inputs || storage->queued_writes > 0) &&
             storage->bytes() == output.storage->bytes() &&
             input == Port{storage, output.offset, output.dtype, output.strides} &&
             ends_in(group, input);
    };
    for (const int s : groups_[group].members) {
      if (step.overwrites() || groups_[group].reduces()) break;
      const auto* donor = std::ranges::find_if(steps_[s].inputs, can_donate);
      if (donor != steps_[s].inputs.end()) return output.storage->allocate_from(*donor->storage);
    }
    output.storage->allocate();
  }

  /// Whether all that is still queued for the port's storage is writes before `last` and reads, of
  /// this very port, up to it.
  bool ends_in(int last, const Port& port) const {
    std::ptrdiff_t reads = 0;
    int writes = 0;
    for (int g = first_; g <= last; ++g) {
      for (const int s : groups_[g].members) {
        reads += std::ranges::count(steps_[s].inputs, port);
        if (g < last && steps_[s].output == port) ++writes;
      }
    }
    return reads == port.storage->queued_reads && writes == port.storage->queued_writes;
  }

  std::span<const Step> steps_;
  Grouping grouping_;
  const std::vector<Group>& groups_;
  std::vector<Value> values_;
  int first_ = 0;  ///< The first group that has not run.
};

}  // namespace

void run_fused(std::span<const Step> steps, FunctionRef<void(int)> finished) {
  Schedule(steps).run(finished);
}

}  // namespace argand::engine
