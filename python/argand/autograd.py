"""Derivatives of functions, whose arguments and results may be nested lists, tuples and dicts.

The gradient of a real loss L with respect to z = x + iy is dL/dx + i dL/dy.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from argand._core import Tensor, _autograd, asarray, is_grad_enabled
from argand._tree import Form, flatten
from argand._watch import Watched

__all__ = [
    "checkpoint",
    "custom_vjp",
    "enable_grad",
    "grad",
    "gradcheck",
    "hvp",
    "jacobian",
    "jvp",
    "no_grad",
    "value_and_grad",
    "vjp",
    "wirtinger",
]

Function = Callable[..., Any]
Argnums = int | Sequence[int]


@contextmanager
def _recording(enabled: bool) -> Iterator[None]:
    previous = is_grad_enabled()
    _autograd.set_grad_enabled(enabled)
    try:
        yield
    finally:
        _autograd.set_grad_enabled(previous)


@contextmanager
def no_grad() -> Iterator[None]:
    """A scope, or with `@no_grad()` a function, in which this thread's ops record nothing."""
    with _recording(False):
        yield


@contextmanager
def enable_grad() -> Iterator[None]:
    """Turns recording back on inside `no_grad`."""
    with _recording(True):
        yield


class _Flat:
    """A function of one tree to another, as a function of flat lists of tensors."""

    output_form: Form

    def __init__(self, function: Callable[[Any], Any], tree: Any, *, tensors_only: bool = False):
        self._function = function
        self._tensors_only = tensors_only
        leaves, self.input_form = flatten(tree, tensors_only=tensors_only)
        self.inputs = [asarray(leaf) for leaf in leaves]

    def __call__(self, inputs: list[Tensor]) -> list[Any]:
        result = self._function(self.input_form.fill(inputs))
        outputs, self.output_form = flatten(result, tensors_only=self._tensors_only)
        return outputs

    def tangents(self, op: str, tree: Any) -> list[Tensor]:
        return [asarray(leaf) for leaf in self.input_form.leaves_of(tree, f"{op}: the tangents")]

    def blocks(self, rows: list[list[Tensor]]) -> Any:
        return self.output_form.fill(self.input_form.fill(row) for row in rows)


