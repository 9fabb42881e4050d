"""NumPy's names for dtypes and their kinds, and its tests of values."""

import contextlib
import math
from collections.abc import Iterator
from typing import Any

from argand import _core as ag
from argand._core import DType, Tensor

__all__ = [
    "asanyarray",
    "cdouble",
    "complexfloating",
    "csingle",
    "double",
    "dtype",
    "errstate",
    "floating",
    "half",
    "inexact",
    "int_",
    "integer",
    "intp",
    "iscomplex",
    "isneginf",
    "isposinf",
    "isreal",
    "isrealobj",
    "issubdtype",
    "number",
    "promote_types",
    "signedinteger",
    "single",
    "unsignedinteger",
]

half, single, double = ag.float16, ag.float32, ag.float64
csingle, cdouble = ag.complex64, ag.complex128
int_ = intp = ag.int64
asanyarray = ag.asarray

# Kinds, as `isdtype` names them.
signedinteger, unsignedinteger, integer = ("signed integer",), ("unsigned integer",), ("integral",)
floating, complexfloating, number = ("real floating",), ("complex floating",), ("numeric",)
inexact = floating + complexfloating


def dtype(name: Any) -> DType:
    """The dtype that a name, a NumPy dtype or a Python type stands for."""
    return ag.empty(0, name).dtype


def issubdtype(arg1: Any, arg2: Any) -> bool:
    """Whether a dtype is of a kind, such as `complexfloating`, or is another dtype."""
    return ag.isdtype(dtype(arg1), arg2 if isinstance(arg2, tuple) else dtype(arg2))


def promote_types(type1: Any, type2: Any) -> DType:
    """The dtype of an operation on tensors of the two."""
    return ag.result_type(dtype(type1), dtype(type2))


def isrealobj(x: object) -> bool:
    """Whether the dtype of `asarray(x)` is not complex."""
    return not ag.asarray(x).is_complex()


def isreal(x: Tensor) -> Tensor:
    """Whether each imaginary part is 0."""
    z = ag.asarray(x)
    return z.imag == 0 if z.is_complex() else ag.ones_like(z, ag.bool)


def iscomplex(x: Tensor) -> Tensor:
    """Whether each imaginary part is not 0."""
    z = ag.asarray(x)
    return z.imag != 0 if z.is_complex() else ag.zeros_like(z, ag.bool)


def isposinf(x: Tensor) -> Tensor:
    """Whether each value is the positive infinity."""
    return ag.greater_equal(x, math.inf)


def isneginf(x: Tensor) -> Tensor:
    """Whether each value is the negative infinity."""
    return ag.less_equal(x, -math.inf)


@contextlib.contextmanager
def errstate(**handling: str) -> Iterator[None]:
    """Takes "ignore", which is what Argand always does about division by 0, overflow and NaN."""
    if set(handling.values()) - {"ignore"}:
        raise ValueError(f"errstate: Argand can only ignore floating-point errors, not {handling}")
    yield
