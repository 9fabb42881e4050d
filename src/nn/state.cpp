#include "argand/autograd.hpp"
#include "argand/cast.hpp"
#include "argand/creation.hpp"
#include "argand/nn_state.hpp"
#include "core/fail.hpp"

namespace argand::nn {
namespace {

/// Why `source` cannot be copied into `target`, or nothing.
std::string obstacle(const Tensor& target, const Tensor& source) {
  if (source.shape() != target.shape())
    return text_of("has shape ", source.shape(), " instead of ", target.shape());
  if ((source.is_complex() && !target.is_complex()) ||
      (is_inexact(source.dtype()) && !is_inexact(target.dtype()))) {
    return text_of("is ", source.dtype(), ", which does not fit ", target.dtype());
  }
  return target.is_writable() ? "" : "would be written to a read-only tensor";
}

}  // namespace

UnmatchedKeys load_state_dict(const TensorMap& targets, const TensorMap& saved, bool strict) {
  UnmatchedKeys keys;
  std::string faults;
  const auto report = [&](const std::string& name, std::string_view fault) {
    faults += text_of(faults.empty() ? "'" : "; '", name, "' ", fault);
  };
  for (const auto& [name, target] : targets) {
    if (!saved.contains(name)) {
      keys.missing.push_back(name);
      if (strict) report(name, "is missing");
    } else if (const std::string fault = obstacle(target, saved.at(name)); !fault.empty()) {
      report(name, fault);
    }
  }
  for (const auto& [name, source] : saved) {
    if (targets.contains(name)) continue;
    keys.unexpected.push_back(name);
    if (strict) report(name, "is unexpected");
  }
  if (!faults.empty()) fail("load_state_dict", faults);

  const NoGrad no_grad;
  for (const auto& [name, target] : targets) {
    if (saved.contains(name)) assign(target, to_device(saved.at(name), target.device()));
  }
  return keys;
}

TensorMap state_dict(const random::Generator& generator) {
  const random::State state = generator.state();
  return {{"seed", full({}, state.seed, DType::uint64)},
          {"counter", full({}, state.counter, DType::uint64)}};
}

void load_state_dict(random::Generator& generator, const TensorMap& saved) {
  const TensorMap state = state_dict(generator);
  load_state_dict(state, saved);
  generator.set_state(
      {state.at("seed").item<std::uint64_t>(), state.at("counter").item<std::uint64_t>()});
}

DType with_precision(DType dtype, DType precision) {
  if (!is_inexact(precision))
    fail<TypeError>("to", "a precision must be a real or complex dtype, not ", precision);
  if (!is_inexact(dtype)) return dtype;
  return is_complex(dtype) ? complex_type(precision) : precision;
}

}  // namespace argand::nn
