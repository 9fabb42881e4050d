#include "engine/grouping.hpp"

#include <algorithm>

#include "core/layout.hpp"

namespace argand::engine {
namespace {

/// Past this many steps, a program takes only steps that depend on it. More streams through memory
/// at once would defeat the prefetcher.
constexpr std::size_t crowded = 24;

/// Whether one loop visits both reductions' terms in the order that each would have alone.
bool reduce_alike(const Step& a, const Step& b) {
  const auto both_or_neither_zero = [](std::int64_t x, std::int64_t y) {
    return (x == 0) == (y == 0);
  };
  return a.compute == b.compute &&
         std::ranges::equal(a.output.strides, b.output.strides, both_or_neither_zero) &&
         memory_order(a.inputs[0].strides) == memory_order(b.inputs[0].strides);
}

}  // namespace

bool Group::accepts(const Step& step) const {
  if (transforms() || step.kind == StepKind::transform || step.shape != leader->shape) return false;
  if (step.output.storage->device() != leader->output.storage->device()) return false;
  if (step.kind != StepKind::reduce) return !(step.overwrites() && reduces());
  return reduces() ? reduce_alike(step, *leader) : !overwrites;
}

Grouping::Grouping(std::span<const Step> steps)
    : steps_(steps), graph_(steps), places_(steps.size()) {
  place_early();
  sink_temporaries();
  find_stores();
}

void Grouping::join(int step, int group) {
  Group& joined = groups_[group];
  if (!joined.reduces()) joined.leader = &steps_[step];
  joined.overwrites |= steps_[step].overwrites();
  joined.members.push_back(step);
  places_[step].group = group;
}

/// Puts each step in the first group that its predecessors allow.
void Grouping::place_early() {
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
      const bool has_room = group == related || groups_[group].members.size() < crowded;
      if (has_room && groups_[group].accepts(steps_[s])) break;
    }
    if (group == std::ssize(groups_)) {
      groups_.push_back({&steps_[s]});
      groups_.back().members.reserve(std::min(steps_.size() - s, crowded));
    }
    join(s, group);
  }
}

/// Moves each temporary into the group of its first reader, where it need not be stored.
void Grouping::sink_temporaries() {
  if (groups_.size() < 2) return;
  struct Bounds {
    int latest;
    int first_reader;
  };
  const auto end = static_cast<int>(groups_.size());
  std::vector<Bounds> bounds(steps_.size(), {end, end});
  auto ordering = graph_.orderings.rbegin();
  for (int s = count() - 1; s >= 0; --s) {
    const Step& step = steps_[s];
    const bool is_temporary = graph_.nodes[s].live && step.kind != StepKind::reduce &&
                              step.kind != StepKind::transform && !step.overwrites() &&
                              !is_visible(*step.output.storage);
    const auto [latest, first_reader] = bounds[s];
    if (is_temporary && first_reader == latest && latest != end) places_[s].group = latest;
    for (; ordering != graph_.orderings.rend() && ordering->after == s; ++ordering) {
      Bounds& before = bounds[ordering->before];
      before.latest = std::min(before.latest, group_of(s) - (ordering->separate ? 1 : 0));
      if (!ordering->separate) before.first_reader = std::min(before.first_reader, group_of(s));
    }
  }
  for (Group& group : groups_) group.members.clear();
  for (int s = 0; s < count(); ++s) {
    if (group_of(s) != no_group) join(s, group_of(s));
  }
}

void Grouping::find_stores() {
  // Until the last loop, a storage's first writer carries the answer for all of its writers.
  for (int s = 0; s < count(); ++s) {
    if (!graph_.nodes[s].live) continue;
    if (is_visible(*steps_[s].output.storage)) places_[graph_.nodes[s].first_writer].stored = true;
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

}  // namespace argand::engine
