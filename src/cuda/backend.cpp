#include "argand/backend.hpp"

#include "cuda/compiler.hpp"
#include "cuda/driver.hpp"
#include "cuda/memory.hpp"
#include "cuda/run_program.hpp"

namespace argand::cuda {
namespace {

class CudaBackend final : public Backend {
 public:
  void require_available() const override {
    driver();
    require_compiler();
  }

  std::byte* allocate(std::int64_t bytes) const override { return pool_allocate(bytes); }
  void release(std::byte* memory, std::int64_t /*bytes*/) const noexcept override {
    pool_release(memory);
  }

  void upload(std::byte* to, const std::byte* from, std::int64_t bytes) const override {
    cuda::upload(to, from, bytes);
  }
  void download(std::byte* to, const std::byte* from, std::int64_t bytes) const override {
    cuda::download(to, from, bytes);
  }

  void run(const engine::Program& program) const override { run_program(program); }

  void synchronize() const override { wait_for_stream(); }
  std::int64_t cached_bytes() const override { return pool_cached_bytes(); }
  void empty_cache() const override { pool_trim(); }
};

// Never destroyed: static tensors may outlive it.
const Device registered_device = register_device("cuda", *new CudaBackend);

}  // namespace
}  // namespace argand::cuda
