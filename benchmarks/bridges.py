"""Times PyTorch and SciPy programs with and without Argand inside them.

`python benchmarks/bridges.py [torch] [scipy]`, in an environment that has Argand beside them.
"""

import functools
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import argand as ag
from harness.worker import best_seconds


def report(name: str, theirs: float, ours: float) -> None:
    print(
        f"{name:48} {theirs * 1e3:9.2f} ms {ours * 1e3:9.2f} ms {theirs / ours:6.1f}x", flush=True
    )


def optics(xp: Any, phases: Any, field: Any, transfer: Any) -> Any:
    """Phase masks with free space between them, and the intensity at the end."""
    for phase in phases:
        field = xp.fft.ifft2(xp.fft.fft2(field * xp.exp(1j * phase)) * transfer)
    return field.real**2 + field.imag**2


def train(model: Callable[..., Any], shape: tuple[int, ...], layers: int) -> tuple[float, float]:
    """The median time of a step whose loss and optimiser are PyTorch's, and the last loss."""
    import torch

    torch.manual_seed(0)
    phases = [torch.randn(shape[1:], requires_grad=True) for _ in range(layers)]
    field, target = torch.randn(shape, dtype=torch.complex64), torch.rand(shape)
    transfer = torch.exp(1j * torch.randn(shape[1:]))
    optimiser = torch.optim.Adam(phases, lr=0.01)
    times = []
    for _ in range(25):
        start = time.perf_counter()
        optimiser.zero_grad()
        loss = torch.nn.functional.mse_loss(model(phases, field, transfer), target)
        loss.backward()
        optimiser.step()
        times.append(time.perf_counter() - start)
    return statistics.median(times), loss.item()


def time_torch() -> None:
    import torch

    from argand.torch import wrap

    for shape, layers in [((6, 240, 240), 5), ((1, 400, 400), 5), ((8, 256, 256), 1)]:
        theirs, their_loss = train(functools.partial(optics, torch), shape, layers)
        ours, our_loss = train(wrap(functools.partial(optics, ag)), shape, layers)
        np.testing.assert_allclose(our_loss, their_loss, rtol=1e-3)
        report(f"training step {shape}, {layers} masks", theirs, ours)


def time_scipy() -> None:
    import scipy.fft

    from argand import scipy_fft

    cases = [
        ("fft", (512, 1024), "complex64"),
        ("fft", (512, 1000), "complex128"),
        ("rfft", (512, 2048), "float32"),
        ("fft2", (8, 256, 256), "complex64"),
        ("fft2", (8, 256, 256), "complex128"),
        ("fft2", (15, 640, 368), "complex64"),
        ("fft2", (1024, 1024), "complex64"),
        ("rfft2", (1024, 1024), "float64"),
    ]
    for name, shape, dtype in cases:
        x = np.random.default_rng(0).standard_normal(shape).astype(dtype)
        for workers in sorted({1, ag.num_threads()}):
            call = functools.partial(getattr(scipy.fft, name), x, workers=workers)
            expected, theirs = call(), best_seconds(call)
            with scipy.fft.set_backend(scipy_fft):
                assert np.linalg.norm(call() - expected) < 1e-5 * np.linalg.norm(expected)
                report(f"{name} {shape} {dtype}, workers={workers}", theirs, best_seconds(call))


if __name__ == "__main__":
    print(f"{'':48} {'Without':>12} {'With':>12}")
    for library in sys.argv[1:] or ["torch", "scipy"]:
        {"torch": time_torch, "scipy": time_scipy}[library]()
