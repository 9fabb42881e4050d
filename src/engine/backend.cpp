#include "engine/backend.hpp"

#include "argand/backend.hpp"
#include "core/device.hpp"
#include "core/fail.hpp"
#include "engine/program.hpp"
#include "engine/queue.hpp"

namespace argand {
namespace engine {
namespace {

/// Hands a program to the back end of the device that it writes to.
class BackendRunner final : public ProgramRunner {
 public:
  void run(const Program& program) const override {
    const Device device = program.ports.back().storage->device();
    for (const Port& port : program.ports)
      require_same_device("elementwise op", port.storage->device(), device);
    backend_of(device).run(program);
  }
};

constinit const BackendRunner backend_runner;

}  // namespace

std::byte* Port::data() const { return storage->data() + offset; }

void fail_not_implemented(std::string_view op, Device device) {
  fail(op, "it is not implemented on device \"", name(device),
       "\"; move its tensors with to_device");
}

}  // namespace engine

Device register_device(std::string_view name, const Backend& backend) {
  const Device device = add_device(name, backend);
  engine::implementations<engine::ProgramRunner>[static_cast<int>(device)] =
      &engine::backend_runner;
  return device;
}

void synchronize(Device device) {
  engine::run_queue();
  if (device != Device::cpu) backend_of(device).synchronize();
}

}  // namespace argand
