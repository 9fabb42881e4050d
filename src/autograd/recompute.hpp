#pragma once

#include <array>
#include <memory>
#include <span>
#include <string_view>

#include "argand/op.hpp"
#include "autograd/pin.hpp"
#include "core/tensor_impl.hpp"

// A saved value is stored, or else computed again from values that are stored anyway. In a fused
// forward pass it then never reaches memory, and in the backward pass it stays in registers.

namespace argand::autograd {

/// An elementwise op, with the tensors among its operands as `Term`s.
template <class Term>
struct Formula {
  using Apply = Tensor (*)(engine::Op, std::span<const Operand>);

  Apply apply = nullptr;
  engine::Op op{};
  /// Null where the operand is the number in the same place.
  std::array<std::shared_ptr<Term>, engine::max_arity> terms;
  std::array<Scalar, engine::max_arity> numbers;
};

/// Values that the graph holds.
class Kept {
 public:
  /// The elements that `layout`, which has no storage, shows of the pinned one.
  Kept(std::shared_ptr<Pin> pin, View layout) : pin_(std::move(pin)), layout_(std::move(layout)) {}
  explicit Kept(Formula<Kept> formula);

  bool is_stored() const { return pin_ != nullptr; }

  /// Throws, naming the `op` that saved them, if stored values were changed in place.
  void require_unchanged(std::string_view op) const;

  /// The values, read-only. With `share`, they are recomputed once for all who hold `kept`, and so
  /// last as long as it does.
  static Tensor get(const std::shared_ptr<Kept>& kept, bool share);

 private:
  Tensor recompute(bool share) const;

  std::shared_ptr<Pin> pin_;
  View layout_;
  std::unique_ptr<const Formula<Kept>> formula_;
  SpinLock lock_;
  Tensor recomputed_;
};

/// Notes that `result` is `apply(op, operands)`. The note keeps no values alive.
void note_origin(const Tensor& result, Formula<Origin>::Apply apply, engine::Op op,
                 std::span<const Operand> operands);

/// Holds the tensor's present values in the way that takes least memory.
std::shared_ptr<Kept> keep(const Tensor& tensor);

}  // namespace argand::autograd
