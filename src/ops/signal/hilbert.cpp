#include "argand/elementwise.hpp"
#include "argand/fft.hpp"
#include "argand/fuse.hpp"
#include "argand/signal.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "ops/composite.hpp"
#include "ops/signal/framing.hpp"

namespace argand::signal {

Tensor hilbert(const Tensor& x, std::optional<std::int64_t> n, std::int64_t given) {
  const int axis = normalize_axis("hilbert", given, x.ndim());
  const fft::Options options{.n = n.value_or(x.shape(axis)), .axis = axis};
  if (*options.n < 1) fail("hilbert", "the length must be positive, but is ", *options.n);
  const Tensor samples = excerpt(widened(x), axis, 0, *options.n);
  return fuse([&] {
    // The inverse ignores what this leaves at the frequencies that are their own mirror images.
    const auto quadrature = [&](const Tensor& part) {
      const Tensor turned = fft::rfft(part, options) * complex128(0, -1);
      return fft::irfft(turned, options);
    };
    const Tensor analytic = x.is_complex() ? complex(real(samples) - quadrature(imag(samples)),
                                                     imag(samples) + quadrature(real(samples)))
                                           : complex(samples, quadrature(samples));
    return to_dtype(analytic, complex_type(floating_type(x.dtype())));
  });
}

}  // namespace argand::signal
