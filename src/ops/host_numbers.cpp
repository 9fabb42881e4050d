#include "ops/host_numbers.hpp"

#include <array>
#include <vector>

#include "argand/cast.hpp"
#include "ops/apply.hpp"

namespace argand {

Tensor apply_on(Device device, engine::Op op, Operands operands) {
  std::array<Tensor, engine::max_arity> moved;
  std::vector<Operand> there(operands.begin(), operands.end());
  for (std::size_t i = 0; i < there.size(); ++i) {
    if (is_host_number(there[i])) there[i] = moved[i] = to_device(there[i].tensor(), device);
  }
  return apply(op, Operands(there));
}

}  // namespace argand
