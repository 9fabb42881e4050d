"""Factorisations against NumPy and SciPy, in the lanes, in one panel and in several."""

import os
import threading

import numpy as np
import pytest
import scipy.linalg

import argand as ag
import argand.linalg as la
from layouts import assert_same_bits, random_array, scrambled

FLOATS = ["float32", "float64", "complex64", "complex128"]
SQUARE = [(1, 1), (19, 2, 2), (3, 7, 3, 3), (19, 5, 5), (9, 16, 16), (3, 17, 17), (150, 150)]
RECTANGLES = [
    (1, 1),
    (5, 4, 1),
    (1, 4),
    (2, 3, 5, 3),
    (3, 3, 5),
    (2, 70, 45),
    (140, 150),
    (300, 20),
    (20, 300),
]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=FLOATS)
def dtype(request):
    return np.dtype(request.param)


def wide(x):
    x = np.asarray(x)
    return x.astype(np.result_type(x, np.float64))


def adjoint(x):
    return wide(x).conj().mT


def assert_close(actual, expected, dtype, slack=100):
    """Within `slack` epsilon of the largest expected value."""
    assert np.shape(actual) == np.shape(expected)
    bound = slack * np.finfo(dtype).eps * np.max(abs(np.asarray(expected)), initial=0)
    np.testing.assert_allclose(wide(actual), expected, rtol=0, atol=bound, equal_nan=False)


def assert_orthonormal(q, dtype):
    identity = np.broadcast_to(np.eye(q.shape[-1]), (*q.shape[:-2], q.shape[-1], q.shape[-1]))
    assert_close(adjoint(q) @ wide(q), identity, dtype)


def tame(rng, shape, dtype):
    """Well conditioned, and with rows shuffled so that it needs pivoting."""
    n = shape[-1]
    order = np.argsort(rng.random(shape[:-1]))[..., None]
    a = random_array(rng, shape, dtype) / (6 * n**0.5) + np.eye(n)
    return np.take_along_axis(a, order, -2).astype(dtype)


def definite(rng, shape, dtype):
    a = tame(rng, shape, dtype)
    return (wide(a) @ adjoint(a)).astype(dtype)


def layouts(rng, x):
    return [ag.asarray(x), ag.asarray(np.ascontiguousarray(x.mT)).mT, scrambled(rng, x)]


@pytest.mark.parametrize("shape", SQUARE)
def test_solve_inv_and_det(rng, dtype, shape):
    a = tame(rng, shape, dtype)
    for x, columns in zip(layouts(rng, a), [1, 37, 3], strict=True):
        b = random_array(rng, (*shape[:-1], columns), dtype)
        assert la.solve(x, b).dtype == dtype
        for y in layouts(rng, b):
            assert_close(la.solve(x, y), np.linalg.solve(wide(a), b), dtype)
        assert_close(la.inv(x), np.linalg.inv(wide(a)), dtype)
        assert_close(la.det(x), np.linalg.det(wide(a)), dtype)
        result, expected = la.slogdet(x), np.linalg.slogdet(wide(a))
        assert_close(result.sign, expected.sign, dtype)
        assert_close(result.logabsdet + 1, expected.logabsdet + 1, dtype)


@pytest.mark.parametrize("n", [3, 20])
@pytest.mark.parametrize(
    ("batch", "other"), [((), (4, 5)), ((5,), ()), ((5, 1), (70,)), ((2,), None)]
)
@pytest.mark.parametrize("dtypes", [("float32", "complex64"), ("complex64", "float64")])
def test_solve_broadcasts_and_mixes(rng, n, batch, other, dtypes):
    a = tame(rng, (*batch, n, n), dtypes[0])
    b = random_array(rng, (n,) if other is None else (*other, n, 2), dtypes[1])
    result = la.solve(a, scrambled(rng, b))
    assert result.dtype == np.result_type(*dtypes)
    assert_close(result, np.linalg.solve(wide(a), wide(b)), np.result_type(*dtypes))


