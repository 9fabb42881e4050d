"""Convolution, resampling and the non-uniform FFT, against the CPU's."""

import numpy as np
import pytest
from comparing import assert_agrees, fetched, sent

import argand as ag
from layouts import random_array

functional = ag.nn.functional
rng = np.random.default_rng(10)

# The input, the weights, and the options.
CONVOLUTIONS = [
    ((2, 3, 30), (4, 3, 7), {"stride": 3, "padding": 4}),
    ((2, 4, 9, 8), (6, 2, 3, 2), {"dilation": (2, 3), "padding": (1, 2), "groups": 2}),
    ((3, 8, 7, 9), (18, 4, 3, 3), {"stride": (2, 1), "dilation": (2, 1), "groups": 2}),
    ((1, 2, 5, 4, 6), (2, 1, 2, 3, 2), {"stride": (1, 2, 4), "padding": 1, "groups": 2}),
]


@pytest.mark.parametrize(("x", "w", "options"), CONVOLUTIONS)
def test_convolutions_and_both_transposes(x, w, options):
    convolve = getattr(functional, f"conv{len(x) - 2}d")

    def work(x, w, bias):
        y = convolve(x.requires_grad_(), w.requires_grad_(), bias, **options)
        y.backward(y.detach())
        return y, x.grad, w.grad

    arrays = (random_array(rng, shape, np.complex64) for shape in (x, w, w[:1]))
    assert_agrees(work, *arrays, epsilons=16)


def test_a_convolution_whose_patches_are_cut_in_pieces():
    def work(x, w):
        y = functional.conv1d(x.requires_grad_(), w.requires_grad_(), dilation=2)
        y.backward(y.detach())
        return y, x.grad, w.grad

    x, w = (random_array(rng, shape, np.complex128) for shape in [(2, 1, 6160), (2, 1, 2048)])
    assert_agrees(work, x, w, epsilons=64)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_pooling_and_interpolation(dtype):
    x = random_array(rng, (2, 3, 7, 9), dtype)
    x[0, 0, :3] = 1  # Ties.
    assert_agrees(
        lambda x: functional.max_pool2d(x, 3, 2, 1, dilation=(1, 2), return_indices=True), x
    )
    assert_agrees(lambda x: functional.avg_pool2d(x, (2, 3), padding=1), x, epsilons=4)
    assert_agrees(lambda x: functional.interpolate(x, (5, 14), mode="bicubic"), x, epsilons=8)
    x[1, 1, 4, 4] = np.nan
    assert_agrees(lambda x: functional.max_pool1d(x[1], 2), x)


@pytest.mark.parametrize("mode", ["nearest", "bilinear", "bicubic"])
@pytest.mark.parametrize("padding_mode", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("align_corners", [False, True])
def test_grid_sample_and_its_gradients(mode, padding_mode, align_corners):
    def work(x, grid):
        options = {"mode": mode, "padding_mode": padding_mode, "align_corners": align_corners}
        y = functional.grid_sample(x.requires_grad_(), grid.requires_grad_(), **options)
        y.backward(y.detach())
        return y, x.grad, grid.grad

    grid = rng.uniform(-1.6, 1.6, (2, 4, 5, 2)).astype(np.float32)
    assert_agrees(work, random_array(rng, (2, 3, 6, 7), np.complex64), grid, epsilons=8)


@pytest.mark.parametrize(
    ("shape", "dtype"), [((20,), "complex128"), ((6, 9), "complex64"), ((4, 3, 5), "complex64")]
)
def test_nufft_and_its_adjoint(shape, dtype):
    points = rng.uniform(-10, 10, (150, len(shape)))
    points[:3] = np.array([[-np.pi], [np.pi], [1e30]])
    image, values = random_array(rng, (2, *shape), dtype), random_array(rng, (2, 150), dtype)

    def work(image, values, points):
        return ag.fft.nufft(image, points), ag.fft.nufft_adjoint(values, points, shape)

    assert_agrees(work, image, values, points, epsilons=200)


def test_points_that_crowd_together_are_summed_accurately():
    values, points = np.full(20_000, 0.1 + 0.3j), np.full((20_000, 1), 0.7)
    found = fetched(ag.fft.nufft_adjoint(sent(values), sent(points), (8,), eps=1e-14))
    expected = 20_000 * values[0] * np.exp(0.7j * np.arange(-4, 4))
    np.testing.assert_allclose(found, expected, rtol=5e-14)
