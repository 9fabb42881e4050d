"""NumPy's ways of assembling, picking from and editing arrays, in terms of joins and indexing."""

import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from argand import _core as ag
from argand._core import Tensor
from argand._fuse import fuse
from argand._numpy_indices import ndindex
from argand._numpy_names import atleast_1d, flatnonzero, ndim, split, unique

__all__ = [
    "apply_along_axis",
    "argpartition",
    "atleast_3d",
    "block",
    "choose",
    "compress",
    "copyto",
    "delete",
    "diagflat",
    "dsplit",
    "dstack",
    "extract",
    "fill_diagonal",
    "hsplit",
    "insert",
    "intersect1d",
    "packbits",
    "partition",
    "put",
    "resize",
    "rot90",
    "select",
    "setdiff1d",
    "setxor1d",
    "trim_zeros",
    "union1d",
    "unpackbits",
    "vsplit",
]

Sections = int | Sequence[int]


def block(arrays: object) -> Tensor:
    """Joins the innermost of nested lists along the last axis, the next along the one before."""

    def depth_of(item: object) -> int:
        if isinstance(item, tuple):
            raise TypeError("block: blocks are arranged with lists, not tuples")
        if not isinstance(item, list):
            return 0
        depths = set(map(depth_of, item))
        if len(depths) != 1:
            raise ValueError("block: the lists must not be empty, and must nest to one depth")
        return 1 + depths.pop()

    def join(item: Any, depth: int) -> Tensor:
        if depth == 0:
            return ag.asarray(item)
        parts = [join(part, depth - 1) for part in item]
        rank = max(depth, *(part.ndim for part in parts))
        return ag.concat([part[(None,) * (rank - part.ndim)] for part in parts], -depth)

    depth = depth_of(arrays)
    return join(arrays, depth) if depth else ag.asarray(arrays, copy=True)


def atleast_3d(x: object) -> Tensor:
    """A view with three axes or more. A vector runs along the second; a matrix gains a last."""
    tensor = atleast_1d(x)
    return tensor[{1: (None, ..., None), 2: (..., None)}.get(tensor.ndim, ...)]


def dstack(arrays: Iterable[object]) -> Tensor:
    """Joins along the third axis."""
    return ag.concat(map(atleast_3d, arrays), 2)


def vsplit(x: Tensor, sections: Sections) -> list[Tensor]:
    """`split` along the first axis."""
    return split(x, sections, 0)


def hsplit(x: Tensor, sections: Sections) -> list[Tensor]:
    """`split` along the second axis, or along a vector."""
    return split(x, sections, 1 if ndim(x) > 1 else 0)


def dsplit(x: Tensor, sections: Sections) -> list[Tensor]:
    """`split` along the third axis."""
    return split(x, sections, 2)


def rot90(m: Tensor, k: int = 1, axes: Sequence[int] = (0, 1)) -> Tensor:
    """A view turned `k` times from the first of two axes towards the second."""
    first, second = axes
    ag.flip(m, axes)  # Checks the axes, whatever `k` is.
    flipped = ag.flip(m, [(), (second,), axes, (first,)][k % 4])
    return flipped.swapaxes(first, second) if k % 2 else flipped


def diagflat(v: Tensor, k: int = 0) -> Tensor:
    """The matrix with the flattened `v` on diagonal `k`."""
    return ag.diag(ag.ravel(v), k)


