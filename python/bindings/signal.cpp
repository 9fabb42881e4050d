#include "argand/signal.hpp"

#include "argand/views.hpp"
#include "arguments.hpp"

namespace argand::python {
namespace {

using Count = std::optional<std::int64_t>;

signal::Mode convolution_mode(std::string_view name) {
  return option_from<signal::Mode>("mode", name, {"full", "same", "valid"});
}

Tensor short_time(const Tensor& x, std::int64_t n_fft, Count hop_length, Count win_length,
                  const std::optional<Tensor>& window, bool center, std::string_view pad_mode,
                  bool normalized, std::optional<bool> onesided, std::optional<bool> return_complex,
                  std::optional<bool> align_to_window) {
  // PyTorch's names, and then NumPy's for the same.
  constexpr std::array modes{PadMode::constant, PadMode::reflect, PadMode::edge,     PadMode::wrap,
                             PadMode::edge,     PadMode::wrap,    PadMode::symmetric};
  const PadMode mode = modes.at(option_from<int>(
      "stft", pad_mode,
      {"constant", "reflect", "replicate", "circular", "edge", "wrap", "symmetric"}));
  const Tensor spectra =
      signal::stft(x, n_fft, {hop_length, win_length, window, center, normalized, onesided}, mode,
                   align_to_window.value_or(false));
  return return_complex.value_or(true) ? spectra : view_as_real(spectra);
}

Tensor from_short_time(const Tensor& spectra, std::int64_t n_fft, Count hop_length,
                       Count win_length, const std::optional<Tensor>& window, bool center,
                       bool normalized, std::optional<bool> onesided, Count length,
                       bool return_complex) {
  return signal::istft(spectra, n_fft,
                       {hop_length, win_length, window, center, normalized, onesided}, length,
                       return_complex);
}

Tensor named_window(std::string_view name, std::int64_t length, bool periodic,
                    std::optional<double> parameter, std::optional<DType> dtype,
                    std::optional<Device> device) {
  return signal::get_window(
      name, length,
      {periodic, parameter, dtype.value_or(DType::float64), device.value_or(Device::cpu)});
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  const auto hop_length = "hop_length"_a = nb::none();
  const auto win_length = "win_length"_a = nb::none();
  const auto window = "window"_a = nb::none();
  const auto center = "center"_a = true;
  const auto normalized = "normalized"_a = false;
  const auto onesided = "onesided"_a = nb::none();
  nb::module_ names = submodule(module, "signal");
  names
      .def("stft", short_time, "input"_a, "n_fft"_a, hop_length, win_length, window, center,
           "pad_mode"_a = "reflect", normalized, onesided, "return_complex"_a = nb::none(),
           "align_to_window"_a = nb::none(),
           "PyTorch's short-time Fourier transform of the last axis: (..., frequencies, frames).")
      .def("istft", from_short_time, "input"_a, "n_fft"_a, hop_length, win_length, window, center,
           normalized, onesided, "length"_a = nb::none(), "return_complex"_a = false,
           "The least-squares inverse of `stft`, given the same options.")
      .def("hilbert", &signal::hilbert, "x"_a, "N"_a = nb::none(), "axis"_a = -1,
           "The analytic signal: x with its negative frequencies removed and the positive doubled.")
      .def("_window", named_window, "name"_a, "length"_a, "periodic"_a, "parameter"_a = nb::none(),
           "dtype"_a = nb::none(), "device"_a = nb::none());

  const auto bind_pair = [&](const char* name, decltype(&signal::convolve) general,
                             decltype(&convolve) of_vectors, const char* usual_mode,
                             const char* doc) {
    names.def(
        name,
        [name, general](const Tensor& a, const Tensor& b, std::string_view mode,
                        std::string_view method, const std::optional<Axes>& axes) {
          return general(
              a, b,
              {convolution_mode(mode),
               option_from<signal::Method>(name, method, {"auto", "direct", "fft"}), axes});
        },
        "in1"_a, "in2"_a, "mode"_a = "full", "method"_a = "auto", nb::kw_only(),
        "axes"_a = nb::none(), doc);
    module.def(
        name,
        [of_vectors](const Tensor& a, const Tensor& v, std::string_view mode) {
          return of_vectors(a, v, convolution_mode(mode));
        },
        "a"_a, "v"_a, "mode"_a = usual_mode, doc);
  };
  bind_pair("convolve", signal::convolve, convolve, "full", "The linear convolution.");
  bind_pair("correlate", signal::correlate, correlate, "valid",
            "The convolution of the first with the reversed conjugate of the second.");
}

}  // namespace argand::python
