"""Gradients of indexing by positions: accurate for an element read many times, and cheap."""

import numpy as np
import pytest

import argand as ag

READS = 62_000
COLD = np.random.default_rng(0).integers(-300, 300, READS)


def hot_where(mask):
    return np.where(mask, -7, COLD)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize(
    "positions",
    [hot_where(np.arange(READS) % 31 == 5).repeat(4), hot_where(np.arange(READS) > 40_000)],
    ids=["periodic", "at the end"],
)
@pytest.mark.parametrize(
    ("shape", "key"),
    [
        ((5000,), lambda i: i),
        ((400_000,), lambda i: i),
        ((400_000, 3), lambda i: i.reshape(-1, 40)),
        ((2, 400_000), lambda i: (slice(None), i)),
        ((700, 2, 600), lambda i: (i, slice(None), i // 2)),
        ((2, 400_000), lambda i: (np.arange(2)[:, None], np.stack([np.arange(i.size), i]))),
    ],
)
def test_one_hot_element_of_a_large_table(shape, key, positions, dtype):
    key = key(positions)
    x = ag.ones(shape, dtype).requires_grad_()
    ag.sum(ag.real(x[key]) * 0.1).backward()
    expected = np.zeros(shape)
    np.add.at(expected, key, float(np.float32(0.1)))
    hottest = np.argmax(expected)
    actual = np.asarray(x.grad)
    np.testing.assert_allclose(actual.flat[hottest], expected.flat[hottest], rtol=1e-7)
    assert np.all(abs(actual - expected) <= 1e-5 * expected)


def test_positions_that_follow_another_axis_and_a_second_derivative():
    positions = ag.asarray(np.stack([COLD, hot_where(COLD > 0)]))

    def gradient(x):
        return ag.grad(lambda t: ag.sum(ag.take_along_axis(t, positions, axis=1) ** 2) / 20)(x)

    curvature = ag.grad(lambda x: ag.sum(gradient(x)))(ag.ones((2, 400_000), ag.float32))
    np.testing.assert_allclose(float(curvature[1, -7]), np.sum(positions[1] == -7) / 10, rtol=2e-7)


def test_a_write_by_positions_copies_nothing_and_is_differentiated():
    x = ag.ones(1 << 20).requires_grad_()
    y = x * 2
    early = y[:4]
    ag.reset_peak_memory()
    before = ag.memory_stats().in_use
    y[[1, 1]] = y[2:4] * 5
    assert ag.memory_stats().peak - before < y.nbytes // 8
    cotangent = ag.ones(1 << 20)
    y.backward(cotangent, retain_graph=True)
    assert (x.grad[:5].tolist(), float(ag.min(cotangent))) == ([2, 0, 2, 12, 2], 1)
    x.grad = None
    ag.sum(early).backward()
    assert x.grad[:5].tolist() == [2, 0, 2, 12, 0]
    with pytest.raises(RuntimeError, match="leaf"):
        x[[0]] = 1
