#pragma once

#include "argand/program.hpp"
#include "core/storage.hpp"

namespace argand::engine {

struct Step;

/// The kernel family behind every elementwise op, copy, cast and reduction.
class ProgramRunner {
 public:
  virtual ~ProgramRunner() = default;

  /// The order of a reduction's operations may depend only on the program's shape and on that
  /// reduction's own dtype and axes. That is what makes fused and eager results equal.
  virtual void run(const Program& program) const = 0;

  /// A short cut for a step so small that building its program would take longer than running it.
  /// It allocates the output. Returns false, having done nothing, if there is none.
  virtual bool try_run(const Step& /*step*/) const { return false; }
};

}  // namespace argand::engine
