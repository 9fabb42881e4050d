#pragma once

#include "core/tensor_impl.hpp"

namespace argand {

/// A tensor that shows `view`, which lies in the memory of `x`.
inline Tensor alias(const Tensor& x, View view, bool writable = true) {
  Tensor result = make_tensor(std::move(view), writable && x.is_writable());
  result.impl().base = x.impl().base != nullptr ? x.impl().base : x.shared_impl();
  return result;
}

}  // namespace argand
