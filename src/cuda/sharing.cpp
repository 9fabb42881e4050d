#include "cuda/sharing.hpp"

#include "core/host_lock.hpp"
#include "cuda/driver.hpp"

namespace argand::cuda {

int gpu_ordinal() { return driver().ordinal; }

void order_before(void* other_stream) {
  const Driver& cu = driver();
  void* event = nullptr;
  cu.cuEventCreate(&event, constants::event_without_timing);
  const int recorded = cu.cuEventRecord.status_of(event, stream());
  const int waited = cu.cuStreamWaitEvent.status_of(other_stream, event, 0);
  cu.cuEventDestroy_v2(event);
  cu.cuEventRecord.check(recorded);
  cu.cuStreamWaitEvent.check(waited);
}

void finish_own_work() noexcept {
  clean_up([](const Driver& /*cu*/) { wait_for_stream(); });
}

void finish_all_work() noexcept {
  clean_up([](const Driver& cu) {
    const WithoutHostLock unlocked;
    cu.cuCtxSynchronize();
  });
}

}  // namespace argand::cuda
