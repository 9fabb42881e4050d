#include "argand/fft.hpp"

#include <nanobind/stl/string_view.h>

#include <array>
#include <string>
#include <string_view>

#include "bindings.hpp"
#include "core/fail.hpp"

namespace argand::python {
namespace {

using NormName = std::optional<std::string_view>;

fft::Norm norm_from(std::string_view op, NormName name) {
  if (!name || name == "backward") return fft::Norm::backward;
  if (name == "ortho") return fft::Norm::ortho;
  if (name == "forward") return fft::Norm::forward;
  fail(op, R"(norm must be "backward", "ortho" or "forward", but is ")", *name, "\"");
}

/// A transform along one axis, two, and any number.
struct Family {
  const char* name;
  const char* summary;
  Tensor (*one)(const Tensor&, const fft::Options&);
  Tensor (*two)(const Tensor&, const fft::OptionsN&);
  Tensor (*many)(const Tensor&, const fft::OptionsN&);
};

constexpr std::array<Family, 6> families{{
    {"fft", "The discrete Fourier transform", fft::fft, fft::fft2, fft::fftn},
    {"ifft", "The inverse discrete Fourier transform", fft::ifft, fft::ifft2, fft::ifftn},
    {"rfft", "Half the spectrum of real input", fft::rfft, fft::rfft2, fft::rfftn},
    {"irfft", "The real signal with this half spectrum", fft::irfft, fft::irfft2, fft::irfftn},
    {"hfft", "The real spectrum of half a Hermitian signal", fft::hfft, fft::hfft2, fft::hfftn},
    {"ihfft", "Half the Hermitian signal with this real spectrum", fft::ihfft, fft::ihfft2,
     fft::ihfftn},
}};

std::string docstring(const Family& family, std::string_view along, std::string_view length) {
  return text_of(family.summary, ", along ", along, ".\n\n`", length,
                 "` is the transform's length, for which the input is cut or padded with zeros. "
                 "`norm` says\nwhich direction is scaled: \"backward\" (the default), \"forward\", "
                 "or both with \"ortho\".\n`centered=True` gives "
                 "`fftshift(transform(ifftshift(x)))`; a half spectrum's axis is not shifted.");
}

void bind_family(nb::module_& module, const Family& family) {
  module.def(
      family.name,
      [&family](const Tensor& x, std::optional<std::int64_t> n, std::int64_t axis, NormName norm,
                bool centered) {
        return family.one(x, {n, axis, norm_from(family.name, norm), centered});
      },
      "x"_a, "n"_a = nb::none(), "axis"_a = -1, "norm"_a.none() = "backward", nb::kw_only(),
      "centered"_a = false, docstring(family, "one axis", "n").c_str());

  const auto bind_several = [&](char suffix, decltype(family.many) transform,
                                const nb::object& default_axes, std::string_view along) {
    const std::string name = text_of(family.name, suffix);
    module.def(
        name.c_str(),
        [name, transform](const Tensor& x, const std::optional<Shape>& s,
                          const std::optional<Axes>& axes, NormName norm, bool centered) {
          return transform(x, {s, axes, norm_from(name, norm), centered});
        },
        "x"_a, "s"_a = nb::none(), "axes"_a.none() = default_axes, "norm"_a.none() = "backward",
        nb::kw_only(), "centered"_a = false, docstring(family, along, "s").c_str());
  };
  bind_several('2', family.two, nb::make_tuple(-2, -1), "two axes");
  bind_several('n', family.many, nb::none(), "the given axes, the last `len(s)`, or all");
}

void bind_frequencies(nb::module_& module, const char* name, decltype(&fft::fftfreq) frequencies,
                      const char* summary) {
  module.def(
      name,
      [frequencies](std::int64_t n, double d, std::optional<DType> dtype,
                    std::optional<Device> device) {
        return frequencies(n, d, dtype.value_or(DType::float64), device.value_or(Device::cpu));
      },
      "n"_a, "d"_a = 1.0, nb::kw_only(), "dtype"_a = nb::none(), "device"_a = nb::none(), summary);
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  nb::module_ names = submodule(module, "fft");
  for (const Family& family : families) bind_family(names, family);
  bind_frequencies(names, "fftfreq", fft::fftfreq,
                   "The frequency of each output of `fft`, for `n` samples spaced `d` apart.");
  bind_frequencies(names, "rfftfreq", fft::rfftfreq,
                   "The frequency of each output of `rfft`, for `n` samples spaced `d` apart.");
  names
      .def("fftshift", &fft::fftshift, "x"_a, "axes"_a = nb::none(),
           "Moves position 0 to position n // 2 along the given axes, or all of them.")
      .def("ifftshift", &fft::ifftshift, "x"_a, "axes"_a = nb::none(), "The inverse of `fftshift`.")
      .def("next_fast_len", &fft::next_fast_len, "target"_a, "real"_a = false,
           "The least length from `target` on with no prime factor above 7; even if `real`.");
}

}  // namespace argand::python
