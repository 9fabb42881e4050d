// Drives every kernel family on awkward shapes, for the builds that the Python tests cannot run:
// sanitizers, emulators and other architectures. Each result and gradient must agree between
// precisions, layouts and thread counts, and identities tie them to the truth.

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "argand/argand.hpp"
#include "temporary_folder.hpp"

namespace argand {
namespace {

/// Takes a stack of matrices.
using Function = std::function<Tensor(const Tensor&)>;

/// Values that are the same in either precision.
Tensor noise(const Shape& shape, DType dtype) {
  const DType single = is_complex(dtype) ? DType::complex64 : DType::float32;
  return to_dtype(random::Generator(shape.product()).standard_normal(shape, single), dtype);
}

/// The same values, with reversed and transposed strides.
Tensor scrambled(const Tensor& x) {
  return flip(matrix_transpose(ascontiguousarray(matrix_transpose(flip(x)))));
}

Tensor adjoint(const Tensor& x) { return conj(matrix_transpose(x)); }
Tensor images(const Tensor& x) { return expand_dims(x); }
Tensor filters(const Tensor& x, const Shape& shape) { return noise(shape, x.dtype()); }
Tensor points(const Tensor& x) { return noise({301, 2}, real_type(x.dtype())); }
Tensor positions(const Tensor& x) { return random::Generator(1).integers(0, x.shape(-1), {37}); }

/// Hermitian and well conditioned.
Tensor definite(const Tensor& x) {
  return matmul(x, adjoint(x)) / x.shape(-1) + to_dtype(eye(x.shape(1)), x.dtype());
}

/// Each gives back its argument.
const std::map<std::string, Function>& identities() {
  using namespace linalg;
  static const std::map<std::string, Function> table{
      {"exp",
       [](const Tensor& x) {
         return sinh(asinh(x)) * exp(x) / sqrt(square(abs(exp(x)))) / sign(exp(x));
       }},
      {"fft", [](const Tensor& x) { return fft::ifftn(fft::fftn(x)); }},
      {"rfft",
       [](const Tensor& x) {
         return x - real(x) + fft::irfftn(fft::rfftn(real(x)), {.s = x.shape()});
       }},
      {"long_fft",
       [](const Tensor& x) { return reshape(fft::ifft(fft::fft(ravel(x))), x.shape()); }},
      {"pipeline",
       [](const Tensor& x) { return fuse([&] { return fft::ifft2(fft::fft2(x * 2) * 4) / 8; }); }},
      {"solve", [](const Tensor& x) { return matmul(definite(x), solve(definite(x), x)); }},
      {"inv", [](const Tensor& x) { return matmul(inv(definite(x)), matmul(definite(x), x)); }},
      {"cholesky",
       [](const Tensor& x) {
         const Tensor l = cholesky(definite(x));
         return matmul(definite(x),
                       solve_triangular(adjoint(l), solve_triangular(l, x, false), true));
       }},
      {"qr",
       [](const Tensor& x) {
         const auto [q, r] = qr(x);
         return matmul(q, r);
       }},
      {"svd",
       [](const Tensor& x) {
         const auto [u, s, vh] = svd(x.detach(), false);
         return matmul(u * expand_dims(s, {1}), vh);
       }},
      {"eigh",
       [](const Tensor& x) {
         const auto [w, v] = eigh(definite(x.detach()));
         return solve(definite(x), matmul(matmul(v * expand_dims(w, {1}), adjoint(v)), x));
       }},
      {"cg",
       [](const Tensor& x) {
         const Tensor a = definite(x.detach());
         return matmul(a, cg([a](const Tensor& v) { return matmul(a, v); }, x));
       }},
      {"scan", [](const Tensor& x) { return diff(cumulative_sum(x, 1, {}, true), 1, 1); }},
      {"argsort",
       [](const Tensor& x) {
         const Tensor order = argsort(real(x));
         return take_along_axis(take_along_axis(x, order), argsort(order));
       }},
      {"stft",
       [](const Tensor& x) {
         const Tensor line = pad(ravel(x), {0}, {24});
         const Tensor again =
             signal::istft(signal::stft(line, 22), 22, {}, x.size(), x.is_complex());
         return reshape(again, x.shape());
       }},
  };
  return table;
}

const std::map<std::string, Function>& others() {
  using namespace nn;
  static const std::map<std::string, Function> table{
      {"reduce",
       [](const Tensor& x) { return sum(x, Axes{0}) + mean(x) * max(abs(x), Axes{0, 2}, true); }},
      {"summed_pipeline",
       [](const Tensor& x) { return fuse([&] { return sum(fft::fft2(x) * x, Axes{0}); }); }},
      {"cast",
       [](const Tensor& x) {
         return astype(astype(real(x), DType::float16), DType::float8_e4m3fn);
       }},
      {"quantize",
       [](const Tensor& x) {
         return dequantize(
             quantize(to_dtype(real(x.detach()), DType::float32), QuantFormat::mxfp4));
       }},
      {"einsum", [](const Tensor& x) { return einsum("bij,bik,cik->cj", {x, x, x}); }},
      {"vecdot", [](const Tensor& x) { return vecdot(x, x); }},
      {"eig", [](const Tensor& x) { return sum(linalg::eigvals(definite(x.detach())), Axes{1}); }},
      {"sort",
       [](const Tensor& x) {
         return sort(real(x), 1) + reshape(sort_complex(ravel(x)), x.shape());
       }},
      {"search",
       [](const Tensor& x) {
         return argmax(real(x), 1) + select(searchsorted(sort(ravel(real(x))), real(x)), 1, 0);
       }},
      {"take", [](const Tensor& x) { return take(x, positions(x), 2); }},
      {"mask", [](const Tensor& x) { return index_get(x, {real(x) > -1}); }},
      {"join", [](const Tensor& x) { return concat({x, roll(x, {1, 2}, Axes{1, 2})}, 2); }},
      {"convolve", [](const Tensor& x) { return convolve(ravel(x), filters(x, {13})); }},
      {"conv2d",
       [](const Tensor& x) {
         return conv2d(images(x), filters(x, {19, x.shape(0), 3, 3}), {}, {.padding = Dims{1}});
       }},
      {"depthwise",
       [](const Tensor& x) {
         return conv2d(images(x), filters(x, {x.shape(0), 1, 5, 2}), {},
                       {{2, 1}, Dims{2}, {1}, x.shape(0)});
       }},
      {"conv_transpose",
       [](const Tensor& x) {
         return conv_transpose1d(x, filters(x, {x.shape(1), 3, 4}), {}, {{3}});
       }},
      {"pool",
       [](const Tensor& x) {
         return avg_pool(2, x, {3}, {{2}, {1}}) + max_pool(2, x, {3}, {{2}, {1}});
       }},
      {"interpolate",
       [](const Tensor& x) {
         return interpolate(images(x), {.size = {11, 23}, .mode = Interpolation::cubic});
       }},
      {"grid_sample",
       [](const Tensor& x) { return grid_sample(images(x), reshape(points(x), {1, 7, 43, 2})); }},
      {"nufft",
       [](const Tensor& x) {
         return fft::nufft_adjoint(fft::nufft(x, points(x)), points(x), {9, 14});
       }},
      {"activation",
       [](const Tensor& x) { return modrelu(x, 0.25) + gelu(real(x)) + softmax(real(x), 1); }},
      {"norm",
       [](const Tensor& x) {
         return layer_norm(x, {x.shape(2)}) + rms_norm(x, {x.shape(2)}, {}, 0.1);
       }},
      {"attention",
       [](const Tensor& x) { return scaled_dot_product_attention(x, x, x, {.causal = true}); }},
      {"adam",
       [](const Tensor& x) {
         const Tensor weights = copy(x.detach()).requires_grad_();
         sum(abs2(weights)).backward();
         optim::Adam({weights}, {.lr = 1}).step();
         return weights.detach();
       }},
  };
  return table;
}

/// The result, and the gradient of its squared norm.
Tensors with_gradient(const Function& function, const Tensor& values) {
  const Tensor x = values.detach().requires_grad_();
  const Tensor y = function(x);
  if (!y.requires_grad() || itemsize(y.dtype()) < 4) return {y};
  sum(abs2(y)).backward();
  return {y.detach(), x.grad()};
}

void expect_close(const Tensor& actual, const Tensor& expected, DType dtype) {
  ASSERT_EQ(actual.shape(), expected.shape());
  const NoGrad no_grad;
  const Tensor truth = to_dtype(expected, DType::complex128);
  const auto error = sum(abs2(to_dtype(actual, DType::complex128) - truth)).item<double>();
  const double tolerance = real_type(dtype) == DType::float32 ? 1e-4 : 1e-10;
  EXPECT_LE(std::sqrt(error), tolerance * std::sqrt(sum(abs2(truth)).item<double>() + 1));
}

class Families : public InTemporaryFolder {
 protected:
  ~Families() override { set_num_threads(threads_); }

