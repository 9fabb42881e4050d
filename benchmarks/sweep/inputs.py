"""The inputs that the table's calls name. Every library gets the same values and strides."""

import functools
import math
from typing import Any

import numpy as np

from harness import Library

SIZES = ("tiny", "cache", "memory")
LAYOUTS = ("contiguous", "sliced", "transposed")

# The shape of x at each size. Work that is bound by arithmetic gets less, to keep the sweep short.
SHAPES = {
    "view": [(3, 6)],
    "cheap": [(3, 6), (150, 210), (1500, 2100)],
    "costly": [(3, 6), (60, 110), (450, 630)],
    "transform": [(3, 6), (96, 160), (840, 1200)],
    "matrix": [(4, 4), (44, 44), (280, 280)],
    "eigenvalues": [(4, 4), (36, 36), (150, 150)],
    "layer": [(4, 4), (36, 44), (260, 300)],
}


@functools.cache
def _normals() -> np.ndarray:
    return np.random.default_rng(0).standard_normal(1 << 23, np.float32)


def _values(name: str, rows: int, columns: int, dtype: np.dtype) -> np.ndarray:
    count = rows * columns
    side = math.isqrt(count)

    def normal(*shape: int) -> np.ndarray:
        parts = _normals()[ord(name) :][: math.prod(shape) * (2 if dtype.kind == "c" else 1)]
        return parts.astype(np.finfo(dtype).dtype).view(dtype).reshape(shape)

    def below(limit: int, *shape: int) -> np.ndarray:
        return np.random.default_rng(ord(name)).integers(limit, size=shape)

    # No product makes it, since NumPy's BLAS threads would spin on through the next timings.
    def definite(b: np.ndarray) -> np.ndarray:
        return (b + b.conj().T) / (8 * side**0.5) + np.eye(rows, dtype=dtype)

    return {
        **dict.fromkeys("xyb", lambda: normal(rows, columns)),
        **dict.fromkeys("vw", lambda: normal(count)),
        "c": lambda: normal(rows // 3, 6, columns // 2),
        "e": lambda: normal(count // 3, 3),
        "s": lambda: normal(side),  # Its outer product is as large as x,
        "q": lambda: normal(math.isqrt(side), math.isqrt(side)),  # and so is this one's kron.
        "u": lambda: normal(rows, columns) / 6,  # Inside (-1, 1).
        "p": lambda: normal(rows, columns) + 7,  # Above 1.
        "z": lambda: normal(rows, columns) / 100 + 1,  # Long products stay in range.
        "a": lambda: normal(rows, rows) / (4 * side**0.5) + np.eye(rows, dtype=dtype),
        "h": lambda: definite(normal(rows, rows)),
        "t": lambda: normal(3 * rows, rows // 2),
        "d": lambda: normal(2, 8, count),  # Batches of channels with one,
        "g": lambda: normal(2, 8, rows, columns),  # two
        "o": lambda: normal(2, 8, 4, rows // 2, columns // 2),  # and three spatial axes,
        "f": lambda: normal(8, 8, 3, 3, 3),  # and filters for them.
        "m": lambda: below(2, rows, columns) == 1,
        "k": lambda: below(1000, rows, columns),
        "i": lambda: below(count, count // 4),  # Indexes v,
        "r": lambda: below(rows, rows),  # either axis of x,
        "j": lambda: below(columns, rows, columns),  # and each row of x.
    }[name]()


NAMES = frozenset("xybvwcesqupzahtdgofmkirjn")


def cotangent(library: Library, result: Any) -> Any:
    values = library.to_numpy(result.detach())
    parts = np.resize(_normals()[: 2 * values.size], (*values.shape, 2))
    chosen = parts.view(np.complex64) if values.dtype.kind == "c" else parts
    return library.asarray(chosen[..., 0].astype(values.dtype))


def named_by(call: str) -> list[str]:
    return sorted(NAMES.intersection(compile(call, call, "exec").co_names))


@functools.lru_cache(maxsize=len(NAMES))
def make(library: Library, name: str, shape: tuple[int, int], dtype: str, layout: str) -> Any:
    """`sliced` takes every other element of the last axis. `transposed` spares second operands."""
    if name == "n":
        return math.prod(shape)
    values = _values(name, *shape, np.dtype(dtype))
    if layout == "sliced":
        return library.asarray(np.repeat(values, 2, -1))[..., ::2]
    if layout == "transposed" and name not in "yb":
        return library.asarray(values.swapaxes(0, -1).copy()).swapaxes(0, -1)
    return library.asarray(values)
