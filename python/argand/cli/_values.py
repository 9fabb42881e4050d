"""Summing up a file's values, piece by piece."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

import argand as ag


def kind_of(dtype: ag.DType) -> str:
    return next(kind for kind in ("bool", "int", "float", "complex") if kind in dtype.name)


def widened(piece: ag.Tensor) -> NDArray[Any]:
    """The same values, exactly, as 64-bit integers, float64 or complex128."""
    widest = {"bool": ag.int64, "int": ag.int64, "float": ag.float64, "complex": ag.complex128}
    dtype = ag.uint64 if piece.dtype == ag.uint64 else widest[kind_of(piece.dtype)]
    return np.atleast_1d(np.asarray(ag.astype(piece, dtype, copy=False)))


class SumOfSquares:
    """Kept beside a scale, so that it neither overflows nor underflows."""

    def __init__(self) -> None:
        self._scale = 0.0
        self._sum = 0.0

    def add(self, finite: NDArray[Any]) -> None:
        values = np.abs(finite.astype(np.float64, copy=False))
        scale = max(self._scale, float(values.max(initial=0)))
        if scale > 0:
            self._sum *= (self._scale / scale) ** 2
            self._sum += float(np.sum(np.square(values / scale)))
            self._scale = scale

    def root(self, count: int = 1) -> float:
        """The square root of the sum divided by `count`."""
        return self._scale * math.sqrt(self._sum / count)
