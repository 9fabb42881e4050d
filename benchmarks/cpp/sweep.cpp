// The sweep's calls, made from C++. sweep/cpp.py runs it.
//
// Without an argument it lists its calls, as sweep/table.py spells them. Given a folder, it reads
// lines: a layout makes it load the folder's inputs, and a call makes it print a result and a time.

#include <algorithm>
#include <argand/argand.hpp>
#include <argand/calculus.hpp>
#include <argand/histogram.hpp>
#include <argand/nan_reductions.hpp>
#include <array>
#include <chrono>
#include <complex>
#include <filesystem>
#include <iomanip>
#include <iostream>
#include <map>
#include <span>
#include <string>
#include <string_view>

namespace argand::sweep {

/// As sweep/inputs.py names them.
std::array<Tensor, 26> inputs;
const auto& [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y, z] = inputs;

using Function = Tensor (*)();

// clang-format off
#define CALL(python, ...) {python, []() -> Tensor { return __VA_ARGS__; }}
#define SAME(...) CALL(#__VA_ARGS__, __VA_ARGS__)

const std::map<std::string_view, Function> calls = {
    SAME(abs(x)), SAME(negative(x)), SAME(square(x)), SAME(reciprocal(x)), SAME(isfinite(x)),
    SAME(conj(x)), SAME(abs2(x)), SAME(sign(x)), SAME(floor(x)), SAME(x * 2.5),
    SAME(add(x, y)), SAME(multiply(x, y)), SAME(divide(x, y)), SAME(multiply_conj(x, y)),
    SAME(equal(x, y)), SAME(less(x, y)), SAME(maximum(x, y)), SAME(where(m, x, y)),
    SAME(clip(x, -1, 1)), SAME(lerp(x, y, 0.25)), SAME(nan_to_num(x)), SAME(isclose(x, y)),
    SAME(k + k), SAME(k % 7), SAME(bitwise_and(k, 3)), SAME(logical_not(m)),
    CALL("x * x[0]", x * select(x, 0, 0)),

    SAME(exp(p)), SAME(log(p)), SAME(sqrt(p)), SAME(sin(u)), SAME(tanh(u)), SAME(asin(u)),
    SAME(pow(p, u)), SAME(angle(x)), SAME(cis(x)), SAME(erf(x)), SAME(atan2(x, y)), SAME(cbrt(x)),

    SAME(sum(x)), SAME(mean(x)), SAME(var(x)), SAME(nansum(x)), SAME(count_nonzero(x)),
    SAME(argmax(x)), SAME(vdot(v, w)), SAME(median(v)), SAME(quantile(v, 0.3)), SAME(cov(x)),
    CALL("amax(x)", max(x)),
    CALL("sum(x, axis=0)", sum(x, Axes{0})),
    CALL("sum(x, axis=1)", sum(x, Axes{1})),
    CALL("prod(z, axis=0)", prod(z, Axes{0})),
    CALL("logsumexp(u, axis=1)", logsumexp(u, Axes{1})),
    CALL("linalg.vector_norm(v)", linalg::vector_norm(v)),

    SAME(diff(x)), SAME(trapezoid(x)), SAME(bincount(i)),
    CALL("cumsum(x, axis=0)", cumsum(x, 0)),
    CALL("cumsum(x, axis=1)", cumsum(x, 1)),

    SAME(sort(x)), SAME(sort(v)), SAME(argsort(v)),
    CALL("unique(v)", unique_values(v)),

    SAME(copy(x)), SAME(ones_like(x)), SAME(tril(x)), SAME(repeat(v, 2)), SAME(outer(s, s)),
    CALL("ascontiguousarray(x.T)", ascontiguousarray(matrix_transpose(x))),
    CALL("astype(x, complex128)", astype(x, DType::complex128)),
    CALL("astype(x, int32)", astype(x, DType::int32)),
    CALL("concat([x, y], axis=1)", concat({x, y}, 1)),
    CALL("stack([x, y])", stack({x, y})),
    CALL("roll(x, 2, 1)", roll(x, {2}, Axes{1})),
    CALL("pad(x, 2, \"reflect\")", pad(x, {2, 2}, {2, 2}, PadMode::reflect)),

    SAME(take(v, i)), SAME(gather(x, 1, j)), SAME(scatter_add(x, 1, j, y)),
    CALL("x[r]", index_get(x, {r})),
    CALL("x[m]", index_get(x, {m})),

    SAME(real(x)), SAME(flip(x)), SAME(swapaxes(x, 0, 1)), SAME(diagonal(x)),
    CALL("x[1]", select(x, 0, 1)),
    CALL("x[1:, ::2]", index(x, {Slice{1}, Slice{.step = 2}})),
    CALL("reshape(v, (1, -1))", reshape(v, {1, -1})),

    CALL("fft.fft(x)", fft::fft(x)),
    CALL("fft.fft(x, axis=0)", fft::fft(x, {.axis = 0})),
    CALL("fft.ifft(v)", fft::ifft(v)),
    CALL("fft.fft2(x)", fft::fft2(x)),
    CALL("fft.fftn(c)", fft::fftn(c)),
    CALL("fft.rfft(x)", fft::rfft(x)),
    CALL("fft.irfft2(x, x.shape)", fft::irfft2(x, {.s = x.shape()})),
    CALL("fft.fftshift(x)", fft::fftshift(x)),
    CALL("signal.fftconvolve(x, y)", signal::fftconvolve(x, y)),
    CALL("signal.hilbert(x)", signal::hilbert(x)),
    CALL("convolve(v, w[:9])", convolve(v, slice(w, 0, {.stop = 9}))),

    SAME(matmul(a, b)),
    CALL("einsum(\"ij,ij->i\", x, y)", einsum("ij,ij->i", {x, y})),
    CALL("linalg.solve(a, b)", linalg::solve(a, b)),
    CALL("linalg.inv(a)", linalg::inv(a)),
    CALL("linalg.det(a)", linalg::det(a)),
    CALL("linalg.cholesky(h)", linalg::cholesky(h)),
    CALL("abs(linalg.qr(t)[1])", abs(linalg::qr(t).r)),
    CALL("linalg.eigh(h)[0]", linalg::eigh(h).eigenvalues),
    CALL("linalg.svdvals(a)", linalg::svdvals(a)),

    CALL("F.relu(x)", nn::relu(x)),
    CALL("F.gelu(x)", nn::gelu(x)),
    CALL("F.modrelu(x, -0.5)", nn::modrelu(x, -0.5)),
    CALL("F.softmax(x, 1)", nn::softmax(x, 1)),
    CALL("F.layer_norm(x, x.shape[1:])", nn::layer_norm(x, {x.shape(1)})),
    CALL("F.cross_entropy(x, r)", nn::cross_entropy(x, r)),
    CALL("F.linear(a, b, b[0])", nn::linear(a, b, select(b, 0, 0))),
    CALL("F.conv2d(g, f[..., 0], padding=1)", nn::conv2d(g, select(f, -1, 0), {}, {.padding = Dims{1}})),
    CALL("F.max_pool2d(g, 3)", nn::max_pool(2, g, {3})),
    CALL("F.interpolate(g, scale_factor=2)", nn::interpolate(g, {.scale_factor = {2}})),

    CALL("random.random(n)", random::default_generator().random({n.item<std::int64_t>()})),
    CALL("random.standard_normal(n)", random::default_generator().standard_normal({n.item<std::int64_t>()})),
};
// clang-format on

/// A file keeps a transposed input's order, but not a sliced one's gaps.
Tensor load_input(const std::filesystem::path& file, std::string_view layout) {
  Tensor values = load(file);
  if (layout != "sliced" || values.ndim() == 0) return values;
  return slice(repeat(values, 2, -1), -1, {.step = 2});
}

double seconds_per_call(Function function, int count) {
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < count; ++call) function();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / count;
}

