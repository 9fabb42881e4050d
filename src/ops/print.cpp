#include <algorithm>
#include <ostream>
#include <vector>

#include "argand/tensor.hpp"
#include "core/fail.hpp"
#include "core/tensor_impl.hpp"
#include "engine/access.hpp"
#include "ops/print_column.hpp"

namespace argand {
namespace {

constexpr std::int64_t max_shown = 1000;
constexpr std::size_t line_width = 88;
constexpr std::string_view opening = "Tensor(";

/// How many positions of each axis are shown: half from its start, and half from its end.
Shape shown_lengths(const Shape& shape) {
  Shape shown = shape;
  if (shown.product() <= max_shown) return shown;
  for (std::int64_t& length : shown) length = std::min<std::int64_t>(length, 6);
  // With many axes that is still too much, so the outer ones give up more.
  for (const std::int64_t limit : {4, 2, 1}) {
    for (std::int64_t& length : shown) {
      if (shown.product() > max_shown) length = std::min(length, limit);
    }
  }
  return shown;
}

class Printer {
 public:
  explicit Printer(const View& view) : view_(view), shown_(shown_lengths(view.shape)) {
    std::vector<Scalar> values;
    collect(0, view.offset, values);
    cells_ = format_column(values, view.dtype);
    write(0);
  }

  const std::string& text() const { return text_; }

 private:
  std::int64_t head(int axis) const { return (shown_[axis] + 1) / 2; }

  void collect(int axis, std::int64_t first, std::vector<Scalar>& values) const {
    // One at a time, so that only what is shown leaves its device.
    if (axis == shown_.size())
      return values.push_back(make_tensor({view_.storage, first, view_.dtype, {}, {}}).item());
    for (std::int64_t i = 0; i < shown_[axis]; ++i) {
      const std::int64_t position = i < head(axis) ? i : i + (view_.shape[axis] - shown_[axis]);
      collect(axis + 1, first + position * view_.strides[axis] * itemsize(view_.dtype), values);
    }
  }

  void write(int axis) {
    if (axis == shown_.size()) {
      text_ += cells_[next_cell_++];
      return;
    }
    text_ += '[';
    for (std::int64_t i = 0; i < shown_[axis]; ++i) {
      if (i > 0) separate(axis, cells_.front().size());
      write(axis + 1);
      if (i + 1 == head(axis) && shown_[axis] < view_.shape[axis]) {
        separate(axis, 3);
        text_ += "...";
      }
    }
    text_ += ']';
  }

  /// Rows take a line each, matrices have a blank one between them, and a long row wraps.
  void separate(int axis, std::size_t next_width) {
    text_ += ',';
    const int inner_axes = shown_.size() - 1 - axis;
    const std::size_t column = text_.size() - (text_.rfind('\n') + 1);
    if (inner_axes == 0 && column + next_width + shown_.size() + 2 <= line_width) {
      text_ += ' ';
    } else {
      text_.append(inner_axes > 1 ? 2 : 1, '\n').append(opening.size() + axis + 1, ' ');
    }
  }

  const View& view_;
  Shape shown_;
  std::vector<std::string> cells_;
  std::size_t next_cell_ = 0;
  std::string text_{opening};
};

}  // namespace

std::string to_string(const Tensor& tensor) {
  if (!tensor.defined()) return "Tensor(undefined)";
  const bool is_empty = tensor.size() == 0;
  const std::string values =
      is_empty ? text_of(opening, "[]") : Printer(engine::read(tensor)).text();

  std::string details = text_of("dtype=", tensor.dtype());
  if (is_empty || tensor.size() > max_shown)
    details = text_of("shape=", tensor.shape(), ", ", details);
  if (tensor.device() != Device::cpu) details += text_of(", device='", name(tensor.device()), '\'');
  if (tensor.requires_grad()) details += ", requires_grad=True";

  const std::size_t column = values.size() - (values.rfind('\n') + 1);
  const bool fits = column + details.size() + 3 <= line_width;
  return text_of(values, fits ? ", " : text_of(",\n", std::string(opening.size(), ' ')), details,
                 ')');
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  return stream << to_string(tensor);
}

}  // namespace argand
