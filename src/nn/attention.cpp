#include <cmath>

#include "argand/elementwise.hpp"
#include "argand/float_format.hpp"
#include "argand/linalg.hpp"
#include "argand/manipulation.hpp"
#include "argand/matmul.hpp"
#include "argand/nn.hpp"
#include "argand/reduce.hpp"
#include "argand/views.hpp"
#include "autograd/record.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "nn/softmax.hpp"
#include "ops/composite.hpp"

namespace argand::nn {
namespace {

constexpr std::string_view attention_op = "attention";
constexpr std::int64_t scores_in_cache = 1 << 20;

/// Re(a conj(b)) is a real dot product over both parts, at half the cost of the complex one.
Tensor real_features(const Tensor& x, bool other_is_complex) {
  if (!x.is_complex()) return x;
  if (!other_is_complex) return real(x);
  Shape shape = x.shape();
  shape.back() *= 2;
  return reshape(view_as_real(x), shape);
}

Tensor rows_of(const Tensor& x, std::int64_t first, std::int64_t end) {
  return end - first == x.shape(-2) ? x : slice(x, -2, {first, end});
}

void check_mask(const Tensor& mask, const Shape& scores) {
  if (mask.dtype() != DType::bool_ && !is_real_floating(mask.dtype()))
    fail<TypeError>(attention_op, "a mask must be bool or real, not ", mask.dtype());
  if (!broadcasts_to(mask.shape(), scores))
    fail(attention_op, "a mask of shape ", mask.shape(), " does not fit scores of shape ", scores);
}

Tensor masked(const Tensor& scores, const Tensor& mask) {
  if (!mask.defined()) return scores;
  return mask.dtype() == DType::bool_ ? where(mask, scores, -INFINITY)
                                      : scores + to_dtype(mask, scores.dtype());
}

/// The greatest power of two, up to 1, that keeps sums of products of `x * scale` in range.
Tensor shrinking_factor(const Tensor& x, const Axes& axes, double scale) {
  constexpr double greatest_exponent = 480;
  const Tensor values = x.detach();
  const Tensor largest = max(where(isfinite(values), abs(values), 0), axes, true);
  const Tensor excess = ceil(log2(largest) + (std::log2(std::abs(scale)) - greatest_exponent));
  return pow(0.5, maximum(excess, 0));
}

/// The operands, with the queries and the keys as real features in the precision to compute in.
struct Attention {
  Attention(const Tensor& query, const Tensor& key, const Tensor& value,
            const AttentionOptions& chosen)
      : options(chosen), precision(real_type(floating_type(common_type({query, key, value})))) {
    if (std::min({query.ndim(), key.ndim(), value.ndim()}) < 2 ||
        query.shape(-1) != key.shape(-1) || key.shape(-2) != value.shape(-2)) {
      fail(attention_op, "shapes ", query.shape(), ", ", key.shape(), " and ", value.shape(),
           " are not (..., queries, features), (..., keys, features) and (..., keys, outputs)");
    }
    const auto features = static_cast<double>(std::max<std::int64_t>(query.shape(-1), 1));
    scale = options.scale.value_or(1 / std::sqrt(features));
    q = real_features(widened(query), key.is_complex());
    k = real_features(widened(key), query.is_complex());
    v = widened(value);
    shape = broadcast_shapes(attention_op, Shape(q.shape().begin(), q.shape().end() - 2),
                             Shape(k.shape().begin(), k.shape().end() - 2));
    shape.push_back(q.shape(-2));
    shape.push_back(k.shape(-2));
    if (options.mask.defined()) check_mask(options.mask, shape);
  }

  /// Of the queries from `first` up to `end`, for so many keys.
  Tensor weights(std::int64_t first, std::int64_t end, std::int64_t keys) const {
    const Tensor queries = rows_of(q, first, end), seen = rows_of(k, 0, keys);
    const Tensor mask =
        options.mask.defined()
            ? slice(rows_of(broadcast_to(options.mask, shape), first, end), -1, {0, keys})
            : Tensor();
    const engine::Softmax kind{.may_be_hidden = true,
                               .causal_period = options.causal ? end - first : 0,
                               .causal_offset = first};
    const Tensor scores = masked(matmul(queries * scale, matrix_transpose(seen)), mask);
    bool is_finite = true;
    Tensor shares = softmax_of_kind(attention_op, scores, -1, kind, &is_finite);
    if (!is_finite && may_overflow(queries, seen)) {
      const Tensor wide =
          softmax_of_kind(attention_op, below_peak(queries, seen, mask, kind), -1, kind);
      shares = to_dtype(wide, shares.dtype());
    }
    return dropout(shares, options.dropout);
  }

  /// Leaves room for a mask of the most negative number to be added.
  bool may_overflow(const Tensor& queries, const Tensor& keys) const {
    const auto norm = [](const Tensor& x) {
      return linalg::vector_norm(x.detach()).item<double>();
    };
    const FloatFormat format = float_format(promote_types(q.dtype(), k.dtype()));
    const double scaled = norm(queries) * std::abs(scale);
    return !(scaled < float_format(q.dtype()).max &&
             scaled * norm(keys) < format.max * format.eps / 4);
  }

