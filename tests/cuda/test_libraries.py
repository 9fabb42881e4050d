"""FFTs, products and factorisations, which go through NVIDIA's libraries."""

import ctypes
import os

import numpy as np
import pytest
from comparing import assert_agrees, fetched, results_on, sent

import argand as ag
from layouts import random_array
from test_linalg_extremes import scalings, shifted, whole_numbers

rng = np.random.default_rng(9)
needs_mocks = pytest.mark.skipif("MOCK_CUDA" not in os.environ, reason="counts the mocks' calls")

AXES = [(-1,), (0,), (1,), (0, 1), (-2, -1), (3, 0), (1, 2, 3), (2, 0, 1), (3, 1, 0, 2)]
LAYOUTS = [
    lambda x: x,
    lambda x: ag.permute_dims(x, (2, 0, 3, 1)),
    lambda x: x[::-1, :1, :, 1:],
    lambda x: ag.broadcast_to(x[:, :, :1], x.shape),
]


@pytest.mark.parametrize("name", ["fftn", "ifftn", "rfftn", "irfftn", "hfftn", "ihfftn"])
@pytest.mark.parametrize("centered", [False, True])
@pytest.mark.parametrize("axes", AXES, ids=str)
def test_every_form_axis_and_layout_of_fft(name, centered, axes):
    """The spectra are not Hermitian, and the input must survive."""
    x = random_array(rng, (3, 4, 2, 5), np.float32 if name in ("rfftn", "ihfftn") else np.complex64)

    def work(x):
        results = []
        for layout in LAYOUTS:
            view = layout(x)
            lengths = [view.shape[axis] for axis in axes]
            halves = [2 * lengths[-1] - 1, max(2 * lengths[-1] - 2, 1)]
            for last in halves if name in ("irfftn", "hfftn") else lengths[-1:]:
                options = {"s": [*lengths[:-1], last], "axes": axes, "centered": centered}
                results.append(getattr(ag.fft, name)(view, **options))
        return *results, x

    assert_agrees(work, x, epsilons=8)


def test_ffts_in_place_in_double_precision_and_off_alignment():
    x = random_array(rng, 61, np.float64)

    def work(x):
        z = ag.reshape(ag.view(x[1:], "complex128"), (5, 6))
        with ag.fuse():
            chained = ag.fft.ifft2(ag.fft.fft2(z, centered=True), norm="ortho", centered=True)
            columns = ag.fft.ifft(ag.fft.fft(z), axis=0)
        return chained, columns, ag.fft.fft(z, n=9), ag.fft.rfft(x[1:]), ag.fft.fft(z[:, :1]), x

    assert_agrees(work, x, epsilons=8)


@needs_mocks
def test_fft_plans_are_reused_and_bounded():
    x = sent(random_array(rng, 200, np.complex64))
    ag.fft.fft(x[:2])
    cufft = ctypes.CDLL("libcufft.so.12")
    made = cufft.mock_fft_plans_made()
    for n in range(100, 200):
        ag.fft.fft(x[:n])
        ag.fft.ifft(x[:2])
    assert cufft.mock_fft_plans_made() == made + 100
    assert cufft.mock_fft_plans_alive() == 64


def test_a_plain_fft_copies_nothing(driver_calls):
    x = sent(random_array(rng, (3, 4, 6), np.complex64))
    for axes in [(1, 2), (0,)]:
        driver_calls()
        ag.fft.fftn(x, axes=axes)
        assert not [call for call in driver_calls() if "Launch" in call or "Memcpy" in call]


@pytest.mark.parametrize("shape", [(3, 8, 12), (3, 6, 12), (3, 6, 10)], ids=str)
def test_centred_ffts_of_even_lengths_and_their_gradients(shape):
    def work(z, weights):
        def there(z):
            return ag.fft.fft2(z, centered=True, norm="ortho")

        gradient = ag.grad(lambda z: ag.sum((there(z) * weights).real))(z)
        return there(z), ag.fft.ifft(z.mT, centered=True), ag.fft.fft(z, centered=True), gradient, z

    assert_agrees(work, *random_array(rng, (2, *shape), np.complex64), epsilons=8)


