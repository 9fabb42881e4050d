"""A table of calls that read the same in NumPy and in Argand.

Each takes the namespace and `x`, which has at least `rank` axes.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.special


@dataclass(frozen=True)
class Call:
    function: Callable
    rank: int = 0
    ordered: bool = False  # It has no meaning for complex values.
    takes_empty: bool = True
    rounds: bool = False  # NumPy computes it in another order or precision.


def assigned(xp, x, key, values):
    result = x.copy()
    result[key] = values
    return result


def added(xp, x, key, values):
    result = x.copy()
    (np.add.at if xp is np else xp.index_add)(result, key, values)
    return result


def every_third(x):
    return np.arange(x.size).reshape(x.shape) % 3 == 0


def rolled(xp, x):
    return xp.roll(x, 1)


def lerp(xp, a, b, weight):
    return a + weight * (b * 1.0 - a) if xp is np else xp.lerp(a, b, weight)


def logsumexp(xp, x, axis):
    return scipy.special.logsumexp(x * 1.0, axis) if xp is np else xp.logsumexp(x, axis)


def padded(mode, **kinds):
    return Call(lambda xp, x: xp.pad(x, (2, 11), mode), 1, takes_empty=False, **kinds)


CALLS = {
    "getitem": Call(lambda xp, x: x[..., [0, -1, 0]], 1, takes_empty=False),
    "getitem mask": Call(lambda xp, x: x[every_third(x)]),
    "setitem": Call(lambda xp, x: assigned(xp, x, [0, -1, 0], x[[-1, 0, 0]]), 1, takes_empty=False),
    "setitem mask": Call(
        lambda xp, x: assigned(xp, x, every_third(x), x.ravel()[-1]), takes_empty=False
    ),
    "index_add": Call(lambda xp, x: added(xp, x, [0, 0], x[-1]), 1, takes_empty=False, rounds=True),
    "take": Call(lambda xp, x: xp.take(x, [[0], [-1]]), takes_empty=False),
    "take_along_axis": Call(lambda xp, x: xp.take_along_axis(x, every_third(x) * -1, 0), 1),
    "concat": Call(lambda xp, x: xp.concat([x, x[..., :0], x[..., 1:]], axis=-1), 1),
    "concat flat": Call(lambda xp, x: xp.concat([x, x.T], axis=None)),
    "stack": Call(lambda xp, x: xp.stack([x, rolled(xp, x), x], axis=-1)),
    "unstack": Call(lambda xp, x: xp.unstack(x, axis=-1)[0], 1, takes_empty=False),
    "hstack": Call(lambda xp, x: xp.hstack([x, x])),
    "vstack": Call(lambda xp, x: xp.vstack([x, x])),
    "column_stack": Call(lambda xp, x: xp.column_stack([x, x])),
    "array_split": Call(lambda xp, x: xp.array_split(x, 3, -1)[1], 1),
    "flatten": Call(lambda xp, x: x.T.flatten()),
    "repeat": Call(lambda xp, x: xp.repeat(x, 3)),
    "repeat each": Call(lambda xp, x: xp.repeat(x, np.arange(len(x)) % 3, axis=0), 1),
    "tile": Call(lambda xp, x: xp.tile(x, (2, 1, 3))),
    "roll": Call(lambda xp, x: xp.roll(x, (1, -7), axis=(0, -1)), 1),
    "pad": Call(lambda xp, x: xp.pad(x, (1, 2), constant_values=(1, 2)), 1),
    **{f"pad {mode}": padded(mode) for mode in ["edge", "reflect", "symmetric", "wrap"]},
    **{f"pad {mode}": padded(mode, ordered=True) for mode in ["maximum", "minimum"]},
    "pad mean": padded("mean", rounds=True),
    "broadcast_arrays": Call(
        lambda xp, x: xp.broadcast_arrays(x, xp.ones((2,) + (1,) * x.ndim))[0]
    ),
    "meshgrid": Call(
        lambda xp, x: xp.stack(xp.meshgrid(x.ravel()[:3], x.ravel()[:4], x.ravel()[:2]))
    ),
    "diag": Call(lambda xp, x: xp.diag(x.ravel()[:4], -1)),
    "tril": Call(lambda xp, x: xp.tril(x, k=-1), 2),
    "triu": Call(lambda xp, x: xp.triu(x, k=1), 2),
    "mH": Call(lambda xp, x: x.mT.conj() if xp is np else x.mH, 2),
    "argmax": Call(lambda xp, x: xp.argmax(x), ordered=True, takes_empty=False),
    "argmin": Call(lambda xp, x: xp.argmin(x, axis=0), 1, ordered=True, takes_empty=False),
    "nonzero": Call(lambda xp, x: xp.argwhere(x), 1),
    "count_nonzero": Call(lambda xp, x: xp.count_nonzero(x, axis=0), 1),
    "searchsorted": Call(lambda xp, x: xp.searchsorted(xp.sort(x.ravel()), x), ordered=True),
    "sort": Call(lambda xp, x: xp.sort(x, axis=0), 1, ordered=True),
    "argsort": Call(lambda xp, x: xp.argsort(x, stable=True), 1, ordered=True),
    "unique": Call(lambda xp, x: xp.unique(x)),
    "isin": Call(lambda xp, x: xp.isin(x, x.ravel()[:2])),
    "cumsum": Call(lambda xp, x: xp.cumsum(x), rounds=True),
    "cumulative_sum": Call(
        lambda xp, x: xp.cumulative_sum(x, axis=0, include_initial=True), 1, rounds=True
    ),
    "cumprod": Call(lambda xp, x: xp.cumprod(x, axis=-1), 1, rounds=True),
    "diff": Call(lambda xp, x: xp.diff(x, axis=0, append=x[:1]), 1, rounds=True),
    "unwrap": Call(lambda xp, x: xp.unwrap(x * 1.0, period=1.7), 1, ordered=True, rounds=True),
    "var": Call(lambda xp, x: xp.var(x), takes_empty=False, rounds=True),
    "std": Call(
        lambda xp, x: xp.std(x, axis=0, correction=0.5, keepdims=True),
        1,
        takes_empty=False,
        rounds=True,
    ),
    "median": Call(
        lambda xp, x: xp.median(x, axis=0), 1, ordered=True, takes_empty=False, rounds=True
    ),
    "logsumexp": Call(lambda xp, x: logsumexp(xp, x, -1), 1, takes_empty=False, rounds=True),
    "clip": Call(lambda xp, x: xp.clip(x, rolled(xp, x), xp.flip(x)), ordered=True),
    "round": Call(lambda xp, x: xp.round(x * 0.37, 1), rounds=True),
    "lerp": Call(lambda xp, x: lerp(xp, x, rolled(xp, x), 0.75), rounds=True),
    "isclose": Call(lambda xp, x: xp.isclose(x, rolled(xp, x), 0.31, 0.11)),
    "nan_to_num": Call(lambda xp, x: xp.nan_to_num(x)),
    "vdot": Call(lambda xp, x: xp.vdot(x, rolled(xp, x)), rounds=True),
    "outer": Call(lambda xp, x: xp.outer(x, x.ravel()[:2]), rounds=True),
    "kron": Call(lambda xp, x: xp.kron(x.ravel()[:2], x), rounds=True),
}
