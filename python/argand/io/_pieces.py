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
