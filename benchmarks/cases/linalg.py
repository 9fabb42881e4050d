"""Batches of small matrices, large products and factorisations, and two whole jobs."""

import string

import numpy as np

from harness import Group

small = Group("Batches of small matrices", mean=4, worst=1)
large = Group("Large products and factorisations", mean=1.1, worst=0.9)
jobs = Group("A beamformer and quantum gates", mean=3, worst=2)

SMALL = {"n": [2, 3, 4, 8, 16], "dtype": ["complex64", "complex128"]}
LARGE = {"dtype": ["float32", "complex64", "complex128"]}


def adjoint(x):
    return x.conj().mT


def definite(lib, shape, dtype):
    """Hermitian, with eigenvalues between about 1 and 3."""
    a = lib.to_numpy(lib.random(shape, dtype))
    n = shape[-1]
    return lib.asarray(((a + adjoint(a)) / (4 * n**0.5) + 2 * np.eye(n)).astype(dtype))


def batch_of(n):
    return (min(16384, 2**18 // n**2), n, n)


@small.case(**SMALL)
def small_matmul(lib, n, dtype):
    return lib.call(lib.xp.matmul, lib.random(batch_of(n), dtype), lib.random(batch_of(n), dtype))


@small.case(**SMALL)
def small_solve(lib, n, dtype):
    """The rows are shuffled, so that each matrix needs pivots of its own."""
    a = lib.to_numpy(definite(lib, batch_of(n), dtype))
    order = np.argsort(np.random.default_rng(0).random(a.shape[:2]))[..., None]
    a = lib.asarray(np.take_along_axis(a, order, 1))
    return lib.call(lib.xp.linalg.solve, a, lib.random((*a.shape[:2], 1), dtype))


@small.case(**SMALL)
def small_cholesky(lib, n, dtype):
    return lib.call(lib.xp.linalg.cholesky, definite(lib, batch_of(n), dtype))


@small.case(**SMALL, compare=lambda result: result[0])
def small_eigh(lib, n, dtype):
    return lib.call(lambda a: tuple(lib.xp.linalg.eigh(a)), definite(lib, batch_of(n), dtype))


@small.case(n=[2, 8, 16], dtype=["complex64"], compare=lambda result: abs(result[1]))
def small_qr(lib, n, dtype):
    return lib.call(lambda a: tuple(lib.xp.linalg.qr(a)), lib.random((2**12 // n, n, n), dtype))


@small.case(n=[2, 8, 16], dtype=["complex64"], compare=lambda result: result[1])
def small_svd(lib, n, dtype):
    return lib.call(lambda a: tuple(lib.xp.linalg.svd(a)), lib.random((2**12 // n, n, n), dtype))


@large.case(shape=[(128, 128, 128), (768, 768, 768), (4096, 64, 256), (2048, 2048, 1)], **LARGE)
def matmul(lib, shape, dtype):
    m, k, n = shape
    return lib.call(lib.xp.matmul, lib.random((m, k), dtype), lib.random((k, n), dtype))


@large.case(shape=[(768, 768, 768), (32, 32768, 32), (2048, 2048, 1)], dtype=["complex64"])
def adjoint_product(lib, shape, dtype):
    m, k, n = shape
    return lib.fused(
        lambda a, b: adjoint(a) @ b, lib.random((k, m), dtype), lib.random((k, n), dtype)
    )


@large.case(**LARGE)
def gram_matrix(lib, dtype):
    return lib.fused(
        lambda a: a.mT @ a if dtype == "float32" else adjoint(a) @ a, lib.random((1024, 512), dtype)
    )


@large.case(dtypes=["float32 complex64", "complex64 float32"])
def mixed_product(lib, dtypes):
    def multiply(a, b):
        return a.to(lib.xp.complex64) @ b.to(lib.xp.complex64) if lib.name == "torch" else a @ b

    return lib.call(multiply, *(lib.random((768, 768), dtype) for dtype in dtypes.split()))


@large.case(n=[200, 768], **LARGE)
def solve(lib, n, dtype):
    return lib.call(lib.xp.linalg.solve, definite(lib, (n, n), dtype), lib.random((n, 16), dtype))


@large.case(name=["inv", "cholesky"], n=[200, 768], **LARGE)
def eliminate(lib, name, n, dtype):
    return lib.call(getattr(lib.xp.linalg, name), definite(lib, (n, n), dtype))


@large.case(shape=[(512, 512), (4096, 64)], **LARGE, compare=lambda result: abs(result[1]))
def qr(lib, shape, dtype):
    return lib.call(lambda a: tuple(lib.xp.linalg.qr(a)), lib.random(shape, dtype))


@large.case(n=[100, 400], **LARGE, compare=lambda result: result[0])
def eigh(lib, n, dtype):
    return lib.call(lambda a: tuple(lib.xp.linalg.eigh(a)), definite(lib, (n, n), dtype))


@large.case(shape=[(100, 100), (320, 320), (2048, 64)], **LARGE, compare=lambda result: result[1])
def svd(lib, shape, dtype):
    return lib.call(
        lambda a: tuple(lib.xp.linalg.svd(a, full_matrices=False)), lib.random(shape, dtype)
    )


@large.case(shape=[(2000, 100), (20000, 16)], **LARGE)
def lstsq(lib, shape, dtype):
    a, b = lib.random(shape, dtype), lib.random((shape[0], 1), dtype)
    return lib.call(lambda a, b: lib.xp.linalg.lstsq(a, b)[0], a, b)


@jobs.case(shape=[(257, 4, 500), (513, 8, 200), (257, 16, 128)], dtype=["complex64", "complex128"])
def mvdr(lib, shape, dtype):
    """For each frequency: the microphones' covariance, the weights, and the filtered frames."""
    xp = lib.xp
    frequencies, microphones, frames = shape

    def beamform(x, steering, loading):
        covariance = x @ adjoint(x) / frames + loading
        weights = xp.linalg.solve(covariance, steering)
        weights = weights / (adjoint(steering) @ weights)
        return adjoint(weights) @ x

    loading = lib.asarray(np.eye(microphones, dtype=dtype) / 1000)
    steering = lib.random((frequencies, microphones, 1), dtype)
    return lib.fused(beamform, lib.random(shape, dtype), steering, loading)


@jobs.case(form=["one_qubit", "two_qubit", "reshaped"], dtype=["complex64", "complex128"])
def gates(lib, form, dtype):
    """Gates on the first, some middle and the last of 20 qubits."""
    xp = lib.xp
    qubits = string.ascii_lowercase[:20]
    targets = ["ab", "dk", "qr", "ta", "st"] if form == "two_qubit" else "ajrst"

    def apply(gate, state):
        for old in targets:
            if form == "reshaped":
                state = xp.einsum("xy,ayb->axb", gate, state.reshape(2 ** qubits.index(old), 2, -1))
            else:
                new = "".join(c.upper() if c in old else c for c in qubits)
                state = xp.einsum(f"{old.upper()}{old},{qubits}->{new}", gate, state)
        return state

    gate = lib.random((2, 2) * len(targets[0]), dtype)
    return lib.call(apply, gate, lib.random((2,) * 20, dtype))
