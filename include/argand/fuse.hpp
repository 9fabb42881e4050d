#pragma once

namespace argand {

/// While one lives, this thread's elementwise ops and reductions queue, and then run as few passes
/// over memory as they can. Temporaries that nothing holds by then are never stored. Results are
/// those of eager execution, bit for bit. Scopes nest; the queue runs when the outermost ends, or
/// sooner if a value is needed.
class Fuse {
 public:
  Fuse();
  Fuse(const Fuse&) = delete;
  Fuse& operator=(const Fuse&) = delete;
  ~Fuse() noexcept(false);

 private:
  int exceptions_at_start_;
};

/// Calls `function` in a `Fuse` scope that outlasts its local tensors.
template <class Function>
auto fuse(Function&& function) {
  const Fuse scope;
  return function();
}

}  // namespace argand
