"""Pairs of ops that a fused program runs as one instruction give the same values as eagerly."""

import itertools

import numpy as np
import pytest

import argand as ag
from test_special_values import assert_matches, assorted

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # From NumPy.

PRECISIONS = [("float32", "complex64"), ("float64", "complex128")]


def reused(a, b, c):
    product = b * c
    return (a + product) * product


def assert_fuses_exactly(function, dtypes):
    values = [
        np.random.default_rng(i).permutation(assorted(d, i))[:2000] for i, d in enumerate(dtypes)
    ]
    tensors = [ag.asarray(x, copy=True) for x in values]
    fused, eager = ag.fuse(function)(*tensors), function(*tensors)
    assert_matches(np.asarray(fused), np.asarray(eager), values)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize(
    "function",
    [
        lambda a, b, c: a + b * c,
        lambda a, b, c: b * c + a,
        lambda a, b, c: a - b * c,
        lambda a, b, c: b * c - a,
        lambda a, b, c: 1.5 - a * (0.5j + b * (c - 0.1 * a)),
        reused,
    ],
)
def test_sum_with_a_product(function, precision):
    for dtypes in itertools.product(precision, repeat=3):
        assert_fuses_exactly(function, dtypes)


@pytest.mark.parametrize("dtype", [*PRECISIONS[0], *PRECISIONS[1]])
@pytest.mark.parametrize("factor", [1j, -1j, 0.3j, 0j, 1e30j, 0.5 + 1j, 2.0])
def test_exponential_of_a_product(factor, dtype):
    assert_fuses_exactly(lambda x: ag.exp(factor * x), [dtype])
    assert_fuses_exactly(lambda x: ag.exp(x * factor), [dtype])


def test_merged_op_whose_result_is_overwritten():
    x, y, z = (ag.asarray(np.arange(5000.0) * k, copy=True) for k in (1, 2, 3))
    with ag.fuse():
        x += 2 * y
        x[...] = z
    np.testing.assert_array_equal(np.asarray(x), np.arange(5000.0) * 3)
    np.testing.assert_array_equal(np.asarray(y), np.arange(5000.0) * 2)
