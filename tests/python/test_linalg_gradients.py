"""First and second derivatives of products and factorisations, and their singular points."""

import numpy as np
import pytest

import argand as ag
import argand.linalg as la
from layouts import random_array


def adjoint(x):
    return ag.conj(x).mT


def hermitian(x):
    return (x + adjoint(x)) / 2


def projectors(u, vh=None):
    """What each pair of vectors is, whatever its phase."""
    return u[..., :, None, :] * (ag.conj(u) if vh is None else vh.mT)[..., None, :, :]


def svd_parts(x, **options):
    u, s, vh = la.svd(x, **{"full_matrices": False, **options})
    u, vh = u[..., : s.shape[-1]], vh[..., : s.shape[-1], :]
    return s, projectors(u, vh), ag.abs2(u)


def eigen_parts(result):
    return result.eigenvalues, projectors(result.eigenvectors)


def truncated(x, rank):
    u, s, vh = la.svd(x, rank=rank)
    return u * s[..., None, :] @ vh


def fused_adjoint_product(a, b):
    with ag.fuse():
        return adjoint(a) @ b


def definite(x):
    return x @ adjoint(x) + ag.eye(x.shape[-1])


SQUARE, TALL, WIDE = (2, 3, 3), (4, 2), (2, 2, 3)
ANY = [[SQUARE], [TALL], [WIDE]]
SYSTEMS = [[SQUARE, (3, 2)], [(3, 3), (2, 3, 1)], [(2, 1, 2, 2), (2,)]]
CASES = {
    "matmul": (
        ag.matmul,
        [[(2, 3), (3, 2)], [(3,), (2, 3, 2)], [(2, 1, 2, 3), (3, 3, 1)], [(3,), (3,)]],
    ),
    "adjoint product": (fused_adjoint_product, [[(3, 2), (2, 3, 2)]]),
    "vecdot": (ag.vecdot, [[(2, 1, 3), (2, 3)]]),
    "tensordot": (lambda a, b: ag.tensordot(a, b, axes=([0, 2], [1, 0])), [[(2, 2, 3), (3, 2)]]),
    "einsum": (lambda *xs: ag.einsum("iij,...jk,kl->k...", *xs), [[(2, 2, 3), (2, 1, 2), (2, 2)]]),
    "solve": (la.solve, SYSTEMS),
    "lower solve": (lambda a, b: la.solve_triangular(a, b, upper=False), SYSTEMS),
    "unit solve": (lambda a, b: la.solve_triangular(a, b, upper=True, unit_diagonal=True), SYSTEMS),
    "inv": (la.inv, [[SQUARE]]),
    "det": (la.det, [[SQUARE], [(1, 1)]]),
    "slogdet": (la.slogdet, [[SQUARE]]),
    "cholesky": (lambda x: la.cholesky(definite(x)), [[SQUARE]]),
    "upper cholesky": (lambda x: la.cholesky(definite(x), upper=True), [[SQUARE]]),
    "qr": (la.qr, ANY),
    "complete qr": (lambda x: la.qr(x, "complete").Q[..., :2], ANY),
    "r": (lambda x: la.qr(x, "r"), ANY),
    "svd": (svd_parts, ANY),
    "full svd": (lambda x: svd_parts(x, full_matrices=True), ANY),
    "truncated svd": (lambda x: truncated(x, 1), ANY),
    "svdvals": (la.svdvals, ANY),
    "eigh": (lambda x: eigen_parts(la.eigh(hermitian(x))), [[SQUARE]]),
    "eigvalsh": (lambda x: la.eigvalsh(hermitian(x), "U"), [[SQUARE]]),
    "eig": (lambda x: eigen_parts(la.eig(x)), [[SQUARE]]),
    "eigvals": (la.eigvals, [[SQUARE]]),
    "pinv": (la.pinv, ANY),
    "pinv of low rank": (
        lambda a, b: la.pinv(a @ b, rtol=1e-9),
        [[(3, 1), (1, 2)], [(2, 1), (1, 3)]],
    ),
    "hermitian pinv": (lambda x: la.pinv(x, hermitian=True), [[SQUARE]]),
    "hermitian svd": (lambda x: svd_parts(x, hermitian=True), [[SQUARE]]),
    "pinv with a cut": (lambda x: la.pinv(x, rtol=0.95), ANY),
    "lstsq": (lambda a, b: la.lstsq(a, b)[:2], [[TALL, (4,)], [WIDE, (2, 2)]]),
    "expm": (lambda x: la.expm(x * ag.asarray([[[0.1]], [[4.0]]]) - 4 * ag.eye(3)), [[SQUARE]]),
    "matrix_power": (lambda x: la.matrix_power(x, -2), [[(2, 2)]]),
    "cross": (la.cross, [[(2, 3), (3,)]]),
    "cond": (lambda x: (la.cond(x), la.cond(x, "fro")), [[(2, 2)]]),
}
for order in [2, 1, 3, 0.5, -2, np.inf]:
    CASES[f"vector_norm {order}"] = (
        lambda x, p=order: la.vector_norm(x, axis=(0, 2), ord=p),
        [[WIDE]],
    )
