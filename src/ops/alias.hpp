#pragma once

#include <string_view>
#include <utility>

#include "autograd/aliasing.hpp"

namespace argand {

/// A tensor that shows `view`, which lies in the memory of `x`. Its derivative follows from where
/// its elements lie, provided that they overlap only by broadcasting.
inline Tensor alias(const Tensor& x, View&& view, bool writable = true) {
  return autograd::make_view(x, std::move(view), writable);
}

/// `alias`, with a rule of its own. `rule` is copied only if it is recorded.
template <class Rule>
Tensor alias(std::string_view op, const Tensor& x, View&& view, const Rule& rule,
             bool writable = true) {
  Tensor result = alias(x, std::move(view), writable);
  if (result.impl().requires_grad()) autograd::record_view(op, x, result, rule);
  return result;
}

}  // namespace argand
