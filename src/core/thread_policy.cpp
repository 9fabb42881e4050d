#include "core/thread_policy.hpp"

namespace argand {

ThreadPolicy& thread_policy() {
  static constinit thread_local ThreadPolicy policy;
  return policy;
}

}  // namespace argand
