"""The way to and from the libraries that speak NumPy."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

import argand as ag
from argand.io._reader import Options

_NAMES = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
_NAMES += ["bool", "float16", "float32", "float64", "complex64", "complex128"]

#: The dtypes that both libraries have.
DTYPE_OF_NUMPY: dict[np.dtype[Any], ag.DType] = {np.dtype(n): getattr(ag, n) for n in _NAMES}
NUMPY_OF_DTYPE = {dtype: numpy_dtype for numpy_dtype, dtype in DTYPE_OF_NUMPY.items()}


def to_numpy(tensor: ag.Tensor) -> NDArray[Any]:
    """A row-major array, sharing the tensor's memory if it can. `view` leaves gradients behind."""
    return np.asarray(tensor.view(tensor.dtype).to_device("cpu"), order="C")


def from_numpy(array: NDArray[Any]) -> ag.Tensor:
    """Takes over an array that a file was just read into."""
    if array.dtype == np.bool_:
        array = np.asarray(array.view(np.uint8) != 0)
    return ag.asarray(array.astype(array.dtype.newbyteorder("="), copy=False))


def converted(tensor: ag.Tensor, options: Options) -> ag.Tensor:
    if options.dtype is not None:
        tensor = ag.astype(tensor, options.dtype, copy=False)
    return tensor.to_device(options.device or "cpu")