def test_centring_and_scaling_fuse_with_their_neighbours(driver_calls):
    maps, mask = (sent(random_array(rng, s, np.complex64)) for s in [(3, 18, 20), (18, 20)])
    options = {"centered": True, "norm": "ortho"}

    @ag.fuse
    def normal(x):
        views = ag.fft.ifft2(mask * ag.fft.fft2(maps * x, **options), **options)
        return ag.sum(ag.multiply_conj(views, maps), axis=0)

    normal(mask)
    driver_calls()
    normal(mask)
    calls = [call for call in driver_calls() if "Launch" in call or "Memcpy" in call]
    assert calls == ["cuLaunchKernel"] * 3


FACTORS = {
    "rows": lambda x: x[..., :18, :18],
    "columns": lambda x: x[..., :18, :18].mT,
    "gaps": lambda x: x[..., ::-1, :][..., :18, ::2],
    "batch_reversed": lambda x: x[::-1, :, :18, :18],
    "batch_broadcast": lambda x: x[:, :1, :18, :18],
    "one_matrix": lambda x: x[0, 0, :18, :18],
}


@pytest.mark.parametrize("left", FACTORS.values(), ids=FACTORS)
@pytest.mark.parametrize("right", FACTORS.values(), ids=FACTORS)
def test_products_of_every_layout(left, right):
    def work(x):
        a, b = left(x), right(x)
        with ag.fuse():
            conjugated = [ag.conj(a) @ b, a @ ag.conj(b)]
        thin = [a[..., :1, :] @ b, a @ b[..., :1], a[..., :3, :4] @ b[..., :4, :]]
        return a[..., :17, :] @ b, *conjugated, *thin

    assert_agrees(work, random_array(rng, (2, 3, 19, 36), np.complex64), epsilons=16)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_products_in_the_other_precisions(dtype):
    a, b = random_array(rng, (2, 3, 5, 20), dtype), random_array(rng, (20, 7), dtype)
    assert_agrees(lambda a, b: (a @ b, ag.vecdot(a, a)), a, b, epsilons=16)


def test_integer_products_wrap():
    a, b = (rng.integers(-(2**62), 2**62, shape) for shape in [(2, 5, 40), (3, 1, 40, 20)])
    assert_agrees(ag.matmul, a, b)


@needs_mocks
def test_a_batch_with_flags_is_one_call_and_no_copy(driver_calls):
    x = sent(random_array(rng, (2, 3, 20, 20), np.complex64))
    x @ x
    cublas = ctypes.CDLL("libcublas.so.13")
    before = cublas.mock_product_calls()
    driver_calls()
    with ag.fuse():
        ag.conj(x).mT @ x
    assert cublas.mock_product_calls() == before + 1
    assert not [call for call in driver_calls() if "Launch" in call]


DTYPES = ["float64", "complex64"]
# With these, the routines for one matrix, for a batch, and for each of a few large ones.
BATCHES = [((), 5), ((2, 3), 5), ((2,), 33)]


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def assert_near(found, expected):
    tolerance = 200 * np.finfo(found.dtype).eps * np.abs(expected).max()
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


def well_conditioned(batch, n, dtype):
    """Its rows are shuffled, so that elimination has to exchange them."""
    a = random_array(rng, (*batch, n, n), dtype) / n**0.5 + 4 * np.eye(n)
    return a[..., rng.permutation(n), :].astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("batch", "n"), BATCHES)
def test_eliminations(dtype, batch, n):
    a = well_conditioned(batch, n, dtype)
    b = random_array(rng, (3, *(1,) * len(batch), 2, n), dtype)
    definite = a @ adjoint(a)
    la = ag.linalg

    def work(a, b, definite):
        solved = la.solve(a, b.mT), la.solve(a.mT, b.mT[0, ..., :1]), la.inv(a)
        triangular = [
            la.solve_triangular(definite, b.mT, upper=True),
            la.solve_triangular(
                definite[..., :3, :3], b.mT[..., :3, :], upper=False, unit_diagonal=True
            ),
        ]
        factors = la.cholesky(definite), la.cholesky(definite, upper=True)
        return *solved, *triangular, la.det(a), *la.slogdet(a), *factors

    assert_agrees(work, a, b, definite, epsilons=64)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(5, 3), (2, 3, 5), (2, 4, 4), (1, 1)])
