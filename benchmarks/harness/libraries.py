"""One face for every library, so that a case is written once."""

import functools
import itertools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Timed = Callable[[], Any]

THREADS = len(os.sched_getaffinity(0))


@functools.lru_cache(maxsize=8)
def _normal(shape: int | tuple[int, ...], dtype: str, seed: int) -> np.ndarray:
    generator = np.random.default_rng(seed)
    values = np.empty(shape, dtype)
    values.real = generator.standard_normal(shape, values.real.dtype)
    if values.dtype.kind == "c":
        values.imag = generator.standard_normal(shape, values.real.dtype)
    return values


class Library:
    """NumPy with SciPy. Also stands for the peers that work on NumPy arrays, such as FFTW."""

    xp: Any = np
    threads = THREADS

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self.folder = folder  # Empty when the case starts, and removed after it.
        self._seeds = itertools.count()

    @property
    def fft(self) -> Any:
        """The FFT namespace. Beside NumPy it is SciPy's, which is given all the threads."""
        if self.xp is not np:
            return self.xp.fft
        import scipy.fft

        return scipy.fft

    def asarray(self, values: np.ndarray) -> Any:
        """A copy that this library owns."""
        return self.xp.asarray(values, copy=True)

    def to_numpy(self, array: Any) -> np.ndarray:
        return np.asarray(array)

    def random(self, shape: int | tuple[int, ...], dtype: str = "complex64") -> Any:
        """Standard normal parts. A case's n-th call gives the same values in every library."""
        return self.asarray(_normal(shape, dtype, next(self._seeds)))

    def call(self, function: Callable[..., Any], *arrays: Any) -> Timed:
        """`function(*arrays)`, to be timed: compiled by JAX, and eager elsewhere."""
        return functools.partial(function, *arrays)

    def fused(self, function: Callable[..., Any], *arrays: Any) -> Timed:
        """As `call`, but Argand runs it inside `fuse`."""
        return self.call(function, *arrays)


class Argand(Library):
    def __init__(self, name: str, folder: Path) -> None:
        import argand

        super().__init__(name, folder)
        self.xp = argand

    def fused(self, function: Callable[..., Any], *arrays: Any) -> Timed:
        return self.call(self.xp.fuse(function), *arrays)


class Torch(Library):
    def __init__(self, name: str, folder: Path) -> None:
        import torch

        if not torch.backends.mkl.is_available():
            raise RuntimeError("this PyTorch lacks MKL, so it is not the peer to beat")
        super().__init__(name, folder)
        self.xp = torch

    def to_numpy(self, array: Any) -> np.ndarray:
        tensor = self.xp.as_tensor(array)
        narrow = tensor.is_floating_point() and tensor.element_size() < 4  # NumPy lacks most.
        return (tensor.float() if narrow else tensor).numpy(force=True)


class Jax(Library):
    def __init__(self, name: str, folder: Path) -> None:
        import jax

        jax.config.update("jax_enable_x64", True)
        jax.config.update("jax_cpu_enable_async_dispatch", False)  # Cheaper calls.
        super().__init__(name, folder)
        self.xp = jax.numpy

    def call(self, function: Callable[..., Any], *arrays: Any) -> Timed:
        import jax

        compiled = jax.jit(function)
        return lambda: jax.block_until_ready(compiled(*arrays))


def open_library(name: str, folder: Path) -> Library:
    return {"argand": Argand, "torch": Torch, "jax": Jax}.get(name, Library)(name, folder)
