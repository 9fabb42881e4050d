#pragma once

#include "arguments.hpp"

namespace argand::python {

using MaybeTensor = const std::optional<Tensor>&;

/// Where Python leaves a tensor out with None, C++ takes an undefined one.
inline Tensor or_undefined(MaybeTensor tensor) { return tensor ? *tensor : Tensor(); }

}  // namespace argand::python
