"""Indexing, sorting, searching, concatenation, scans and random numbers."""

import numpy as np

from harness import Group

indexing = Group("Indexing", mean=1, worst=1)
sorting = Group("Sorting and searching", mean=1, worst=1)
joining = Group("Concatenation", mean=1, worst=1)
scans = Group("Scans and spreads", mean=1, worst=1)
drawing = Group("Random numbers", mean=1, worst=1)

MILLION = 1_000_000
LINES = [((10_000,), 0), ((MILLION,), 0), ((1000, 1000), 1), ((1000, 1000), 0), ((100_000, 10), 1)]


def positions(lib, bound, shape, seed=0):
    return lib.asarray(np.random.default_rng(seed).integers(0, bound, shape))


def named(lines):
    return {f"{'x'.join(map(str, shape))}:{axis}": (shape, axis) for shape, axis in lines}


ALONG = named(LINES)


def along(lib, name, lines, dtype, **options):
    shape, axis = ALONG[lines]
    function = getattr(lib.xp, name)
    if lib.name == "torch" and name == "sort":
        return lib.call(lambda x: function(x, axis).values, lib.random(shape, dtype))
    return lib.call(lambda x: function(x, axis=axis, **options), lib.random(shape, dtype))


@indexing.case(shape=[(10,), (10_000,), (MILLION,), (100_000, 3), (10_000, 128)])
def rows(lib, shape):
    return lib.call(lambda x, i: x[i], lib.random(shape), positions(lib, shape[0], shape[0]))


@indexing.case()
def columns(lib):
    return lib.call(lambda x, i: x[:, i], lib.random((1000, 1000)), positions(lib, 1000, 500))


@indexing.case()
def pairs(lib):
    i, j = (positions(lib, 1000, MILLION, seed) for seed in range(2))
    return lib.call(lambda x, i, j: x[i, j], lib.random((1000, 1000), "float32"), i, j)


@indexing.case()
def take_along_axis(lib):
    take = lib.xp.take_along_dim if lib.name == "torch" else lib.xp.take_along_axis
    x, i = lib.random((1000, 1000), "float32"), positions(lib, 1000, (1000, 1000))
    return lib.call(lambda x, i: take(x, i, 1), x, i)


@indexing.case(size=[10_000, MILLION], density=[0.02, 0.5, 1])
def mask(lib, size, density):
    chosen = lib.asarray(np.random.default_rng(0).random(size) < density)
    # The result's shape depends on the data, which `jax.jit` does not allow.
    return None if lib.name == "jax" else lib.call(lambda x, m: x[m], lib.random(size), chosen)


@indexing.case(shape=[(MILLION,), (1000, 1000)])
def nonzero(lib, shape):
    chosen = lib.asarray(np.random.default_rng(0).random(shape) < 0.3)
    return None if lib.name == "jax" else lib.call(lib.xp.where, chosen)


@indexing.case(shape=[(10_000,), (MILLION,), (10_000, 128)])
def assign(lib, shape):
    def put(x, i, values):
        if lib.name == "jax":
            return x.at[i].set(values)
        x[i] = values
        return x

    order = lib.asarray(np.random.default_rng(0).permutation(shape[0]))
    return lib.call(put, lib.random(shape), order, lib.random(shape))


@indexing.case(bins=[1000, MILLION])
def scatter_add(lib, bins):
    def add(x, i, values):
        if lib.name == "jax":
            return x.at[i].add(values)
        if lib.name == "numpy":
            np.add.at(x := x.copy(), i, values)
            return x
        return lib.xp.scatter_add(x, 0, i, values)

    x, values = lib.random(bins, "float32"), lib.random(MILLION, "float32")
    return lib.call(add, x, positions(lib, bins, MILLION), values)


@sorting.case(lines=ALONG, dtype=["float32", "float64"])
def sort(lib, lines, dtype):
    return along(lib, "sort", lines, dtype)


@sorting.case(bound=[100, 2**62])
def sort_integers(lib, bound):
    sort = (lambda x: x.sort().values) if lib.name == "torch" else lib.xp.sort
    return lib.call(sort, positions(lib, bound, MILLION))


@sorting.case(lines=list(ALONG)[:3])
def argsort(lib, lines):
    return along(lib, "argsort", lines, "float64")


@sorting.case(lines=ALONG)
def argmax(lib, lines):
    return along(lib, "argmax", lines, "float32")


@sorting.case(size=[1000, MILLION])
def searchsorted(lib, size):
    table = lib.asarray(np.linspace(-3, 3, size))
    return lib.call(lib.xp.searchsorted, table, lib.random(100_000, "float64"))


@joining.case(shape=[(2, 5), (100, 100), (1000, 500), (200_000, 2)], axis=[0, 1])
def concat(lib, shape, axis):
    pieces = [lib.random(shape) for _ in range(3)]
    return lib.call(lambda *pieces: lib.xp.concatenate(pieces, axis=axis), *pieces)


@joining.case(axis=[0, 1])
def stack(lib, axis):
    pieces = [lib.random(5000, "float32") for _ in range(64)]
    return lib.call(lambda *pieces: lib.xp.stack(pieces, axis), *pieces)


@joining.case()
def roll(lib):
    return lib.call(lambda x: lib.xp.roll(x, (3, 100), (0, 1)), lib.random((1000, 1000)))


@scans.case(lines=ALONG, dtype=["float32", "complex128"], tolerance=1e-3)
def cumsum(lib, lines, dtype):
    return along(lib, "cumsum", lines, dtype)


@scans.case(lines=list(ALONG)[:4])
def var(lib, lines):
    return along(lib, "var", lines, "complex64", correction=1)


def draw(lib, by_numpy, by_torch, by_jax):
    """Libraries draw different numbers, so the cases compare only a statistic of them."""
    if lib.name == "jax":
        import jax

        return lib.call(lambda key: by_jax(jax.random, key), jax.random.key(0))
    if lib.name == "torch":
        return lambda: by_torch(lib.xp)
    generator = lib.xp.random.default_rng(0)
    return lambda: by_numpy(generator)


def spread(values):
    return np.std(values, keepdims=True)


SIZES = {"size": [10_000, MILLION], "compare": spread, "tolerance": 0.05}


@drawing.case(dtype=["float32", "float64"], **SIZES)
def uniform(lib, size, dtype):
    return draw(
        lib,
        lambda generator: generator.random(size, dtype),
        lambda torch: torch.rand(size, dtype=getattr(torch, dtype)),
        lambda random, key: random.uniform(key, (size,), dtype),
    )


@drawing.case(dtype=["float32", "float64", "complex64"], **SIZES)
def normal(lib, size, dtype):
    if lib.name == "numpy" and dtype == "complex64":
        return None
    return draw(
        lib,
        lambda generator: generator.standard_normal(size, dtype),
        lambda torch: torch.randn(size, dtype=getattr(torch, dtype)),
        lambda random, key: random.normal(key, (size,), dtype),
    )


@drawing.case(**SIZES)
def integers(lib, size):
    return draw(
        lib,
        lambda generator: generator.integers(0, 1000, size),
        lambda torch: torch.randint(0, 1000, (size,)),
        lambda random, key: random.randint(key, (size,), 0, 1000),
    )


@drawing.case(**SIZES)
def permutation(lib, size):
    return draw(
        lib,
        lambda generator: generator.permutation(size),
        lambda torch: torch.randperm(size),
        lambda random, key: random.permutation(key, size),
    )
