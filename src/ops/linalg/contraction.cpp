#include "ops/linalg/contraction.hpp"

#include <array>
#include <initializer_list>

#include "argand/cast.hpp"
#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/layout.hpp"
#include "core/tensor_impl.hpp"
#include "engine/access.hpp"
#include "engine/backend.hpp"
#include "engine/matrix_product.hpp"

// Turns a contraction into a batch of matrix products, by views wherever the strides allow.

namespace argand {
namespace {

Dims joined(std::initializer_list<Dims> lists) {
  Dims all;
  for (const Dims& list : lists) {
    for (const std::int64_t label : list) all.push_back(label);
  }
  return all;
}

/// A labelled tensor's layout, by label.
struct Side {
  const Tensor& tensor() const { return term.factor.tensor; }
  bool has(std::int64_t label) const { return term.labels.contains(label); }
  std::int64_t length(std::int64_t label) const {
    return has(label) ? tensor().shape()[position(term.labels, label)] : 1;
  }
  std::int64_t stride(std::int64_t label) const {
    return has(label) ? tensor().strides()[position(term.labels, label)] : 0;
  }
  Shape lengths(const Dims& labels) const {
    Shape shape;
    for (const std::int64_t label : labels) shape.push_back(length(label));
    return shape;
  }

  /// Its axes in this order, with a length of 1 for a label that it lacks.
  Tensor shown_as(const Dims& labels) const {
    if (labels == term.labels) return tensor();
    View view = view_of(tensor());
    view.shape = lengths(labels);
    view.strides = {};
    for (const std::int64_t label : labels) view.strides.push_back(stride(label));
    return make_tensor(std::move(view), false);
  }

  /// As a batch of matrices, copied if the rows or the columns are not evenly spaced.
  Factor as_matrices(const Dims& batch, const Dims& rows, const Dims& columns) const {
    if (rows.size() == 1 && columns.size() == 1) {
      return {shown_as(joined({batch, rows, columns})), term.factor.conjugate};
    }
    Shape shape = lengths(batch);
    shape.push_back(lengths(rows).product());
    shape.push_back(lengths(columns).product());

    // A copy that keeps the fastest axis fastest streams.
    if (!rows.empty() && !columns.empty() && stride(rows.back()) == 1) {
      std::swap(shape.back(), shape[shape.size() - 2]);
      const Tensor transposed = reshape(shown_as(joined({batch, columns, rows})), shape);
      return {matrix_transpose(transposed), term.factor.conjugate};
    }
    return {reshape(shown_as(joined({batch, rows, columns})), shape), term.factor.conjugate};
  }

  /// Slowest first.
  Dims in_memory_order(const Dims& labels) const {
    if (labels.size() < 2) return labels;
    Dims sorted;
    for (const std::int64_t axis : memory_order(tensor().strides())) {
      if (labels.contains(term.labels[axis])) sorted.push_back(term.labels[axis]);
    }
    return sorted;
  }

  /// Whether the two labels can be viewed as one axis.
  bool continues(std::int64_t outer, std::int64_t inner) const {
    return stride(outer) == stride(inner) * length(inner);
  }