@pytest.mark.parametrize("shape", SQUARE)
@pytest.mark.parametrize(("upper", "unit"), [(True, False), (False, False), (True, True)])
def test_solve_triangular_reads_only_its_triangle(rng, dtype, shape, upper, unit):
    n = shape[-1]
    read = (np.triu if upper else np.tril)(np.ones((n, n), bool), int(unit))
    a = random_array(rng, shape, dtype) / (4 * n) + np.eye(n, dtype=dtype) * 2
    meant = np.where(read, wide(a), np.eye(n))
    for x in layouts(rng, np.where(read, a, np.nan)):
        for columns in [1, 40]:
            b = random_array(rng, (*shape[:-1], columns), dtype)
            result = la.solve_triangular(x, b, upper=upper, unit_diagonal=unit)
            assert_close(result, np.linalg.solve(meant, b), dtype)


@pytest.mark.parametrize("shape", SQUARE)
def test_cholesky_reads_only_its_triangle(rng, dtype, shape):
    a = definite(rng, shape, dtype)
    lower = np.tril(np.ones(shape[-2:], bool))
    expected = np.linalg.cholesky(wide(a))
    for x in layouts(rng, np.where(lower, a, np.nan)):
        assert_close(la.cholesky(x), expected, dtype)
        assert_close(la.cholesky(x.mT, upper=True), expected.mT, dtype)


def check_eigh(a, x, dtype, uplo="L"):
    result = la.eigh(x, uplo)
    expected = np.linalg.eigvalsh(wide(a))
    assert_close(result.eigenvalues, expected, dtype)
    assert_close(la.eigvalsh(x, uplo), expected, dtype)
    w, v = map(wide, result)
    assert_orthonormal(v, dtype)
    assert_close(v * w[..., None, :] @ adjoint(v), wide(a), dtype, 200)


@pytest.mark.parametrize("shape", SQUARE)
def test_eigh(rng, dtype, shape):
    a = random_array(rng, shape, dtype)
    a = a + a.conj().mT
    lower = np.tril(np.ones(shape[-2:], bool))
    for x in layouts(rng, np.where(lower, a, np.nan)):
        check_eigh(a, x, dtype)
    check_eigh(a, np.triu(a), dtype, "U")


