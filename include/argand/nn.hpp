#pragma once

#include <cstdint>
#include <optional>

#include "argand/random.hpp"
#include "argand/tensor.hpp"

// Layers, activations and losses, as PyTorch defines them, for real and complex input. A tensor
// argument that may be left out is left out by passing an undefined one.

namespace argand::nn {

/// x weight^T + bias, with no conjugate. `weight` has shape (outputs, inputs).
Tensor linear(const Tensor& x, const Tensor& weight, const Tensor& bias = {});

/// The rows of `weight` at `indices`. The row at `padding_index` gets no gradient.
Tensor embedding(const Tensor& indices, const Tensor& weight,
                 std::optional<std::int64_t> padding_index = {});

/// Zeroes each value with probability `p`, both parts together, and scales the rest to keep the
/// mean. Values that differ only on the last `shared_axes` axes, as a channel's do, share one fate.
Tensor dropout(const Tensor& x, double p = 0.5, bool training = true, int shared_axes = 0,
               random::Generator& generator = random::default_generator());

// These real activations act on each part of a complex value by itself.

/// max(x, 0).
Tensor relu(const Tensor& x);
/// x if it is positive, and otherwise negative_slope x.
Tensor leaky_relu(const Tensor& x, double negative_slope = 0.01);
/// x if it is positive, and otherwise alpha expm1(x).
Tensor elu(const Tensor& x, double alpha = 1);
/// x times the normal distribution function at x, or that function's approximation by tanh.
Tensor gelu(const Tensor& x, bool approximate = false);
/// x sigmoid(x).
Tensor silu(const Tensor& x);
/// log(1 + exp(beta x)) / beta, and x itself where beta x is above `threshold`.
Tensor softplus(const Tensor& x, double beta = 1, double threshold = 20);

/// Another name for `relu`.
inline Tensor crelu(const Tensor& z) { return relu(z); }
/// z in the first quadrant, edges included, and 0 elsewhere.
Tensor zrelu(const Tensor& z);
/// z (1 + cos(angle(z))) / 2.
Tensor cardioid(const Tensor& z);
/// relu(|z| + bias) sign(z), for a real bias that broadcasts or, given an axis, lies along it.
Tensor modrelu(const Tensor& z, const Operand& bias, std::optional<std::int64_t> axis = {});

/// exp(x) / sum(exp(x)), without overflow. It is complex if `x` is.
Tensor softmax(const Tensor& x, std::int64_t axis = -1);
/// x - logsumexp(x).
Tensor log_softmax(const Tensor& x, std::int64_t axis = -1);

// These norms divide by a real root mean square of moduli, so they commute with a change of phase.
// A weight and a bias may be real or complex.

/// Mean 0 and mean squared modulus 1 over the last axes, which have the lengths `shape`, as do the
/// weight and the bias.
Tensor layer_norm(const Tensor& x, const Shape& shape, const Tensor& weight = {},
                  const Tensor& bias = {}, double eps = 1e-5);
/// The same without subtracting the mean. `eps` is by default that of the precision.
Tensor rms_norm(const Tensor& x, const Shape& shape, const Tensor& weight = {},
                std::optional<double> eps = {});
/// As `layer_norm`, over each of so many groups of the channels of (samples, channels, ...).
Tensor group_norm(const Tensor& x, std::int64_t groups, const Tensor& weight = {},
                  const Tensor& bias = {}, double eps = 1e-5);

struct BatchNormOptions {
  /// Uses the batch's own statistics, and moves the running ones toward them by `momentum`.
  bool training = false;
  double momentum = 0.1;
  double eps = 1e-5;
};

/// Normalises each channel of shape (samples, channels, ...). Complex values are whitened: their
/// two parts get the identity as their covariance. `running_var` then holds 2x2 covariances, and
/// `weight` a number or a real 2x2 matrix for each channel.
Tensor batch_norm(const Tensor& x, const Tensor& running_mean, const Tensor& running_var,
                  const Tensor& weight = {}, const Tensor& bias = {},
                  const BatchNormOptions& options = {});

/// The 2x2 covariances of circular complex values that have these variances.
Tensor circular_covariance(const Tensor& variance);

struct AttentionOptions {
  /// Real and added to the scores, or bool and true where a query may attend to a key.
  Tensor mask = {};
  double dropout = 0;
  /// Whether query i attends only to keys 0 to i.
  bool causal = false;
  /// By default 1 / sqrt(features).
  std::optional<double> scale = {};
};

/// softmax(scale Re(query key^H)) value, for shapes (..., queries or keys, features). A query that
/// may attend to nothing gives 0.
Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const AttentionOptions& options = {});

struct Attended {
  Tensor output;
  Tensor weights;  ///< Of shape (samples, heads, queries, keys), if asked for.
};

/// Attention on each of so many slices of the features, for shapes (samples, positions, features).
/// A mask broadcasts to the shape of the weights.
Attended multi_head_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                              std::int64_t heads, const AttentionOptions& options = {},
                              bool need_weights = false);

enum class Reduction : std::uint8_t { none, mean, sum };

// Every loss is real. A target may broadcast to the input's shape, but not the input to a target's.

/// |x - target|^2, reduced.
Tensor mse_loss(const Tensor& x, const Tensor& target, Reduction reduction = Reduction::mean);
/// |x - target|, reduced.
Tensor l1_loss(const Tensor& x, const Tensor& target, Reduction reduction = Reduction::mean);

struct ClassOptions {
  Tensor weight = {};  ///< One for each class.
  std::int64_t ignore_index = -100;
  Reduction reduction = Reduction::mean;
  double label_smoothing = 0;
};

/// Minus the target's log-probability, for shape (classes) or (samples, classes, ...). `target`
/// holds the numbers of classes, and lacks that axis, or holds probabilities.
Tensor nll_loss(const Tensor& log_probabilities, const Tensor& target,
                const ClassOptions& options = {});
/// `nll_loss` of `log_softmax`. A complex logit counts by its modulus.
Tensor cross_entropy(const Tensor& logits, const Tensor& target, const ClassOptions& options = {});

}  // namespace argand::nn
