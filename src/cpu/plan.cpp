#include "cpu/plan.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <memory>

#include "core/layout.hpp"
#include "core/storage.hpp"

namespace argand::cpu {
namespace {

using engine::Code;
using engine::Instruction;
using engine::Program;

/// All of a program that its plan depends on.
using Form = std::vector<std::int64_t>;

void describe(const Program& program, const std::vector<std::byte*>& addresses, Form& form) {
  const int rank = program.shape.size();
  form.resize(2 + rank + addresses.size() * (1 + rank) + 2 * program.instructions.size());
  std::int64_t* word = form.data();
  *word++ = rank;
  *word++ = std::ssize(addresses);
  for (const std::int64_t length : program.shape) *word++ = length;
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    *word++ = std::ranges::find(addresses, addresses[i]) - addresses.begin();
    for (const std::int64_t stride : program.ports[i].strides) *word++ = stride;
  }
  for (const Instruction& instruction : program.instructions) {
    const auto field = [](auto value, int shift) {
      return static_cast<std::int64_t>(value) << shift;
    };
    *word++ = field(instruction.slot, 32) | field(instruction.code, 24) |
              field(instruction.dtype, 16) | field(instruction.op, 8) |
              field(instruction.saturate, 1) | field(instruction.average, 0);
    *word++ = field(instruction.args[0], 40) | field(instruction.args[1], 20) | instruction.args[2];
  }
}

void make_plan(const Program& program, Plan& plan) {
  plan.instructions = program.instructions;
  plan.reduces = std::ranges::count(plan.instructions, Code::reduce, &Instruction::code) > 0;
  plan.tiling.plan(program);
  if (plan.instructions.size() == 2 && plan.instructions[0].code == Code::load && !plan.reduces) {
    plan.code.slots.clear();
    plan.code.cost = 2 * itemsize(plan.instructions[0].dtype);
  } else {
    plan.code.compile(program, plan.tiling);
  }
  plan.grain = 1.0 * thread_work / (plan.code.cost * plan.tiling.extents().product());
}

/// From a cache, prefetching only costs time. A part of a large tensor is taken to be as far away
/// as the rest.
bool comes_from_memory(const Program& program) {
  constexpr std::int64_t least_elements = 32 << 10;
  constexpr std::int64_t cache_bytes = 20 << 20;
  if (program.shape.product() < least_elements) return false;
  std::int64_t bytes = 0;
  for (const engine::Port& port : program.ports) bytes += port.storage->bytes();
  return bytes > cache_bytes;
}

class PlanCache {
 public:
  Job prepare(const Program& program) {
    addresses_.clear();
    for (const engine::Port& port : program.ports) addresses_.push_back(port.data());
    describe(program, addresses_, form_);
    std::unique_ptr<Entry>& entry = entries_[place_of(form_)];
    if (entry == nullptr) entry = std::make_unique<Entry>();
    if (entry->form != form_) {
      entry->form.clear();
      make_plan(program, entry->plan);
      entry->form = form_;
    }
    return {entry->plan, addresses_.data(), program.constants.data(), ++job_number_,
            entry->plan.code.tile_calls.size() > 1 && comes_from_memory(program)};
  }

 private:
  struct Entry {
    Form form;
    Plan plan;
  };
  static constexpr int place_bits = 8;

  static std::size_t place_of(const Form& form) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    std::uint64_t hash = 0;
    for (const std::int64_t word : form) hash = 33 * hash + static_cast<std::uint64_t>(word);
    return hash * golden_ratio >> (64 - place_bits);
  }

  /// Each thread numbers its jobs in a range of its own.
  static inline std::atomic<std::uint64_t> threads{0};
  std::uint64_t job_number_ = threads++ << 40U;
  std::vector<std::byte*> addresses_;
  Form form_;
  std::array<std::unique_ptr<Entry>, 1 << place_bits> entries_;
};

}  // namespace

Job prepare(const Program& program) {
  thread_local PlanCache cache;
  return cache.prepare(program);
}

}  // namespace argand::cpu
