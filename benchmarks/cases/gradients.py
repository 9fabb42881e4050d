"""The value and gradient of three complex losses, and the cost of an op on tiny tensors."""

import numpy as np

from cases.chains import abs2
from harness import Group

losses = Group("Value and gradient", mean=3, worst=2, peers=("torch", "jax"))
overhead = Group("Gradients of tiny tensors", mean=2, worst=2, peers=("torch",))


def value_and_grad(lib, loss, parameters, *constants):
    """What to time. `parameters` is a list."""
    if lib.name == "argand":
        return lib.call(lib.xp.value_and_grad(loss), parameters, *constants)
    if lib.name == "jax":
        import jax

        def conjugated(*arguments):
            value, gradients = jax.value_and_grad(loss)(*arguments)
            return value, [gradient.conj() for gradient in gradients]

        return lib.call(conjugated, parameters, *constants)

    def run():
        leaves = [x.detach().requires_grad_() for x in parameters]
        value = loss(leaves, *constants)
        return value.detach(), list(lib.xp.autograd.grad(value, leaves))

    return run


@losses.case(shape=[(6, 216, 264), (1, 384, 384)], layers=[5])
def diffractive_network(lib, shape, layers):
    """Phase masks with free space between them, trained to form given images."""
    xp, fft = lib.xp, lib.fft

    def loss(phases, field, transfer, target):
        for phase in phases:
            field = fft.ifft2(fft.fft2(field * xp.exp(1j * phase)) * transfer)
        return xp.mean((abs2(xp, field) - target) ** 2)

    phases = [lib.random(shape[1:], "float32") for _ in range(layers)]
    transfer = xp.exp(1j * lib.random(shape[1:], "float32"))
    target = lib.random(shape, "float32") ** 2
    return value_and_grad(lib, loss, phases, lib.random(shape), transfer, target)


@losses.case(positions=[120], probe=[72])
def ptychography(lib, positions, probe):
    """An object and a probe, fitted to the far-field amplitudes of overlapping patches."""
    xp, fft = lib.xp, lib.fft
    side = 3 * probe
    corners = np.random.default_rng(0).integers(0, side - probe, (2, positions, 1, 1))
    rows = lib.asarray(corners[0] + np.arange(probe)[:, None])
    columns = lib.asarray(corners[1] + np.arange(probe))

    def loss(unknowns, rows, columns, measured):
        sample, beam = unknowns
        far = fft.fft2(sample[rows, columns] * beam, norm="ortho")
        return xp.mean((xp.abs(far) - measured) ** 2)

    unknowns = [lib.random((side, side)), lib.random((probe, probe))]
    measured = xp.abs(lib.random((positions, probe, probe)))
    return value_and_grad(lib, loss, unknowns, rows, columns, measured)


@losses.case(samples=[2600], sites=[40], dtype=["complex64", "complex128"])
def quantum_state(lib, samples, sites, dtype):
    """The surrogate loss of variational Monte Carlo, for a restricted Boltzmann machine."""
    xp = lib.xp

    def log_cosh(z):
        return xp.log_cosh(z) if hasattr(xp, "log_cosh") else xp.log(xp.cosh(z))

    def loss(parameters, spins, energies):
        weights, bias = parameters
        log_amplitudes = xp.sum(log_cosh(spins @ weights + bias), axis=-1)
        return 2 * xp.mean(xp.real(xp.conj(energies) * log_amplitudes))

    parameters = [0.02 * lib.random((sites, 4 * sites), dtype), 0.02 * lib.random(4 * sites, dtype)]
    spins = lib.asarray(np.random.default_rng(0).choice([-1, 1], (samples, sites)).astype(dtype))
    return value_and_grad(lib, loss, parameters, spins, lib.random(samples, dtype))


@overhead.case(ops=[300])
def tiny_chain(lib, ops):
    xp = lib.xp

    def loss(parameters, z):
        w, b = parameters
        for _ in range(ops // 3):
            z = xp.sin(z * w + b)
        return xp.sum(xp.abs(z))

    w, b, z = (0.3 * lib.random(4) for _ in range(3))
    return value_and_grad(lib, loss, [w, b], z)
