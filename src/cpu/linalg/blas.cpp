#include "cpu/linalg/blas.hpp"

#include <dlfcn.h>

#include <climits>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>
#include <vector>

#include "argand/runtime.hpp"
#include "core/fail.hpp"
#include "core/fork.hpp"
#include "core/layout.hpp"
#include "core/parallel.hpp"
#include "cpu/linalg/batch.hpp"

namespace argand::cpu::blas {
namespace {

using Job = void (*)(int thread, void* data, int context);
using JobRunner = void (*)(int wait, Job job, int count, std::size_t size, void* data, int context);

/// OpenBLAS's jobs wait for each other, so all must run at once: if the pool is taken or too small,
/// they get threads of their own.
void run_jobs(int /*wait*/, Job job, int count, std::size_t size, void* data, int context) {
  const auto run_together = [&](std::int64_t begin, std::int64_t end) {
    const auto run = [&](std::int64_t i) {
      job(static_cast<int>(i), static_cast<std::byte*>(data) + i * size, context);
    };
    std::vector<std::thread> others;
    for (std::int64_t i = begin + 1; i < end; ++i) others.emplace_back(run, i);
    run(begin);
    for (std::thread& other : others) other.join();
  };
  if (count > num_threads()) return run_together(0, count);
  parallel_for(count, 1, run_together);
}

/// The settings of OpenBLAS are global, and the program may use it too. So they are Argand's only
/// from the start of one session to the end of the last that overlaps it.
class Library {
 public:
  static Library& get() {
    static auto* const library = new Library;
    return *library;
  }

  void* symbol(const std::string& name) const {
    return dlsym(handle_, (ARGAND_BLAS_PREFIX + name).c_str());
  }

  void enter(Threads threads) {
    threads == Threads::pool ? turns_.lock() : turns_.lock_shared();
    const std::lock_guard lock(settings_);
    if (sessions_++ > 0) return;
    programs_threads_ = get_threads_();
    set_threads_(threads == Threads::pool ? num_threads() : 1);
    if (threads == Threads::pool && set_runner_ != nullptr) set_runner_(run_jobs);
  }

  void leave(Threads threads) {
    if (const std::lock_guard lock(settings_); --sessions_ == 0) {
      if (threads == Threads::pool && set_runner_ != nullptr) set_runner_(nullptr);
      set_threads_(programs_threads_);
    }
    threads == Threads::pool ? turns_.unlock() : turns_.unlock_shared();
  }

 private:
  Library() : handle_(dlopen(ARGAND_BLAS_LIBRARY, RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) fail<Error>("linalg", "OpenBLAS could not be loaded: ", dlerror());
    get_threads_ = reinterpret_cast<int (*)()>(symbol("openblas_get_num_threads"));
    set_threads_ = reinterpret_cast<void (*)(int)>(symbol("openblas_set_num_threads"));
    set_runner_ =
        reinterpret_cast<void (*)(JobRunner)>(symbol("openblas_set_threads_callback_function"));
    if (get_threads_ == nullptr || set_threads_ == nullptr) {
      fail<Error>("linalg", ARGAND_BLAS_LIBRARY " is not OpenBLAS");
    }
    // A child forked in the middle of a routine would inherit OpenBLAS's locks, held.
    static const ForkHandlers handlers{[] { get().turns_.lock(); }, [] { get().turns_.unlock(); },
                                       [] { std::construct_at(&get().turns_); }};
    hold_across_fork(ForkLock::blas, handlers);
  }

  void* handle_;
  int (*get_threads_)();
  void (*set_threads_)(int);
  void (*set_runner_)(JobRunner);  ///< Null before OpenBLAS 0.3.28, which uses its own threads.
  std::shared_mutex turns_;
  std::mutex settings_;
  int sessions_ = 0;
  int programs_threads_ = 1;
};

}  // namespace

Session::Session(Threads threads) : threads_(num_threads() > 1 ? threads : Threads::caller) {
  Library::get().enter(threads_);
}

Session::~Session() { Library::get().leave(threads_); }

int fortran_int(std::int64_t value) {
  if (value > INT_MAX) fail("linalg", "a size of ", value, " is beyond OpenBLAS's 32-bit integers");
  return static_cast<int>(value);
}

void* Routine::find(DType dtype) const {
  const int precision = (real_type(dtype) == DType::float64) + 2 * is_complex(dtype);
  if (addresses_[precision] == nullptr) {
    const auto name = text_of("sdcz"[precision], precision < 2 ? real_name_ : complex_name_, '_');
    addresses_[precision] = Library::get().symbol(name);
    if (addresses_[precision] == nullptr) fail<Error>("linalg", "OpenBLAS lacks ", name);
  }
  return addresses_[precision];
}

const void* constant(DType dtype, int value) {
  static constexpr std::array<complex64, 3> singles{-1, 0, 1};
  static constexpr std::array<complex128, 3> doubles{-1, 0, 1};
  if (real_type(dtype) == DType::float32) return &singles[value + 1];
  return &doubles[value + 1];
}

Matrix::Matrix(std::int64_t height, std::int64_t width, DType dtype)
    : Stack{nullptr, height, width, itemsize(dtype), height * itemsize(dtype), 0} {
  // Columns a multiple of a large power of two apart would share a few cache sets.
  if (column_step % 512 == 0) column_step += Buffer::alignment;
  // OpenBLAS's kernels may read a little past a matrix.
  memory_ = Buffer(checked_nbytes("linalg", {width + 1, column_step}, DType::uint8));
  data = memory_.data();
}

Matrix::Matrix(const Stack& source, DType dtype) : Matrix(source.rows, source.columns, dtype) {
  copy_matrix(*this, source, itemsize(dtype));
}

}  // namespace argand::cpu::blas
