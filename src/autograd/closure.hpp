#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "argand/autograd.hpp"
#include "autograd/pin.hpp"
#include "core/function_ref.hpp"

namespace argand::autograd {

/// The outside memory that one call of a function read. A derivative that runs the user's code
/// again reads it again, so it is right only while that memory stays the same.
class Closure {
 public:
  /// Makes the call, which must return detached outputs, and notes what it reads besides them and
  /// the `arguments`. Memory that the function itself writes is its own affair.
  static Closure of(const Tensors& arguments, Tensors& outputs, FunctionRef<Tensors()> call);

  /// Throws, naming `op`, if any of it has been written since.
  void require_unchanged(std::string_view op) const;

  /// Makes the call again. False if it read other arrays than before, as when NumPy computes one
  /// from something that has changed.
  bool reads_the_same(const Tensors& arguments, FunctionRef<void()> call) const;

 private:
  class Reads;

  /// Our own memory, whose writes a pin sees until another library is given it.
  struct Pinned {
    std::shared_ptr<Storage> storage;
    std::shared_ptr<Pin> pin;
  };
  /// Memory that another library can write.
  struct Hashed {
    std::shared_ptr<Storage> storage;
    std::size_t hash;
  };

  std::vector<Pinned> pinned_;
  std::vector<Hashed> hashed_;
  /// Of every array of another library that was read, including temporary ones.
  std::unordered_set<std::size_t> hashes_;
};

/// Makes the call, and returns the index of one of `tensors` whose memory it used.
std::optional<std::size_t> find_used(const Tensors& tensors, FunctionRef<void()> call);

}  // namespace argand::autograd
