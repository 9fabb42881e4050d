"""NumPy's ways of making indices and grids."""

import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from argand import _core as ag
from argand._core import DType, Tensor, atleast_1d

__all__ = [
    "c_",
    "diag_indices",
    "diag_indices_from",
    "fromfunction",
    "indices",
    "mgrid",
    "ndenumerate",
    "ndindex",
    "ogrid",
    "r_",
    "s_",
    "tri",
    "tril_indices",
    "tril_indices_from",
    "triu_indices",
    "triu_indices_from",
]

Indices = tuple[Tensor, ...]


def tri(
    N: int, M: int | None = None, k: int = 0, dtype: DType = ag.float64, *, device: str = "cpu"
) -> Tensor:
    """Ones on and below diagonal `k`, and zeros above."""
    return ag._tri(N, N if M is None else M, k, device).astype(dtype, copy=False)


def tril_indices(n: int, k: int = 0, m: int | None = None) -> Indices:
    """The rows and columns of the elements on and below diagonal `k`."""
    return ag.nonzero(tri(n, m, k, ag.bool))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> Indices:
    """The rows and columns of the elements on and above diagonal `k`."""
    return ag.nonzero(~tri(n, m, k - 1, ag.bool))


def tril_indices_from(arr: Tensor, k: int = 0) -> Indices:
    """`tril_indices` for the shape of a matrix."""
    rows, columns = arr.shape
    return tril_indices(rows, k, columns)


def triu_indices_from(arr: Tensor, k: int = 0) -> Indices:
    """`triu_indices` for the shape of a matrix."""
    rows, columns = arr.shape
    return triu_indices(rows, k, columns)


def diag_indices(n: int, ndim: int = 2) -> Indices:
    """The coordinates of the main diagonal."""
    return (ag.arange(n),) * ndim


def diag_indices_from(arr: Tensor) -> Indices:
    """`diag_indices` for a tensor whose axes have one length."""
    if arr.ndim < 2 or len(set(arr.shape)) > 1:
        raise ValueError(f"diag_indices_from: shape {arr.shape} is not square")
    return diag_indices(len(arr), arr.ndim)


def _lengths(shape: Any) -> Sequence[int]:
    return shape if isinstance(shape, Sequence) else atleast_1d(shape).tolist()


def _grid(vectors: Sequence[Tensor], sparse: bool) -> Any:
    dtype = ag.result_type(*vectors)
    grids = ag.meshgrid(*(v.astype(dtype) for v in vectors), indexing="ij", sparse=True)
    return grids if sparse else ag.stack(ag.broadcast_arrays(*grids))


def indices(dimensions: Sequence[int], dtype: DType = ag.int64, sparse: bool = False) -> Any:
    """The coordinates of each element of a shape, stacked along a first axis unless `sparse`."""
    if sparse:
        return _grid([ag.arange(n, dtype=dtype) for n in dimensions], True)
    return ag._indices(dimensions, dtype)


def fromfunction(
    function: Callable[..., Any], shape: Sequence[int], *, dtype: DType = ag.float64, **kwargs: Any
) -> Any:
    """`function` of the coordinates of each element."""
    return function(*ag.unstack(ag._indices(shape, dtype)), **kwargs)


def ndindex(*shape: Any) -> Iterator[tuple[int, ...]]:
    """Each index of a shape, in row-major order."""
    lengths = _lengths(shape[0]) if len(shape) == 1 else shape
    return itertools.product(*(range(operator.index(n)) for n in lengths))


def ndenumerate(arr: Tensor) -> Iterator[tuple[tuple[int, ...], Tensor]]:
    """Each index and its element, in row-major order."""
    x = ag.asarray(arr)
    return zip(ndindex(x.shape), x.ravel())


def _span(item: Any) -> Tensor:
    """A slice's values. An imaginary step is a number of them, which then reach the stop."""
    if not isinstance(item, slice):
        return atleast_1d(item)
    start, step = item.start or 0, 1 if item.step is None else item.step
    if isinstance(step, complex):
        return ag.linspace(start, item.stop, math.floor(abs(step)))
    return ag.arange(start, item.stop, step)


class Subscripted:
    """A function that is called with square brackets, so that it can be given slices."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._function = function

    def __getitem__(self, key: Any) -> Any:
        return self._function(key)


def _spans(key: Any) -> list[Tensor]:
    return [_span(item) for item in (key if isinstance(key, tuple) else (key,))]


def _joined(key: Any) -> Tensor:
    """Numbers take the dtype of the tensors beside them."""
    items, spans = key if isinstance(key, tuple) else (key,), _spans(key)
    dtype = ag.result_type(
        *(i if isinstance(i, int | float | complex) else s for i, s in zip(items, spans))
    )
    return ag.concat([span.astype(dtype, copy=False) for span in spans])


def _side_by_side(key: Any) -> Tensor:
    """Joins along the last axis. A vector is a column."""
    return ag.concat([span[:, None] if span.ndim == 1 else span for span in _spans(key)], -1)


#: The stacked coordinates of a grid, as in `mgrid[:3, 0:1:5j]`. An imaginary step is a count.
mgrid = Subscripted(lambda key: _grid(_spans(key), False) if isinstance(key, tuple) else _span(key))
#: As `mgrid`, but a vector for each axis, left to be broadcast.
ogrid = Subscripted(lambda key: _grid(_spans(key), True) if isinstance(key, tuple) else _span(key))
#: Joins numbers, tensors and ranges along the first axis, as in `r_[0, x, 1:4]`.
r_ = Subscripted(_joined)
#: As `r_`, along the last axis. A vector is a column.
c_ = Subscripted(_side_by_side)
#: An index as a value: `s_[1::2]` is `slice(1, None, 2)`.
s_ = Subscripted(lambda key: key)
