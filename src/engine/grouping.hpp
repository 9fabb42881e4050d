#pragma once

#include <span>
#include <vector>

#include "engine/dependencies.hpp"

namespace argand::engine {

inline constexpr int no_group = -1;

/// Steps that become one program, or one transform.
struct Group {
  /// The step whose memory order the loop follows: its first reduction, or else its last step.
  const Step* leader;
  std::vector<int> members = {};
  bool overwrites = false;

  bool reduces() const { return leader->kind == StepKind::reduce; }
  bool transforms() const { return leader->kind == StepKind::transform; }
  bool accepts(const Step& step) const;
};

/// Which of a queue's steps run together, in what order, and which results reach memory.
class Grouping {
 public:
  explicit Grouping(std::span<const Step> steps);

  /// In the order in which they must run. Some may be empty.
  const std::vector<Group>& groups() const { return groups_; }
  /// `no_group` for a step whose result nothing can see.
  int group_of(int step) const { return places_[step].group; }
  bool is_stored(int step) const { return places_[step].stored; }
  const Source& source(int step, int input) const { return graph_.nodes[step].sources[input]; }
  /// Whether a step gets `source` from its own program and not from memory.
  bool in_registers(int reader, const Source& source) const {
    return source.link != Link::memory && group_of(source.step) == group_of(reader);
  }

 private:
  struct Place {
    int group = no_group;
    bool stored = false;
  };

  int count() const { return static_cast<int>(steps_.size()); }
  void join(int step, int group);
  void place_early();
  void sink_temporaries();
  void find_stores();

  std::span<const Step> steps_;
  Dependencies graph_;
  std::vector<Place> places_;
  std::vector<Group> groups_;
};

}  // namespace argand::engine