for order in ["fro", "nuc", 1, -2, 2]:
    CASES[f"matrix_norm {order}"] = (lambda x, p=order: la.matrix_norm(x, ord=p), [[WIDE]])


@pytest.mark.parametrize(
    "dtypes", [("float64",) * 3, ("complex128",) * 3, ("float64", "complex128", "float64")]
)
@pytest.mark.parametrize("name", CASES)
def test_against_finite_differences(name, dtypes):
    function, calls = CASES[name]
    rng = np.random.default_rng(1)
    for shapes in calls:
        if len(shapes) > 1 or len(set(dtypes)) == 1:
            arrays = map(random_array, [rng] * 3, shapes, dtypes)
            assert ag.gradcheck(function, *map(ag.asarray, arrays))


def gradient(function, x):
    return np.asarray(ag.grad(function)(ag.asarray(x)))


def test_a_gate_on_a_large_state():
    rng = np.random.default_rng(0)
    gate, state, weights = (
        random_array(rng, s, "complex128") for s in [(2, 2), (64, 2, 64), (64, 2, 64)]
    )

    def loss(g, x):
        return ag.sum(ag.real(ag.einsum("xy,ayb->axb", g, x) * ag.asarray(weights.conj())))

    for_gate, for_state = ag.grad(loss, argnums=(0, 1))(ag.asarray(gate), ag.asarray(state))
    np.testing.assert_allclose(for_gate, np.einsum("axb,ayb->xy", weights, state.conj()))
    np.testing.assert_allclose(for_state, np.einsum("xy,axb->ayb", gate.conj(), weights))


def test_quantised_weights_pass_gradients_on():
    rng = np.random.default_rng(0)
    weights = ag.quantize(ag.asarray(random_array(rng, (3, 16), "complex64")), "mxfp8")
    assert ag.gradcheck(lambda x: x @ weights, ag.asarray(random_array(rng, (2, 3), "complex128")))
    assert ag.gradcheck(lambda x: weights @ x, ag.asarray(random_array(rng, (16,), "float64")))


def test_repeated_values_that_the_loss_does_not_touch():
    c = 4 / 3 + 2j / 3
    result = gradient(lambda a: ag.sum(ag.real(truncated(a, 1))), np.diag([2j, 1, 1]))
    np.testing.assert_allclose(result, [[1, c, c], [c, 0, 0], [c, 0, 0]], atol=1e-15)

    def coherence(a):
        v = la.eigh(hermitian(a)).eigenvectors[:, 0]
        return ag.real(v[0] * ag.conj(v[1]))

    result = gradient(coherence, np.diag([0j, 1, 1]))
    np.testing.assert_allclose(result, [[0, -0.5, 0], [-0.5, 0, 0], [0, 0, 0]], atol=1e-15)
    np.testing.assert_allclose(gradient(lambda a: la.norm(a, "nuc"), np.eye(3)), np.eye(3))
    np.testing.assert_allclose(gradient(lambda a: ag.sum(la.pinv(a)), np.eye(3)), -np.ones((3, 3)))