/// Samples as sweep/worker.py does.
double best_seconds(Function function) {
  double best = seconds_per_call(function, 1);
  if (best > 0.01) return best;
  const int count = std::max(1, static_cast<int>(0.0002 / best));
  for (int left = std::max(2, static_cast<int>(0.001 / (count * best))); left > 0; --left) {
    best = std::min(best, seconds_per_call(function, count));
  }
  return best;
}

/// Prints its shape, and the parts of its values at the given fractions of it.
void print_sample(const Tensor& result, const Tensor& fractions) {
  for (const auto length : result.shape()) std::cout << length << ' ';
  std::cout << ';';
  const Tensor positions = astype(fractions * result.size(), DType::int64);
  const Tensor values = astype(take(result, positions), DType::complex128);
  for (const auto value : std::span(values.data<std::complex<double>>(), values.size())) {
    std::cout << value.real() << ' ' << value.imag() << ' ';
  }
}

void load_inputs(const std::filesystem::path& folder, std::string_view layout) {
  for (char name = 'a'; name <= 'z'; ++name) {
    const auto file = folder / (name + std::string(".npy"));
    inputs.at(name - 'a') = exists(file) ? load_input(file, layout) : Tensor();
  }
}

void serve(const std::filesystem::path& folder) {
  const Tensor fractions = load(folder / "fractions.npy");
  std::cout << std::setprecision(17);
  for (std::string line; std::getline(std::cin, line);) {
    if (const auto call = calls.find(line); call != calls.end()) {
      print_sample(call->second(), fractions);
      std::cout << ';' << best_seconds(call->second) << '\n';
    } else {
      load_inputs(folder, line);
    }
  }
}

}  // namespace argand::sweep

int main(int argc, char** argv) {
  if (argc > 1) {
    argand::sweep::serve(argv[1]);
  } else {
    for (const auto& [name, function] : argand::sweep::calls) std::cout << name << '\n';
  }
}
