// A back end from outside the tree, for float64 and a few ops. It sees only the installed headers.

#include <argand/argand.hpp>
#include <argand/backend.hpp>
#include <bit>
#include <cstdint>
#include <cstring>
#include <iostream>
#include <vector>

namespace ag = argand;
using ag::engine::Code;
using ag::engine::Op;

class Toy final : public ag::Backend {
 public:
  std::byte* allocate(std::int64_t bytes) const override { return flipped(new std::byte[bytes]); }
  void release(std::byte* memory, std::int64_t /*bytes*/) const noexcept override {
    delete[] flipped(memory);
  }

  void upload(std::byte* to, const std::byte* from, std::int64_t bytes) const override {
    std::memcpy(flipped(to), from, bytes);
  }
  void download(std::byte* to, const std::byte* from, std::int64_t bytes) const override {
    std::memcpy(to, flipped(from), bytes);
  }

  void run(const ag::engine::Program& program) const override {
    for (std::int64_t flat = 0; flat < program.shape.product(); ++flat) {
      std::vector<double> values;
      for (const ag::engine::Instruction& instruction : program.instructions)
        values.push_back(evaluate(program, instruction, flat, values));
    }
  }

 private:
  /// Between the device's addresses, which the host cannot follow, and the host's.
  static std::byte* flipped(const std::byte* address) {
    return std::bit_cast<std::byte*>(std::bit_cast<std::uintptr_t>(address) ^ 1ULL << 62);
  }

  struct Element {
    double* place;
    bool is_first_term;
  };

  static Element locate(const ag::Shape& shape, const ag::engine::Port& port, std::int64_t flat) {
    Element element{reinterpret_cast<double*>(flipped(port.data())), true};
    for (int axis = shape.size() - 1; axis >= 0; flat /= shape[axis--]) {
      element.place += flat % shape[axis] * port.strides[axis];
      if (port.strides[axis] == 0 && flat % shape[axis] != 0) element.is_first_term = false;
    }
    return element;
  }

  static double evaluate(const ag::engine::Program& program, const ag::engine::Instruction& step,
                         std::int64_t flat, const std::vector<double>& values) {
    if (step.dtype != ag::DType::float64) throw ag::TypeError("toy: it has only float64");
    const auto arg = [&](int i) { return values[step.args[i]]; };
    if (step.code == Code::constant)
      return ag::Scalar::load(step.dtype, program.constants[step.slot].data()).to<double>();
    if (step.code == Code::apply) {
      if (step.op == Op::add) return arg(0) + arg(1);
      if (step.op == Op::multiply || step.op == Op::multiply_conj) return arg(0) * arg(1);
      if (step.op == Op::add_scaled) return arg(0) + arg(1) * arg(2);
      throw ag::ValueError("toy: it has no " + std::string(info(step.op).name));
    }
    const auto [place, is_first_term] = locate(program.shape, program.ports[step.slot], flat);
    if (step.code == Code::load) return *place;
    if (step.code == Code::store) return *place = arg(0);
    if (step.op != Op::add || step.average) throw ag::ValueError("toy: it reduces only by sums");
    return *place = (is_first_term ? 0 : *place) + arg(0);
  }
};

int main() {
  static const Toy toy;
  const ag::Device device = ag::register_device("toy", toy);

  const ag::Tensor x = ag::to_device(ag::asarray({1.0, 2.0, 3.0}), device);
  x.requires_grad_();
  const ag::Tensor loss = ag::sum(x * x + 1);
  loss.backward();
  std::cout << loss.item<double>() << ' ' << x.grad();
  try {
    ag::sort(x.detach());
  } catch (const ag::ValueError& error) {
    std::cout << ' ' << error.what() << '\n';
  }
}
