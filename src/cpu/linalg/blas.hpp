#pragma once

#include <array>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include "argand/dtype.hpp"
#include "core/allocator.hpp"
#include "core/host_lock.hpp"
#include "core/interrupt.hpp"
#include "cpu/linalg/stack.hpp"
#include "engine/factorisation.hpp"

// OpenBLAS, opened on first use and called through its Fortran interface.

namespace argand::cpu::blas {

enum class Threads : std::uint8_t {
  /// A routine stays on the thread that calls it, so many may run side by side.
  caller,
  /// A routine shares its work among Argand's pool. Other sessions wait meanwhile.
  pool,
};

/// Routines may be called only while one lives, from its thread or its `parallel_for`s. It lets go
/// of the host lock and holds off `fork`. Sessions do not nest.
class Session {
 public:
  explicit Session(Threads threads = Threads::caller);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

 private:
  WithoutHostLock unlocked_;
  Uninterruptible uninterruptible_;
  Threads threads_;
};

/// Fortran's integer. Throws `ValueError` for a size that it cannot hold.
int fortran_int(std::int64_t value);

/// A routine in its four precisions, named without the letter that tells them apart.
class Routine {
 public:
  constexpr Routine(const char* real_name, const char* complex_name)
      : real_name_(real_name), complex_name_(complex_name) {}
  constexpr explicit Routine(const char* name) : Routine(name, name) {}

  /// Takes integers and option letters by value.
  template <class... Arguments>
  void operator()(DType dtype, Arguments... arguments) const {
    call(find(dtype), Reference(arguments).get()...);
  }

 private:
  class Reference {
   public:
    explicit Reference(const void* pointer) : pointer_(pointer) {}
    explicit Reference(char letter) : pointer_(&letter_), letter_(letter) {}
    explicit Reference(std::integral auto value) : pointer_(&value_), value_(fortran_int(value)) {}
    const void* get() const { return pointer_; }

   private:
    const void* pointer_;
    int value_ = 0;
    char letter_ = 0;
  };

  /// Fortran expects the length of each option after the arguments. No routine has over four.
  template <class... Pointers>
  static void call(void* address, Pointers... pointers) {
    using Length = std::size_t;
    reinterpret_cast<void (*)(Pointers..., Length, Length, Length, Length)>(address)(pointers..., 1,
                                                                                     1, 1, 1);
  }
  void* find(DType dtype) const;

  const char* real_name_;
  const char* complex_name_;
  mutable std::array<std::atomic<void*>, 4> addresses_{};
};

/// -1, 0 or 1 in `dtype`, or in its real type.
const void* constant(DType dtype, int value);

bool is_column_major(const Stack& matrix, DType dtype);

/// A column-major matrix's leading dimension.
inline std::int64_t leading(const Stack& matrix, DType dtype) {
  return matrix.columns == 1 ? matrix.rows : matrix.column_step / itemsize(dtype);
}

/// An uninitialised column-major matrix that owns its memory.
class Matrix : public Stack {
 public:
  Matrix(std::int64_t height, std::int64_t width, DType dtype);
  /// A copy of the first matrix of `source`.
  Matrix(const Stack& source, DType dtype);

 private:
  Buffer memory_;
};

struct Term {
  Stack matrix;
  bool conjugate = false;
};

// These run on the calling thread. What they read may have any strides, and what they write is row-
// or column-major. `alpha` and `beta` are -1, 0 or 1.

/// c = alpha a b + beta c.
void multiply(DType dtype, int alpha, const Term& a, const Term& b, int beta, const Stack& c);

/// The same for b = adjoint(a), in the lower triangle of `c`. The other may be conjugated.
void multiply_by_adjoint(DType dtype, int alpha, const Term& a, int beta, const Stack& c);

/// Overwrites `x` with the solution for a triangle of `a`.
void solve_triangular(DType dtype, const Term& a, engine::Triangle triangle, const Stack& x);

}  // namespace argand::cpu::blas
