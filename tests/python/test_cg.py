"""Conjugate gradients, against a direct solve."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import argand as ag
from layouts import random_array

RNG = np.random.default_rng(2)
ROOT = random_array(RNG, (40, 40), complex)
A = ROOT @ ROOT.conj().T / 80 + np.eye(40)
B = random_array(RNG, (40,), complex)
X = np.linalg.solve(A, B)


@pytest.mark.parametrize("a_scale", [1e-25, 1, 1e25])
@pytest.mark.parametrize("x_scale", [1e-10, 1, 1e10])
def test_the_solution_does_not_depend_on_scale(a_scale, x_scale):
    a, b = (a_scale * A).astype("F"), (a_scale * x_scale * B).astype("F")
    x = ag.linalg.cg(a, b)
    assert x.dtype == ag.complex64
    assert np.linalg.norm(np.asarray(x) / x_scale - X) < 1e-4 * np.linalg.norm(X)


def test_any_shape_and_a_real_right_side():
    x = ag.linalg.cg(lambda x: (ag.asarray(A) @ x.reshape(40)).reshape(5, 8), B.real.reshape(5, 8))
    assert_allclose(x.reshape(40), np.linalg.solve(A, B.real), atol=1e-9)
    assert ag.linalg.cg(lambda x: x, np.zeros((0, 2))).shape == (0, 2)
    assert ag.linalg.cg(A, 0 * B).tolist() == [0] * 40


def residuals(**options):
    reports = []
    x = ag.linalg.cg(A, B, callback=lambda *report: reports.append(report), **options)
    assert [iteration for iteration, _ in reports] == list(range(1, len(reports) + 1))
    return np.asarray(x), [residual for _, residual in reports]


def test_progress_a_first_guess_and_a_preconditioner():
    x, history = residuals(maxiter=3, check=False)
    assert history[2:] == pytest.approx([np.linalg.norm(B - A @ x) / np.linalg.norm(B)])
    for options, most in (({"x0": X}, 0), ({"preconditioner": 1e9 * np.linalg.inv(A)}, 1)):
        x, history = residuals(**options)
        assert_allclose(x, X, atol=1e-9)
        assert len(history) == most


@pytest.mark.parametrize(
    ("a", "b", "options", "error", "message"),
    [
        (A, B, {"maxiter": 3}, RuntimeError, "after 3 iterations the relative residual is 0"),
        (A + np.triu(A, 1) * 5, B, {}, (RuntimeError, ValueError), "Hermitian|positive definite"),
        (-A, B, {}, ValueError, "not positive definite"),
        (0 * A, B, {}, ValueError, "not positive definite"),
        (A, B, {"preconditioner": -A}, ValueError, "preconditioner is not positive"),
        (A, B * np.nan, {}, ValueError, "b holds nan"),
        (A[:3], B, {}, ValueError, "must keep the shape"),
        (A, B, {"x0": B[:3]}, ValueError, "x0 has shape"),
        (A, B, {"rtol": -1}, ValueError, "rtol"),
    ],
)
def test_failure_is_clear(a, b, options, error, message):
    with pytest.raises(error, match=message):
        ag.linalg.cg(a, b, **options)


def reconstruct(maps, weight, data, **options):
    damping = ag.exp(weight)

    def normal(x):
        coils = ag.fft.ifft(ag.fft.fft(maps * x) * (ag.arange(x.size) % 2))
        return ag.sum(ag.conj(maps) * coils, axis=0) + damping * x

    return ag.linalg.cg(normal, data, **options)


def test_gradients_reach_what_the_operator_closes_over():
    assert ag.gradcheck(lambda *inputs: reconstruct(*inputs, rtol=1e-14), ROOT[:2, :6], 0.3, B[:6])


def test_memory_does_not_grow_with_the_iterations():
    maps, data = (ag.asarray(random_array(RNG, s, complex), copy=True) for s in ((2, 4096), 4096))

    def peak(count):
        ag.reset_peak_memory()
        before = ag.memory_stats().in_use
        options = {"rtol": 0, "maxiter": count, "check": False}
        ag.grad(lambda maps: ag.sum(ag.abs2(reconstruct(maps, -6.0, data, **options))))(maps)
        return ag.memory_stats().peak - before

    few = peak(5)
    assert peak(100) < few + data.nbytes  # A worker may or may not take a tile of scratch.


def test_an_operator_that_changed_before_backward_is_refused():
    diagonal, b = ag.ones(3), ag.ones(3).requires_grad_()
    x = ag.linalg.cg(lambda x: diagonal * x, b)
    diagonal *= 2
    with pytest.raises(RuntimeError, match="cg: .*called it again"):
        ag.sum(x).backward()
