#include "core/host_lock.hpp"

namespace argand {

HostLock host_lock;

}  // namespace argand
