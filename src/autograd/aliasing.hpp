#pragma once

#include <string_view>

#include "autograd/record.hpp"
#include "core/function_ref.hpp"

// Views and writes. A view's history hangs from its base's. A write gives the base a new history,
// and its views then find theirs again from where their elements lie in it.

namespace argand::autograd {

/// A tensor that shows `view`, which lies in the memory of `x`. Gradients flow through it.
inline Tensor make_view(const Tensor& x, View view, bool writable = true) {
  Tensor result = make_tensor(std::move(view), writable && x.is_writable());
  if (!x.impl().requires_grad() || is_grad_enabled())
    result.impl().base = x.impl().base != nullptr ? x.impl().base : x.shared_impl();
  return result;
}

/// Gives `result`, a view of `x`, a rule that is quicker than working from its layout.
void record_view(std::string_view op, const Tensor& x, const Tensor& result, Rule rule);

/// The edge of a view whose base has the edge `base`.
Edge edge_by_layout(const Tensor& view, Edge base);

/// Calls `write`, which must do `target[...] = source`, and records that. Throws first if the
/// target is a leaf or a view of one.
void record_write(std::string_view op, const Tensor& target, const Operand& source,
                  FunctionRef<void()> write);

}  // namespace argand::autograd
