"""Programs whose gradient must be right, NaN or an error, but never finite and wrong."""

import numpy as np
import pytest

import argand as ag


def test_checkpoint_notices_a_replay_that_only_permutes():
    shift = [1]
    y = ag.checkpoint(lambda t: ag.roll(t, shift[0]))(ag.arange(1.0, 301).requires_grad_())
    shift[0] = 3
    with pytest.raises(RuntimeError, match="other results"):
        y[10].backward()


def from_svd(a):
    u, s, vh = ag.linalg.svd(a, full_matrices=False)
    return ag.sum((u * s) @ vh)


def from_eigh(a):
    w, v = ag.linalg.eigh(a)
    return ag.sum((v * w) @ v.T)


@pytest.mark.parametrize(
    ("loss", "matrix"),
    [
        (from_svd, np.diag([1.0, 0, 0])),
        (from_svd, np.eye(3, 2) * [1, 0]),
        (from_eigh, np.diag([1.0, 0, 0])),
    ],
)
def test_repeated_zero_values_are_not_quietly_dropped(loss, matrix):
    gradient = np.asarray(ag.grad(loss)(ag.asarray(matrix)))
    assert np.all(np.isnan(gradient) | np.isclose(gradient, 1))


def test_a_gradient_flows_through_a_view_of_the_parts():
    as_real = ag.grad(lambda z: ag.sum(z.view(ag.float64) ** 2))(ag.asarray([3 + 1j]))
    as_complex = ag.grad(lambda x: ag.sum(ag.abs2(x.view(ag.complex128))))(ag.asarray([3.0, 1.0]))
    assert (as_real.tolist(), as_complex.tolist()) == ([6 + 2j], [6, 2])


def test_numpy_cannot_write_behind_the_graph():
    y = ag.ones(3).requires_grad_() * 2
    with pytest.raises(ValueError, match="has a gradient"):
        np.multiply(y, 3, out=y)
