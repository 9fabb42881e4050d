"""The transforms' derivatives, against finite differences."""

import numpy as np
import pytest

import argand as ag
from layouts import random_array

FAMILIES = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]


def slope(function, x, direction, step=1e-5):
    ahead, behind = (function(ag.asarray(x + sign * step * direction)).item() for sign in (1, -1))
    return (ahead - behind) / (2 * step)


def check_two_orders(transform, x):
    rng = np.random.default_rng(0)
    y = np.asarray(transform(ag.asarray(x)))
    offset = ag.asarray(random_array(rng, y.shape, y.dtype))
    weights = ag.asarray(random_array(rng, x.shape, x.dtype))

    def loss(x):
        return ag.sum(ag.abs2(transform(x) + offset) ** 2)

    def loss_of_gradient(x):
        return ag.sum(ag.real(ag.grad(loss)(x) * weights))

    for function in (loss, loss_of_gradient):
        gradient = np.asarray(ag.grad(function)(ag.asarray(x)))
        assert (gradient.shape, gradient.dtype) == (x.shape, x.dtype)
        direction = random_array(rng, x.shape, x.dtype)
        difference = np.vdot(gradient, direction).real - slope(function, x, direction)
        assert abs(difference) < 1e-7 * np.linalg.norm(gradient)


@pytest.mark.parametrize("centered", [False, True])
@pytest.mark.parametrize(
    ("s", "axes", "norm"),
    [
        (None, [2], "backward"),
        (None, [2, 1], "ortho"),
        ([7], [1], "forward"),
        ([9], [2], "ortho"),
        ([5, 2, 8], [0, 1, 2], "backward"),
        ([3, 1], [2, 0], "forward"),
    ],
)
@pytest.mark.parametrize("family", FAMILIES)
def test_transforms(family, s, axes, norm, centered):
    dtypes = ["float64"] if family in ("rfft", "ihfft") else ["float64", "complex128"]
    for dtype in dtypes:
        x = random_array(np.random.default_rng(1), (3, 4, 5), dtype)
        check_two_orders(
            lambda x: getattr(ag.fft, family + "n")(x, s, axes, norm, centered=centered), x
        )


@pytest.mark.parametrize("shift", [ag.fft.fftshift, ag.fft.ifftshift])
def test_shifts(shift):
    check_two_orders(shift, random_array(np.random.default_rng(2), (3, 4, 5), "complex128"))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("shape", "dtype"), [((0, 6), "float32"), ((2, 6), "bfloat16")])
def test_a_gradient_has_its_inputs_shape_and_dtype(family, shape, dtype):
    x = ag.ones(shape, dtype)
    gradient = ag.grad(lambda x: ag.sum(ag.abs2(getattr(ag.fft, family)(x))))(x)
    assert (gradient.shape, gradient.dtype) == (x.shape, x.dtype)
