#include "cuda/families/matrices.hpp"

#include <algorithm>

#include "core/fail.hpp"
#include "core/layout.hpp"
#include "cuda/driver.hpp"

namespace argand::cuda {

ColumnMajor::ColumnMajor(const Shape& shape, DType dtype)
    : view(temporary(shape, dtype)),
      rows(shape[shape.size() - 2]),
      columns(shape.back()),
      count(batch_of(view).product()) {
  view.strides[shape.size() - 2] = 1;
  view.strides.back() = rows;
}

WorkMatrices::WorkMatrices(const View& a, Region region, Diagonal diagonal)
    : ColumnMajor(a.shape, a.dtype), flags_(scratch(2 * count * Index{sizeof(int)})) {
  fill_bytes(flags_.data(), 0, 2 * count * Index{sizeof(int)});
  copy_view(a, view);
  const Index size = a.shape.product();
  for_each_item(size, items::MarkNotFinite{*this, region, diagonal, marks()}, {a.dtype});
  for_each_item(size, items::CleanMatrices{*this, region, diagonal, marks()}, {a.dtype});
}

Loop WorkMatrices::sources(const Shape& batch, const View* other) const {
  const int end = batch.size() + 2;
  Loop loop;
  for (int axis = 0; axis < batch.size(); ++axis) {
    loop.add({batch[axis],
              {stride_along(view, axis, end) / (rows * columns),
               other != nullptr ? stride_along(*other, axis, end) : 0, 0}});
  }
  return loop;
}

void WorkMatrices::check_pivots(items::CheckPivots::Factors factors) const {
  for_each_item(count * rows, items::CheckPivots{*this, factors, statuses()}, {view.dtype});
}

void WorkMatrices::finish(const View& result, int rank, Region region) const {
  const auto length = [&](int back) { return back <= rank ? result.shape.end()[-back] : 1; };
  const auto stride = [&](int back) { return back <= rank ? result.strides.end()[-back] : 0; };
  for_each_item(result.shape.product(),
                items::FinishResult{elements(result), length(2), length(1), stride(2), stride(1),
                                    region, marks(), sources(batch_of(result, rank)).walk<1>()},
                {result.dtype});
}

engine::Failure WorkMatrices::first_failure(const Shape& batch) const {
  const Report first(Report::none);
  for_each_item(batch.product(),
                items::FindFailure{statuses(), first.word(), sources(batch).walk<1>()});
  const items::Word found = first.read()[0];
  return found == Report::none ? engine::Failure() : static_cast<std::int64_t>(found);
}

View leading_part(View view, int axis, Index length) {
  view.shape.end()[axis] = length;
  return view;
}

Buffer list_pointers(const View& first, Index bytes, const Loop& loop) {
  Buffer pointers = scratch(loop.size() * Index{sizeof(void*)});
  for_each_item(loop.size(), items::ListPointers{address<char>(first), bytes, pointers.as<char*>(),
                                                 loop.walk<1>()});
  return pointers;
}

Buffer list_pointers(const ColumnMajor& matrices) {
  return list_pointers(matrices.view, matrices.at(1) - matrices.at(0), {{{matrices.count, {1}}}});
}

int library_int(Index size) {
  if (size > INT32_MAX)
    fail("cuda", "a size of ", size, " is too large for NVIDIA's factorisations");
  return static_cast<int>(size);
}

Workspace::Workspace(FunctionRef<void(std::size_t*, std::size_t*)> ask_sizes) {
  ask_sizes(&device_bytes, &host_bytes);
  device = scratch(std::max<Index>(device_bytes, 1));
  if (host_bytes > 0) host = Buffer(static_cast<Index>(host_bytes));
}

Workspace::~Workspace() {
  // A failure of the stream stays, and the next call reports it.
  if (host_bytes > 0) std::ignore = driver().cuStreamSynchronize.status_of(stream());
}

}  // namespace argand::cuda
