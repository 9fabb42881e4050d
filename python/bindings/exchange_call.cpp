#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>
#include <utility>
#include <vector>

#include "argand/cast.hpp"
#include "argand/fuse.hpp"
#include "autograd/backward.hpp"
#include "autograd/graph.hpp"
#include "bindings.hpp"
#include "core/fail.hpp"
#include "engine/queue.hpp"

// A function called as one node of another library's gradient graph. That library lends the
// arguments and takes over the results, and answers for their being unchanged in the backward pass,
// so neither needs the copy that sharing memory usually costs.

namespace argand::python {
namespace {

/// What a call shares with the calls that differentiate it.
struct CallFamily {
  std::uint64_t start = autograd::next_sequence();
  /// How many of its calls are running. Meanwhile the lender writes to no argument.
  std::atomic<int> running = 0;
  /// Once a backward pass is itself recorded, passes share nodes, and none may release them.
  std::atomic<bool> shares_nodes = false;
};

class Loan final : public MemoryOwner {
 public:
  Loan(Tensor memory, std::shared_ptr<const CallFamily> family)
      : memory_(std::move(memory)), family_(std::move(family)) {}

  bool is_shared() const override { return family_->running == 0; }

 private:
  Tensor memory_;
  std::shared_ptr<const CallFamily> family_;
};

/// Runs `work` fused, as a call of `family`. Nothing is left queued, even inside an outer scope.
void run_while_lent(CallFamily& family, FunctionRef<void()> work) {
  std::exception_ptr error;
  ++family.running;
  try {
    const Fuse scope;
    work();
  } catch (...) {
    error = std::current_exception();
  }
  --family.running;
  engine::run_queue();
  if (error) std::rethrow_exception(error);
}

/// Whether a tensor's memory may go to a library that will write to it.
bool can_give_away(const Tensor& x) {
  Storage& storage = *view_of(x).storage;
  const int holders = storage.watcher() != nullptr ? 2 : 1;
  return storage.tensors == holders && x.is_writable() && !storage.is_foreign() &&
         !storage.is_exposed() &&
         std::ranges::none_of(x.strides(), [](std::int64_t stride) { return stride < 0; });
}

class ForeignCall {
 public:
  /// Each result, if there is one, and whether the derivative reads its memory.
  using Results = std::vector<std::pair<std::optional<Tensor>, bool>>;

  /// A call that may use `parent`'s derivative has gradients for `parent`'s arguments too, first.
  explicit ForeignCall(const ForeignCall* parent)
      : family_(parent != nullptr ? parent->family_ : std::make_shared<CallFamily>()),
        inputs_(parent != nullptr ? parent->inputs_ : std::vector<autograd::Edge>()),
        is_derivative_(parent != nullptr) {}

  Results run(const nb::callable& function, const Tensors& arguments,
              const std::vector<bool>& tracked, bool records) {
    if (records && is_derivative_) family_->shares_nodes = true;
    Tensors results;
    run_while_lent(*family_, [&] {
      const GradMode mode(records);
      Tensors borrowed;
      for (std::size_t i = 0; i < arguments.size(); ++i) {
        borrowed.push_back(on_loan(arguments[i], false));
        if (tracked.at(i)) autograd::make_leaf(borrowed.back());
        inputs_.push_back(autograd::edge_of(borrowed.back()));
      }
      for (const nb::handle item : function(std::move(borrowed))) {
        const Tensor result = item.is_none() ? Tensor() : as_tensor(item);
        outputs_.push_back(records && result.defined() ? autograd::edge_of(result)
                                                       : autograd::Edge());
        results.push_back(result.defined() ? result.detach() : result);
      }
    });
    region_.emplace(outputs_, family_->start);
    if (!region_->sources.empty()) {
      fail("wrap",
           "the function closes over an Argand tensor that requires a gradient, which the caller's "
           "backward pass cannot give it; pass a tensor of the caller's as an argument, or detach "
           "it");
    }
    return give_away(results);
  }

  bool has_gradient(std::size_t output) const { return static_cast<bool>(outputs_.at(output)); }

  /// For use inside the `run` of a call whose parent this is.
  std::vector<std::optional<Tensor>> pull_back(const std::vector<std::size_t>& outputs,
                                               const Tensors& cotangents, bool retain) const {
    std::vector<autograd::Seed> seeds;
    seeds.reserve(outputs.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      seeds.push_back({outputs_.at(outputs[i]), cotangents.at(i)});
    }
    std::vector<std::optional<Tensor>> gradients;
    for (Tensor& gradient :
         autograd::pull_back(seeds, region_.value(), inputs_, retain || family_->shares_nodes)) {
      gradients.push_back(gradient.defined() ? std::optional(std::move(gradient)) : std::nullopt);
    }
    return gradients;
  }

 private:
  /// The same elements in a storage of their own, so that what befalls one leaves the other alone.
  Tensor on_loan(const Tensor& x, bool writable) const {
    View view = view_of(x);
    const Storage& memory = *view.storage;
    view.storage = std::make_shared<Storage>(memory.data(), memory.bytes(), memory.device(),
                                             std::make_unique<Loan>(x, family_));
    return make_tensor(std::move(view), writable);
  }

  Results give_away(Tensors& tensors) const {
    Results results;
    for (Tensor& x : tensors) {
      if (!x.defined()) {
        results.emplace_back();
        continue;
      }
      if (!can_give_away(x)) x = copy(x);
      Storage& storage = *view_of(x).storage;
      engine::settle(storage, true);
      results.emplace_back(on_loan(x, true), storage.watcher() != nullptr);
    }
    return results;
  }

  std::shared_ptr<CallFamily> family_;
  std::vector<autograd::Edge> inputs_;
  std::vector<autograd::Edge> outputs_;
  std::optional<autograd::Region> region_;
  bool is_derivative_;
};

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  nb::class_<ForeignCall>(submodule(module, "_exchange"), "Call")
      .def(nb::init<const ForeignCall*>(), "parent"_a.none())
      .def("run", &ForeignCall::run)
      .def("has_gradient", &ForeignCall::has_gradient)
      .def("pull_back", &ForeignCall::pull_back);
}

}  // namespace argand::python
