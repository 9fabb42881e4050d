#include "autograd/draws.hpp"

#include <memory>
#include <utility>
#include <vector>

namespace argand::autograd {
namespace {

struct DrawLog {
  std::vector<random::State> starts;
  bool is_complete = false;
};

/// One call of a function whose draws repeat. Such calls nest.
class LoggedCall {
 public:
  explicit LoggedCall(DrawLog& log) : log_(log), outer_(std::exchange(innermost, this)) {}
  LoggedCall(const LoggedCall&) = delete;
  LoggedCall& operator=(const LoggedCall&) = delete;
  ~LoggedCall() { innermost = outer_; }

  random::State draw(FunctionRef<random::State()> claim) {
    if (log_.is_complete && repeated_ < log_.starts.size()) return log_.starts[repeated_++];
    const random::State start = outer_ != nullptr ? outer_->draw(claim) : claim();
    if (!log_.is_complete) log_.starts.push_back(start);
    return start;
  }

  static inline thread_local LoggedCall* innermost = nullptr;

 private:
  DrawLog& log_;
  LoggedCall* outer_;
  std::size_t repeated_ = 0;
};

}  // namespace

TensorFunction with_repeated_draws(TensorFunction function) {
  return [function = std::move(function), log = std::make_shared<DrawLog>()](const Tensors& x) {
    LoggedCall call(*log);
    Tensors outputs = function(x);
    if (!log->is_complete) log->is_complete = true;  // Threads may share the later calls.
    return outputs;
  };
}

random::State next_draw(FunctionRef<random::State()> claim) {
  return LoggedCall::innermost != nullptr ? LoggedCall::innermost->draw(claim) : claim();
}

}  // namespace argand::autograd