def test_repeated_values_that_it_touches_give_nan_even_when_rounding_parts_them():
    q = np.linalg.qr(random_array(np.random.default_rng(0), (3, 3), "complex128")).Q

    def exponential(a):
        w, v = la.eigh(a)
        return v * ag.exp(w) @ adjoint(v)

    for a in [np.diag([2.0, 1, 1]), q * [2, 1, 1] @ q.conj().T]:
        for function in [exponential, lambda x: truncated(x, 3)]:
            assert np.isnan(gradient(lambda x, f=function: ag.sum(ag.real(f(x))), a)).any()
            tangent = ag.jvp(function, (ag.asarray(a),), (ag.asarray(np.ones_like(a)),))[1]
            assert np.isnan(tangent).any()


def test_repeated_values_may_be_used_beside_the_vectors_of_others():
    def of_eigh(a, decompose=la.eigh):
        w, v = decompose(hermitian(a))
        top = v[:, int(ag.argmax(ag.real(w)))]
        return ag.real(ag.sum(w**2) + top[0] * ag.conj(top[1]))

    def of_svd(a):
        u, s, vh = la.svd(a)
        return ag.sum(s**2) + ag.real(u[0, 0] * vh[0, 1])

    q = np.linalg.qr(random_array(np.random.default_rng(0), (3, 3), "complex128")).Q
    for a in [np.diag([2.0, 1, 1]), q * [2, 1, 1] @ q.conj().T]:
        for loss in [of_eigh, of_svd, lambda a: of_eigh(a, la.eig)]:
            assert ag.gradcheck(loss, ag.asarray(a), order=1)


@pytest.mark.parametrize("kept", [slice(None), slice(0, 3)])
def test_repeated_vectors_count_as_used_where_their_weight_is_0(kept):
    def logarithm(a):
        w, v = la.eigh(a)
        return ag.sum(v[:, kept] * ag.log(w[kept]) @ v[:, kept].T)

    assert np.isnan(gradient(logarithm, np.diag([0.5, 1, 1, 2]))).any()


def test_a_tangent_passes_by_repeated_values_that_it_does_not_touch():
    a = ag.asarray(np.diag([2.0, 1, 1]))
    tangent = ag.jvp(lambda x: truncated(x, 1), (a,), (ag.ones((3, 3)),))[1]
    np.testing.assert_allclose(tangent, [[1, 2, 2], [2, 0, 0], [2, 0, 0]], atol=1e-15)


@pytest.mark.parametrize(
    "vectors", [lambda a: la.svd(a).U, lambda a: la.eigh(a)[1], lambda a: la.eig(a)[1]]
)
@pytest.mark.parametrize("scale", [1, 1e-12])
def test_a_loss_that_depends_on_a_phase_is_an_error(vectors, scale):
    a = random_array(np.random.default_rng(0), (3, 3), "complex64")
    with pytest.raises(la.LinAlgError, match="phase"):
        gradient(lambda x: ag.sum(ag.real(vectors(x))) * scale, a)
    assert np.isfinite(gradient(lambda x: ag.sum(ag.abs(vectors(x))) * scale, a)).all()
    point = (ag.asarray(a),)
    with pytest.raises(la.LinAlgError, match="phase"):
        ag.jvp(lambda x: vectors(x) * scale, point, point)
    assert np.isfinite(ag.jvp(lambda x: ag.abs(vectors(x)) * scale, point, point)[1]).all()


@pytest.mark.parametrize(
    "vectors", [lambda a: la.svd(a).U, lambda a: la.eigh(a)[1], lambda a: la.eig(a)[1]]
)
@pytest.mark.parametrize("n", [3, 100])
def test_a_slight_dependence_on_a_phase_is_told_from_rounding(vectors, n):
    a, weights = random_array(np.random.default_rng(0), (2, n, n), "complex64")

    def loss(x, slight):
        v = vectors(x)
        gauged = v * ag.conj(ag.sign(v[0])) * weights
        return ag.sum(ag.abs2(v) + slight * ag.imag(v * ag.conj(v.detach()))) + (
            0 if slight else ag.sum(ag.real(gauged))
        )

    with pytest.raises(la.LinAlgError, match="phase"):
        gradient(lambda x: loss(x, 2e-4), a)
    x = ag.asarray(a)
    assert np.isfinite(ag.hvp(lambda x: loss(x, 0), (x,), (ag.asarray(weights),))[0]).all()


