"""Going through a tensor of any size in bounded memory."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any, Protocol

import argand as ag

PIECE_VALUES = 1 << 20

PieceIndex = tuple[int | slice, ...]


class Sliceable(Protocol):
    """A tensor in memory or in a file."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> ag.DType: ...
    def __getitem__(self, index: Any, /) -> ag.Tensor: ...


def pieces(shape: tuple[int, ...], *, column_major: bool = False) -> Iterator[PieceIndex]:
    """Indices of consecutive runs of at most `PIECE_VALUES` that together cover `shape`."""
    if column_major:
        yield from (index[::-1] for index in pieces(shape[::-1]))
    elif math.prod(shape) > PIECE_VALUES:
        axis = next(a for a in range(len(shape)) if math.prod(shape[a + 1 :]) <= PIECE_VALUES)
        step = PIECE_VALUES // math.prod(shape[axis + 1 :])
        rest = (slice(None),) * (len(shape) - axis - 1)
        for leading in itertools.product(*map(range, shape[:axis])):
            for start in range(0, shape[axis], step):
                yield (*leading, slice(start, min(start + step, shape[axis])), *rest)
    elif 0 not in shape:
        yield (slice(None),) * len(shape)


def is_column_major(tensor: Sliceable) -> bool:
    """Whether it is in a file whose first axis is the fastest."""
    return getattr(tensor, "column_major", False)


def boxes(shape: tuple[int, ...], *column_major: bool) -> Iterator[tuple[slice, ...]]:
    """Slices of at most `PIECE_VALUES` that cover `shape`, for several files at once.

    Each is long along the fastest axes of every file, given by whether it is column-major. Runs of
    one order would lie scattered all through a file of the other.
    """
    if 0 in shape:
        return
    first_axes, last_axes = range(len(shape)), range(len(shape))[::-1]
    extent = [1] * len(shape)
    for axes, budget in (
        (first_axes if any(column_major) else last_axes, math.isqrt(PIECE_VALUES)),
        (first_axes if all(column_major) else last_axes, PIECE_VALUES),
    ):
        for axis in axes:
            extent[axis] = min(shape[axis], budget // (math.prod(extent) // extent[axis]))
            if extent[axis] < shape[axis]:
                break
    ranges = [
        [slice(start, min(start + step, length)) for start in range(0, length, step)]
        for length, step in zip(shape, extent, strict=True)
    ]
    yield from itertools.product(*ranges)
