// cuFFT by the definition of the transform. It is as strict as the manual allows: it refuses what
// is undefined, and destroys what may be destroyed.

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <map>
#include <numbers>
#include <vector>

#include "toolkit.hpp"

namespace mock {
namespace {

using Number = std::complex<double>;
using Lengths = std::vector<long long>;

constexpr std::size_t work_bytes = 256;

long long product(const Lengths& lengths) {
  long long count = 1;
  for (const long long length : lengths) count *= length;
  return count;
}

/// A transform's input or output.
struct Side {
  bool is_real() const { return type == constants::real_32 || type == constants::real_64; }
  bool is_single() const { return type == constants::real_32 || type == constants::complex_32; }
  bool is_aligned(void* data) const {
    return reinterpret_cast<std::uintptr_t>(data) % (is_single() ? 8 : 16) == 0;
  }

  /// The first part of the element with row-major index `i` in transform `batch`.
  long long part(long long batch, long long i) const {
    long long offset = 0;
    long long step = stride;
    for (std::size_t axis = lengths.size(); axis-- > 0; step *= embedding[axis]) {
      offset += i % lengths[axis] * step;
      i /= lengths[axis];
    }
    return (batch * distance + offset) * (is_real() ? 1 : 2);
  }

  Number load(void* data, long long batch, long long i) const {
    const auto read = [&](long long k) -> double {
      return is_single() ? static_cast<float*>(data)[k] : static_cast<double*>(data)[k];
    };
    return {read(part(batch, i)), is_real() ? 0 : read(part(batch, i) + 1)};
  }

  void store(void* data, long long batch, long long i, Number z) const {
    const auto write = [&](long long k, double x) {
      if (is_single()) static_cast<float*>(data)[k] = static_cast<float>(x);
      if (!is_single()) static_cast<double*>(data)[k] = x;
    };
    write(part(batch, i), z.real());
    if (!is_real()) write(part(batch, i) + 1, z.imag());
  }

  int type{};
  Lengths lengths, embedding;
  long long stride = 0, distance = 0;
};

Side make_side(int type, Lengths lengths, bool is_halved, const long long* embedding,
               long long stride, long long distance) {
  if (is_halved) lengths.back() = lengths.back() / 2 + 1;
  if (embedding == nullptr) return {type, lengths, lengths, 1, product(lengths)};
  return {type, lengths, {embedding, embedding + lengths.size()}, stride, distance};
}

struct Plan {
  bool allocates = true;
  void* work = nullptr;
  Lengths lengths;
  long long batch = 0;
  Side in, out;
};

std::map<int, Plan> plans;
int plans_made = 0;

void transform(std::vector<Number>& values, const Lengths& lengths, int sign) {
  long long step = product(lengths);
  for (const long long n : lengths) {
    step /= n;
    std::vector<Number> roots(n);
    for (long long k = 0; k < n; ++k)
      roots[k] = std::polar(1.0, sign * 2 * std::numbers::pi * k / n);
    std::vector<Number> sums(values.size());
    for (long long i = 0; i < std::ssize(values); ++i) {
      const long long k = i / step % n;
      for (long long j = 0; j < n; ++j) sums[i] += values[i + (j - k) * step] * roots[j * k % n];
    }
    values = sums;
  }
}

long long mirror_of(long long i, const Lengths& lengths) {
  long long mirror = 0;
  long long step = 1;
  for (std::size_t axis = lengths.size(); axis-- > 0; step *= lengths[axis]) {
    mirror += (lengths[axis] - i / step % lengths[axis]) % lengths[axis] * step;
  }
  return mirror;
}

int run_one(const Plan& plan, long long batch, void* input, void* output, int sign) {
  const long long n = plan.lengths.back();
  const long long given = plan.in.lengths.back();
  std::vector<Number> values(product(plan.lengths));
  for (long long i = 0; i < std::ssize(values); ++i) {
    const long long source = i % n < given ? i : mirror_of(i, plan.lengths);
    const Number z = plan.in.load(input, batch, source / n * given + source % n);
    values[i] = source == i ? z : std::conj(z);
  }
  for (long long i = 0; plan.out.is_real() && i < std::ssize(values); ++i) {
    if (std::abs(values[i] - std::conj(values[mirror_of(i, plan.lengths)])) > 0) {
      return refused;
    }
    if (i % n < given) plan.in.store(input, batch, i / n * given + i % n, {NAN, NAN});
  }
  transform(values, plan.lengths, sign);
  const long long kept = plan.out.lengths.back();
  for (long long i = 0; i < product(plan.out.lengths); ++i) {
    plan.out.store(output, batch, i, values[i / kept * n + i % kept]);
  }
  return 0;
}

}  // namespace

extern "C" {

ARGAND_CUDA_CUFFT(MOCK_DECLARE)

int mock_fft_plans_alive() { return static_cast<int>(plans.size()); }
int mock_fft_plans_made() { return plans_made; }

int cufftCreate(int* handle) {
  plans[*handle = ++plans_made];
  return 0;
}

int cufftDestroy(int handle) { return plans.erase(handle) == 1 ? 0 : refused; }

int cufftSetAutoAllocation(int handle, int allocates) {
  plans.at(handle).allocates = allocates != 0;
  return 0;
}

int cufftSetStream(int handle, void* /*stream*/) { return plans.contains(handle) ? 0 : refused; }

int cufftSetWorkArea(int handle, void* work) {
  plans.at(handle).work = work;
  return 0;
}

int cufftXtMakePlanMany(int handle, int rank, long long* n, long long* inembed, long long istride,
                        long long idist, int input, long long* onembed, long long ostride,
                        long long odist, int output, long long batch, size_t* work_size,
                        int execution) {
  if (rank < 1 || rank > 3 || batch < 1 || *std::min_element(n, n + rank) < 1) return refused;
  Plan& plan = plans.at(handle);
  plan.lengths.assign(n, n + rank);
  plan.batch = batch;
  const auto is_real = [](int type) {
    return type == constants::real_32 || type == constants::real_64;
  };
  plan.in = make_side(input, plan.lengths, is_real(output), inembed, istride, idist);
  plan.out = make_side(output, plan.lengths, is_real(input), onembed, ostride, odist);
  if ((is_real(input) && is_real(output)) || plan.in.is_single() != plan.out.is_single() ||
      execution != (plan.in.is_single() ? constants::complex_32 : constants::complex_64)) {
    return refused;
  }
  *work_size = work_bytes;
  return 0;
}

int cufftXtExec(int handle, void* input, void* output, int direction) {
  const DeviceAccess access;
  Plan& plan = plans.at(handle);
  if (!plan.allocates && plan.work == nullptr) return refused;
  if (!plan.allocates) std::memset(plan.work, 0xFF, work_bytes);
  // Its memory may be released once the transform is queued.
  plan.work = nullptr;
  const bool is_complex = !plan.in.is_real() && !plan.out.is_real();
  if (!plan.in.is_aligned(input) || !plan.out.is_aligned(output) ||
      (input == output && !is_complex)) {
    return refused;
  }
  const int sign = is_complex          ? direction
                   : plan.in.is_real() ? constants::fft_forward
                                       : constants::fft_inverse;
  for (long long batch = 0; batch < plan.batch; ++batch) {
    if (const int status = run_one(plan, batch, input, output, sign)) return status;
  }
  return 0;
}

}  // extern "C"
}  // namespace mock
