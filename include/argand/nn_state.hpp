#pragma once

#include <string>
#include <vector>

#include "argand/io.hpp"
#include "argand/random.hpp"
#include "argand/tensor.hpp"

// A model's state is a map from names to tensors, which `save` and `load_all` keep in safetensors.

namespace argand::nn {

struct UnmatchedKeys {
  std::vector<std::string> missing;
  std::vector<std::string> unexpected;
};

/// Copies each saved tensor into the target of its name, in the target's precision. Throws, naming
/// every such entry and having changed nothing, if shapes differ, if a value would lose its
/// imaginary part or its fraction, or if `strict` and a name is in only one of the maps.
UnmatchedKeys load_state_dict(const TensorMap& targets, const TensorMap& saved, bool strict = true);

/// The generator's "seed" and "counter", with which dropout and shuffling resume where they were.
TensorMap state_dict(const random::Generator& generator);
void load_state_dict(random::Generator& generator, const TensorMap& saved);

/// The dtype with the precision of `precision` that is complex if either of the two is. Integers
/// stay as they are.
DType with_precision(DType dtype, DType precision);

}  // namespace argand::nn