  /// The scores less the greatest of their row, in double precision and from operands that are
  /// scaled down by powers of two, so that only a score that has no weight can overflow.
  Tensor below_peak(const Tensor& queries, const Tensor& keys, const Tensor& mask,
                    const engine::Softmax& kind) const {
    const Tensor a = to_dtype(queries, DType::float64), b = to_dtype(keys, DType::float64);
    const Tensor of_a = shrinking_factor(a, Axes{-1}, scale),
                 of_b = shrinking_factor(b, Axes{-2, -1}, 1);
    const bool adds = mask.defined() && mask.dtype() != DType::bool_;
    Tensor scores = masked(matmul(a * of_a * scale, matrix_transpose(b * of_b)),
                           adds ? mask * of_a * of_b : mask);
    if (options.causal) scores = hide_the_future(scores, kind.causal_offset);
    const Tensor peak = max(scores.detach(), Axes{-1}, true);
    return (scores - where(peak == -INFINITY, 0, peak)) / of_a / of_b;
  }

  Tensor mix(const Tensor& shares) const {
    return to_dtype(matmul(shares, rows_of(v, 0, shares.shape(-1))),
                    v.is_complex() ? complex_type(precision) : precision);
  }

  /// A few samples or heads at a time, if even a block of their scores would not stay in cache.
  Tensor output() const {
    const std::int64_t queries = q.shape(-2);
    const std::int64_t block = shape.product() / std::max<std::int64_t>(queries / least_block(), 1);
    int axis = -shape.size();
    while (axis < -2 && shape[shape.size() + axis] == 1) ++axis;
    const std::int64_t length = shape[shape.size() + axis];
    // Threads do best with whole matrices, so a piece keeps more than one.
    const std::int64_t matrices = Shape(shape.begin(), shape.end() - 2).product();
    const std::int64_t pieces = std::min({length, matrices / 2, block / scores_in_cache});
    // The backward pass would fill a whole gradient for each piece, and dropout would draw in
    // another order than it does there.
    if (axis == -2 || pieces < 2 || q.device() != Device::cpu || options.dropout != 0 ||
        autograd::records({q, k, v, options.mask})) {
      return by_blocks();
    }
    std::vector<Tensor> outputs(pieces);
    for (std::int64_t i = 0; i < pieces; ++i)
      outputs[i] = part(axis, i * length / pieces, (i + 1) * length / pieces).output();
    return concat(outputs, axis);
  }

  /// A range along a batch axis, which counts from the end.
  Attention part(int axis, std::int64_t first, std::int64_t end) const {
    Attention piece = *this;
    piece.shape[shape.size() + axis] = end - first;
    for (Tensor* x : {&piece.q, &piece.k, &piece.v, &piece.options.mask}) {
      if (x->defined() && x->ndim() >= -axis && x->shape(axis) > 1)
        *x = slice(*x, axis, {first, end});
    }
    return piece;
  }

  /// Each block packs the keys anew, so blocks are short only where that saves products.
  std::int64_t least_block() const { return options.causal ? 128 : 384; }

  /// A block of queries at a time, so that its scores stay in cache, and a causal block skips the
  /// keys that it cannot see.
  Tensor by_blocks() const {
    const std::int64_t queries = q.shape(-2), keys = k.shape(-2);
    std::int64_t blocks = queries / least_block();
    if (!options.causal) blocks = std::min(blocks, shape.product() / scores_in_cache);
    if (blocks < 2) return mix(weights(0, queries, keys));
    std::vector<Tensor> outputs;
    for (std::int64_t block = 0; block < blocks; ++block) {
      const std::int64_t first = block * queries / blocks, end = (block + 1) * queries / blocks;
      outputs.push_back(mix(weights(first, end, options.causal ? std::min(end, keys) : keys)));
    }
    return concat(outputs, -2);
  }

  AttentionOptions options;
  DType precision;
  double scale;
  Tensor q, k, v;
  Shape shape;  ///< Of the scores.
};

}  // namespace

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const AttentionOptions& options) {
  return Attention(query, key, value, options).output();
}

Attended multi_head_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                              std::int64_t heads, const AttentionOptions& options,
                              bool need_weights) {
  const auto by_head = [&](const Tensor& x) {
    if (x.ndim() != 3 || heads < 1 || x.shape(2) % heads != 0 || x.shape(0) != query.shape(0)) {
      fail(attention_op, "shape ", x.shape(), " is not (the queries' samples, positions, features",
           " for ", heads, " heads)");
    }
    return swapaxes(reshape(x, {x.shape(0), x.shape(1), heads, x.shape(2) / heads}), 1, 2);
  };
  const Attention each(by_head(query), by_head(key), by_head(value), options);
  const Tensor weights = need_weights ? each.weights(0, query.shape(1), key.shape(1)) : Tensor();
  const Tensor output = need_weights ? each.mix(weights) : each.output();
  return {reshape(swapaxes(output, 1, 2), {query.shape(0), query.shape(1), value.shape(2)}),
          need_weights ? to_dtype(weights, each.precision) : weights};
}

}  // namespace argand::nn
