"""The non-uniform FFT and then its adjoint, against FINUFFT at equal achieved accuracy."""

import numpy as np

from harness import Group

mri = Group("NUFFT, multi-coil radial", mean=2, worst=2, peers=("finufft",))
others = Group("NUFFT, other problems", mean=1, worst=1, peers=("finufft",))
USES = ["planned", "one-shot"]


def radial(generator, shape, count):
    readout = np.linspace(-np.pi, np.pi, 2 * shape[0], endpoint=False)
    spokes = generator.standard_normal((count // len(readout), 1, len(shape)))
    spokes /= np.linalg.norm(spokes, axis=-1, keepdims=True)
    return (spokes * readout[:, None]).reshape(-1, len(shape))


def uniform(generator, shape, count):
    return generator.uniform(-np.pi, np.pi, (count, len(shape)))


def clustered(generator, shape, count):
    return generator.normal(0, 0.02, (count, len(shape)))


def planner(lib, points, images):
    """A function from eps to the forward and adjoint transforms of a new plan."""
    if lib.name == "argand":
        angles = lib.asarray(points)

        def plan(eps):
            made = lib.xp.fft.NufftPlan(angles, images.shape[1:], eps=eps)
            return made.forward, made.adjoint

        return plan

    import finufft

    columns = [np.ascontiguousarray(column) for column in points.T]

    def plan(eps):
        threads = lib.threads if len(points) > 5000 else 1
        made = finufft.Plan(
            2, images.shape[1:], len(images), eps, -1, images.dtype, nthreads=threads
        )
        made.setpts(*columns)
        return made.execute, made.execute_adjoint

    return plan


def direct_sum(image, point):
    for angle in reversed(point.tolist()):
        length = image.shape[-1]
        image = (image * np.exp(-1j * angle * (np.arange(length) - length // 2))).sum(-1)
    return image


def round_trip(lib, layout, shape, count, dtype, error, use):
    """Each library gets the loosest eps at which its measured error is at most `error`."""
    generator = np.random.default_rng(0)
    points = layout(generator, shape[1:], count).astype(np.finfo(dtype).dtype)
    images, values = lib.random(shape, dtype), lib.random((shape[0], len(points)), dtype)
    plan = planner(lib, points, images)
    probes = generator.choice(len(points), 32, replace=False)
    exact = np.array([direct_sum(lib.to_numpy(images)[0], point) for point in points[probes]])
    for eps in error * 0.5 ** np.arange(-5, 4):
        transforms = plan(eps)
        found = lib.to_numpy(transforms[0](images))[0, probes]
        if np.linalg.norm(found - exact) <= error * np.linalg.norm(exact):
            break
    else:
        return None
    if use == "planned":
        return lambda: (transforms[0](images), transforms[1](values))
    return lambda: (plan(eps)[0](images), plan(eps)[1](values))


@mri.case(tolerance=4e-4, shape=[(8, 256, 256), (15, 320, 320)], spokes=[96, 400], use=USES)
def radial_single(lib, shape, spokes, use):
    return round_trip(lib, radial, shape, 2 * shape[1] * spokes, "complex64", 1e-4, use)


@mri.case(tolerance=4e-7, shape=[(8, 192, 192)], use=USES)
def radial_double(lib, shape, use):
    return round_trip(lib, radial, shape, 76_800, "complex128", 1e-7, use)


@mri.case(tolerance=4e-3, shape=[(8, 64, 64, 64)], use=USES)
def radial_volume(lib, shape, use):
    return round_trip(lib, radial, shape, 128_000, "complex64", 1e-3, use)


@others.case(tolerance=4e-4, layout=[radial, clustered], shape=[(256, 256), (48, 48, 48)], use=USES)
def one_coil(lib, layout, shape, use):
    return round_trip(lib, layout, (1, *shape), 200_000, "complex64", 1e-4, use)


@others.case(tolerance=4e-9, shape=[(100_000,), (200, 300), (32, 40, 36)], use=USES)
def scattered(lib, shape, use):
    return round_trip(lib, uniform, (1, *shape), 100_000, "complex128", 1e-9, use)


@others.case(tolerance=4e-6, shape=[(32,), (16, 16)], use=USES)
def tiny(lib, shape, use):
    return round_trip(lib, uniform, (1, *shape), 100, "complex128", 1e-6, use)
