"""Summing up a file's values, piece by piece. Importing NumPy would take longer than most runs."""

import math

import argand as ag


def kind_of(dtype: ag.DType) -> str:
    return next(kind for kind in ("bool", "int", "float", "complex") if kind in dtype.name)


def widened(piece: ag.Tensor) -> ag.Tensor:
    """The same values, exactly, as 64-bit integers, float64 or complex128."""
    widest = {"bool": ag.int64, "int": ag.int64, "float": ag.float64, "complex": ag.complex128}
    dtype = ag.uint64 if piece.dtype == ag.uint64 else widest[kind_of(piece.dtype)]
    return ag.astype(piece, dtype, copy=False)


def inexact(wide: ag.Tensor) -> ag.Tensor:
    return ag.astype(wide, ag.float64) if kind_of(wide.dtype) == "int" else wide


def only_finite(values: ag.Tensor) -> ag.Tensor:
    finite = ag.isfinite(values)
    return values if ag.all(finite) else values[finite]


class SumOfSquares:
    """Kept beside a scale, so that it neither overflows nor underflows."""

    def __init__(self) -> None:
        self._scale = 0.0
        self._sum = 0.0

    @ag.fuse
    def add(self, finite: ag.Tensor) -> None:
        values = inexact(finite)
        scale = max(self._scale, float(ag.max(ag.abs(values))) if values.size else 0.0)
        if scale > 0:
            self._sum *= (self._scale / scale) ** 2
            self._sum += float(ag.sum(ag.square(values / scale)))
            self._scale = scale

    def root(self, count: int = 1) -> float:
        """The square root of the sum divided by `count`."""
        return self._scale * math.sqrt(self._sum / count)