@pytest.mark.parametrize("n", [2, 3, 7, 16, 40])
def test_eigh_of_awkward_matrices(rng, dtype, n):
    q = np.linalg.qr(wide(random_array(rng, (200 // n, n, n), dtype))).Q
    steps = np.arange(n)
    spectra = [steps // 3, steps == 0, 0.01**steps, 1 + steps * np.finfo(dtype).eps, (-1) ** steps]
    beside = np.eye(n, k=1) + np.eye(n, k=-1)
    plain = [
        np.zeros((n, n)),
        np.eye(n)[::-1],
        np.ones((n, n)),
        beside,
        beside + np.diag(abs(steps - n // 2)),
    ]
    graded = 0.001 ** np.add.outer(steps, steps) * (q + adjoint(q))
    scales = [np.finfo(dtype).tiny * 4, np.finfo(dtype).max / 64]
    for a in [
        *(q * w @ adjoint(q) for w in spectra),
        *plain,
        graded,
        graded[:, ::-1, ::-1],
        *(plain[4] * s for s in scales),
    ]:
        hermitian = ((a + adjoint(a)) / 2).astype(dtype)
        check_eigh(hermitian, hermitian, dtype)


@pytest.mark.parametrize("shape", [*SQUARE[:-1], (130, 130)])
def test_eig(rng, dtype, shape):
    a = random_array(rng, shape, dtype)
    result = la.eig(scrambled(rng, a))
    assert result.eigenvalues.dtype == result.eigenvectors.dtype == np.result_type(dtype, 1j)
    w, v = map(wide, result)
    assert_close(v * w[..., None, :], a @ v, dtype, 400)
    assert_close(np.linalg.norm(v, axis=-2), np.ones(w.shape), dtype)
    assert_close(
        np.sort(abs(wide(la.eigvals(a)))), np.sort(abs(np.linalg.eigvals(wide(a)))), dtype, 400
    )


@pytest.mark.parametrize("shape", RECTANGLES)
@pytest.mark.parametrize("mode", ["reduced", "complete"])
def test_qr_and_svd(rng, dtype, shape, mode):
    a = random_array(rng, shape, dtype)
    x = layouts(rng, a)[2 if mode == "reduced" else 0]
    q, r = result = la.qr(x, mode=mode)
    assert [result.Q.shape, result.R.shape] == [part.shape for part in np.linalg.qr(a, mode)]
    assert_orthonormal(q, dtype)
    assert_close(wide(q) @ np.triu(r), a, dtype)
    assert not np.tril(r, -1).any()
    assert_close(la.qr(x, "r"), wide(r)[..., : min(shape[-2:]), :], dtype)

    u, s, vh = result = la.svd(x, full_matrices=mode == "complete")
    expected = np.linalg.svd(wide(a), mode == "complete")
    assert [result.U.shape, result.Vh.shape] == [expected.U.shape, expected.Vh.shape]
    assert_close(result.S, expected.S, dtype)
    assert_close(la.svdvals(x), expected.S, dtype)
    assert_orthonormal(u, dtype)
    assert_orthonormal(vh.mT, dtype)
    k = s.shape[-1]
    assert_close(wide(u)[..., :k] * wide(s)[..., None, :] @ wide(vh)[..., :k, :], a, dtype)


@pytest.mark.parametrize("shape", [(2, 2), (5, 3), (4, 16), (8, 8), (16, 16), (17, 2), (19, 22)])
def test_qr_and_svd_of_awkward_matrices(rng, dtype, shape):
    m, n = shape
    x = wide(random_array(rng, (40, m, n), dtype))
    u, s, vh = np.linalg.svd(x, full_matrices=False)
    steps, limits = np.arange(min(shape)), np.finfo(dtype)
    spectra = [steps // 3, steps == 0, 0.01**steps, 1 + steps * limits.eps]
    rows, columns = 0.001 ** np.arange(m)[:, None], 0.001 ** np.arange(n)[::-1]
    for given in [
        *(u * s @ vh for s in spectra),
        *(x * scale for scale in [0, rows, columns, rows == 1, limits.tiny * 4, limits.max / 256]),
        np.round(x / 2),
        np.ones_like(x),
        np.eye(m, n)[::-1] * columns + 0 * x,
    ]:
        a = given.astype(dtype)
        q, r = la.qr(a, "complete")
        assert_orthonormal(q, dtype)
        assert_close(wide(q) @ wide(r), a, dtype)
        left, values, right = map(wide, la.svd(a))
        assert (np.diff(values) <= 0).all()
        # Beyond the lanes, the values alone come from another algorithm.
        assert_close(la.svdvals(a), values, dtype, 4 if max(shape) <= 16 else max(shape))
        assert_orthonormal(left, dtype)
        assert_orthonormal(right, dtype)
        assert_close(left[..., steps] * values[:, None] @ right[:, steps], a, dtype)
    assert_close(la.qr(x.astype(dtype)).R, np.linalg.qr(x).R, dtype)


@pytest.mark.parametrize(("n", "scale"), [(37, 1e-17), (37, 5e13), (37, 1e20), (200, 1), (515, 1)])
def test_spectra_by_each_route(rng, n, scale):
    """By sweeps, by divide and conquer, and by LAPACK's drivers for the extreme and the large."""
    dtype = np.dtype("complex64")
    a = random_array(rng, (n, n), dtype) * np.float32(scale)
    check_eigh(a + a.conj().T, a + a.conj().T, dtype)
    u, s, vh = map(wide, la.svd(a))
    assert_orthonormal(u, dtype)
    assert_close(u * s @ vh, a, dtype)


def test_truncated_svd():
    a = ag.asarray(np.stack([np.diag([4, 2j, 1, 0.1]), np.diag([1, 0.1, 0.01, 0])]))
    assert [part.shape for part in la.svd(a, rank=1)] == [(2, 4, 1), (2, 1), (2, 1, 4)]
    assert la.svd(a, rank=9).S.shape == (2, 4)
    np.testing.assert_allclose(la.svd(a, rtol=0.2).S, [[4, 2, 1], [1, 0, 0]])
    np.testing.assert_allclose(la.svd(a, atol=0.05, rank=2).S, [[4, 2], [1, 0.1]])
    np.testing.assert_array_equal(la.matrix_rank(a), [4, 3])
    np.testing.assert_array_equal(la.matrix_rank(a, rtol=ag.asarray([0.3, 0.05])), [2, 2])
    with pytest.raises(ValueError, match="negative"):
        la.svd(a, rank=-1)
    with pytest.raises(ValueError, match="NaN"):
        la.pinv(a, rtol=np.nan)
    assert la.lstsq(ag.ones((3, 2)) / 3, ag.ones(3), rcond=-1).rank == 1
    assert la.matrix_rank(ag.full((3, 3), 3e38, ag.float32)) == 1


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("kind", ["cycle", "ones", "jordan", "graded", "unbalanced", "blocks"])
def test_eig_of_matrices_that_are_hard_for_qr_sweeps(rng, dtype, kind):
    n, noise = 21, wide(random_array(rng, (21, 21), dtype))
    grades = 2.0 ** -np.arange(n)
    a = {
        "cycle": np.roll(np.eye(n), 1, 0),
        "ones": np.ones((n, n)),
        "jordan": np.eye(n) + np.eye(n, k=-1),
        "graded": noise * grades * grades[:, None],
        "unbalanced": noise * grades / grades[:, None],
        "blocks": np.kron(np.eye(7), noise[:3, :3]) + np.triu(noise, 3),
    }[kind].astype(dtype)
    w, v = map(wide, la.eig(a))
    bound = 4 * n * np.finfo(dtype).eps
    assert np.abs(a @ v - v * w).max() < bound * np.linalg.norm(a, 2)
    np.testing.assert_allclose(np.linalg.norm(v, axis=0), 1, bound)
    if kind in ("cycle", "graded", "unbalanced"):
        expected = np.linalg.eigvals(wide(a))
        for values in w, wide(la.eigvals(a)):
            assert (np.abs(values[:, None] / expected - 1).min(0) < 100 * bound).all()


def test_qr_of_a_subnormal_column(rng, dtype):
    a = random_array(rng, (40, 20), dtype)
    a[:, 0] *= np.finfo(dtype).smallest_normal / 16
    q, r = map(wide, la.qr(a))
    assert_close(q.conj().T @ q, np.eye(20), dtype)
    assert np.abs(q[:, 0] * r[0, 0] - a[:, 0]).max() < 1e-4 * np.abs(a[:, 0]).max()


@pytest.mark.parametrize("shape", [(1, 1), (4, 3, 3), (2, 20, 20)])
def test_expm(rng, dtype, shape):
    sizes = np.reshape([0, 1e-3, 1, 12], (4,) + (1,) * len(shape))
    a = (random_array(rng, shape, dtype) * sizes / shape[-1] ** 0.5).astype(dtype)
    for actual, expected in zip(np.asarray(la.expm(a)), scipy.linalg.expm(wide(a)), strict=True):
        assert_close(actual, expected, dtype, 400)


def test_expm_of_extreme_matrices(dtype):
    skewed = np.array([[1, 1e8], [0, -1]], dtype)
    expected = [[np.e, 1e8 * np.sinh(1)], [0, 1 / np.e]]
    np.testing.assert_allclose(la.expm(skewed), expected, rtol=1000 * np.finfo(dtype).eps)
    np.testing.assert_array_equal(la.expm(np.eye(2, dtype=dtype) * -1e30), np.zeros((2, 2)))


@pytest.mark.parametrize("order", [2, 1, 0, 3, 0.5, -1, -2.5, np.inf, -np.inf])
@pytest.mark.parametrize("axis", [None, 1, (0, 2), ()])
def test_vector_norm(rng, dtype, order, axis):
    a = random_array(rng, (3, 4, 5), dtype)
    a[0, 0, 0] = 0
    for keepdims in (False, True):
        result = la.vector_norm(scrambled(rng, a), axis=axis, ord=order, keepdims=keepdims)
        with np.errstate(divide="ignore"):
            expected = np.linalg.vector_norm(wide(a), axis=axis, ord=order, keepdims=keepdims)
        assert result.dtype == a.real.dtype
        assert_close(result, expected, dtype, 16)


def test_norms_neither_overflow_nor_underflow():
    values = [3e-25 + 4e-25j, 3e20 + 4e20j, 0, 3 + 4j, np.inf, np.nan]
    x = ag.asarray(np.repeat(np.array(values, "complex64"), 4).reshape(-1, 4))
    expected = np.array([1e-24, 1e21, 0, 10, np.inf, np.nan])
    np.testing.assert_allclose(la.vector_norm(x, axis=1), expected, rtol=3e-7)
    np.testing.assert_allclose([la.norm(row).item() for row in x], expected, rtol=3e-7)
    np.testing.assert_allclose(la.matrix_norm(x.reshape(-1, 2, 2)), expected, rtol=3e-7)
    np.testing.assert_allclose(la.norm(x, 40, 1), expected / 2 * 4**0.025, rtol=3e-7)


@pytest.mark.parametrize("order", ["fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf])
def test_matrix_norm_and_cond(rng, dtype, order):
    a = random_array(rng, (3, 4, 5), dtype)
    assert_close(la.matrix_norm(a, ord=order), np.linalg.matrix_norm(wide(a), ord=order), dtype)
    assert_close(
        la.norm(a, order, (2, 0), True), np.linalg.norm(wide(a), order, (2, 0), True), dtype
    )
    a = tame(rng, (3, 4, 4), dtype)
    expected = np.linalg.cond(a, order).real
    a[1], expected[1] = 0, 0 if order == -2 else np.inf
    np.testing.assert_allclose(la.cond(a, order), expected, rtol=1e-5)


def test_the_rest_of_the_standard(rng):
    a, b = random_array(rng, (4, 3, 3), "complex128"), random_array(rng, (3, 1), "float64")
    integers = random_array(rng, (3, 3), "int16")
    for name, args, options in [
        ("cross", (a, b), {"axis": -2}),
        ("outer", (a[0, 0], b[:, 0]), {}),
        ("trace", (a,), {"offset": 1}),
        ("trace", (integers,), {}),
        ("diagonal", (a,), {"offset": -1}),
        ("matrix_transpose", (a,), {}),
        ("multi_dot", ([b[:, 0], a[0], a[1], b],), {}),
        ("inv", (integers,), {}),
        *(("matrix_power", (x, n), {}) for x in (a, integers) for n in (0, 1, 5, -3)),
    ]:
        actual, expected = (
            getattr(la, name)(*args, **options),
            getattr(np.linalg, name)(*args, **options),
        )
        np.testing.assert_allclose(actual, expected, rtol=1e-11, strict=True)
    np.testing.assert_allclose(ag.trace(a), np.trace(a))


@pytest.mark.parametrize("n", [5, 20])
def test_numpys_spellings(rng, n):
    q = np.linalg.qr(random_array(rng, (2, n, n), "complex128")).Q
    a = q * np.r_[0, 0.1, -2, np.linspace(1, 3, n - 3)] @ adjoint(q)
    t = random_array(rng, (2, 3, 6), "complex128")
    for name, args, options in [
        ("svd", (a,), {"compute_uv": False}),
        ("svd", (np.tril(a), 0, 0, 1), {}),
        ("pinv", (a,), {"rcond": 0.1}),
        ("pinv", (np.tril(a), 0.1, True), {}),
        ("matrix_rank", (a,), {"tol": 0.2}),
        ("matrix_rank", (np.tril(a),), {"hermitian": True}),
        ("eigvalsh", (np.triu(a), "u"), {}),
        ("tensorinv", (t,), {}),
        ("tensorinv", (t.T,), {"ind": 1}),
        ("tensorsolve", (t, t[..., 0].real), {}),
        ("tensorsolve", (t, t[0, 0]), {"axes": (1, 0)}),
    ]:
        expected = getattr(np.linalg, name)(*args, **options)
        assert_close(getattr(la, name)(*args, **options), expected, "float64", 1000)
    u, s, vh = map(wide, la.svd(np.tril(a), hermitian=True))
    assert_close(u * s[:, None] @ vh, a, "float64")
    assert_orthonormal(vh, "float64")
    assert not set(np.linalg.__all__) - set(dir(la))
    for message, call in [
        ("not both", lambda: la.pinv(a, 0.1, rtol=0.1)),
        ("square", lambda: la.pinv(t, hermitian=True)),
        ("square", lambda: la.tensorinv(t, 1)),
        ("1 to 3 axes", lambda: la.tensorinv(t, 4)),
        ("as many equations", lambda: la.tensorsolve(t, t[0, 0])),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def parts_of(result):
    return list(result) if isinstance(result, tuple) else [result]


UNARY = [
    "inv",
    "det",
    "slogdet",
    "cholesky",
    "qr",
    "eigh",
    "eigvalsh",
    "eig",
    "eigvals",
    "svd",
    "svdvals",
    "pinv",
]


@pytest.mark.parametrize("name", [*UNARY, "matrix_norm"])
@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 0, 0), (3, 0), (0, 3)])
def test_empty_matrices(name, shape):
    a = np.zeros(shape, "complex64")
    try:
        expected = parts_of(getattr(np.linalg, name)(a))
    except np.linalg.LinAlgError:
        with pytest.raises(la.LinAlgError, match=f"^{name}: it takes square"):
            getattr(la, name)(a)
        return
    for actual, wanted in zip(parts_of(getattr(la, name)(a)), expected, strict=True):
        np.testing.assert_array_equal(actual, wanted, strict=True)


def test_empty_systems():
    assert la.solve(ag.zeros((2, 0, 0)), ag.zeros((0, 3))).shape == (2, 0, 3)
    assert la.solve(ag.eye(3), ag.zeros((4, 3, 0))).shape == (4, 3, 0)
    np.testing.assert_array_equal(la.lstsq(ag.zeros((0, 3)), ag.zeros((0,))).solution, np.zeros(3))
    assert la.matrix_rank(ag.zeros((3, 0))).item() == 0
    assert la.expm(ag.zeros((0, 0))).shape == (0, 0)


@pytest.mark.parametrize("name", [*UNARY, "expm", "matrix_norm"])
def test_narrow_dtypes_compute_in_float32(rng, name):
    x = ag.astype(ag.asarray(definite(rng, (2, 3, 3), "complex64")), ag.complex32)
    expected = parts_of(getattr(la, name)(ag.astype(x, ag.complex64)))
    for actual, wanted in zip(parts_of(getattr(la, name)(x)), expected, strict=True):
        assert actual.dtype == (ag.complex32 if wanted.dtype == ag.complex64 else ag.float16)
        assert ag.all(actual == ag.astype(wanted, actual.dtype))


@pytest.mark.parametrize("name", [*UNARY, "expm"])
@pytest.mark.parametrize("n", [3, 20])
@pytest.mark.parametrize(
    ("value", "place"), [(np.nan, (2, 0)), (np.inf, (1, 1)), (-np.inf, (2, 1))]
)
def test_a_matrix_that_is_not_finite_gives_nan_and_spares_the_others(rng, name, n, value, place):
    a = definite(rng, (3, n, n), "complex64")
    clean = parts_of(getattr(la, name)(a))
    a[(1, *place)] = value
    for actual, expected in zip(parts_of(getattr(la, name)(a)), clean, strict=True):
        values = np.asarray(actual)[1]
        assert np.isnan(values[values != 0]).all()
        assert np.isnan(values).any()
        assert_same_bits(actual[::2], expected[::2])


@pytest.mark.parametrize("n", [3, 20])
def test_a_failure_names_the_first_matrix(rng, dtype, n):
    a = definite(rng, (5, 23, n, n), dtype)
    a[3, 20, 1] = a[4, 2, 1] = 0
    b = np.ones((2, 1, 1, n, 1), dtype)
    assert issubclass(la.LinAlgError, ValueError)
    for name, call in [
        ("inv", lambda x: la.inv(x)),
        ("solve", lambda x: la.solve(x, b)),
        ("solve_triangular", lambda x: la.solve_triangular(x, b, upper=True)),
        ("cholesky", lambda x: la.cholesky(x)),
    ]:
        for x in layouts(rng, a):
            with pytest.raises(la.LinAlgError, match=rf"^{name}: .* batch index \(3, 20\) is"):
                call(x)
    assert la.det(a)[3, 20] == 0
    assert [part[3, 20].item() for part in la.slogdet(a)] == [0, -np.inf]
    a[2, 7, 0, 0] = np.nan
    with pytest.raises(la.LinAlgError, match=r"\(2, 7\) holds NaN"):
        la.matrix_rank(a)


@pytest.mark.parametrize("n", [3, 20])
def test_a_pivot_of_rounding_error_is_singular_but_a_small_one_is_not(rng, dtype, n):
    a = np.eye(n, dtype=dtype)
    a[:3, :3] = np.arange(1, 10).reshape(3, 3) / 10
    with pytest.raises(la.LinAlgError, match="the matrix is singular"):
        la.inv(a)
    scales = np.logspace(-15, 15, n).astype(dtype)
    a = tame(rng, (n, n), dtype)
    assert_close(wide(la.inv(a * scales)) * scales[:, None], np.linalg.inv(wide(a)), dtype)


def test_extreme_scales(rng, dtype):
    a, b = tame(rng, (4, 4), dtype), random_array(rng, (4,), dtype)
    limits = np.finfo(dtype)
    for scale in [limits.tiny / 4, limits.max / 16]:
        assert_close(la.solve(a * scale, b * scale), np.linalg.solve(wide(a), b), dtype)
    big = float(limits.max) ** 0.9
    assert_close(la.det(np.diag([big, big, 1 / big, -1 / big]).astype(dtype)), -1, dtype)
    assert_close(la.slogdet(np.eye(30, dtype=dtype) * big).logabsdet, 30 * np.log(big), dtype)


@pytest.mark.parametrize("name", ["inv", "det", "cholesky", "eigh", "expm", "qr", "svd"])
@pytest.mark.parametrize("n", [2, 5, 16])
def test_a_result_does_not_depend_on_its_place_in_the_batch(rng, dtype, name, n):
    a = definite(rng, (37, n, n), dtype) * rng.uniform(0.1, 4, (37, 1, 1)).astype(dtype)
    a[20] = np.diag(np.arange(n, 0, -1))
    whole = parts_of(getattr(la, name)(a))
    for key in [slice(3, None), *([slice(20, 24)] if name == "svd" and n > 8 else [20, 36])]:
        for actual, expected in zip(parts_of(getattr(la, name)(a[key])), whole, strict=True):
            assert_same_bits(actual, expected[key])


@pytest.mark.filterwarnings("ignore:.*fork.*")
@pytest.mark.parametrize("threads", [1, 3])
def test_threads_and_fork(rng, threads):
    a = definite(rng, (260, 260), "float64")
    expected = np.linalg.eigvalsh(a)
    results = []

    def work():
        results.append(la.eigh(la.inv(la.inv(a))).eigenvalues)

    before = ag.num_threads()
    ag.set_num_threads(threads)
    try:
        workers = [threading.Thread(target=work) for _ in range(3)]
        for worker in workers:
            worker.start()
        if (child := os.fork()) == 0:
            work()
            os._exit(int(abs(np.asarray(results[-1]) - expected).max() > 1e-12))
        for worker in workers:
            worker.join()
    finally:
        ag.set_num_threads(before)
    assert os.waitpid(child, 0)[1] == 0
    assert_close(np.stack(results), np.stack([expected] * 3), "float64", 1000)
