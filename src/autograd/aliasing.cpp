#include "autograd/aliasing.hpp"

#include "argand/cast.hpp"
#include "argand/reduce.hpp"
#include "autograd/backward.hpp"
#include "autograd/graph.hpp"
#include "autograd/precision.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"

namespace argand::autograd {
namespace {

/// Where a view lies in its base, so that the same elements can be found in the base's gradient.
class Placement {
 public:
  Placement(const View& base, const View& view)
      : base_{nullptr, 0, gradient_type(base.dtype), base.shape, base.strides},
        view_{nullptr, (view.offset - base.offset) * itemsize(base_.dtype) / itemsize(base.dtype),
              gradient_type(view.dtype), view.shape, view.strides} {}

  /// `values` in a new tensor with the base's strides.
  Tensor like_base(const Operand& values, Device device) const {
    if (may_self_overlap(base_.shape, base_.strides)) fail_overlap(base_);
    const ByteRange range = byte_range(base_.shape, base_.strides, base_.dtype);
    View view = base_;
    view.storage = std::make_shared<Storage>(range.end - range.begin, device);
    view.storage->allocate();
    view.offset = -range.begin;
    Tensor result = make_tensor(std::move(view));
    assign(result, values);
    return result;
  }

  bool is_like_base(const Tensor& tensor) const { return tensor.strides() == base_.strides; }

  /// The view's elements in a tensor that is like the base, with broadcast axes at length 1.
  Tensor part_of(const Tensor& whole) const {
    View view = view_;
    view.storage = view_of(whole).storage;
    view.offset += view_of(whole).offset;
    for (const std::int64_t axis : broadcast_axes()) view.shape[axis] = 1;
    if (may_self_overlap(view.shape, view.strides)) fail_overlap(view_);
    return make_view(whole, std::move(view));
  }

  Axes broadcast_axes() const {
    Axes axes;
    for (int axis = 0; axis < view_.shape.size(); ++axis) {
      if (view_.strides[axis] == 0 && view_.shape[axis] > 1) axes.push_back(axis);
    }
    return axes;
  }

 private:
  [[noreturn]] static void fail_overlap(const View& view) {
    fail<Error>("backward", "the elements of shape ", view.shape, " with strides ", view.strides,
                " may overlap, so no gradient can be placed among them; use a copy");
  }

  View base_;
  View view_;
};

/// Input 0 is the base before the write, and input 1 the values written.
Rule partial_write_rule(Placement placement) {
  return [placement = std::move(placement)](Backward& pass) {
    const Tensor& g = pass.grad();
    // Reusing the gradient keeps a loop that fills a tensor linear in its size.
    const bool reusable = is_exclusive(g) && placement.is_like_base(g);
    const Tensor whole = reusable ? g : placement.like_base(g, g.device());
    const Tensor part = placement.part_of(whole);
    if (pass.needs(1)) pass.give(1, copy(part));
    if (pass.needs(0)) assign(part, 0);
    pass.give(0, whole);
  };
}

}  // namespace

void record_view(std::string_view op, const Tensor& x, const Tensor& result, Rule rule) {
  TensorImpl& impl = result.impl();
  impl.history.edge = {make_node(op, {edge_of(x)}, {result}, std::move(rule))};
  impl.history.stamp = impl.base->history.edge.node->sequence;
}

Edge edge_by_layout(const Tensor& view, Edge base) {
  const Placement placement(view.impl().base->view, view_of(view));
  return {make_node("view", {std::move(base)}, {view}, [placement](Backward& pass) {
    const Tensor& g = pass.grad();
    const Tensor whole = placement.like_base(0, g.device());
    assign(placement.part_of(whole), sum(g, placement.broadcast_axes(), true));
    pass.give(0, whole);
  })};
}

void record_write(std::string_view op, const Tensor& target, const Operand& source,
                  FunctionRef<void()> write) {
  const Tensor base = target.impl().base != nullptr ? Tensor(target.impl().base) : target;
  const Edge before = edge_of(base);
  if (before && before.node->is_leaf()) {
    fail<Error>(op, "the tensor of shape ", target.shape(),
                " is a leaf that requires a gradient, or a view of one; update it under no_grad, "
                "or write to a copy");
  }
  const Edge values = source.is_tensor() ? edge_of(source.tensor()) : Edge();
  {
    const NoGrad no_grad;
    write();
  }
  if (target.impl().base != nullptr) {
    const Placement placement(view_of(base), view_of(target));
    return record_edges(op, {before, values}, {base}, {}, partial_write_rule(placement));
  }
  record_edges(op, {before, values}, {base}, {}, [](Backward& pass) {
    pass.give(0, {});
    pass.give(1, pass.grad());
  });
}

}  // namespace argand::autograd
