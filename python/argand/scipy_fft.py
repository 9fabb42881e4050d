"""A back end for `scipy.fft`: `with scipy.fft.set_backend(argand.scipy_fft): ...`.

Argand runs the Fourier transforms of NumPy arrays. Every other call, and every bad one, goes to
SciPy's own back end, so that its result or its error is SciPy's.
"""

import operator
import os
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

import argand as ag
from argand._core import _exchange

__ua_domain__ = "numpy.scipy.fft"

_Transform = Callable[..., ag.Tensor]
_Array = NDArray[Any]

_NUMPY_INPUTS = (np.ndarray, list, tuple)
_CORES = os.cpu_count() or 1


def __ua_function__(  # noqa: N807
    method: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    if found := _TRANSFORMS.get(method.__name__):
        adapter, transform = found
        try:
            return adapter(transform, *args, **kwargs)
        except (IndexError, TypeError, ValueError):
            pass
    # Not `NotImplemented`: as the global back end, this one has taken the place of SciPy's.
    with scipy.fft.set_backend("scipy", only=True):
        return method(*args, **kwargs)


def _along_one(
    transform: _Transform,
    x: Any,
    n: Any = None,
    axis: Any = -1,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
    *,
    plan: Any = None,
) -> _Array:
    return _run(transform, x, n, axis, norm, workers, plan)


def _along_many(
    transform: _Transform,
    x: Any,
    s: Any = None,
    axes: Any = None,
    norm: Any = None,
    overwrite_x: Any = False,
    workers: Any = None,
    *,
    plan: Any = None,
) -> _Array:
    if s is not None and min(s) < 1:
        raise ValueError("for half a spectrum, SciPy reads a length of -1 in its own way")
    if axes is not None and len(axes) == 0:
        raise ValueError("along no axes, SciPy returns its argument")
    return _run(transform, x, s, axes, norm, workers, plan)


def _along_two(
    transform: _Transform, x: Any, s: Any = None, axes: Any = (-2, -1), *args: Any, **kwargs: Any
) -> _Array:
    return _along_many(transform, x, s, axes, *args, **kwargs)


def _run(
    transform: _Transform, x: Any, lengths: Any, axes: Any, norm: Any, workers: Any, plan: Any
) -> _Array:
    if plan is not None or not isinstance(x, _NUMPY_INPUTS):
        raise TypeError("plans, and other libraries' arrays, are SciPy's to handle")
    array = np.asarray(x)
    if array.size == 0 or array.ndim == 0 or array.dtype.kind not in "biufc":
        raise ValueError("there are no samples to transform")
    with _exchange.Threads(_thread_count(workers)):
        tensor = ag.asarray(array, ag.float32 if array.dtype.type is np.float16 else None)
        return np.asarray(transform(tensor, lengths, axes, norm))


def _thread_count(workers: Any) -> int:
    count = operator.index(scipy.fft.get_workers() if workers is None else workers)
    if count == 0 or count < -_CORES:
        raise ValueError("workers is out of range")
    return count if count > 0 else count + 1 + _CORES


_ADAPTERS: dict[str, tuple[Callable[..., _Array], str]] = {
    "": (_along_one, ""),
    "2": (_along_two, "n"),
    "n": (_along_many, "n"),
}
_TRANSFORMS = {
    name + suffix: (adapter, getattr(ag.fft, name + our_suffix))
    for name in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")
    for suffix, (adapter, our_suffix) in _ADAPTERS.items()
}
