#pragma once

#include <algorithm>
#include <cstdint>

#include "argand/runtime.hpp"
#include "core/layout.hpp"
#include "cpu/linalg/batch.hpp"

// The schedule of a blocked factorisation. OpenBLAS does the arithmetic, and the pool shares it
// out.

namespace argand::cpu::dense {

struct Columns {
  std::int64_t first, count;
  std::int64_t end() const { return first + count; }
};

/// Factors the first `factored` of `total` columns. While the columns on the right take one panel's
/// update, one thread readies and factors the next panel, so that none waits for it.
inline void factor_by_panels(std::int64_t factored, std::int64_t total, std::int64_t width,
                             FunctionRef<void(Columns)> factor,
                             FunctionRef<void(Columns panel, Columns target)> update) {
  Columns panel{0, std::min(width, factored)};
  factor(panel);
  while (panel.count > 0) {
    const Columns next{panel.end(), std::min(width, factored - panel.end())};
    const std::int64_t rest = total - next.end();
    const std::int64_t piece = std::max(width, round_up(rest / (3 * num_threads()), 16));
    run_tasks(1 + ceil_div(rest, piece), [&](std::int64_t task) {
      if (task > 0) {
        const std::int64_t first = next.end() + (task - 1) * piece;
        update(panel, {first, std::min(piece, total - first)});
      } else if (next.count > 0) {
        update(panel, next);
        factor(next);
      }
    });
    panel = next;
  }
}

}  // namespace argand::cpu::dense
