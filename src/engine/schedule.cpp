#include "engine/schedule.hpp"

#include <algorithm>
#include <vector>

#include "core/layout.hpp"
#include "engine/dependencies.hpp"
#include "engine/program_builder.hpp"

namespace argand::engine {
namespace {

/// Past this many steps, a program takes only steps that depend on it. More streams through memory
/// at once would defeat the prefetcher.
constexpr int crowded = 24;

/// Whether one loop visits both reductions' terms in the order that each would have alone.
bool reduce_alike(const Step& a, const Step& b) {
  const auto both_or_neither_zero = [](std::int64_t x, std::int64_t y) {
    return (x == 0) == (y == 0);
  };
  return a.compute == b.compute &&
         std::ranges::equal(a.output.strides, b.output.strides, both_or_neither_zero) &&
         memory_order(a.inputs[0].strides) == memory_order(b.inputs[0].strides);
}

/// Steps that become one program.
struct Group {
  /// Its first reduction, or else its latest step.
  const Step* leader;
  int size = 0;
  bool overwrites = false;

  bool reduces() const { return leader->kind == StepKind::reduce; }

  bool accepts(const Step& step) const {
    if (step.shape != leader->shape) return false;
    if (step.output.storage->device() != leader->output.storage->device()) return false;
    if (step.kind != StepKind::reduce) return !(step.overwrites() && reduces());
    return reduces() ? reduce_alike(step, *leader) : !overwrites;
  }

  void add(const Step& step) {
    if (!reduces()) leader = &step;
    overwrites |= step.overwrites();
    ++size;
  }
};

class Schedule {
 public:
  explicit Schedule(std::span<const Step> steps)
      : steps_(steps), graph_(steps), places_(steps.size()) {
    place_early();
    sink_temporaries();
    find_stores();
  }

  void run(FunctionRef<void(int)> finished) {
    const auto finish = [&](int group) {
      for (int s = 0; s < count(); ++s) {
        if (places_[s].group == group) finished(s);
      }
    };
    finish(no_group);
    for (int group = 0; group < std::ssize(groups_); ++group) {
      run_group(group);
      finish(group);
    }
  }

 private:
  static constexpr int no_group = -1;

  struct Place {
    int group = no_group;
    bool stored = false;
    Value value = 0;
  };

  int count() const { return static_cast<int>(steps_.size()); }

  /// Puts each step in the first group that its predecessors allow.
  void place_early() {
    auto ordering = graph_.orderings.begin();
    for (int s = 0; s < count(); ++s) {
      if (!graph_.nodes[s].live) continue;
      int group = 0;
      int related = no_group;
      for (; ordering != graph_.orderings.end() && ordering->after == s; ++ordering) {
        related = std::max(related, places_[ordering->before].group);
        group = std::max(group, places_[ordering->before].group + (ordering->separate ? 1 : 0));
      }
      for (; group < std::ssize(groups_); ++group) {
        const bool has_room = group == related || groups_[group].size < crowded;
        if (has_room && groups_[group].accepts(steps_[s])) break;
      }
      if (group == std::ssize(groups_)) groups_.push_back({&steps_[s]});
      groups_[group].add(steps_[s]);
      places_[s].group = group;
    }
  }

  /// Moves each temporary into the group of its first reader, where it need not be stored.
  void sink_temporaries() {
    if (groups_.size() < 2) return;
    for (int s = count() - 1; s >= 0; --s) {
      const Step& step = steps_[s];
      if (!graph_.nodes[s].live || step.kind == StepKind::reduce || step.overwrites() ||
          is_visible(*step.output.storage)) {
        continue;
      }
      auto latest = static_cast<int>(groups_.size());
      int first_reader = latest;
      for (const Ordering& ordering : graph_.orderings) {
        if (ordering.before != s) continue;
        const int group = places_[ordering.after].group;
        latest = std::min(latest, group - (ordering.separate ? 1 : 0));
        if (!ordering.separate) first_reader = std::min(first_reader, group);
      }
      if (first_reader == latest) places_[s].group = latest;
    }
  }

