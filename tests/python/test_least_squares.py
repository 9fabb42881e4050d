"""Least squares and pseudoinverses against NumPy."""

import pickle

import numpy as np
import pytest

import argand as ag
import argand.linalg as la
from layouts import random_array, scrambled
from test_linalg import FLOATS, assert_close, wide

pytestmark = pytest.mark.parametrize("dtype", FLOATS)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    ("m", "n", "rank"), [(9, 4, 4), (4, 9, 4), (5, 5, 5), (9, 4, 2), (4, 9, 2), (300, 20, 20)]
)
@pytest.mark.parametrize("columns", [(), (2,), (30,)])
def test_pinv_and_lstsq(rng, dtype, m, n, rank, columns):
    left, right = (np.linalg.qr(wide(random_array(rng, (k, rank), dtype))).Q for k in (m, n))
    a = (left * np.linspace(1, 3, rank) @ right.T).astype(dtype)
    b = random_array(rng, (m, *columns), dtype)
    assert_close(la.pinv(a), np.linalg.pinv(wide(a), rtol=1e-5), dtype)
    result = la.lstsq(a, b)
    for actual, expected in zip(result, np.linalg.lstsq(wide(a), wide(b), 1e-5), strict=True):
        assert_close(actual, expected, dtype)
    assert_close(la.lstsq(np.stack([a, 2 * a]), b).solution[1] * 2, wide(result.solution), dtype)


@pytest.mark.parametrize("shape", [(30, 20), (20, 20), (20, 30)])
def test_singular_values_that_lstsq_defers(rng, dtype, shape):
    a, b = ag.asarray(random_array(rng, shape, dtype), copy=True), np.ones(shape[0], dtype)
    expected = np.linalg.svdvals(wide(a))
    result = la.lstsq(a, b)
    a[...] = 0
    assert isinstance(result, la.LstsqResult) and result[3] is result.singular_values
    copies = pickle.loads(pickle.dumps(result)), result._replace(rank=0), result[1:], [*result]
    for each in result, *copies, result + (), () + result:  # noqa: RUF005
        assert_close(each[-1], expected, dtype)
    assert repr(result) == repr(copies[0])


@pytest.mark.parametrize("least", [0.3, 0.9, 1.1, 3, 100])
def test_lstsq_finds_the_rank_near_its_cutoff(rng, dtype, least):
    left, right = (np.linalg.qr(wide(random_array(rng, (k, 12), dtype))).Q for k in (20, 12))
    a = (left * np.r_[1, [0.1] * 10, least / 1000] @ right).astype(dtype)
    assert la.lstsq(a, np.ones(20, dtype), 1e-3).rank == 11 + (least > 1)


@pytest.mark.parametrize("shape", [(2, 4099, 17), (40001, 3), (1111, 66)])
def test_very_tall_matrices(rng, dtype, shape):
    a = random_array(rng, shape, dtype)
    b = random_array(rng, (*shape[:-1], 2), dtype) + a[..., :2]
    solution = np.linalg.pinv(wide(a)) @ b
    result = la.lstsq(scrambled(rng, a), b)
    assert_close(result.solution, solution, dtype)
    assert_close(result.residuals, (abs(b - wide(a) @ solution) ** 2).sum(-2), dtype)
    assert_close(la.svdvals(a.mT), np.linalg.svdvals(wide(a)), dtype)
    q, r = la.qr(a)
    assert_close(wide(q) @ wide(r), a, dtype)
