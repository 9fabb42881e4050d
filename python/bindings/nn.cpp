#include "argand/nn.hpp"

#include "nn_arguments.hpp"

namespace argand::python {
namespace {

using Input = const Tensor&;
using MayBeNone = const TensorOrNone&;

nn::Reduction reduction_named(std::string_view name) {
  return option_from<nn::Reduction>("reduction", name, {"none", "mean", "sum"});
}

template <auto loss>
Tensor distance_loss(Input x, Input target, std::string_view reduction) {
  return loss(x, target, reduction_named(reduction));
}

template <auto loss>
Tensor class_loss(Input x, Input target, MayBeNone weight, std::int64_t ignore_index,
                  std::string_view reduction, double label_smoothing) {
  return loss(x, target, {weight, ignore_index, reduction_named(reduction), label_smoothing});
}

void bind_activations(nb::module_& module) {
  module.def("crelu", nn::crelu, "input"_a, "ReLU on each part.")
      .def("zrelu", nn::zrelu, "input"_a, "z in the first quadrant, and 0 elsewhere.")
      .def("cardioid", nn::cardioid, "input"_a, "z * (1 + cos(angle(z))) / 2.")
      .def("modrelu", nn::modrelu, "input"_a, "bias"_a, "dim"_a = nb::none(),
           "relu(abs(z) + bias) * sign(z), for a real bias that broadcasts or lies along `dim`.")
      .def("softplus", nn::softplus, "input"_a, "beta"_a = 1.0, "threshold"_a = 20.0,
           "log(1 + exp(beta * x)) / beta, on each part.")
      .def(
          "gelu",
          [](Input x, std::string_view approximate) {
            return nn::gelu(x, option_from<bool>("gelu", approximate, {"none", "tanh"}));
          },
          "input"_a, "approximate"_a = "none",
          "x times the normal distribution function at x, on each part.")
      .def("softmax", nn::softmax, "input"_a, "dim"_a = -1,
           "exp(x) / sum(exp(x)), without overflow. It is complex if x is.")
      .def("log_softmax", nn::log_softmax, "input"_a, "dim"_a = -1,
           "x - logsumexp(x), without cancellation.");
}

void bind_norms(nb::module_& module) {
  const auto weight = "weight"_a = nb::none();
  const auto bias = "bias"_a = nb::none();
  const auto eps = "eps"_a = 1e-5;
  module
      .def(
          "layer_norm",
          [](Input x, const Shape& shape, MayBeNone w, MayBeNone b, double e) {
            return nn::layer_norm(x, shape, w, b, e);
          },
          "input"_a, "normalized_shape"_a, weight, bias, eps,
          "Mean 0 and mean squared modulus 1 over the last axes, then the weight and the bias.")
      .def(
          "rms_norm",
          [](Input x, const Shape& shape, MayBeNone w, std::optional<double> e) {
            return nn::rms_norm(x, shape, w, e);
          },
          "input"_a, "normalized_shape"_a, weight, "eps"_a = nb::none(),
          "Mean squared modulus 1 over the last axes, then the weight.")
      .def(
          "group_norm",
          [](Input x, std::int64_t groups, MayBeNone w, MayBeNone b, double e) {
            return nn::group_norm(x, groups, w, b, e);
          },
          "input"_a, "num_groups"_a, weight, bias, eps,
          "Mean 0 and mean squared modulus 1 over each sample's groups of channels.")
      .def(
          "batch_norm",
          [](Input x, MayBeNone mean, MayBeNone var, MayBeNone w, MayBeNone b, bool training,
             double momentum,
             double e) { return nn::batch_norm(x, mean, var, w, b, {training, momentum, e}); },
          "input"_a, "running_mean"_a.none(), "running_var"_a.none(), weight, bias,
          "training"_a = false, "momentum"_a = 0.1, eps,
          "Normalises each channel. Complex values are whitened, with a 2x2 covariance for each "
          "channel in running_var, and a number or a real 2x2 matrix in the weight.");
}

void bind_losses(nb::module_& module) {
  const auto reduction = "reduction"_a = "mean";
  for (const auto& [name, loss, doc] :
       {std::tuple("mse_loss", &distance_loss<nn::mse_loss>, "abs(input - target)**2, reduced."),
        std::tuple("l1_loss", &distance_loss<nn::l1_loss>, "abs(input - target), reduced.")}) {
    module.def(name, loss, "input"_a, "target"_a, nb::kw_only(), reduction, doc);
  }
  for (const auto& [name, loss, doc] :
       {std::tuple("nll_loss", &class_loss<nn::nll_loss>,
                   "Minus the target's log-probability. Classes lie along axis 1."),
        std::tuple("cross_entropy", &class_loss<nn::cross_entropy>,
                   "nll_loss of log_softmax. A complex logit counts by its modulus.")}) {
    module.def(name, loss, "input"_a, "target"_a, "weight"_a = nb::none(), nb::kw_only(),
               "ignore_index"_a = -100, reduction, "label_smoothing"_a = 0.0, doc);
  }
}

/// What python/argand/nn gives PyTorch's signatures to.
void bind_parts(nb::module_ module) {
  module.def("relu", nn::relu)
      .def("leaky_relu", nn::leaky_relu)
      .def("elu", nn::elu)
      .def("silu", nn::silu)
      .def("circular_covariance", nn::circular_covariance)
      .def("dropout", [](Input x, double p, bool training,
                         int shared_axes) { return nn::dropout(x, p, training, shared_axes); })
      .def(
          "multi_head_attention",
          [](Input q, Input k, Input v, std::int64_t heads, MayBeNone mask, double dropout,
             bool causal, bool need_weights) {
            const auto [output, weights] =
                nn::multi_head_attention(q, k, v, heads, {mask, dropout, causal}, need_weights);
            return tuple_of(need_weights ? std::vector{output, weights} : std::vector{output});
          },
          "query"_a, "key"_a, "value"_a, "heads"_a, "mask"_a.none(), "dropout"_a, "causal"_a,
          "need_weights"_a);
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  nb::module_ functional = submodule(module, "nn");
  bind_activations(functional);
  bind_norms(functional);
  bind_losses(functional);
  bind_parts(submodule(module, "_layers"));
  functional
      .def(
          "linear",
          [](Input x, Input weight, MayBeNone bias) { return nn::linear(x, weight, bias); },
          "input"_a, "weight"_a, "bias"_a = nb::none(),
          "input @ weight.T + bias, with no conjugate.")
      .def("embedding", nn::embedding, "input"_a, "weight"_a, "padding_idx"_a = nb::none(),
           "The rows of the weight at the given indices. The padding row gets no gradient.")
      .def(
          "scaled_dot_product_attention",
          [](Input q, Input k, Input v, MayBeNone mask, double dropout, bool causal,
             std::optional<double> scale) {
            return nn::scaled_dot_product_attention(q, k, v, {mask, dropout, causal, scale});
          },
          "query"_a, "key"_a, "value"_a, "attn_mask"_a = nb::none(), "dropout_p"_a = 0.0,
          "is_causal"_a = false, "scale"_a = nb::none(),
          "softmax(scale * real(query @ key^H)) @ value. A bool mask is True where a query may "
          "attend, and a real one is added to the scores.");
}

}  // namespace argand::python