def _of_chosen(
    function: Function, argnums: Argnums, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> _Flat:
    """`function` of the arguments that `argnums` names, with the others held."""
    chosen = [argnums] if isinstance(argnums, int) else list(argnums)
    count = len(args)
    if not all(-count <= i < count for i in chosen) or len({i % count for i in chosen}) < len(
        chosen
    ):
        raise ValueError(
            f"argnums {argnums} must name distinct ones of {count} positional arguments"
        )

    def call(tree: Any) -> Any:
        arguments = list(args)
        for i, value in zip(chosen, [tree] if isinstance(argnums, int) else tree, strict=True):
            arguments[i] = value
        return function(*arguments, **kwargs)

    return _Flat(
        call, args[argnums] if isinstance(argnums, int) else tuple(args[i] for i in chosen)
    )


def _of_all(op: str, function: Function, primals: Sequence[Any]) -> _Flat:
    if not isinstance(primals, tuple | list):
        raise TypeError(f"{op}: primals and tangents are tuples with one item for each argument")
    return _Flat(lambda args: function(*args), primals)


def _checked_loss(loss: Any) -> Tensor:
    if not isinstance(loss, Tensor):
        raise TypeError(
            f"grad: the function must return a real scalar tensor, not a {type(loss).__name__}; "
            "to return more, return (loss, more) and pass has_aux=True"
        )
    return loss


def value_and_grad(function: Function, argnums: Argnums = 0, *, has_aux: bool = False) -> Function:
    """A function that returns the real scalar loss and its gradient by the arguments `argnums`.

    With `has_aux`, `function` returns `(loss, anything)`, and that pair is the value.
    """

    @functools.wraps(function)
    def transformed(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        aux_form = Form(None)

        def loss_and_aux(*args: Any, **kwargs: Any) -> list[Tensor]:
            nonlocal aux_form
            result = function(*args, **kwargs)
            if has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
                raise TypeError("grad: with has_aux=True, the function must return (loss, more)")
            loss, aux = result if has_aux else (result, None)
            tensors, aux_form = flatten(aux, tensors_only=True)
            return [_checked_loss(loss), *tensors]

        flat = _of_chosen(loss_and_aux, argnums, args, kwargs)
        (loss, *aux), gradients = _autograd.value_and_grad(flat, flat.inputs)
        return (loss, aux_form.fill(aux)) if has_aux else loss, flat.input_form.fill(gradients)

    return transformed


def grad(function: Function, argnums: Argnums = 0, *, has_aux: bool = False) -> Function:
    """A function that returns the gradient of a real scalar loss by the arguments `argnums`.

    With `has_aux`, `function` returns `(loss, anything)`, and the result is `(gradient, anything)`.
    """
    both = value_and_grad(function, argnums, has_aux=has_aux)

    @functools.wraps(function)
    def transformed(*args: Any, **kwargs: Any) -> Any:
        value, gradient = both(*args, **kwargs)
        return (gradient, value[1]) if has_aux else gradient

    return transformed


def vjp(function: Function, *primals: Any) -> tuple[Any, Callable[[Any], tuple[Any, ...]]]:
    """`function(*primals)`, and its pullback.

    The pullback takes a cotangent of the result's form and returns, for each primal, the gradient
    of `sum(real(conj(cotangent) * result))`. For a linear function, that is the adjoint.
    """
    flat = _of_all("vjp", function, primals)
    flat_pullback = _autograd.vjp(flat, flat.inputs)
    input_form, output_form = flat.input_form, flat.output_form

    def pullback(cotangent: Any) -> tuple[Any, ...]:
        gradients = flat_pullback(output_form.leaves_of(cotangent, "vjp: the cotangent"))
        return tuple(input_form.fill(gradients))

    return output_form.fill(flat_pullback.outputs()), pullback


def jvp(function: Function, primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, Any]:
    """`function(*primals)`, and its rate of change as the primals move along `tangents`."""
    flat = _of_all("jvp", function, primals)
    outputs, rates = _autograd.jvp(flat, flat.inputs, flat.tangents("jvp", tangents))
    return flat.output_form.fill(outputs), flat.output_form.fill(rates)


def hvp(function: Function, primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, ...]:
    """The Hessian times `tangents`: the rate of change of each primal's gradient along them."""
    flat = _of_all("hvp", lambda *args: _checked_loss(function(*args)), primals)
    products = _autograd.hvp(flat, flat.inputs, flat.tangents("hvp", tangents))
    return tuple(flat.input_form.fill(products))


def jacobian(function: Function, argnums: Argnums = 0) -> Function:
    """A function that returns the derivative of each result by each argument in `argnums`.

    A block has the result's axes and then the argument's. It is df/dx for a real argument, and the
    gradient of each element for a real result. Where both are complex it is df/dz, and an error
    unless `function` is holomorphic.
    """

    @functools.wraps(function)
    def transformed(*args: Any, **kwargs: Any) -> Any:
        flat = _of_chosen(function, argnums, args, kwargs)
        return flat.blocks(_autograd.jacobian(flat, flat.inputs))

    return transformed


def wirtinger(function: Function, argnums: Argnums = 0) -> Function:
    """A function that returns the pair df/dz and df/dconj(z), each laid out as in `jacobian`."""

    @functools.wraps(function)
    def transformed(*args: Any, **kwargs: Any) -> tuple[Any, Any]:
        flat = _of_chosen(function, argnums, args, kwargs)
        dz, dz_conj = _autograd.wirtinger(flat, flat.inputs)
        return flat.blocks(dz), flat.blocks(dz_conj)

    return transformed


def _objects_among(args: tuple[Any, ...]) -> list[Any]:
    """The arguments that the graph refers to, and does not copy or save. The rest become None."""
    return [None if isinstance(arg, Tensor | dict | list | tuple) else arg for arg in args]


def checkpoint(function: Function) -> Function:
    """`function`, keeping only its arguments for the backward pass, which calls it again.

    Gradients also reach the tensors that it closes over. It must give the same results both times.
    """

    @functools.wraps(function)
    def transformed(*args: Any, **kwargs: Any) -> Any:
        watched = Watched("checkpoint", function, *_objects_among(args))
        flat = _Flat(lambda both: watched(*both[0], **both[1]), (args, kwargs), tensors_only=True)
        inputs, flat.inputs = flat.inputs, []  # The graph keeps `flat`, and must not keep these.
        outputs = _autograd.checkpoint(flat, inputs)
        if any(output.requires_grad for output in outputs):
            watched.freeze()
        return flat.output_form.fill(outputs)

    return transformed


def custom_vjp(rule: Function) -> Callable[[Function], Function]:
    """A decorator that makes `rule(cotangent, result, *args)` a function's derivative.

    The rule returns a tuple with a gradient, or None, for each argument; for one argument, just its
    gradient. A rule that is written in tensor ops has higher orders too.
    """

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def transformed(*args: Any) -> Any:
            flat = _Flat(lambda args: function(*args), args, tensors_only=True)
            inputs, flat.inputs = flat.inputs, []
            watched = Watched("custom_vjp", rule, *_objects_among(args))

            def flat_rule(g: list[Tensor], outputs: list[Tensor], saved: list[Tensor]) -> list[Any]:
                arguments = flat.input_form.fill(saved)
                given = watched(*map(flat.output_form.fill, (g, outputs)), *arguments)
                if len(arguments) == 1 and (
                    isinstance(arguments[0], tuple) or not isinstance(given, tuple)
                ):
                    given = (given,)
                return flat.input_form.leaves_of(given, "custom_vjp: what the rule returns")

            outputs = _autograd.custom_vjp(flat, flat_rule, inputs)
            if any(output.requires_grad for output in outputs):
                watched.freeze(shared_with=function)
            return flat.output_form.fill(outputs)

        return transformed

    return decorate


def gradcheck(
    function: Function,
    *args: Any,
    order: int = 2,
    step: float = 1e-6,
    rtol: float = 1e-6,
    atol: float = 1e-8,
) -> bool:
    """Compares derivatives up to `order` with central differences, in double precision.

    Returns True, or raises RuntimeError naming the input. Integer arguments are held constant.
    """
    flat = _of_all("gradcheck", function, args)
    _autograd.gradcheck(flat, flat.inputs, order, step, rtol, atol)
    return True
