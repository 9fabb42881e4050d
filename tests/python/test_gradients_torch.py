"""Random programs have PyTorch's gradients and Hessian-vector products."""

from contextlib import nullcontext

import numpy as np
import pytest

import argand as ag
from layouts import random_array

torch = pytest.importorskip("torch")


def overwrite(xp, a, b):
    c = a + 0 * b
    c[1::2] = b[::2] * 2
    c[:, 0] += a[0]
    c.imag[0] *= b.real[1]
    return c


# Each takes two complex square matrices and gives a third, of a like size.
STEPS = [
    lambda xp, a, b: a * b,
    lambda xp, a, b: a - 0.5j * xp.conj(b),
    lambda xp, a, b: a / (2 + xp.abs(b)),
    lambda xp, a, b: a * xp.exp(1j * b.real),
    lambda xp, a, b: xp.tanh(a / (1 + xp.abs(a))) + b.imag,
    lambda xp, a, b: xp.log(3 + xp.sin(a.real) + 1j * b.imag),
    lambda xp, a, b: xp.sqrt(1 + xp.abs(a) + 1j * xp.cos(b.real)),
    lambda xp, a, b: xp.where(a.real > 0.123, a, b),
    lambda xp, a, b: a.mT + b[1],
    lambda xp, a, b: a - xp.mean(b, axis=1, keepdims=True),
    lambda xp, a, b: a + xp.sum(b * b, axis=0) / len(b),
    lambda xp, a, b: xp.fft.fft2(a, norm="ortho"),
    lambda xp, a, b: xp.fft.irfft(xp.fft.rfft(a.real) * b[0, 0]) + b,
    lambda xp, a, b: a @ b.mH / len(a),
    overwrite,
]


def program(seed):
    rng = np.random.default_rng(seed)
    lines = [(rng.choice(STEPS), *rng.integers(max(i - 2, 0), i + 2, 2)) for i in range(14)]

    def loss(xp, z, x):
        values = [z, x + 1j * x.mT]
        for step, first, second in lines:
            values.append(step(xp, values[first], values[second]))
            values[: max(len(values) - 5, 0)] = [None] * max(len(values) - 5, 0)
        return xp.sum(xp.abs(values[-1] + values[-2] + z) ** 2) + xp.sum(x * x)

    return loss


@pytest.mark.parametrize("size", [4, 64])  # The larger is enough for values to be recomputed.
@pytest.mark.parametrize("seed", range(30))
def test_a_random_program(seed, size):
    rng = np.random.default_rng(seed)
    loss = program(seed)
    inputs, tangents = ([random_array(rng, (size, size), t) for t in "Dd"] for _ in range(2))

    theirs = [torch.tensor(x, requires_grad=True) for x in inputs]
    gradients = torch.autograd.grad(loss(torch, *theirs), theirs, create_graph=True)
    products = torch.autograd.grad(gradients, theirs, [torch.tensor(v) for v in tangents])

    ours = [ag.asarray(x, copy=seed % 3 > 0).requires_grad_() for x in inputs]
    with ag.fuse() if seed % 2 else nullcontext():
        value = loss(ag, *ours)
    value.backward()
    results = [x.grad for x in ours] + list(ag.hvp(lambda *x: loss(ag, *x), inputs, tangents))
    for actual, expected in zip(results, gradients + products, strict=True):
        expected = expected.numpy(force=True)
        assert np.linalg.norm(np.asarray(actual) - expected) <= 1e-11 * np.linalg.norm(expected)
