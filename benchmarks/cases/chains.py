"""Chains of 4 to 12 elementwise ops from imaging, optics and radio, some ending in a reduction."""

from harness import Group

chains = Group("Fused chains", mean=4, worst=1.5)
SIZES = {"size": [65_000, 2_500_000], "dtype": ["complex64", "complex128"]}


def abs2(xp, z):
    """The squared modulus as each library does it fastest: none of the peers has it as an op."""
    return xp.abs2(z) if hasattr(xp, "abs2") else z.real**2 + z.imag**2


def real_dtype(dtype):
    return {"complex64": "float32", "complex128": "float64"}[dtype]


@chains.case(**SIZES)
def modulus_projection(lib, size, dtype):
    """A step of phase retrieval: keep one field's phase and take another's modulus."""
    xp = lib.xp

    def project(a, b):
        return xp.abs(b) * a / (xp.abs(a) + 1e-6)

    return lib.fused(project, lib.random(size, dtype), lib.random(size, dtype))


@chains.case(**SIZES)
def soft_threshold(lib, size, dtype):
    """A gradient step, then the proximal operator of the L1 norm."""
    xp = lib.xp

    def step(x, gradient):
        z = x - 0.1 * gradient
        modulus = xp.abs(z)
        return z * xp.where(modulus > 0.5, 1 - 0.5 / modulus, 0.0)

    return lib.fused(step, lib.random(size, dtype), lib.random(size, dtype))


@chains.case(**SIZES)
def wiener_filter(lib, size, dtype):
    xp = lib.xp

    def deconvolve(spectrum, response):
        return spectrum * xp.conj(response) / (abs2(xp, response) + 0.01)

    return lib.fused(deconvolve, lib.random(size, dtype), lib.random(size, dtype))


@chains.case(**SIZES)
def kerr_step(lib, size, dtype):
    """The nonlinear half of split-step propagation in a fibre, with loss."""
    xp = lib.xp
    return lib.fused(lambda u: 0.99 * u * xp.exp(0.3j * abs2(xp, u)), lib.random(size, dtype))


@chains.case(**SIZES)
def amplifier_model(lib, size, dtype):
    """An odd polynomial of the seventh order, as in digital predistortion."""
    xp = lib.xp

    def amplify(x):
        power = abs2(xp, x)
        return x * (1.1 + power * (0.02j - 0.1 + power * (0.01 - 0.003j + power * 0.001j)))

    return lib.fused(amplify, lib.random(size, dtype))


@chains.case(**SIZES)
def intensity_loss(lib, size, dtype):
    """The mean squared error in intensity of two interfering fields."""
    xp = lib.xp

    def loss(field, reference, phase, target):
        return xp.mean((abs2(xp, field * xp.exp(1j * phase) + reference) - target) ** 2)

    fields = [lib.random(size, dtype) for _ in range(2)]
    return lib.fused(loss, *fields, *(lib.random(size, real_dtype(dtype)) for _ in range(2)))


@chains.case(**SIZES)
def weighted_residual(lib, size, dtype):
    """The misfit of a model of visibilities under complex gains."""
    xp = lib.xp

    def misfit(data, gain, model, weight):
        return xp.sum(abs2(xp, weight * (data - gain * model)))

    arrays = [lib.random(size, dtype) for _ in range(3)]
    return lib.fused(misfit, *arrays, lib.random(size, real_dtype(dtype)))


@chains.case(shape=[(12, 64, 90), (16, 300, 400)], dtype=["complex64", "complex128"])
def coil_combination(lib, shape, dtype):
    """A matched filter over the first axis."""
    xp = lib.xp

    def combine(images, maps):
        return xp.sum(images * xp.conj(maps), axis=0) / (xp.sum(abs2(xp, maps), axis=0) + 1e-3)

    return lib.fused(combine, lib.random(shape, dtype), lib.random(shape, dtype))


@chains.case(shape=[(40, 1500), (700, 3000)], dtype=["complex64", "complex128"])
def phase_locking(lib, shape, dtype):
    """How steady each channel's phase is against a reference, over the last axis."""
    xp = lib.xp

    def locking(channels, reference):
        cross = channels * xp.conj(reference)
        return xp.abs(xp.mean(cross / xp.abs(cross), axis=-1))

    return lib.fused(locking, lib.random(shape, dtype), lib.random(shape[-1], dtype))
