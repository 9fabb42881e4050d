"""Random data, and the ways in which a tensor can lay it out."""

import numpy as np

import argand as ag


def random_array(rng, shape, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        return np.asarray(rng.integers(0 if dtype.kind == "u" else -100, 100, shape), dtype)
    values = rng.standard_normal(shape)
    if dtype.kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return np.asarray(values, dtype)


def scrambled(rng, values):
    """A tensor of `values` that owns its memory, with its axes permuted, reversed and spaced."""
    order = rng.permutation(values.ndim)
    steps = rng.choice([1, 1, 1, -1, 2, -3], values.ndim)
    shape = [values.shape[axis] * abs(int(steps[axis])) for axis in order]
    base = ag.permute_dims(ag.zeros(shape, values.dtype), np.argsort(order).tolist())
    view = base[tuple(slice(None, None, int(step)) for step in steps)]
    (np.asarray(view) if view.device == "cpu" else view)[...] = values
    return view


def random_shape(rng, size):
    """Up to five axes, short and long, with about `size` elements at most."""
    shape = []
    for _ in range(rng.integers(0, 6)):
        room = max(size // max(int(np.prod(shape)), 1), 1)
        shape.append(int(rng.integers(1, min(room, rng.choice([3, 9, 70, size])) + 1)))
    return tuple(rng.permutation(shape).astype(int).tolist())


def assert_same_bits(actual, expected):
    """NaNs count as equal, since hardware chooses their sign and payload."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    np.testing.assert_array_equal(actual, expected, strict=True)
    if actual.dtype.kind in "fc":
        for part in (np.real, np.imag):
            a, b = part(actual.astype(complex)), part(expected.astype(complex))
            np.testing.assert_array_equal(np.signbit(a) | np.isnan(a), np.signbit(b) | np.isnan(b))