  const Labelled& term;
};

/// Keeps the longest run of `labels` that both sides can view as one axis, and returns the others.
Dims keep_longest_run(Dims& labels, const Side& a, const Side& b) {
  Dims best;
  Dims run;
  for (const std::int64_t label : labels) {
    if (!run.empty() && !(a.continues(run.back(), label) && b.continues(run.back(), label))) {
      run = {};
    }
    run.push_back(label);
    if (a.lengths(run).product() >= a.lengths(best).product()) best = run;
  }
  Dims others;
  for (const std::int64_t label : labels) {
    if (!best.contains(label)) others.push_back(label);
  }
  labels = best;
  return others;
}

/// Takes out the labels that had better be batch axes: those that do not merge into a run, if the
/// run is long. If it is short, all stay, to be copied into line.
Dims take_batch_labels(Dims& labels, const Side& a, const Side& b) {
  if (labels.size() < 2) return {};
  labels = a.in_memory_order(labels);
  Dims run = labels;
  Dims others = keep_longest_run(run, a, b);
  if (a.lengths(run).product() < 128) return {};
  labels = run;
  return others;
}

/// The labels of c (batch, rows, columns) = a (batch, rows, inner) b (batch, inner, columns).
class Contraction {
 public:
  Contraction(std::string_view op, const Labelled& a, const Labelled& b, const Dims& output)
      : op_(op), a_{a}, b_{b}, output_(output) {
    for (const std::int64_t label : output) {
      (!b_.has(label) ? rows_ : a_.has(label) ? batch_ : columns_).push_back(label);
    }
    for (const std::int64_t label : a.labels) {
      if (!output.contains(label)) inner_.push_back(label);
    }
    inner_ = larger().in_memory_order(inner_);
  }

  Tensor run() const {
    checked_nbytes(op_, shape_of(output_), dtype());
    if (inner_.empty() || suits_elements()) return by_elements();
    if (batch_.empty()) {
      Tensor result = &larger() == &b_ ? by_transform(a_, rows_, b_, columns_)
                                       : by_transform(b_, columns_, a_, rows_);
      if (result.defined()) return result;
    }
    // The result comes out row-major if its last label is among the columns.
    const bool swap = !rows_.empty() && !columns_.empty() && rows_.contains(output_.back());
    return swap ? by_product(b_, columns_, a_, rows_) : by_product(a_, rows_, b_, columns_);
  }

 private:
  DType dtype() const { return promote_types(a_.tensor().dtype(), b_.tensor().dtype()); }
  const Side& larger() const { return a_.tensor().size() > b_.tensor().size() ? a_ : b_; }
  const Side& smaller() const { return &larger() == &a_ ? b_ : a_; }

  Shape shape_of(const Dims& labels) const {
    Shape shape;
    for (const std::int64_t label : labels)
      shape.push_back((a_.has(label) ? a_ : b_).length(label));
    return shape;
  }

  bool is_inner_contiguous() const {
    Dims run = inner_;
    return a_.stride(run.back()) == 1 && b_.stride(run.back()) == 1 &&
           a_.tensor().dtype() == b_.tensor().dtype() && is_inexact(dtype()) &&
           keep_longest_run(run, a_, b_).empty();
  }

  /// A product by a vector uses each element once, so it can only gain from contiguous matrices.
  bool suits_elements() const {
    if (rows_.empty() && columns_.empty()) return !is_inner_contiguous();
    if (batch_.empty() || !(rows_.empty() || columns_.empty())) return false;
    const std::int64_t fastest = larger().in_memory_order(larger().term.labels).back();
    return batch_.contains(fastest) && larger().length(fastest) >= 16;
  }

  Tensor by_elements() const {
    return fuse([&] {
      const Dims labels = joined({output_, inner_});
      const DType compute = product_type(dtype());
      const auto values = [&](const Side& side) {
        const Tensor x = to_precision(side.shown_as(labels), compute);
        return Factor(x, side.term.factor.conjugate).resolved();
      };
      const Tensor terms = values(a_) * values(b_);
      Axes summed;
      for (int axis = output_.size(); axis < labels.size(); ++axis) summed.push_back(axis);
      return to_dtype(summed.empty() ? terms : sum(terms, summed, false, compute), dtype());
    });
  }