@pytest.mark.parametrize("full", [False, True])
def test_qr_and_svd(dtype, shape, full):
    a = random_array(rng, shape, dtype)
    rank = min(shape[-2:])
    mode = "complete" if full else "reduced"
    assert_agrees(lambda a: ag.linalg.qr(a, mode=mode), a, epsilons=64)
    assert_agrees(ag.linalg.svdvals, a, epsilons=64)
    u, s, vh = results_on("cuda", lambda a: ag.linalg.svd(a, full_matrices=full), a)
    assert_near(u[..., :rank] * s[..., None, :] @ vh[..., :rank, :], a)
    for basis in (u, adjoint(vh)):
        gram = adjoint(basis) @ basis
        assert_near(gram, np.broadcast_to(np.eye(basis.shape[-2] if full else rank), gram.shape))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("batch", "n"), BATCHES)
def test_eigensystems(dtype, batch, n):
    a = random_array(rng, (*batch, n, n), dtype)
    hermitian = a + adjoint(a)
    values, vectors = results_on("cuda", ag.linalg.eigh, np.tril(hermitian))
    assert_near(hermitian @ vectors, vectors * values[..., None, :])
    assert_agrees(ag.linalg.eigvalsh, hermitian, epsilons=64)
    values, vectors = results_on("cuda", ag.linalg.eig, a)
    assert_near(a @ vectors, vectors * values[..., None, :])
    assert_near(np.linalg.norm(vectors, axis=-2), np.ones(values.shape))


def test_more_hermitian_matrices_than_one_call_takes():
    assert_agrees(ag.linalg.eigvalsh, random_array(rng, (1030, 2, 2), np.float64), epsilons=8)


@pytest.mark.parametrize(
    "name", ["inv", "det", "slogdet", "cholesky", "qr", "eigh", "eig", "svd", "svdvals"]
)
@pytest.mark.parametrize("fault", [np.nan, np.inf])
def test_a_matrix_that_is_not_finite_gives_nan_and_spares_the_others(name, fault):
    a = np.stack([np.diag([1.0, 2, 3])] * 3)
    a[1, 2, 0] = fault
    for result in results_on("cuda", getattr(ag.linalg, name), a):
        assert np.isnan(result[1]).all()
        assert np.isfinite(result[::2]).all()


def test_the_other_triangle_is_never_read():
    a = np.array([[4, np.nan], [1, 3]])
    b = np.ones((2, 2))
    assert_agrees(lambda a: (ag.linalg.cholesky(a), ag.linalg.eigvalsh(a)), a, epsilons=4)
    assert_agrees(lambda a, b: ag.linalg.solve_triangular(a, b, upper=False), a, b, epsilons=4)


def test_the_first_matrix_that_fails_is_named():
    a = np.stack([np.eye(3)] * 6).reshape(2, 3, 3, 3)
    a[1, 0] = np.arange(1, 10).reshape(3, 3) / 10  # Singular, but its last pivot rounds to no 0.
    a[1, 2] = 0
    x, b = sent(a), sent(np.ones((4, 1, 1, 3, 1)))
    for work, index in [
        (lambda: ag.linalg.inv(x), "1, 0"),
        (lambda: ag.linalg.solve(x, b), "1, 0"),
        (lambda: ag.linalg.cholesky(x), "1, 0"),
        (lambda: ag.linalg.solve_triangular(x, b, upper=True), "1, 2"),
    ]:
        with pytest.raises(ag.linalg.LinAlgError, match=rf"batch index \({index}\)"):
            work()
    sign, logarithm = ag.linalg.slogdet(x)
    assert (fetched(sign)[1, 2], fetched(logarithm)[1, 2]) == (0, -np.inf)


@pytest.mark.parametrize("dtype", ["complex64", "float64"])
@pytest.mark.parametrize("kind", scalings(2, "float32"))
def test_elimination_at_any_scale(dtype, kind):
    rows, columns = scalings(5, dtype)[kind]
    plain = whole_numbers((2, 5, 5), dtype)
    a = shifted(plain, rows[:, None] + columns)
    b = shifted(
        plain[0, :, :2] / (1 if kind == "subnormal" else 2), rows[:, None] + columns.min() // 2
    )

    def work(a, b):
        reversed_a = a[:, ::-1]  # So that rows are exchanged.
        solution = ag.linalg.solve(reversed_a, b[::-1])
        return (
            solution,
            ag.linalg.solve_triangular(a, b, upper=True),
            *ag.linalg.slogdet(reversed_a),
        )

    assert_agrees(work, a, b, epsilons=64)
