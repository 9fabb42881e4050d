#include "engine/dependencies.hpp"

#include <algorithm>

namespace argand::engine {
namespace {

int last_writer(std::span<const Step> steps, int before, const Storage* storage) {
  if (storage == nullptr || storage->queued_writes == 0) return no_step;
  int step = before - 1;
  while (step != no_step && steps[step].output.storage != storage) --step;
  return step;
}

Link link_to(const Step& writer, const Step& reader, const Port& input) {
  const Port& output = writer.output;
  if (writer.kind == StepKind::reduce) return Link::memory;
  if (writer.shape != reader.shape) return Link::memory;
  if (input == output) return Link::value;
  const auto is_half = [](std::int64_t whole, std::int64_t part) { return part == 2 * whole; };
  if (is_complex(output.dtype) && input.dtype == real_type(output.dtype) &&
      std::ranges::equal(output.strides, input.strides, is_half)) {
    if (input.offset == output.offset) return Link::real_part;
    if (input.offset == output.offset + itemsize(input.dtype)) return Link::imag_part;
  }
  return Link::memory;
}

/// Orders a write after `earlier`'s reads and write of the same storage.
void order_overwrite(std::span<const Step> steps, int earlier, int writer,
                     std::vector<Ordering>& orderings) {
  const Port& target = steps[writer].output;
  const auto order_after = [&](const Port& port) {
    if (port.storage != target.storage) return;
    const bool same_elements = port == target && steps[earlier].shape == steps[writer].shape;
    orderings.push_back({earlier, writer, !same_elements});
  };
  for (int i = 0; i < steps[earlier].arity; ++i) order_after(steps[earlier].inputs[i]);
  order_after(steps[earlier].output);
}

}  // namespace

Dependencies::Dependencies(std::span<const Step> steps) : nodes(steps.size()) {
  const auto count = static_cast<int>(steps.size());
  for (int s = 0; s < count; ++s) {
    const Step& step = steps[s];
    for (int i = 0; i < step.arity; ++i) {
      const int writer = last_writer(steps, s, step.inputs[i].storage);
      if (writer != no_step)
        nodes[s].sources[i] = {writer, link_to(steps[writer], step, step.inputs[i])};
    }
    const int previous = step.overwrites() ? last_writer(steps, s, step.output.storage) : no_step;
    nodes[s].first_writer = previous == no_step ? s : nodes[previous].first_writer;
  }

  // A storage's first writer is live as soon as a live step reads the storage.
  for (int s = count - 1; s >= 0; --s) {
    nodes[s].live = nodes[nodes[s].first_writer].live || is_visible(*steps[s].output.storage);
    if (!nodes[s].live) continue;
    nodes[nodes[s].first_writer].live = true;
    for (const Source& source : nodes[s].sources) {
      if (source.step != no_step) nodes[nodes[source.step].first_writer].live = true;
    }
  }

  const auto transforms = [&](int s) { return steps[s].kind == StepKind::transform; };
  orderings.reserve(2 * steps.size());
  for (int s = 0; s < count; ++s) {
    if (!nodes[s].live) continue;
    for (const Source& source : nodes[s].sources) {
      if (source.step != no_step)
        orderings.push_back(
            {source.step, s,
             source.link == Link::memory || transforms(s) || transforms(source.step)});
    }
    for (int earlier = 0; steps[s].overwrites() && earlier < s; ++earlier) {
      if (nodes[earlier].live) order_overwrite(steps, earlier, s, orderings);
    }
  }
}

}  // namespace argand::engine
