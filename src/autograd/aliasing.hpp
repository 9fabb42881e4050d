#pragma once

#include <string_view>

#include "autograd/record.hpp"
#include "core/function_ref.hpp"

// Views and writes. A view's history hangs from its base's. A write gives the base a new history,
// and its views then find theirs again from where their elements lie in it.

namespace argand::autograd {

/// A tensor that shows `view`, which lies in the memory of `x`. Gradients flow through it.
inline Tensor make_view(const Tensor& x, View&& view, bool writable = true) {
  const TensorImpl& source = x.impl();
  auto result = std::make_shared<TensorImpl>(std::move(view), writable && source.writable);
  if (!source.requires_grad() || is_grad_enabled())
    result->base = source.base != nullptr ? source.base : x.shared_impl();
  return Tensor(std::move(result));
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