  static void check(const std::map<std::string, Function>& table, bool are_identities) {
    for (const Shape& shape : {Shape{1, 1, 1}, {3, 5, 7}, {35, 4, 3}, {5, 37, 67}, {2, 131, 109}}) {
      for (const auto& [name, function] : table) {
        for (const DType single : {DType::float32, DType::complex64}) {
          SCOPED_TRACE(name + " of " + to_string(shape) + std::string(info(single).name));
          const Tensor x = noise(shape, promote_types(single, DType::float64));
          set_num_threads(1);
          const Tensors expected = with_gradient(function, x);
          if (are_identities) expect_close(expected[0], x, name == "cg" ? single : x.dtype());
          set_num_threads(3);
          for (const Tensor& other : {scrambled(x), to_dtype(x, single)}) {
            const Tensors actual = with_gradient(function, other);
            for (std::size_t i = 0; i < actual.size(); ++i) {
              expect_close(actual[i], expected.at(i), other.dtype());
            }
          }
        }
      }
    }
  }

 private:
  int threads_ = num_threads();
};

TEST_F(Families, UndoTheirInverses) { check(identities(), true); }

TEST_F(Families, AgreeAcrossPrecisionsLayoutsAndThreads) { check(others(), false); }

TEST_F(Families, RunOnManyThreadsAtOnce) {
  set_num_threads(3);
  const Tensor x = noise({5, 37, 67}, DType::complex64);
  const auto run_all = [&] {
    for (const auto& [name, function] : identities()) expect_close(function(x), x, x.dtype());
  };
  const std::jthread first(run_all);
  const std::jthread second(run_all);
  run_all();
}

TEST_F(Families, ReadTheFilesThatTheyWrite) {
  const Tensor x = scrambled(noise({5, 37, 67}, DType::complex64));
  for (const char* name : {"x.safetensors", "x.safetensors.index.json", "x.npy", "x.cfl"}) {
    SCOPED_TRACE(name);
    save(folder / name, x);
    expect_close(load(folder / name, {.mmap = true}), x, DType::complex128);
    const std::vector<Index> part{Slice{1, {}, 2}, 3, Slice{{}, {}, -5}};
    const Reader reader(folder / name);
    expect_close(reader.read_slice("data", part, {.dtype = DType::complex128}), index(x, part),
                 DType::complex128);
  }
}

}  // namespace
}  // namespace argand
