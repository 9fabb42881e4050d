"""NumPy's spellings of what Argand has, so that code ports by changing its import."""

import itertools
import numbers
from collections.abc import Iterable
from typing import Any

from argand import _core as ag
from argand._core import DType, Tensor

__all__ = [
    "absolute",
    "amax",
    "amin",
    "append",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "argwhere",
    "around",
    "array_equal",
    "asfortranarray",
    "bitwise_not",
    "bool_",
    "clip",
    "concatenate",
    "conjugate",
    "degrees",
    "fabs",
    "fix",
    "flatnonzero",
    "fliplr",
    "flipud",
    "fromiter",
    "identity",
    "inner",
    "invert",
    "iscomplexobj",
    "isscalar",
    "left_shift",
    "mod",
    "ndarray",
    "ndim",
    "power",
    "ptp",
    "radians",
    "right_shift",
    "rint",
    "shape",
    "size",
    "true_divide",
    "unique",
]

ndarray = Tensor
bool_ = ag.bool
absolute, conjugate, power, mod, true_divide = ag.abs, ag.conj, ag.pow, ag.remainder, ag.divide
arcsin, arccos, arctan, arctan2 = ag.asin, ag.acos, ag.atan, ag.atan2
arcsinh, arccosh, arctanh = ag.asinh, ag.acosh, ag.atanh
invert = bitwise_not = ag.bitwise_invert
left_shift, right_shift = ag.bitwise_left_shift, ag.bitwise_right_shift
around = rint = ag.round
amax, amin = ag.max, ag.min
fabs, fix = ag.abs, ag.trunc
concatenate = ag.concat
radians, degrees = ag.deg2rad, ag.rad2deg


def inner(a: Tensor, b: Tensor) -> Tensor:
    """Sums of products over the last axis of each, with no conjugate."""
    if isinstance(b, Tensor) and b.ndim == 1:
        return ag.dot(a, b)
    return ag.tensordot(a, b, axes=([-1], [-1]) if ndim(a) and ndim(b) else 0)


def ptp(x: Tensor, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """The greatest value less the least."""
    return ag.max(x, axis, keepdims=keepdims) - ag.min(x, axis, keepdims=keepdims)


def isscalar(x: object) -> bool:
    """Whether `x` is a number, or a tensor with no axes, which stands for NumPy's scalars."""
    return x.ndim == 0 if isinstance(x, Tensor) else isinstance(x, numbers.Number)


def clip(
    x: object,
    /,
    min: Tensor | float | None = None,
    max: Tensor | float | None = None,
    *,
    a_min: Tensor | float | None = None,
    a_max: Tensor | float | None = None,
) -> Tensor:
    """Limits values to a range. `a_min` and `a_max` are NumPy's older names for the bounds."""
    tensor = x if isinstance(x, Tensor) else ag.asarray(x)
    return tensor.clip(a_min if min is None else min, a_max if max is None else max)


def asfortranarray(x: object, dtype: DType | None = None) -> Tensor:
    """The same as `asarray(x, dtype, order="F")`."""
    return ag.asarray(x, dtype, "F")


def fromiter(iterable: Iterable[Any], dtype: DType, count: int = -1) -> Tensor:
    """A vector of an iterable's items: all of them, or the first `count`."""
    items = list(itertools.islice(iterable, None if count < 0 else count))
    if len(items) < count:
        raise ValueError(f"fromiter: there are {len(items)} items, not {count}")
    return ag.asarray(items, dtype)


def identity(n: int, dtype: DType | None = None) -> Tensor:
    """The same as `eye(n)`."""
    return ag.eye(n, dtype=dtype)


def shape(x: object) -> tuple[int, ...]:
    """The shape of `asarray(x)`."""
    return ag.asarray(x).shape


def ndim(x: object) -> int:
    """The number of axes of `asarray(x)`."""
    return ag.asarray(x).ndim


def size(x: object, axis: int | None = None) -> int:
    """The number of elements, in all or along an axis."""
    return ag.asarray(x).size if axis is None else shape(x)[axis]


def iscomplexobj(x: object) -> bool:
    """Whether the dtype of `asarray(x)` is complex."""
    return ag.asarray(x).is_complex()


def array_equal(a: object, b: object, equal_nan: bool = False) -> bool:
    """Whether the shapes and all the values are equal."""
    x, y = ag.asarray(a), ag.asarray(b)
    if x.shape != y.shape:
        return False
    differs = x != y
    return not ag.any(differs & ~(ag.isnan(x) & ag.isnan(y)) if equal_nan else differs)


def append(x: object, values: object, axis: int | None = None) -> Tensor:
    """The same as `concat([x, values], axis)`."""
    return ag.concat([x, values], axis)


def flipud(x: Tensor) -> Tensor:
    """The same as `flip(x, 0)`."""
    return ag.flip(x, 0)


def fliplr(x: Tensor) -> Tensor:
    """The same as `flip(x, 1)`."""
    return ag.flip(x, 1)


def flatnonzero(x: Tensor) -> Tensor:
    """The positions of the non-zero elements of the flattened tensor."""
    return ag.nonzero(ag.ravel(x))[0]


def argwhere(x: Tensor) -> Tensor:
    """The coordinates of the non-zero elements, one to a row."""
    return ag.stack(ag.nonzero(x), 1)


def unique(
    x: Tensor,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
) -> Any:
    """The distinct values, or a tuple of them and the parts of `unique_all` that are asked for."""
    parts = ag._unique(x, return_index, return_inverse, return_counts, equal_nan, axis)
    return parts if len(parts) > 1 else parts[0]
