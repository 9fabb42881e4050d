#include "core/spin_lock.hpp"

#include <thread>

namespace argand {

void SpinLock::yield() { std::this_thread::yield(); }

}  // namespace argand
