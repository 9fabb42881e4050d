#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/elementwise.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/alias.hpp"

namespace argand {
namespace {

using autograd::Backward;

/// The same bytes as elements of another size, along the last axis.
View resized(std::string_view op, const View& source, DType dtype) {
  const std::int64_t from = itemsize(source.dtype);
  const std::int64_t to = itemsize(dtype);
  const auto refuse = [&](std::string_view cause) {
    fail(op, source.dtype, " of shape ", source.shape, " and strides ", source.strides,
         " cannot be viewed as ", dtype, ": ", cause);
  };
  if (source.shape.empty()) refuse("it has no axis to resize");
  const bool is_empty = source.shape.contains(0);
  if (source.shape.back() > 1 && source.strides.back() != 1 && !is_empty)
    refuse("the last axis is not contiguous");
  if (source.shape.back() * from % to != 0) refuse("the last axis does not hold whole elements");
  View view = source;
  view.dtype = dtype;
  for (int axis = 0; axis + 1 < view.shape.size(); ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] * from % to != 0 && !is_empty) {
      refuse("its rows are not whole elements apart");
    }
    view.strides[axis] = view.strides[axis] * from / to;
  }
  view.shape.back() = view.shape.back() * from / to;
  view.strides.back() = 1;
  return view;
}

}  // namespace

Tensor real(const Tensor& x) {
  if (!x.is_complex()) return x;
  return alias("real", x, part_view(view_of(x), 0),
               [](Backward& pass) { pass.give(0, pass.grad()); });
}

Tensor imag(const Tensor& x) {
  if (x.is_complex()) {
    return alias("imag", x, part_view(view_of(x), 1),
                 [](Backward& pass) { pass.give(0, complex(0, pass.grad())); });
  }
  Tensor result =
      make_tensor(view_of(broadcast_to(zeros({}, x.dtype(), x.device()), x.shape())), false);
  if (autograd::records({x})) {
    autograd::record("imag", {x}, {result}, {}, [](Backward& pass) {
      pass.give(0, zeros({}, pass.dtype(0), pass.grad().device()));
    });
  }
  return result;
}

Tensor view_as_real(const Tensor& x) {
  if (!x.is_complex())
    fail<TypeError>("view_as_real", "it takes a complex tensor, not ", x.dtype());
  View view = part_view(view_of(x), 0);
  view.shape.push_back(2);
  view.strides.push_back(1);
  checked_nbytes("view_as_real", view.shape, view.dtype);
  return alias("view_as_real", x, std::move(view), [](Backward& pass) {
    pass.give(0, view_as_complex(ascontiguousarray(pass.grad())));
  });
}

Tensor view_as_complex(const Tensor& x) {
  const DType dtype = complex_type(x.dtype());
  if (real_type(dtype) != x.dtype()) {
    fail<TypeError>("view_as_complex", "no complex dtype has parts of ", x.dtype());
  }
  if (x.ndim() == 0 || x.shape().back() != 2) {
    fail("view_as_complex", "the last axis must have length 2, but the shape is ", x.shape());
  }
  View view = resized("view_as_complex", view_of(x), dtype);
  view.shape.pop_back();
  view.strides.pop_back();
  return alias("view_as_complex", x, std::move(view),
               [](Backward& pass) { pass.give(0, view_as_real(pass.grad())); });
}

Tensor view(const Tensor& x, DType dtype) {
  View result =
      itemsize(dtype) == itemsize(x.dtype()) ? view_of(x) : resized("view", view_of(x), dtype);
  result.dtype = dtype;
  // Our own memory starts on a cache line, whether or not it is allocated yet.
  const auto start =
      result.storage->is_foreign() ? reinterpret_cast<std::intptr_t>(result.storage->data()) : 0;
  if ((start + result.offset) % itemsize(real_type(dtype)) != 0) {
    fail("view", "this ", x.dtype(), " tensor does not start on a boundary of ", dtype,
         "; view a copy");
  }
  if (x.requires_grad() && real_type(dtype) == real_type(x.dtype())) {
    if (dtype == x.dtype()) return x;
    // The parts keep their values, so a gradient has a meaning.
    const Tensor parts = x.is_complex() ? view_as_real(x) : x;
    if (!is_complex(dtype)) return reshape(parts, result.shape);
    result.shape.push_back(2);
    return view_as_complex(reshape(parts, result.shape));
  }
  return make_tensor(std::move(result), x.is_writable());
}

}  // namespace argand
