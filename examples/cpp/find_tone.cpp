// Recovers the amplitude and phase of a tone from its bin of the FFT.

#include <argand/argand.hpp>
#include <complex>
#include <iostream>
#include <numbers>

namespace ag = argand;

int main() {
  const int count = 1000;
  const int bin = 37;
  const ag::Tensor time = ag::linspace(0.0, 1.0, count, /*endpoint=*/false);

  // One pass over memory, with no temporaries.
  const ag::Tensor signal =
      ag::fuse([&] { return 2.0 * ag::cis(2 * std::numbers::pi * bin * time + 0.5); });

  const ag::Tensor spectrum = ag::fft::fft(signal) / count;
  const auto tone = ag::select(spectrum, 0, bin).item<std::complex<double>>();
  std::cout << "amplitude " << std::abs(tone) << ", phase " << std::arg(tone) << '\n';
}