  /// For a small matrix and a large tensor, as a gate and a state. The result is laid out as the
  /// tensor is, with the matrix's `made` labels in place of the inner ones. Undefined if unsuited.
  Tensor by_transform(const Side& matrix, const Dims& made, const Side& x, const Dims& kept) const {
    const DType type = x.tensor().dtype();
    if (matrix.tensor().size() > 256 || x.tensor().size() < 4096 || made.size() != inner_.size() ||
        matrix.tensor().size() == 0 || type != dtype() || !is_inexact(type) || is_narrow(type) ||
        x.tensor().ndim() == max_rank) {
      return {};
    }
    Dims layout = x.in_memory_order(x.term.labels);
    for (int i = 0; i < made.size(); ++i) layout[position(layout, inner_[i])] = made[i];
    const Tensor result = allocate_tensor(op_, shape_of(layout), type, x.tensor().device());

    const Tensor weights = to_precision(matrix.shown_as(joined({made, inner_})), type);
    Tensor from = x.shown_as(joined({kept, inner_}));
    Tensor to = arranged(result, layout, joined({kept, made}));
    if (weights.dtype() != type) {
      from = moveaxis(view_as_real(from), {-1}, {0});
      to = moveaxis(view_as_real(to), {-1}, {0});
    }
    const bool conjugate_after = x.term.factor.conjugate && weights.dtype() != type;
    const bool done =
        engine::backend<engine::MatrixProduct>(op_, from.device())
            .transform({engine::read(weights), matrix.term.factor.conjugate},
                       {engine::read(from), x.term.factor.conjugate && !conjugate_after},
                       view_of(to));
    return done ? Factor(arranged(result, layout, output_), conjugate_after).resolved() : Tensor();
  }

  Tensor by_product(const Side& a, Dims rows, const Side& b, Dims columns) const {
    Dims inner = inner_;
    const bool is_small = a.lengths(rows).product() * b.lengths(columns).product() <= 256;
    const Dims summed = is_small ? take_batch_labels(inner, larger(), smaller()) : Dims();
    const Dims batch =
        joined({summed, batch_, take_batch_labels(rows, a, a), take_batch_labels(columns, b, b)});
    Factor left = a.as_matrices(batch, rows, inner);
    Factor right = b.as_matrices(batch, inner, columns);
    const DType compute = product_type(dtype());
    left.tensor = to_precision(left.tensor, compute);
    right.tensor = to_precision(right.tensor, compute);
    Tensor c = compute_product(op_, left, right);
    if (!summed.empty()) c = sum(c, normalize_axes(op_, {}, summed.size()), false, compute);
    const Dims labels = joined({Dims(batch.begin() + summed.size(), batch.end()), rows, columns});
    if (const Shape shape = shape_of(labels); c.shape() != shape) c = reshape(c, shape);
    return arranged(to_dtype(c, dtype()), labels, output_);
  }

  std::string_view op_;
  Side a_, b_;
  const Dims& output_;
  Dims batch_, rows_, columns_, inner_;
};

}  // namespace

Tensor arranged(const Tensor& x, const Dims& labels, const Dims& wanted) {
  if (labels == wanted) return x;
  Axes order;
  for (const std::int64_t label : wanted) order.push_back(position(labels, label));
  return permute_dims(x, order);
}

Tensor contract(std::string_view op, const Labelled& a, const Labelled& b, const Dims& output) {
  const auto compute = [&] {
    return Contraction(op, {a.factor.folded(), a.labels}, {b.factor.folded(), b.labels}, output)
        .run();
  };
  const Tensor& x = a.factor.tensor;
  const Tensor& y = b.factor.tensor;
  if (!autograd::records({x, y})) return compute();
  Tensor result = unrecorded(compute);
  const auto rule =
      [op, output, labels = std::array{a.labels, b.labels},
       conjugate = std::array{a.factor.conjugate, b.factor.conjugate}](autograd::Backward& pass) {
        for (const int i : {0, 1}) {
          if (!pass.needs(i)) continue;
          const Labelled other{{pass.saved(1 - i), conjugate[0] == conjugate[1]}, labels[1 - i]};
          pass.give(i, contract(op, {{pass.grad(), conjugate[i]}, output}, other, labels[i]));
        }
      };
  autograd::record(op, {x, y}, {result},
                   {autograd::if_needed_by(y, x), autograd::if_needed_by(x, y)}, rule);
  return result;
}

}  // namespace argand
