#include <algorithm>
#include <string>

#include "argand/cast.hpp"
#include "argand/matmul.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "ops/linalg/contraction.hpp"
#include "ops/linalg/contraction_order.hpp"

namespace argand {
namespace {

constexpr std::string_view op = "einsum";

/// One side of an equation, or one operand's part. A label is its UTF-8 bytes as one number.
Dims parse_labels(std::string_view text) {
  Dims labels;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (text.substr(i, 3) == "...") {
      labels.push_back(einsum_ellipsis);
      i += 2;
    } else if (byte >> 6 == 0b10 && !labels.empty() && labels.back() >= 0xc0 &&
               labels.back() < 1 << 24) {
      labels.back() = labels.back() << 8 | byte;
    } else if (byte >= 0xc0 || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z')) {
      labels.push_back(byte);
    } else if (byte != ' ') {
      fail(op, "'", text[i], "' in \"", text.substr(0, 80),
           "\" is not a label; an equation looks like \"...ij,...jk->...ik\"");
    }
    if (labels.size() > max_rank + 1) fail(op, "a term has more than ", max_rank, " labels");
  }
  return labels;
}

/// An equation whose ellipses are spelt out and whose labels are numbered from 0.
class Equation {
 public:
  Equation(const std::vector<Tensor>& operands, std::vector<Dims> labels,
           const std::optional<Dims>& wanted, bool is_text)
      : inputs(std::move(labels)), is_text_(is_text) {
    if (operands.empty() || inputs.size() != operands.size()) {
      fail(op, "there are labels for ", inputs.size(), " operands, but ", operands.size(),
           " operands; at least one is needed");
    }
    int broadcast_axes = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const int hidden = operands[i].ndim() - inputs[i].size() + 1;
      if (inputs[i].contains(einsum_ellipsis) ? hidden < 0 : hidden != 1) {
        fail(op, "operand ", i, " has shape ", operands[i].shape(), ", but its labels are ",
             spelt(inputs[i]));
      }
      if (spell_out_ellipsis(inputs[i], hidden)) broadcast_axes = std::max(broadcast_axes, hidden);
      names_.insert(names_.end(), inputs[i].begin(), inputs[i].end());
    }
    std::ranges::sort(names_);
    output = wanted ? *wanted : labels_used_once();
    if (!spell_out_ellipsis(output, broadcast_axes) && broadcast_axes > 0) {
      fail(op, "the output needs a \"...\" for the ", broadcast_axes, " axes that it stands for");
    }
    names_.erase(std::unique(names_.begin(), names_.end()), names_.end());
    number_output();
    lengths.assign(names_.size(), 1);
    for (std::size_t i = 0; i < inputs.size(); ++i) number_input(i, operands[i].shape());
  }

  std::vector<Dims> inputs;
  Dims output;
  std::vector<std::int64_t> lengths;

 private:
  std::string spelt(const Dims& labels) const {
    if (!is_text_) return to_string(labels);
    std::string text = "\"";
    for (const std::int64_t label : labels) {
      if (label < 0) text += "...";
      for (int shift = 24; label > 0 && shift >= 0; shift -= 8) {
        if (label >> shift != 0) text += static_cast<char>(label >> shift);
      }
    }
    return text + '"';
  }

  /// The axes of an ellipsis get negative labels, counted from its end so that they broadcast.
  bool spell_out_ellipsis(Dims& labels, int axes) const {
    const auto negative =
        std::ranges::count_if(labels, [](std::int64_t label) { return label < 0; });
    if (negative == 0) return false;
    if (negative > 1 || !labels.contains(einsum_ellipsis)) {
      fail(op, spelt(labels), " has a negative label or more than one ellipsis");
    }
    const std::int64_t at = position(labels, einsum_ellipsis);
    labels.erase(at);
    for (int back = 1; back <= axes; ++back) labels.insert(at, -back);
    return true;
  }