@pytest.mark.parametrize("basis", [lambda a: la.svd(a).U, lambda a: la.qr(a, "complete").Q])
def test_a_loss_that_depends_on_a_completion_is_an_error(basis):
    with pytest.raises(la.LinAlgError, match="complete a basis"):
        gradient(lambda x: ag.sum(basis(x)), np.eye(4, 2) * [1, 2])


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_qr_has_no_gradient_where_only_rounding_keeps_the_rank_full(dtype):
    a = random_array(np.random.default_rng(0), (4, 3), dtype)
    scales = np.array([1e-30, 1, 1e30])
    assert np.isfinite(gradient(lambda x: ag.sum(abs(la.qr(x).Q)), a * scales)).all()
    a[:, 2] = a[:, 0] / 3 + a[:, 1] / 7
    assert la.qr(a).R[2, 2] != 0
    with pytest.raises(la.LinAlgError, match="singular"):
        gradient(lambda x: ag.sum(abs(la.qr(x).Q)), a)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("small", [[0], [1e-13], [0, 0], [1e-14, 1e-12], [0, 0, 0], [0] * 4])
def test_det_of_a_singular_matrix(dtype, small):
    u, v = np.linalg.qr(random_array(np.random.default_rng(0), (2, 4, 4), dtype)).Q
    s = np.r_[np.full(4 - len(small), 2), small]
    for a in [u * s @ v, np.diag(s).astype(dtype), np.stack([u, u * s])]:
        assert ag.gradcheck(la.det, ag.asarray(a))


def test_det_refuses_a_third_derivative_at_a_singular_matrix():
    def third(shift):
        return ag.grad(ag.grad(ag.grad(lambda t: la.det(t * ag.eye(3) + shift))))(0.0)

    assert third(ag.eye(3)).item() == pytest.approx(6)
    with pytest.raises(Exception, match="singular matrix"):
        third(ag.ones((3, 3)))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("n", [2, 3])
def test_defective_eigenvalues_have_no_gradient(dtype, n):
    def power_sum(a):
        return ag.sum(ag.real(la.eigvals(a) ** 2))

    q = np.linalg.qr(random_array(np.random.default_rng(0), (n, n), dtype)).Q
    jordan = (np.eye(n) + np.eye(n, k=1)).astype(dtype)
    for a in [jordan, q @ jordan @ q.conj().T, q @ np.triu(jordan, 1) @ q.conj().T]:
        assert np.isnan(gradient(power_sum, a)).any()
    skewed = np.diag(np.arange(n)) + 1e6 * np.eye(n, k=n - 1)
    for a in [np.eye(n, dtype=dtype), skewed.astype(dtype)]:
        np.testing.assert_allclose(gradient(power_sum, a), 2 * a.T, rtol=1e-5, atol=1e-5)


def test_a_simple_eigenvalue_beside_defective_ones():
    a = np.array([[1.0, 1, 0], [0, 1, 0], [0, 0, 5]])
    result = gradient(lambda x: ag.max(ag.real(la.eigvals(x))), a)
    np.testing.assert_allclose(result, np.diag([0, 0, 1]), atol=1e-15)
    assert np.isnan(gradient(lambda x: ag.sum(ag.abs2(la.eig(x)[1][:, 2] + 0)), a)).any()


@pytest.mark.parametrize("order", [2, 1, 3, 0.5, np.inf])
def test_norms_have_gradient_0_at_0(order):
    assert not gradient(lambda x: la.vector_norm(x, ord=order), np.zeros(3, complex)).any()
    for matrix_order in ["fro", "nuc", 2]:
        assert not gradient(lambda x, p=matrix_order: la.norm(x, p), np.zeros((2, 2))).any()
    for size in [1e-25, 1e25]:
        x = np.array([0, (3 + 4j) * size], "complex64")
        np.testing.assert_allclose(
            gradient(lambda x: la.norm(x, order), x), [0, 0.6 + 0.8j], rtol=1e-6
        )


@pytest.mark.parametrize(
    "name", ["inv", "det", "cholesky", "svdvals", "eigvalsh", "pinv", "expm", "norm"]
)
@pytest.mark.parametrize("shape", [(0, 2, 2), (0, 0)])
def test_empty_input(name, shape):
    assert gradient(lambda x: ag.sum(getattr(la, name)(x)), np.zeros(shape)).shape == shape