  bool in_registers(int reader, const Source& source) const {
    return source.link != Link::memory && places_[source.step].group == places_[reader].group;
  }

  void find_stores() {
    // Until the last loop, a storage's first writer carries the answer for all of its writers.
    for (int s = 0; s < count(); ++s) {
      if (!graph_.nodes[s].live) continue;
      if (is_visible(*steps_[s].output.storage))
        places_[graph_.nodes[s].first_writer].stored = true;
      for (const Source& source : graph_.nodes[s].sources) {
        if (source.step == no_step || in_registers(s, source)) continue;
        places_[graph_.nodes[source.step].first_writer].stored = true;
      }
    }
    for (int s = 0; s < count(); ++s)
      places_[s].stored = places_[graph_.nodes[s].first_writer].stored;
    for (const auto& [before, after, separate] : graph_.orderings) {
      if (places_[before].group == places_[after].group &&
          steps_[before].output == steps_[after].output) {
        places_[before].stored = false;
      }
    }
  }

  /// A storage that `group` reads for the last time, element for element as it writes `output`.
  Storage* spent_input(int group, const Port& output) const {
    for (int s = 0; s < count(); ++s) {
      for (int i = 0; places_[s].group == group && i < steps_[s].arity; ++i) {
        const Port& input = steps_[s].inputs[i];
        Storage* storage = input.storage;
        if (storage != nullptr && storage->owns_memory() && !is_visible(*storage) &&
            storage->queued_writes == 0 && storage->bytes() == output.storage->bytes() &&
            input == Port{storage, output.offset, output.dtype, output.strides} &&
            reads_of(group, input) == storage->queued_reads) {
          return storage;
        }
      }
    }
    return nullptr;
  }

  int reads_of(int group, const Port& port) const {
    int reads = 0;
    for (int s = 0; s < count(); ++s) {
      if (places_[s].group == group)
        reads += static_cast<int>(std::ranges::count(steps_[s].inputs, port));
    }
    return reads;
  }

  void allocate(int group, const Step& step) const {
    Storage& storage = *step.output.storage;
    const bool may_reuse = step.output_is_new && !groups_[group].reduces();
    if (Storage* spent = may_reuse ? spent_input(group, step.output) : nullptr) {
      storage.allocate_from(*spent);
    }
    storage.allocate();
  }

  void run_group(int group) {
    const auto is_member = [&](const Place& place) { return place.group == group; };
    if (std::ranges::none_of(places_, is_member)) return;
    ProgramBuilder builder(groups_[group].reduces() ? *groups_[group].leader : last_step_of(group));
    for (int s = 0; s < count(); ++s) {
      if (places_[s].group != group) continue;
      const Step& step = steps_[s];
      places_[s].value = builder.add(step, inputs_of(s, builder));
      const bool reduces = step.kind == StepKind::reduce;
      if (places_[s].stored || reduces) allocate(group, step);
      if (places_[s].stored && !reduces) builder.store(step.output, places_[s].value);
    }
    builder.run();
  }

  const Step& last_step_of(int group) const {
    int s = count() - 1;
    while (places_[s].group != group) --s;
    return steps_[s];
  }

  ProgramBuilder::Inputs inputs_of(int s, ProgramBuilder& builder) const {
    ProgramBuilder::Inputs inputs{};
    for (int i = 0; i < max_arity; ++i) {
      const Source& source = graph_.nodes[s].sources[i];
      if (!in_registers(s, source)) {
        inputs[i] = ProgramBuilder::from_step;
      } else if (source.link == Link::value) {
        inputs[i] = places_[source.step].value;
      } else {
        inputs[i] =
            builder.part(places_[source.step].value, source.link == Link::real_part ? 0 : 1);
      }
    }
    return inputs;
  }

  std::span<const Step> steps_;
  Dependencies graph_;
  std::vector<Place> places_;
  std::vector<Group> groups_;
};

}  // namespace

void run_fused(std::span<const Step> steps, FunctionRef<void(int)> finished) {
  Schedule(steps).run(finished);
}

}  // namespace argand::engine
