"""What NumPy's own functions and operators do with a tensor.

Its functions see the tensor as an array, and give arrays. `array * tensor` is a tensor, so that
gradients flow, and `array *= tensor` writes to the array. An array cannot carry a gradient, so for
a tensor that has one, a ufunc runs as Argand's function of its name and the rest is an error.
"""

from collections.abc import Callable, Iterator
from typing import Any

import argand
from argand._core import Tensor, is_grad_enabled

# By the name of NumPy's ufunc, so that importing Argand does not import NumPy.
REFLECTED_OPERATORS = {
    "add": "__radd__",
    "subtract": "__rsub__",
    "multiply": "__rmul__",
    "divide": "__rtruediv__",
    "floor_divide": "__rfloordiv__",
    "remainder": "__rmod__",
    "divmod": "__rdivmod__",
    "power": "__rpow__",
    "matmul": "__rmatmul__",
    "bitwise_and": "__rand__",
    "bitwise_or": "__ror__",
    "bitwise_xor": "__rxor__",
    "left_shift": "__rlshift__",
    "right_shift": "__rrshift__",
    "equal": "__eq__",
    "not_equal": "__ne__",
    "less": "__gt__",
    "less_equal": "__ge__",
    "greater": "__lt__",
    "greater_equal": "__le__",
}


SHAPE_ONLY = {"empty_like", "ones_like", "zeros_like"}


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def is_tracked(value: Any) -> bool:
    return is_grad_enabled() and any(
        isinstance(leaf, Tensor) and leaf.requires_grad for leaf in leaves(value)
    )


def is_inexact(value: Any) -> bool:
    """Whether it is a NumPy value that could have had a gradient. Small floats are of kind V."""
    return getattr(getattr(value, "dtype", None), "kind", None) in ("f", "c", "V")


def gradient_error(function: Callable[..., Any]) -> TypeError:
    return TypeError(
        f"numpy.{function.__name__}: its result would drop the gradient of its argument; call "
        "Argand's function, or pass x.detach() to treat it as a constant"
    )


def as_arrays(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.__array__()
    if isinstance(value, dict):
        return {key: as_arrays(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(as_arrays, value))
    return value


def array_function(
    _tensor: Tensor, function: Callable[..., Any], _types: Any, args: Any, kwargs: Any
) -> Any:
    result = function(*as_arrays(args), **as_arrays(kwargs))
    if (
        is_tracked((args, kwargs))
        and function.__name__ not in SHAPE_ONLY
        and any(map(is_inexact, leaves(result)))
    ):
        raise gradient_error(function)
    return result


def array_ufunc(tensor: Tensor, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
    if any(isinstance(out, Tensor) and out.requires_grad for out in kwargs.get("out", ())):
        raise ValueError(f"numpy.{ufunc.__name__}: it cannot write to a tensor that has a gradient")
    reflected = REFLECTED_OPERATORS.get(ufunc.__name__)
    if reflected and method == "__call__" and not kwargs and args[0] is not tensor:
        return getattr(tensor, reflected)(args[0])
    if is_tracked(args):
        if method == "__call__" and not kwargs and hasattr(argand, ufunc.__name__):
            return getattr(argand, ufunc.__name__)(*args)
        if method == "at" or any(map(is_inexact, kwargs.get("out", ()))):
            raise gradient_error(ufunc)  # Before it writes.
    return array_function(tensor, getattr(ufunc, method), (), args, kwargs)


Tensor.__array_function__ = array_function  # type: ignore[attr-defined]
Tensor.__array_ufunc__ = array_ufunc  # type: ignore[attr-defined]
