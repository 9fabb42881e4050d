#pragma once

#include <string_view>

#include "argand/tensor.hpp"
#include "core/view.hpp"

// The doors to a tensor's memory for kernels outside the elementwise engine.

namespace argand::engine {

/// Runs any queued work that writes `tensor`, so that its view can be read.
const View& read(const Tensor& tensor);

/// Runs any queued work that reads or writes `tensor`, so that its view can be written, and counts
/// the write. Throws, naming `op`, if it is read-only.
const View& write(std::string_view op, const Tensor& tensor);

/// If `tensor` shows the result of a `conj` that is still queued, the elements that it conjugates,
/// so that a kernel can conjugate as it reads. Otherwise undefined. No gradient flows to the
/// result.
Tensor queued_conjugate(const Tensor& tensor);

}  // namespace argand::engine
