"""Whole jobs from optics and quantum computing. CG-SENSE and MVDR are in sense.py and linalg.py."""

import numpy as np

from cases.chains import abs2
from harness import Group

fibre = Group("Split-step fibre propagation", mean=4, worst=2)
circuits = Group("A quantum circuit", mean=4, worst=2)


def repeat(lib, count, step, state):
    if lib.name == "jax":
        import jax

        return jax.lax.fori_loop(0, count, lambda _, s: step(s), state)
    for _ in range(count):
        state = step(state)
    return state


@fibre.case(
    shape=[(1, 6144), (2, 32768), (1, 131_072), (2, 250_000), (16, 5000)],
    dtype=["complex64", "complex128"],
)
def split_step(lib, shape, dtype):
    """Twenty steps of the nonlinear Schrödinger equation: dispersion, then the Kerr effect."""
    xp, fft = lib.xp, lib.fft

    def propagate(field, dispersion):
        def step(u):
            u = fft.ifft(fft.fft(u) * dispersion)
            return u * xp.exp(0.01j * abs2(xp, u))

        return repeat(lib, 20, step, field)

    dispersion = np.exp(-40j * np.fft.fftfreq(shape[1]) ** 2).astype(dtype)
    return lib.fused(propagate, lib.random(shape, dtype), lib.asarray(dispersion))


@circuits.case(qubits=[15, 20], dtype=["complex64", "complex128"])
def qaoa(lib, qubits, dtype):
    """Two layers of a cost phase and a mixing gate on each qubit, then the expected cost."""
    xp = lib.xp

    def expectation(state, cost, mixer):
        for _ in range(2):
            state = state * xp.exp(-0.4j * cost)
            for qubit in range(qubits):
                state = xp.einsum("xy,ayb->axb", mixer, state.reshape(2**qubit, 2, -1)).reshape(-1)
        return xp.sum(abs2(xp, state) * cost)

    cost = xp.abs(lib.random(2**qubits, dtype))
    mixer = lib.asarray(np.array([[0.8, -0.6j], [-0.6j, 0.8]], dtype))
    return lib.fused(expectation, lib.random(2**qubits, dtype), cost, mixer)
