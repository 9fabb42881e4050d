#pragma once

#include <vector>

#include "argand/tensor.hpp"

// The gradient of a real loss L with respect to z = x + iy is dL/dx + i dL/dy, so that
// `z -= rate * z.grad()` descends. A real input has a real gradient.

namespace argand {

/// Whether ops on this thread record what `backward` needs.
bool is_grad_enabled();
void set_grad_enabled(bool enabled);

/// Turns recording on or off for as long as it lives.
class GradMode {
 public:
  explicit GradMode(bool enabled) : previous_(is_grad_enabled()) { set_grad_enabled(enabled); }
  GradMode(const GradMode&) = delete;
  GradMode& operator=(const GradMode&) = delete;
  ~GradMode() { set_grad_enabled(previous_); }

 private:
  bool previous_;
};

/// While one lives, this thread's ops record nothing.
class NoGrad : GradMode {
 public:
  NoGrad() : GradMode(false) {}
};

}  // namespace argand
