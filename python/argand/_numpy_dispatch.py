"""What NumPy's own functions and operators do with a tensor.

Its functions see the tensor as an array, and give arrays. `array * tensor` is a tensor, so that
gradients flow, and `array *= tensor` writes to the array.
"""

from collections.abc import Callable
from typing import Any

from argand._core import Tensor

# By the name of NumPy's ufunc, so that importing Argand does not import NumPy.
REFLECTED_OPERATORS = {
    "add": "__radd__",
    "subtract": "__rsub__",
    "multiply": "__rmul__",
    "divide": "__rtruediv__",
    "floor_divide": "__rfloordiv__",
    "remainder": "__rmod__",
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
    return function(*as_arrays(args), **as_arrays(kwargs))


def array_ufunc(tensor: Tensor, ufunc: Any, method: str, *args: Any, **kwargs: Any) -> Any:
    if any(isinstance(out, Tensor) and out.requires_grad for out in kwargs.get("out", ())):
        raise ValueError(f"numpy.{ufunc.__name__}: it cannot write to a tensor that has a gradient")
    reflected = REFLECTED_OPERATORS.get(ufunc.__name__)
    if reflected and method == "__call__" and not kwargs and args[0] is not tensor:
        return getattr(tensor, reflected)(args[0])
    return array_function(tensor, getattr(ufunc, method), (), args, kwargs)


Tensor.__array_function__ = array_function  # type: ignore[attr-defined]
Tensor.__array_ufunc__ = array_ufunc  # type: ignore[attr-defined]
