"""NumPy's ways of assembling, picking from and editing arrays, in terms of joins and indexing."""

from collections.abc import Callable, Sequence
from typing import Any

from argand import _core as ag
from argand._core import Tensor, atleast_1d, split
from argand._fuse import fuse
from argand._numpy_indices import ndindex
from argand._numpy_names import flatnonzero, ndim, unique

__all__ = [
    "apply_along_axis",
    "argpartition",
    "compress",
    "diagflat",
    "dsplit",
    "extract",
    "hsplit",
    "intersect1d",
    "partition",
    "select",
    "setdiff1d",
    "setxor1d",
    "trim_zeros",
    "union1d",
    "vsplit",
]

Sections = int | Sequence[int]


def vsplit(x: Tensor, sections: Sections) -> list[Tensor]:
    """`split` along the first axis."""
    return split(x, sections, 0)


def hsplit(x: Tensor, sections: Sections) -> list[Tensor]:
    """`split` along the second axis, or along a vector."""
    return split(x, sections, 1 if ndim(x) > 1 else 0)


def dsplit(x: Tensor, sections: Sections) -> list[Tensor]:
    """`split` along the third axis."""
    return split(x, sections, 2)


def diagflat(v: Tensor, k: int = 0) -> Tensor:
    """The matrix with the flattened `v` on diagonal `k`."""
    return ag.diag(ag.ravel(v), k)


def _lines(x: object, axis: int | None) -> tuple[Tensor, int]:
    """The tensor, flattened if there is no axis, and the axis counted from the front."""
    tensor = ag.asarray(x)
    if axis is None:
        return tensor.ravel(), 0
    tensor.swapaxes(axis, axis)  # Checks the axis.
    return tensor, axis % tensor.ndim


def compress(condition: Tensor, a: Tensor, axis: int | None = None) -> Tensor:
    """The slices for which `condition`, which may be shorter than the axis, holds."""
    return ag.take(a, flatnonzero(condition), axis)


def extract(condition: Tensor, arr: Tensor) -> Tensor:
    """The elements for which `condition` holds."""
    return compress(condition, arr)


def trim_zeros(filt: Tensor, trim: str = "fb") -> Tensor:
    """A view of a vector without the zeros at its front ("f") and back ("b")."""
    x = ag.asarray(filt)
    if x.ndim != 1 or trim.lower() not in ("f", "b", "fb", "bf"):
        raise ValueError(f"trim_zeros: it cannot trim {trim!r} from shape {x.shape}")
    present = flatnonzero(x)
    if present.size == 0:
        return x[:0]
    return x[
        int(present[0]) if "f" in trim.lower() else 0 : int(present[-1]) + 1
        if "b" in trim.lower()
        else None
    ]


def select(condlist: Sequence[Tensor], choicelist: Sequence[Any], default: Any = 0) -> Tensor:
    """The choice whose condition is the first to hold, or `default`."""
    if len(condlist) != len(choicelist) or len(condlist) == 0:
        raise ValueError(
            f"select: there are {len(condlist)} conditions and {len(choicelist)} choices"
        )
    typed = (
        c if isinstance(c, int | float | complex) else ag.asarray(c) for c in (*choicelist, default)
    )
    result = ag.asarray(default, ag.result_type(*typed))
    with fuse():
        for condition, choice in zip(condlist[::-1], choicelist[::-1]):
            result = ag.where(condition, choice, result)
    return result


def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: Tensor, *args: Any, **kwargs: Any
) -> Tensor:
    """Calls `func1d` on each line along an axis, whose place the axes of its results take."""
    x, axis = _lines(arr, axis)
    lines = ag.moveaxis(x, axis, -1)
    results = ag.stack([func1d(lines[i], *args, **kwargs) for i in ndindex(lines.shape[:-1])])
    results = results.reshape((*lines.shape[:-1], *results.shape[1:]))
    added = range(x.ndim - 1, results.ndim)
    return ag.moveaxis(results, list(added), list(range(axis, axis + len(added))))


def _with_places(a: Tensor, kth: Any, axis: int | None) -> tuple[Tensor, list[int], int]:
    x, axis = _lines(a, axis)
    return x, [kth] if isinstance(kth, int) else atleast_1d(kth).tolist(), axis


def partition(a: Tensor, kth: int | Sequence[int], axis: int | None = -1) -> Tensor:
    """A copy with the `kth` values where `sort` puts them, and the lesser ones before them."""
    return ag._partition(*_with_places(a, kth, axis))


def argpartition(a: Tensor, kth: int | Sequence[int], axis: int | None = -1) -> Tensor:
    """The positions of the values of such a partition."""
    return ag._argpartition(*_with_places(a, kth, axis))


def union1d(ar1: Tensor, ar2: Tensor) -> Any:
    """The distinct values that are in either."""
    return unique(ag.concat([ar1, ar2], None))


def _distinct(ar1: Tensor, ar2: Tensor) -> Tensor:
    """The distinct values of each, end to end."""
    return ag.concat([unique(ar1), unique(ar2)])


def intersect1d(ar1: Tensor, ar2: Tensor) -> Any:
    """The distinct values that are in both."""
    values, counts = unique(_distinct(ar1, ar2), return_counts=True, equal_nan=False)
    return values[counts == 2]


def setxor1d(ar1: Tensor, ar2: Tensor) -> Any:
    """The distinct values that are in only one."""
    values, counts = unique(_distinct(ar1, ar2), return_counts=True, equal_nan=False)
    return values[counts == 1]


def setdiff1d(ar1: Tensor, ar2: Tensor) -> Any:
    """The distinct values of the first that are not in the second."""
    values = unique(ar1)
    return values[ag.isin(values, ar2, invert=True)]
