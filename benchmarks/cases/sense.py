"""CG-SENSE: ten iterations of the demo's reconstruction, each library at its best."""

import numpy as np

from harness import Group

sense = Group("CG-SENSE", mean=4, worst=3)

LAMBDA = 0.01
ITERATIONS = 10


def iterate(normal, dot, state):
    x, residual, direction, energy = state
    response = normal(direction)
    step = energy / dot(direction, response)
    residual = residual - step * response
    new_energy = dot(residual, residual)
    return x + step * direction, residual, residual + new_energy / energy * direction, new_energy


def solve(lib, normal, dot, b):
    state = (lib.xp.zeros_like(b), b, b, dot(b, b))
    if lib.name == "jax":
        import jax

        return jax.lax.fori_loop(0, ITERATIONS, lambda _, s: iterate(normal, dot, s), state)[0]
    for _ in range(ITERATIONS):
        state = iterate(normal, dot, state)
    return state[0]


def with_argand(lib, axes, kspace, maps, mask):
    ag = lib.xp
    options = {"axes": axes, "norm": "ortho", "centered": True}

    def adjoint(y):
        return ag.sum(ag.multiply_conj(ag.fft.ifftn(y, **options), maps), axis=0)

    def normal(x):
        return adjoint(mask * ag.fft.fftn(maps * x, **options)) + LAMBDA * x

    return solve(lib, normal, lambda a, b: ag.sum(ag.multiply_conj(b, a)).real, adjoint(kspace))


def with_peer(lib, axes, kspace, maps, mask):
    """Shifts, conjugates and scales once, outside the loop, and works in place where it can."""
    xp, fft = lib.xp, lib.fft
    options = {"torch": {"dim": axes}, "jax": {"axes": axes}}.get(
        lib.name, {"axes": axes, "overwrite_x": True}
    )
    kspace, maps, mask = fft.ifftshift(kspace, axes), fft.ifftshift(maps, axes), fft.ifftshift(mask)
    conjugate_maps = maps.conj_physical() if lib.name == "torch" else maps.conj()
    size = int(np.prod(mask.shape))
    # PyTorch and NumPy would otherwise convert the mask in every product.
    weights = mask * (1 / size) if lib.name == "jax" else mask * complex(1 / size)

    def adjoint(y):
        views = fft.ifftn(y, norm="forward", **options)
        views *= conjugate_maps
        return views.sum(0)

    def normal(x):
        y = fft.fftn(maps * x, **options)
        y *= weights
        return adjoint(y) + LAMBDA * x

    def dot(a, b):
        return xp.vdot(a.ravel(), b.ravel()).real

    return fft.fftshift(solve(lib, normal, dot, adjoint(kspace) * size**-0.5))


@sense.case(shape=[(8, 260, 200), (14, 272, 240), (12, 512, 336), (20, 176, 144), (6, 56, 64, 88)])
def cg_sense(lib, shape):
    generator = np.random.default_rng(0)
    mask = (generator.random(shape[1:]) < 0.25).astype(np.float32)
    kspace, maps = generator.standard_normal((2, *shape, 2), np.float32).view(np.complex64)[..., 0]
    maps /= np.linalg.norm(maps, axis=0)
    axes = tuple(range(1, len(shape)))
    job = with_argand if lib.name == "argand" else with_peer
    arrays = map(lib.asarray, (kspace * mask, maps, mask))
    return lib.fused(lambda *arrays: job(lib, axes, *arrays), *arrays)
