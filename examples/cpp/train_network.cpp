// Trains a small complex network to undo a distortion, saves it, loads it and runs it.
//
//   train_network [steps] [weights.safetensors]

#include <algorithm>
#include <argand/argand.hpp>
#include <complex>
#include <exception>
#include <iostream>
#include <string>

namespace ag = argand;

namespace {

constexpr ag::DType dtype = ag::DType::complex64;
constexpr int width = 32;

/// Compresses and twists each symbol, the more the larger it is.
ag::Tensor distort(const ag::Tensor& z) {
  return z * ag::cis(0.4 * ag::abs2(z)) / ag::sqrt(1 + 0.3 * ag::abs2(z));
}

ag::Tensor random_symbols(std::int64_t count) {
  const std::complex corner(1.0, 1.0);
  return ag::random::default_generator().uniform(-corner, corner, ag::Shape{count, 1}, dtype);
}

ag::TensorMap new_network() {
  ag::TensorMap network{{"in", ag::empty({width, 1}, dtype)},
                        {"bias", ag::empty({width}, ag::real_type(dtype))},
                        {"out", ag::empty({1, width}, dtype)}};
  ag::nn::init::kaiming_normal_(network["in"], 1);
  ag::nn::init::uniform_(network["bias"], -1, 0);
  ag::nn::init::default_(network["out"]);
  return network;
}

ag::Tensor run(const ag::TensorMap& network, const ag::Tensor& z) {
  const ag::Tensor hidden =
      ag::nn::modrelu(ag::nn::linear(z, network.at("in")), network.at("bias"));
  return ag::nn::linear(hidden, network.at("out"));
}

void train(const ag::TensorMap& network, int steps) {
  ag::Tensors parameters;
  for (const auto& [name, tensor] : network) parameters.push_back(tensor.requires_grad_());
  ag::optim::Adam adam(parameters);
  for (int step = 0; step < steps; ++step) {
    const ag::Tensor sent = random_symbols(256);
    adam.options.lr = ag::optim::cosine_schedule(0.02, step, steps);
    adam.zero_grad();
    ag::nn::mse_loss(run(network, distort(sent)), sent).backward();
    adam.step();
    const int done = 40 * (step + 1) / steps;
    if (done > 40 * step / steps)
      std::cerr << "\r[" << std::string(done, '#') << std::string(40 - done, ' ') << ']';
  }
  std::cerr << '\n';
}

/// Plots two sets of points side by side, in characters.
void draw(const ag::Tensor& left, const ag::Tensor& right) {
  constexpr int rows = 19, columns = 2 * rows + 1;
  std::vector picture(rows, std::string(2 * columns + 4, ' '));
  const auto cell = [](float x, int cells) {
    return std::clamp(static_cast<int>((x / 2.6F + 0.5F) * static_cast<float>(cells)), 0,
                      cells - 1);
  };
  for (const auto& [points, margin] : {std::pair(left, 0), std::pair(right, columns + 4)}) {
    for (const ag::Tensor& point : ag::unstack(points)) {
      const auto z = point.item<std::complex<float>>();
      picture[cell(-z.imag(), rows)][margin + cell(z.real(), columns)] = 'o';
    }
  }
  for (const std::string& line : picture) std::cout << line << '\n';
}

}  // namespace

int main(int count, char** arguments) try {
  const int steps = count > 1 ? std::stoi(arguments[1]) : 3000;
  const std::string path = count > 2 ? arguments[2] : "network.safetensors";
  ag::random::seed(0);
  const ag::TensorMap trained = new_network();
  train(trained, steps);
  ag::save(path, trained);

  const ag::TensorMap loaded = new_network();
  ag::nn::load_state_dict(loaded, ag::load_all(path));
  const ag::Tensor levels = ag::linspace(-0.95, 0.95, 6, true, ag::real_type(dtype));
  const ag::Tensor sent = ag::reshape(ag::complex(levels, ag::expand_dims(levels, {1})), {-1, 1});
  const ag::Tensor received = distort(sent);
  const ag::Tensor restored = run(loaded, received);
  draw(received, restored);

  const auto before = ag::nn::mse_loss(received, sent).item<double>();
  const auto after = ag::nn::mse_loss(restored, sent).item<double>();
  std::cout << "Mean squared error: " << before << " as received, " << after << " restored\n";
  return after < before / 100 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
