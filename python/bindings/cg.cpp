#include "argand/cg.hpp"

#include "bindings.hpp"
#include "callable.hpp"

namespace argand::python {
namespace {

/// From a function or a matrix.
linalg::LinearOperator as_operator(nb::handle object) {
  if (object.is_none()) return {};
  const bool is_function = PyCallable_Check(object.ptr()) != 0;
  const Callable apply(is_function ? nb::borrow(object)
                                   : nb::cast(as_tensor(object)).attr("__matmul__"));
  return [apply](const Tensor& x) { return as_tensor(apply(Tensor(x))); };
}

Tensor cg(nb::handle a, const Tensor& b, const std::optional<Tensor>& x0,
          std::optional<double> rtol, std::optional<std::int64_t> maxiter,
          nb::handle preconditioner, const std::optional<nb::callable>& callback, bool check) {
  linalg::CgOptions options{x0.value_or(Tensor()),       rtol, maxiter,
                            as_operator(preconditioner), {},   check};
  options.callback = [&](std::int64_t iteration, double residual) {
    if (PyErr_CheckSignals() != 0) nb::raise_python_error();
    if (callback) (*callback)(iteration, residual);
  };
  if (PyCallable_Check(a.ptr()) == 0) return linalg::cg(as_operator(a), b, options);
  const nb::object watched = nb::module_::import_("argand._watch").attr("Watched")("cg", a);
  Tensor x = linalg::cg(as_operator(watched), b, options);
  if (x.requires_grad()) watched.attr("freeze")();
  return x;
}

}  // namespace

ARGAND_BINDINGS(module, tensor) {
  submodule(module, "linalg")
      .def("cg", cg, "a"_a, "b"_a, "x0"_a = nb::none(), nb::kw_only(), "rtol"_a = nb::none(),
           "maxiter"_a = nb::none(), "preconditioner"_a = nb::none(), "callback"_a = nb::none(),
           "check"_a = true,
           "Solves a(x) = b by conjugate gradients. `a` is a Hermitian positive definite function "
           "or matrix.\n\n"
           "It stops when |b - a(x)| <= rtol |b|, by default 1e-5 in single precision and 1e-10 in "
           "double. "
           "If `maxiter` comes first it raises, unless `check` is false. `callback` gets each "
           "iteration's "
           "number and relative residual. Gradients reach b and the tensors that `a` closes over "
           "by one more solve.");
}

}  // namespace argand::python
