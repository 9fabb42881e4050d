"""Matrices at the ends of the range, stiff ones, and those that are barely definite."""

import mpmath
import numpy as np
import pytest
import scipy.linalg

import argand.linalg as la
from layouts import assert_same_bits, random_array
from test_linalg import FLOATS, adjoint, assert_close, tame, wide

pytestmark = pytest.mark.parametrize("dtype", FLOATS)


def shifted(x, exponents):
    """x times powers of two, which need not be in range themselves."""
    result = np.ldexp(x.real, exponents).astype(x.dtype)
    if np.iscomplexobj(x):
        result.imag = np.ldexp(x.imag, exponents)
    return result


def whole_numbers(shape, dtype):
    """Well conditioned, below 256, and exact at any scale that leaves 1 representable."""
    return np.round(tame(np.random.default_rng(0), shape, dtype) * 128)


def scalings(n, dtype):
    """The exponents of the rows and of the columns."""
    limits = np.finfo(dtype)
    none, alternating = np.zeros(n, int), (-1) ** np.arange(n)
    least = limits.minexp - limits.nmant
    return {
        "rows apart": (alternating * (limits.maxexp * 2 // 3), none),
        "both apart": (alternating * (limits.maxexp // 2), alternating * (limits.maxexp // 3)),
        "subnormal": (none + least, none),
        "one subnormal column": (none, np.r_[least, none[1:]] + 12),
        "huge": (none + limits.maxexp - 8, none),
    }


@pytest.mark.parametrize("n", [2, 5, 17, 140])
@pytest.mark.parametrize("kind", scalings(2, "float32"))
def test_elimination_at_any_scale(dtype, n, kind):
    rows, columns = scalings(n, dtype)[kind]
    plain = whole_numbers((n, n), dtype)
    a = shifted(plain, rows[:, None] + columns)
    sign, log_modulus = np.linalg.slogdet(wide(plain))
    assert_close(la.slogdet(a).sign, sign, dtype)
    assert_close(la.slogdet(a).logabsdet, log_modulus + np.log(2) * sum(rows + columns), dtype)
    b = whole_numbers((n, n), dtype)[:, :2] / (1 if kind == "subnormal" else 2)
    lower = 40 if kind == "one subnormal column" else 0
    lower *= np.finfo(dtype).maxexp // 128
    x = np.asarray(la.solve(a, shifted(b, rows[:, None] - lower)))
    assert_close(shifted(x, columns[:, None] + lower), np.linalg.solve(wide(plain), b), dtype)


@pytest.mark.parametrize("n", [2, 18])
def test_extreme_matrices_among_others(dtype, n):
    plain = whole_numbers((70, n, n), dtype)
    rows, _ = scalings(n, dtype)["rows apart"]
    extreme = np.isin(np.arange(70), [0, 9, 10, 69])
    exponents = extreme[:, None, None] * rows[:, None]
    a = shifted(plain, exponents)
    assert_close(shifted(np.asarray(la.inv(a)), exponents.mT), np.linalg.inv(wide(plain)), dtype)
    assert_close(la.det(a / 128), np.linalg.det(wide(plain) / 128), dtype)
    assert_same_bits(np.asarray(la.inv(a))[~extreme], np.asarray(la.inv(plain))[~extreme])
    a[10, 1] = a[30, 1] = 0
    with pytest.raises(la.LinAlgError, match=r"\(10,\) is singular"):
        la.inv(a)


@pytest.mark.parametrize("n", [2, 17])
def test_overflow_on_the_way(dtype, n):
    most = np.finfo(dtype).max
    a, b = np.eye(n, dtype=dtype), np.zeros(n, dtype)
    a[:2, :2], b[:2] = [[1, 1], [1, -1]], [most, -most]
    np.testing.assert_allclose(la.solve(a * most, b), np.eye(n)[1], atol=1e-6)
    np.testing.assert_allclose(la.solve(a * 4, b) / most, np.eye(n)[1] / 4, atol=1e-6)
    x = la.solve_triangular(np.tril(a) * 4, b, upper=False)
    np.testing.assert_allclose(x[:2] / most, [0.25, 0.5], rtol=1e-6)


@pytest.mark.parametrize("n", [3, 17])
@pytest.mark.parametrize("kind", ["subnormal", "huge"])
def test_other_solvers_at_any_scale(dtype, n, kind):
    exponent = scalings(n, dtype)[kind][0][0]
    plain = whole_numbers((n, n), dtype)
    a, b = shifted(plain, exponent), plain[::-1, :2]
    for rows in [n, n - 1]:
        expected = np.linalg.lstsq(wide(plain[:rows]), b[:rows])[0]
        assert_close(la.lstsq(a[:rows], shifted(b[:rows], exponent)).solution, expected, dtype)
    for order in [1, 2, "fro"]:
        assert_close(la.cond(a, order), np.linalg.cond(wide(plain), order).real, dtype)
    np.fill_diagonal(plain, 200)
    x = la.solve_triangular(shifted(plain, exponent), shifted(b, exponent), upper=True)
    assert_close(x, scipy.linalg.solve_triangular(wide(plain), b), dtype)


@pytest.mark.parametrize(
    "a",
    [
        np.diag([-1e8, 1]),
        np.diag([-1e30, 1e-3, -20]),
        [[-1e8, 3, 1], [0, 1, 2], [0, 0, -9]],
        [[-1, 0, 0], [5, -1e12, 0], [1, 1e12, 0.5]],
        [[0, 1, 0], [-1, 0, 0], [1, 2, -1e18]],
        [[-1e9, 1], [1, -1]],
    ],
)
def test_expm_keeps_the_slow_modes_of_a_stiff_matrix(dtype, a):
    a = np.array(a, dtype)
    with mpmath.workdps(60):
        expected = np.array(mpmath.expm(mpmath.matrix(a.tolist())).tolist(), complex)
    for result in [la.expm(a), la.expm(np.stack([a * 0, a]))[1]]:
        np.testing.assert_allclose(result, expected, rtol=100 * np.finfo(dtype).eps, atol=1e-30)


@pytest.mark.parametrize("n", [2, 20, 150])
def test_cholesky_refuses_a_pivot_of_rounding_error(dtype, n):
    a = np.eye(n, dtype=dtype)
    for value in [2, *np.random.default_rng(0).uniform(0.1, 100, 20)]:
        a[:: n - 1, :: n - 1] = value
        with pytest.raises(la.LinAlgError, match="not positive definite"):
            la.cholesky(a)


@pytest.mark.parametrize("n", [6, 40])
def test_cholesky_takes_a_barely_definite_or_graded_matrix(dtype, n):
    eps = np.finfo(dtype).eps
    points, scales = np.linspace(0, 1, n), np.logspace(-15, 15, n)
    kernel = np.exp(-(np.subtract.outer(points, points) ** 2) / 99) + 16 * eps * np.eye(n)
    x = wide(random_array(np.random.default_rng(0), (n, 2 * n), dtype))
    for a, scale in [(kernel, np.ones(n)), (x @ adjoint(x), scales)]:
        factor = wide(la.cholesky((a * scale * scale[:, None]).astype(dtype))) / scale[:, None]
        assert_close(factor @ adjoint(factor), a, dtype)
