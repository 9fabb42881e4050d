#include <algorithm>

#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/box_copy.hpp"
#include "cpu/direct.hpp"
#include "cpu/interpreter.hpp"
#include "cpu/reduction.hpp"
#include "engine/backend.hpp"

namespace argand::cpu {
namespace {

template <class Function>
void for_each_box(const Tiling& tiling, std::int64_t begin, std::int64_t end, Function function) {
  Box box;
  tiling.locate(begin, box);
  function(box);
  while (++begin < end) {
    tiling.advance(box);
    function(box);
  }
}

/// A plain copy needs no scratch between its two layouts.
void run_copy(const engine::Program& program, const Tiling& tiling) {
  const engine::Port& from = program.ports[0];
  const engine::Port& to = program.ports[1];
  const std::int64_t size = itemsize(to.dtype);
  const std::int64_t grain = ceil_div(thread_work, 2 * size * tiling.extents().product());
  parallel_for(tiling.box_count(), grain, [&](std::int64_t begin, std::int64_t end) {
    for_each_box(tiling, begin, end, [&](const Box& box) {
      copy_box(to.data() + tiling.offset(1, box), tiling.strides(1),
               from.data() + tiling.offset(0, box), tiling.strides(0), box.extents, size);
    });
  });
}

class TileRunner final : public engine::ProgramRunner {
 public:
  bool try_run(const engine::Step& step) const override { return try_direct(step); }

  void run(const engine::Program& program) const override {
    // Reused, so that a small op allocates nothing here.
    thread_local Plan this_threads_plan;
    Plan& plan = this_threads_plan;
    plan.program = &program;
    plan.tiling.plan(program);
    const auto& instructions = program.instructions;
    if (instructions.size() == 2 && instructions[0].code == engine::Code::load &&
        instructions[1].code == engine::Code::store) {
      return run_copy(program, plan.tiling);
    }

    plan.code.compile(program, plan.tiling);
    const std::int64_t grain =
        ceil_div(thread_work, plan.code.cost * plan.tiling.extents().product());
    if (std::ranges::count(instructions, engine::Code::reduce, &engine::Instruction::code) > 0) {
      return run_reduction(plan, grain);
    }
    parallel_for(plan.tiling.box_count(), grain, [&](std::int64_t begin, std::int64_t end) {
      Interpreter& interpreter = Interpreter::start(plan);
      for_each_box(plan.tiling, begin, end, [&](const Box& box) { interpreter.run(box); });
    });
  }
};

const engine::Registration<engine::ProgramRunner, TileRunner> registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu
