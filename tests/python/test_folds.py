"""Products and NaN-skipping extremes, which reduce in one pass unless a gradient is recorded."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

import argand as ag

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # From NumPy, the oracle.

SHAPES = [(1, 1), (3, 2), (5, 7), (70, 3), (2, 300), (9, 130), (700, 37), (3, 5, 2500)]


def reductions(shape):
    for count in range(1, len(shape) + 1):
        yield from itertools.combinations(range(len(shape)), count)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_product_takes_each_factor_once(shape, dtype):
    """The factors are units but for a few, so that every order gives the same bits."""
    rng = np.random.default_rng(0)
    x = rng.choice([1, -1, 1j, -1j] if "complex" in dtype else [1, -1], shape).astype(dtype)
    x.flat[rng.integers(x.size, size=9)] *= 2 + 1j if "complex" in dtype else 3
    for axes, view in itertools.product(reductions(shape), [x, x.T, x[::-1, ::2]]):
        np.testing.assert_array_equal(ag.prod(view, axes), view.prod(axes), strict=True)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_product_keeps_infinities_and_range(dtype):
    large = 1.15 * math.sqrt(np.finfo(dtype).max) * np.exp(0.39j)
    z = ag.asarray([[complex(math.inf, math.inf), 1], [large, large], [1j, 2]], dtype)
    np.testing.assert_array_equal(ag.prod(z, 1), z[:, 0] * z[:, 1])
    assert ag.isinf(ag.prod(z[0])) and ag.isfinite(ag.prod(z[1]))


@pytest.mark.parametrize("factors", [[1e200, 1e-200] * 3, [1e-120, 1e100] * 3, [10.0] * 400 + [0]])
def test_product_whose_lanes_leave_the_range(factors):
    expected = float(math.prod(map(Fraction, factors)))
    np.testing.assert_allclose(ag.prod(factors), expected, rtol=1e-14)
    np.testing.assert_allclose(ag.prod([factors] * 2, 1), [expected] * 2, rtol=1e-14)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("name", ["nanmax", "nanmin"])
@pytest.mark.parametrize("records", [False, True])
def test_extremes_skip_nans(records, name, dtype):
    rng = np.random.default_rng(1)
    for shape, share in itertools.product(SHAPES, [0.1, 0.97, 1]):
        x = rng.choice([-np.inf, np.inf, *rng.standard_normal(500)], shape).astype(dtype)
        x[rng.random(shape) < share] = np.nan
        tensor = ag.asarray(x, copy=True).requires_grad_(records)
        for axes in reductions(shape):
            got = getattr(ag, name)(tensor, axes).detach()
            np.testing.assert_array_equal(got, getattr(np, name)(x, axes), strict=True)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float32"])
@pytest.mark.parametrize("name", ["sum", "prod", "max", "min"])
def test_initial_is_one_more_term(name, dtype):
    x = np.arange(6).reshape(2, 3).astype(dtype)
    for values, axis in itertools.product([x, x[:0]], [None, 0, 1]):
        expected = getattr(np, name)(values, axis, initial=2, keepdims=True)
        got = getattr(ag.asarray(values), name)(axis, initial=2, keepdims=True)
        np.testing.assert_array_equal(got, expected, strict=True)


def test_initial_is_one_real_value_for_real_terms():
    with pytest.raises(ValueError, match="one value"):
        ag.sum([1.0], initial=[1, 2])
    for initial in (1j, ag.asarray(1j)):
        with pytest.raises(TypeError):
            ag.sum([1.0], initial=initial)
