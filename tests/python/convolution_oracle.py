"""Convolutions as sums over taps, in NumPy and double precision."""

import numpy as np


def normal(rng, shape, dtype):
    values = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return values.astype(dtype)


def relative_error(actual, expected):
    actual = np.asarray(actual)
    assert actual.shape == expected.shape
    return np.linalg.norm(actual - expected) / max(np.linalg.norm(expected), 1e-300)


def convolve(x, w, stride, padding, dilation, groups, cotangent=None):
    """The output or, given its cotangent, the gradients of `x` and `w`."""
    x, w = (a.astype(np.result_type(x, w, np.float64)) for a in (x, w))
    padded = np.pad(x, [(0, 0), (0, 0), *((p, p) for p in padding)])
    taps = w.shape[2:]
    reach = np.multiply(dilation, np.subtract(taps, 1))
    lengths = (padded.shape[2:] - reach - 1) // np.array(stride) + 1
    batch, points = len(x), np.prod(lengths)
    y, dx, dw = 0, np.zeros_like(padded), np.zeros_like(w)
    for tap in np.ndindex(taps):
        steps = zip(np.multiply(tap, dilation), stride, lengths, strict=True)
        window = (..., *(slice(first, first + (n - 1) * s + 1, s) for first, s, n in steps))
        inputs = padded[window].reshape(batch, groups, -1, points)
        matrices = w[(..., *tap)].reshape(groups, -1, w.shape[1])
        if cotangent is None:
            y = y + matrices @ inputs
            continue
        g = cotangent.reshape(batch, groups, -1, points)
        dx[window] += (matrices.conj().mT @ g).reshape(batch, -1, *lengths)
        dw[(..., *tap)] = (g @ inputs.conj().mT).sum(0).reshape(w.shape[:2])
    if cotangent is None:
        return y.reshape(batch, -1, *lengths)
    inside = (slice(p, p + n) for p, n in zip(padding, x.shape[2:], strict=True))
    return dx[(..., *inside)], dw
