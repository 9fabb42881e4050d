#include "core/tensor_impl.hpp"

namespace argand {

bool Tensor::requires_grad() const { return impl().variable != nullptr; }

}  // namespace argand
