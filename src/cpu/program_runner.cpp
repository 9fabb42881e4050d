
#include "core/interrupt.hpp"
#include "cpu/box_copy.hpp"
#include "cpu/direct.hpp"
#include "cpu/interpreter.hpp"
#include "cpu/reduction.hpp"
#include "engine/backend.hpp"

namespace argand::cpu {
namespace {

template <class Function>
void for_each_box(const Job& job, std::int64_t begin, std::int64_t end, Function function) {
  const Tiling& tiling = job.plan.tiling;
  Box box;
  for (tiling.locate(begin, box);; tiling.advance(box)) {
    for (int port = 0; tiling.needs_prefetching() && port < tiling.port_count(); ++port) {
      tiling.prefetch(port, job.address(port, box), box.extents);
    }
    function(box);
    if (++begin == end) return;
  }
}

void copy_boxes(const Job& job, std::int64_t begin, std::int64_t end) {
  const Tiling& tiling = job.plan.tiling;
  const std::int64_t size = itemsize(job.plan.instructions[0].dtype);
  for_each_box(job, begin, end, [&](const Box& box) {
    copy_box(job.address(1, box), tiling.strides(1), job.address(0, box), tiling.strides(0),
             box.extents, size);
  });
}

class TileRunner final : public engine::ProgramRunner {
 public:
  bool try_run(const engine::Step& step) const override { return try_direct(step); }

  void run(const engine::Program& program) const override {
    const Job job = prepare(program);
    if (job.plan.reduces) return run_reduction(job);
    interruptible_for(
        job.plan.tiling.box_count(), job.plan.grain, [job](std::int64_t begin, std::int64_t end) {
          if (job.plan.is_copy()) return copy_boxes(job, begin, end);
          Interpreter& interpreter = Interpreter::start(job);
          for_each_box(job, begin, end, [&](const Box& box) { interpreter.run(box); });
        });
  }
};

const engine::Registration<engine::ProgramRunner, TileRunner> registration(Device::cpu);

}  // namespace
}  // namespace argand::cpu
