"""NumPy's spellings of what Argand has, so that code ports by changing its import."""

import itertools
import numbers
from collections.abc import Iterable, Sequence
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
    "array",
    "array_equal",
    "array_split",
    "atleast_1d",
    "atleast_2d",
    "bitwise_not",
    "bool_",
    "clip",
    "column_stack",
    "concatenate",
    "conjugate",
    "degrees",
    "fabs",
    "fix",
    "flatnonzero",
    "fliplr",
    "flipud",
    "hstack",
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
    "split",
    "true_divide",
    "unique",
    "vstack",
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
    return ag.tensordot(a, b, axes=([-1], [-1]) if ndim(a) and ndim(b) else 0)


def ptp(x: Tensor, axis: int | None = None, *, keepdims: bool = False) -> Tensor:
    """The greatest value less the least."""
    return ag.max(x, axis, keepdims=keepdims) - ag.min(x, axis, keepdims=keepdims)


def isscalar(x: object) -> bool:
    """Whether `x` is a number, or a tensor with no axes, which stands for NumPy's scalars."""
    return x.ndim == 0 if isinstance(x, Tensor) else isinstance(x, numbers.Number)


def array(
    obj: object, dtype: DType | None = None, *, copy: bool | None = True, device: str | None = None
) -> Tensor:
    """As `asarray`, but it copies by default."""
    return ag.asarray(obj, dtype, device=device, copy=copy)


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


def array_equal(a: object, b: object) -> bool:
    """Whether the shapes and all the values are equal."""
    x, y = ag.asarray(a), ag.asarray(b)
    return x.shape == y.shape and bool(ag.all(ag.equal(x, y)))


def _with_axes(x: object, count: int) -> Tensor:
    tensor = ag.asarray(x)
    return tensor if tensor.ndim >= count else tensor[(None,) * (count - tensor.ndim)]


def atleast_1d(x: object) -> Tensor:
    """A view with at least one axis."""
    return _with_axes(x, 1)


def atleast_2d(x: object) -> Tensor:
    """A view with at least two axes. New ones come first."""
    return _with_axes(x, 2)


def vstack(arrays: Iterable[object]) -> Tensor:
    """Joins along the first axis. A vector is a row."""
    return ag.concat([_with_axes(x, 2) for x in arrays])


def hstack(arrays: Iterable[object]) -> Tensor:
    """Joins along the second axis, or vectors end to end."""
    pieces = [_with_axes(x, 1) for x in arrays]
    return ag.concat(pieces, 1 if pieces and pieces[0].ndim > 1 else 0)


def column_stack(arrays: Iterable[object]) -> Tensor:
    """Joins along the second axis. A vector is a column."""
    return ag.concat([x if x.ndim > 1 else x.reshape(-1, 1) for x in map(ag.asarray, arrays)], 1)


def append(x: object, values: object, axis: int | None = None) -> Tensor:
    """The same as `concat([x, values], axis)`."""
    return ag.concat([x, values], axis)


def array_split(x: Tensor, sections: int | Sequence[int], axis: int = 0) -> list[Tensor]:
    """Views of so many nearly equal parts of an axis, or of the parts between given positions."""
    lines = ag.swapaxes(x, 0, axis)
    cuts = sections if isinstance(sections, int) else ag.asarray(sections).tolist()
    if isinstance(cuts, int):
        if cuts < 1:
            raise ValueError(f"split: the number of parts must be positive, but is {cuts}")
        length, longer = divmod(len(lines), cuts)
        cuts = [i * length + min(i, longer) for i in range(1, cuts)]
    parts = [lines[a:b] for a, b in itertools.pairwise([0, *cuts, None])]
    return parts if axis == 0 else [part.swapaxes(0, axis) for part in parts]


def split(x: Tensor, sections: int | Sequence[int], axis: int = 0) -> list[Tensor]:
    """As `array_split`, but a number of parts must divide the axis."""
    parts = array_split(x, sections, axis)
    if parts[0].shape != parts[-1].shape and ndim(sections) == 0:
        raise ValueError(f"split: {sections} does not divide axis {axis} of shape {shape(x)}")
    return parts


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