def resize(a: Tensor, new_shape: int | Sequence[int]) -> Tensor:
    """A tensor filled with the elements of `a` in row-major order, over and over."""
    flat = ag.ravel(a)
    if flat.size == 0:
        return ag.zeros(new_shape, flat.dtype, device=flat.device)
    count = ag.broadcast_to(flat[0], new_shape).size
    return ag.tile(flat, -(-count // flat.size))[:count].reshape(new_shape)


def _lines(x: object, axis: int | None) -> tuple[Tensor, int]:
    """The tensor, flattened if there is no axis, and the axis counted from the front."""
    tensor = ag.asarray(x)
    if axis is None:
        return tensor.ravel(), 0
    tensor.swapaxes(axis, axis)  # Checks the axis.
    return tensor, axis % tensor.ndim


def delete(arr: Tensor, obj: Any, axis: int | None = None) -> Tensor:
    """A copy without the slices that `obj` indexes."""
    x, axis = _lines(arr, axis)
    before = (slice(None),) * axis
    if type(obj) is int and -x.shape[axis] <= obj < x.shape[axis]:
        return ag.concat(
            [x[(*before, slice(obj))], x[(*before, slice(obj + 1 or x.shape[axis], None))]], axis
        )
    kept = ag.ones(x.shape[axis], ag.bool, device=x.device)
    kept[list(obj) if isinstance(obj, tuple) else obj] = False
    return x[(*before, kept)]


def insert(arr: Tensor, obj: Any, values: object, axis: int | None = None) -> Tensor:
    """A copy with `values` before the slices that `obj` indexes."""
    x, axis = _lines(arr, axis)
    length, before = x.shape[axis], (slice(None),) * axis
    places = ag.arange(length)[obj] if isinstance(obj, slice) else ag.asarray(obj)
    places = flatnonzero(places) if places.dtype == ag.bool or places.size == 0 else places
    if ag.any((places < -length) | (places > length)):
        raise IndexError(f"insert: a position is out of range for an axis of length {length}")
    new = ag.asarray(values, x.dtype, device=x.device)
    new = new[(None,) * (x.ndim - new.ndim)]
    if places.size == 1:
        new = ag.moveaxis(new, 0, axis) if places.ndim == 0 else new
        place = operator.index(places.reshape(()))
        middle = ag.broadcast_to(new, (*x.shape[:axis], new.shape[axis], *x.shape[axis + 1 :]))
        return ag.concat(
            [x[(*before, slice(place))], middle, x[(*before, slice(place, None))]], axis
        )
    places = ag.where(places < 0, places + length, places)
    places = places + ag.argsort(ag.argsort(places))
    shape = (*x.shape[:axis], length + places.size, *x.shape[axis + 1 :])
    result, is_old = ag.empty(shape, x.dtype, device=x.device), ag.ones(shape[axis], ag.bool)
    is_old[places] = False
    result[(*before, places)] = new
    result[(*before, is_old)] = x
    return result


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


def choose(a: Tensor, choices: Sequence[Tensor]) -> Tensor:
    """For each element of `a`, that of the choice with its number."""
    which, *options = ag.broadcast_arrays(a, *choices)
    if ag.any(which < 0):
        raise IndexError("choose: the number of a choice must not be negative")
    return ag.take_along_axis(
        ag.stack(options), which.astype(ag.result_type(which, ag.int8))[None], 0
    )[0]


def copyto(dst: Tensor, src: Any, *, where: Any = True) -> None:
    """`dst[...] = src`, but only where `where` holds."""
    dst[...] = src if where is True else ag.where(where, src, ag.copy(dst))


def put(a: Tensor, ind: Tensor, v: Tensor) -> None:
    """Writes `v`, repeated as needed, to positions of the flattened `a`."""
    places, flat = ag.ravel(ind), a.ravel()
    values = ag.ravel(v)
    flat[places] = values if values.size in (1, places.size) else resize(values, places.size)
    if not a.is_contiguous():
        a[...] = flat.reshape(a.shape)


def fill_diagonal(a: Tensor, val: Tensor | complex) -> None:
    """Writes `val`, repeated as needed, to the elements whose coordinates are all equal."""
    diagonal = ag.diagonal(a, axis1=0, axis2=1)
    while diagonal.ndim > 1:
        diagonal = ag.diagonal(diagonal, axis1=0, axis2=1)
    diagonal[...] = resize(ag.asarray(val), diagonal.size) if ndim(val) else val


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


def _bits_along(
    function: Callable[[Tensor, bool], Tensor], a: Tensor, axis: int | None, bitorder: str
) -> Tensor:
    if bitorder not in ("big", "little"):
        raise ValueError(f"bitorder must be 'big' or 'little', not {bitorder!r}")
    x, axis = _lines(a, axis)
    return function(x.swapaxes(axis, -1), bitorder == "little").swapaxes(axis, -1)


def packbits(a: Tensor, axis: int | None = None, bitorder: str = "big") -> Tensor:
    """Each 8 truth values along an axis as one uint8, with zeros after the last."""
    return _bits_along(ag._packbits, a, axis, bitorder)


def unpackbits(a: Tensor, axis: int | None = None, *, bitorder: str = "big") -> Tensor:
    """The inverse of `packbits`."""
    return _bits_along(ag._unpackbits, a, axis, bitorder)