  Dims labels_used_once() const {
    Dims labels{einsum_ellipsis};
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const bool repeats = (i > 0 && names_[i - 1] == names_[i]) ||
                           (i + 1 < names_.size() && names_[i + 1] == names_[i]);
      if (names_[i] >= 0 && !repeats) labels.push_back(names_[i]);
    }
    return labels;
  }

  std::int64_t number_of(std::int64_t name) const {
    const auto found = std::ranges::lower_bound(names_, name);
    if (found == names_.end() || *found != name) {
      fail(op, "the output's label ", spelt({name}), " is on no operand");
    }
    return found - names_.begin();
  }

  void number_output() {
    if (output.size() > max_rank) fail(op, "the output has more than ", max_rank, " axes");
    for (int axis = 0; axis < output.size(); ++axis) {
      const std::int64_t name = output[axis];
      if (std::find(output.begin() + axis + 1, output.end(), name) != output.end()) {
        fail(op, "the output repeats the label ", spelt({name}));
      }
      output[axis] = number_of(name);
    }
  }

  void number_input(std::size_t operand, const Shape& shape) {
    Dims& labels = inputs[operand];
    for (std::int64_t& label : labels) label = number_of(label);
    for (int axis = 0; axis < labels.size(); ++axis) {
      std::int64_t& length = lengths[labels[axis]];
      if (length == 1) length = shape[axis];
      const std::int64_t on_diagonal = shape[position(labels, labels[axis])];
      if (shape[axis] != on_diagonal || (shape[axis] != 1 && shape[axis] != length)) {
        fail(op, "label ", spelt({names_[labels[axis]]}), " has length ", shape[axis], " on axis ",
             axis, " of operand ", operand, ", of shape ", shape, ", but ",
             shape[axis] != on_diagonal ? on_diagonal : length, " elsewhere");
      }
    }
  }

  bool is_text_;
  std::vector<std::int64_t> names_;  ///< Sorted. A label's number is its place here.
};

/// Takes diagonals, and drops the axes of length 1 that broadcast.
void make_labels_distinct(Tensor& x, Dims& labels, const std::vector<std::int64_t>& lengths) {
  for (int axis = 0; axis < labels.size();) {
    const std::int64_t label = labels[axis];
    if (const std::int64_t first = position(labels, label); first < axis) {
      x = diagonal(x, 0, first, axis);
      labels.erase(axis--);
      labels.erase(first);
      labels.push_back(label);
    } else if (x.shape()[axis] != lengths[label]) {
      x = select(x, axis, 0);
      labels.erase(axis);
    } else {
      ++axis;
    }
  }
}

void sum_unshared_labels(Tensor& x, Dims& labels, const std::vector<int>& uses) {
  Axes axes;
  for (int axis = labels.size() - 1; axis >= 0; --axis) {
    if (uses[labels[axis]] > 1) continue;
    axes.push_back(axis);
    labels.erase(axis);
  }
  if (axes.empty()) return;
  x = x.dtype() == DType::bool_ ? any(x, axes) : sum(x, axes, false, x.dtype());
}

Tensor evaluate(std::vector<Tensor> tensors, Equation equation) {
  DType dtype = tensors[0].dtype();
  for (const Tensor& x : tensors) dtype = promote_types(dtype, x.dtype());
  std::vector<Dims>& labels = equation.inputs;
  std::vector<int> uses(equation.lengths.size());
  for (const std::int64_t label : equation.output) ++uses[label];
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    make_labels_distinct(tensors[i], labels[i], equation.lengths);
    for (const std::int64_t label : labels[i]) ++uses[label];
    if (tensors.size() > 1) tensors[i] = to_precision(tensors[i], compute_type(dtype));
  }
  for (std::size_t i = 0; i < tensors.size(); ++i) sum_unshared_labels(tensors[i], labels[i], uses);
  if (tensors.size() == 1) return arranged(tensors[0], labels[0], equation.output);

  for (const auto& [left, right, made] :
       contraction_order(labels, equation.output, equation.lengths)) {
    tensors.push_back(contract(op, {std::move(tensors[left]), labels[left]},
                               {std::move(tensors[right]), labels[right]}, made));
    labels.push_back(made);
  }
  return to_dtype(tensors.back(), dtype);
}

}  // namespace

Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands) {
  const std::size_t arrow = equation.find("->");
  std::optional<Dims> output;
  if (arrow != std::string_view::npos) output = parse_labels(equation.substr(arrow + 2));
  std::string_view terms = equation.substr(0, arrow);
  if (const auto count = static_cast<std::size_t>(std::ranges::count(terms, ',')) + 1;
      count != operands.size()) {
    fail(op, "\"", equation.substr(0, 80), "\" is for ", count, " operands, but was given ",
         operands.size());
  }
  std::vector<Dims> labels(operands.size());
  for (Dims& term : labels) {
    const std::size_t comma = terms.find(',');
    term = parse_labels(terms.substr(0, comma));
    terms.remove_prefix(comma + 1);
  }
  return evaluate(operands, Equation(operands, std::move(labels), output, true));
}

Tensor einsum(const std::vector<Tensor>& operands, const std::vector<Dims>& labels,
              const std::optional<Dims>& output) {
  return evaluate(operands, Equation(operands, labels, output, false));
}

}  // namespace argand
