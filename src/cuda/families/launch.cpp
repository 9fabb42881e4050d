#include "cuda/families/launch.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/layout.hpp"
#include "engine/program_builder.hpp"

namespace argand::cuda {
namespace {

/// Runs it now, even inside `fuse`: its views are settled, and no tensor holds its temporaries.
void run_step(engine::Step& step, const View& output) {
  step.compute = step.result = output.dtype;
  step.set_output(output, false);
  engine::ProgramBuilder builder(step);
  builder.store(step.output, builder.add(step));
  builder.run();
}

}  // namespace

std::string item_kernel_name(items::Name name, std::span<const DType> types) {
  std::string kernel = text_of("items::for_each_item<items::", name.type);
  for (const DType dtype : types) {
    kernel += is_complex(dtype) ? text_of(", items::Complex<", real_type(dtype), '>')
                                : text_of(", ", dtype);
  }
  return kernel + '>';
}

std::string item_source(items::Name name) {
  return text_of("#define ARGAND_ITEM_KERNELS\n#include \"cuda/kernels/", name.file, ".hpp\"\n");
}

Kernel item_kernel(items::Name name, std::initializer_list<DType> types) {
  const std::string kernel = item_kernel_name(name, types);
  return Kernel::generated(kernel, [&] { return KernelSource{item_source(name), kernel}; });
}

Grid item_grid(Index count) {
  constexpr Index most_threads = Index{1} << 28;
  constexpr int block_threads = 256;
  return {{ceil_div(std::min(count, most_threads), block_threads), 1, 1}, block_threads};
}

DType wrapping(DType dtype) {
  if (kind(dtype) != DTypeKind::signed_int) return dtype;
  return *dtype_from_name(text_of('u', dtype));
}

View temporary(const Shape& shape, DType dtype) {
  View view = new_view("cuda", shape, dtype, Device::cuda);
  view.storage->allocate();
  return view;
}

void copy_view(const View& from, const View& to, bool conjugate) {
  const bool applies = conjugate && is_complex(to.dtype);
  engine::Step step(applies ? engine::StepKind::apply : engine::StepKind::convert, to.shape);
  step.op = engine::Op::conj;
  step.add_input(from);
  run_step(step, to);
}

void add_view(const View& term, const View& total) {
  engine::Step step(engine::StepKind::apply, total.shape);
  step.op = engine::Op::add;
  step.add_input(total);
  step.add_input(term);
  run_step(step, total);
}

View transposed(View view) {
  const int rows = view.shape.size() - 2;
  std::swap(view.shape[rows], view.shape.back());
  std::swap(view.strides[rows], view.strides.back());
  return view;
}

Report::Report(items::Word start, int count)
    : words_(scratch(count * std::int64_t{sizeof start})), count_(count) {
  fill_bytes(words_.data(), static_cast<std::uint8_t>(start), count * std::int64_t{sizeof start});
}

std::vector<items::Word> Report::read() const {
  std::vector<items::Word> words(count_);
  download(words.data(), words_.data(), count_ * std::int64_t{sizeof(items::Word)});
  return words;
}

void Loop::add(Axis axis) {
  if (axis.length == 1) return;
  const auto continues = [&](Index outer, Index inner) { return outer == inner * axis.length; };
  if (!axes.empty() && std::ranges::equal(axes.back().steps, axis.steps, continues)) {
    axis.length *= axes.back().length;
    axes.pop_back();
  }
  if (axes.size() == items::max_walk_rank) {
    fail("cuda", "a loop over more than ", items::max_walk_rank, " axes is too long to run");
  }
  axes.push_back(axis);
}

Index Loop::size() const {
  Index count = 1;
  for (const Axis& axis : axes) count *= axis.length;
  return count;
}

Index stride_along(const View& view, int axis, int end) {
  const int own = axis - (end - view.shape.size());
  return own >= 0 && axis < end && view.shape[own] != 1 ? view.strides[own] : 0;
}

}  // namespace argand::cuda
