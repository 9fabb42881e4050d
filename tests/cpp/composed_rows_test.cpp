#include "ops/composed_rows.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <functional>

#include "argand/argand.hpp"
#include "argand/backend.hpp"
#include "engine/backend.hpp"
#include "engine/program.hpp"

namespace argand {
namespace {

using engine::Op;

/// Lends its work to the CPU, but refuses what a back end from outside the tree need not know.
class PlainBackend final : public Backend {
 public:
  std::byte* allocate(std::int64_t bytes) const override { return new std::byte[bytes]; }
  void release(std::byte* memory, std::int64_t /*bytes*/) const noexcept override {
    delete[] memory;
  }
  void upload(std::byte* to, const std::byte* from, std::int64_t bytes) const override {
    std::memcpy(to, from, bytes);
  }
  void download(std::byte* to, const std::byte* from, std::int64_t bytes) const override {
    std::memcpy(to, from, bytes);
  }
  void run(const engine::Program& program) const override {
    for (const engine::Instruction& step : program.instructions) {
      if (step.code == engine::Code::apply) {
        EXPECT_FALSE(has_composed_form(step.op)) << info(step.op).name;
      } else if (step.code == engine::Code::reduce) {
        EXPECT_TRUE(step.op == Op::add || step.op == Op::maximum || step.op == Op::minimum);
      }
    }
    engine::backend<engine::ProgramRunner>("test", Device::cpu).run(program);
  }
};

TEST(ComposedRows, GiveAnOutsideBackEndTheKernelsResults) {
  static const PlainBackend backend;
  static const Device device = register_device("plain", backend);
  const std::function<Tensor(const Tensor&, const Tensor&)> functions[]{
      [](auto& x, auto&) { return cbrt(x); },
      [](auto& x, auto&) { return exp2(x); },
      [](auto& x, auto&) { return deg2rad(x); },
      [](auto& x, auto&) { return rad2deg(x); },
      [](auto& x, auto& y) { return fmod(x, y); },
      [](auto& x, auto&) { return fmod(5, x); },
      [](auto& x, auto& y) { return heaviside(x, y); },
      [](auto& x, auto& y) { return fmax(x, y); },
      [](auto& x, auto& y) { return fmin(x, y); },
      [](auto& x, auto& y) { return clip(x, y, 3); },
      [](auto& x, auto& y) { return lerp(x, y, 0.75); },
      [](auto& x, auto&) { return nan_to_num(x, 4); },
      [](auto& x, auto& y) { return nansum(x * y, Axes{0}); },
      [](auto& x, auto& y) { return nanmax(x * y, Axes{0}); },
      [](auto& x, auto& y) { return prod(x + y, Axes{0}); }};
  const Tensor values = asarray({-27.0, -2.5, -2.0, 0.0, 0.125, 7.0, HUGE_VAL, std::nan("")});
  for (const DType dtype : {DType::float64, DType::float32, DType::float16, DType::int32}) {
    const Tensor y = astype(is_inexact(dtype) ? values : slice(values, 0, {0, -2}), dtype);
    const Tensor x = reshape(y, {-1, 1});
    for (const auto& function : functions) {
      const Tensor expected = function(x, y);
      const Tensor got = function(to_device(x, device), to_device(y, device));
      EXPECT_EQ(got.dtype(), expected.dtype());
      EXPECT_TRUE(allclose(to_device(got, Device::cpu), expected, 1e-6, 0, true))
          << "function " << &function - functions << '\n'
          << got << '\n'
          << expected;
    }
  }
}

}  // namespace
}  // namespace argand
