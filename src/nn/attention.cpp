#include <cmath>

#include "argand/elementwise.hpp"
#include "argand/fuse.hpp"
#include "argand/matmul.hpp"
#include "argand/nn.hpp"
#include "argand/views.hpp"
#include "core/fail.hpp"
#include "core/layout.hpp"
#include "nn/softmax.hpp"
#include "ops/composite.hpp"

namespace argand::nn {
namespace {

constexpr std::string_view attention_op = "attention";

/// Re(a conj(b)) is a real dot product over both parts, at half the cost of the complex one.
Tensor real_features(const Tensor& x, bool other_is_complex) {
  if (!x.is_complex()) return x;
  if (!other_is_complex) return real(x);
  Shape shape = x.shape();
  shape.back() *= 2;
  return reshape(view_as_real(x), shape);
}

Tensor masked(const Tensor& scores, const Tensor& mask) {
  if (!mask.defined()) return scores;
  if (mask.dtype() != DType::bool_ && !is_real_floating(mask.dtype()))
    fail<TypeError>(attention_op, "a mask must be bool or real, not ", mask.dtype());
  if (!broadcasts_to(mask.shape(), scores.shape())) {
    fail(attention_op, "a mask of shape ", mask.shape(), " does not fit scores of shape ",
         scores.shape());
  }
  return mask.dtype() == DType::bool_ ? where(mask, scores, -INFINITY)
                                      : scores + to_dtype(mask, scores.dtype());
}

Tensor attention_weights(const Tensor& query, const Tensor& key, const AttentionOptions& options) {
  const auto features = static_cast<double>(std::max<std::int64_t>(query.shape(-1), 1));
  const double scale = options.scale.value_or(1 / std::sqrt(features));
  const Tensor scores = fuse([&] {
    const Tensor q = real_features(widened(query), key.is_complex()) * scale;
    const Tensor k = real_features(widened(key), query.is_complex());
    return masked(matmul(q, matrix_transpose(k)), options.mask);
  });
  const engine::Softmax kind{.may_be_hidden = true,
                             .causal_period = options.causal ? query.shape(-2) : 0};
  return dropout(softmax_of_kind(attention_op, scores, -1, kind), options.dropout);
}

Attended attend(const Tensor& query, const Tensor& key, const Tensor& value,
                const AttentionOptions& options) {
  if (std::min({query.ndim(), key.ndim(), value.ndim()}) < 2 || query.shape(-1) != key.shape(-1) ||
      key.shape(-2) != value.shape(-2)) {
    fail(attention_op, "shapes ", query.shape(), ", ", key.shape(), " and ", value.shape(),
         " are not (..., queries, features), (..., keys, features) and (..., keys, outputs)");
  }
  const DType precision = real_type(floating_type(common_type({query, key, value})));
  const Tensor weights = attention_weights(query, key, options);
  return {to_dtype(matmul(weights, widened(value)),
                   value.is_complex() ? complex_type(precision) : precision),
          to_dtype(weights, precision)};
}

}  // namespace

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const AttentionOptions& options) {
  return attend(query, key, value, options).output;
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
  const Attended each = attend(by_head(query), by_head(key), by_head(value), options);
  return {reshape(swapaxes(each.output, 1, 2), {query.shape(0), query.shape(1), value.shape(2)}),
          need_weights ? each.weights : Tensor()};
}

}  // namespace argand::nn
