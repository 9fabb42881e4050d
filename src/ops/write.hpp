#pragma once

#include <string_view>

#include "argand/tensor.hpp"
#include "core/view.hpp"

// Writing values to a tensor, and the checks that come first.

namespace argand {

/// Broadcasts and converts `source` into `output`, unchecked. `is_new` is as in `Step::set_output`.
void submit_conversion(const Operand& source, const View& output, bool is_new,
                       bool saturate = false);

/// Throws if a value of dtype `from` would lose its imaginary part as `to`.
void require_keeps_imaginary(std::string_view op, DType from, DType to);

/// Throws if `number` is out of the range of an integer `dtype`, or complex beside a real one.
void require_fits(std::string_view op, const Scalar& number, DType dtype);

/// Throws unless `target` is writable, and `source` is on its device and broadcasts to its shape.
void require_assignable(std::string_view op, const Tensor& target, const Operand& source);

/// Whether writing `target` element by element could change `source` before it is read.
bool overlaps_out_of_step(const Tensor& target, const Operand& source);

/// Whether the two are the same elements at the same indices.
bool same_elements(const Tensor& a, const Tensor& b);

}  // namespace argand
