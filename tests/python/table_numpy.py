"""NumPy's analysis, index and editing functions, as calls that read the same in both libraries.

Each takes the namespace, a vector `v` of 9 values and a 4 x 5 matrix `m`. They are checked against
NumPy in test_numpy_functions.py, and their derivatives with all the others.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

import argand as ag
from derivative_table import M, add, exempt


@dataclass(frozen=True)
class Case:
    names: str
    call: Any  # Of the function, `v` and `m`.
    kinds: str = "C R"  # As for derivatives. "R" alone says that it orders the values.
    differentiable: bool = True


def holed(x):
    """With a NaN in every third place."""
    xp = ag if isinstance(x, ag.Tensor) else np
    return xp.where(np.arange(x.size).reshape(x.shape) % 3 == 1, np.nan, x)


def written(f, x, *args, **options):
    target = x.copy()
    f(target, *args, **options)
    return target


TIMES = np.asarray([0, 0.5, 0.75, 2, 2.25, 3, 5, 5.5, 7])
COUNTS = np.asarray([1, 0, 3, 2, 1])
METHODS = """linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf
closest_observation interpolated_inverted_cdf hazen weibull median_unbiased
normal_unbiased""".split()
FRACTIONS = [0, 0.125, 0.25, 0.3, 0.375, 0.5, 0.99, 1]

CASES = [
    Case(
        "nansum nanprod nanmean nanvar nanstd",
        lambda f, v, m: (f(holed(v)), f(holed(m), 1, keepdims=True), f(m)),
    ),
    Case("nanvar nanstd", lambda f, v, m: f(holed(m), 1, ddof=1)),
    Case("nancumsum nancumprod", lambda f, v, m: (f(holed(m)), f(holed(m), 0))),
    Case(
        "nanmax nanmin nanmedian", lambda f, v, m: (f(holed(v)), f(holed(m), 0), f(m, (0, 1))), "R"
    ),
    Case("nanargmax nanargmin", lambda f, v, m: (f(holed(m)), f(holed(m), 0)), "R", False),
    Case("quantile", lambda f, v, m: [f(m, FRACTIONS, 0, method=k) for k in METHODS], "R"),
    Case("quantile", lambda f, v, m: (f(m, 0.3), f(m, [[0.1], [0.7]], (1, 0), keepdims=True)), "R"),
    Case(
        "nanquantile", lambda f, v, m: [f(holed(m), FRACTIONS, 1, method=k) for k in METHODS], "R"
    ),
    Case("percentile nanpercentile", lambda f, v, m: (f(v, 30), f(m, [5, 95], axis=1)), "R"),
    Case(
        "average",
        lambda f, v, m: (f(m, 0, returned=True), f(m, 1, v[:5] + 4, True), f(m, None, m + 4)),
    ),
    Case("average", lambda f, v, m: f(m, (1, 0), m.T + 4, keepdims=True)),
    Case("cov corrcoef", lambda f, v, m: (f(v), f(m), f(m, v[:4], rowvar=False), f(v, v[::-1]))),
    Case("cov", lambda f, v, m: (f(m, bias=True, fweights=COUNTS), f(m, aweights=TIMES[:5]))),
    Case("cov", lambda f, v, m: f(m, ddof=2, fweights=COUNTS + 1, aweights=TIMES[1:6])),
    Case(
        "bincount",
        lambda f, v, m: (f(COUNTS), f(COUNTS, v[:5], 7), f(COUNTS[:0], minlength=2)),
        "R",
    ),
    Case("histogram", lambda f, v, m: f(TIMES, [0, 2, 2.5, 7], weights=v)[0]),
    Case(
        "histogram",
        lambda f, v, m: (f(m), f(m, 3, (-1, 0.5), True), f(m, [-50, 0, 1]), f(v[:0]), f(v[:1], 3)),
        "R",
        False,
    ),
    Case(
        "histogram_bin_edges",
        lambda f, v, m: [f(m, k) for k in "auto fd scott rice sturges sqrt".split()],
        "R",
        False,
    ),
    Case(
        "histogram2d",
        lambda f, v, m: (
            f(TIMES, TIMES[::-1], (2, 3), weights=v),
            f(TIMES, TIMES, [0, 1, 9], density=True),
        ),
        "R",
    ),
    Case("histogramdd", lambda f, v, m: f(m.T[:, :3], (2, 3, 2), density=True), "R", False),
    Case(
        "digitize",
        lambda f, v, m: [f(m, e, r) for e in ([-1, 0, 3], [3, 0]) for r in (False, True)],
        "R",
        False,
    ),
    Case(
        "gradient",
        lambda f, v, m: (f(m), f(m, 0.5, 2, edge_order=2), f(m, TIMES[:5], axis=-1), f(v[:2])),
    ),
    Case("gradient", lambda f, v, m: f(v, TIMES + abs(m[0, 0]) * TIMES**2, edge_order=2)),
    Case(
        "trapezoid",
        lambda f, v, m: (f(m), f(m, dx=0.5, axis=0), f(m, v[:4], axis=0), f(m, m[::-1]), f(v[:1])),
    ),
    Case("interp", lambda f, v, m: (f(m.real, TIMES - 1.1, v), f(3 * m.real, TIMES / 2, v, -9, 9))),
    Case(
        "interp",
        lambda f, v, m: (f(m.real, TIMES, v, period=3.3), f(TIMES, TIMES, v), f(0.2, [1], v[:1])),
    ),
    Case(
        "polyval",
        lambda f, v, m: (f(v[:4], m), f(v[:1], m), f(v[:0], m), f(m[:3], v[:5]), f(v, 0.5j)),
    ),
    Case("polyder", lambda f, v, m: (f(v), f(v, 3), f(v[:1]))),
    Case("polyint", lambda f, v, m: (f(v), f(v, 2, [3, 4]))),
    Case("polyadd polysub polymul", lambda f, v, m: (f(v, m[0]), f(m[0], v))),
    Case("poly", lambda f, v, m: (f(v[:4]), f(m[:3, :3]))),
    Case("roots", lambda f, v, m: [(f(p) ** 3).sum() for p in (v[:5], m[0] * (COUNTS > 0))]),
    Case("vander", lambda f, v, m: (f(v[:3]), f(v, 4, True), f(v, 0))),
    Case("polyfit", lambda f, v, m: (f(TIMES, v, 2), f(v[:4], m, 1, full=True)[:3])),
    Case(
        "polyfit",
        lambda f, v, m: [
            f(TIMES[:4], y, 1, w=TIMES[1:5], cov=c) for y in (m, v[:4]) for c in (True, "unscaled")
        ],
        "R",
    ),
    Case(
        "geomspace",
        lambda f, v, m: (
            f(1 + abs(v[:2]), 9, 4),
            f(v[0], v[0] * 8, 3, False),
            f(-1j, v[1] + 0.5j, 5),
        ),
    ),
    Case("linspace", lambda f, v, m: (f(v[0], v[1], 4, retstep=True), f(0, v, 2, False, True))),
    Case("real_if_close", lambda f, v, m: (f(v), f(v.real + 1e-30j))),
    Case(
        "fmax fmin",
        lambda f, v, m: (f(holed(v), v[::-1] + 1), f(v, holed(v[::-1] + 1)), f(v, 0.5)),
        "R",
    ),
    Case("fmod", lambda f, v, m: (f(m, v[:5] * 2 + 1), f(m, -3), f(7, v * 2 + 1)), "R"),
    Case("divmod", lambda f, v, m: f(m, v[:5] * 2 + 1), "R"),
    Case("heaviside", lambda f, v, m: f(COUNTS - 1, v[:5]), "R"),
    Case("cbrt", lambda f, v, m: f(m), "R"),
    Case(
        "isreal iscomplex isrealobj", lambda f, v, m: f(v[:5] * (COUNTS > 1)), differentiable=False
    ),
    Case("isposinf isneginf", lambda f, v, m: f(v * np.inf), "R", False),
    Case(
        "pad",
        lambda f, v, m: [
            f(x, w, k, reflect_type="odd")
            for k in ("reflect", "symmetric")
            for x, w in ((m, 2), (v[:3], (11, 14)), (v[:1], 3))
        ],
    ),
    Case("pad", lambda f, v, m: f(m, 2, "mean", stat_length=((1, 2), (9, 3)))),
    Case("pad", lambda f, v, m: [f(m, 1, k, stat_length=3) for k in ("median", "maximum")], "R"),
    Case(
        "unique",
        lambda f, v, m: [f(m[COUNTS][:, COUNTS], True, True, True, axis) for axis in (0, -1)],
        "R",
    ),
    Case("sort_complex", lambda f, v, m: f(v + 0j)),
    Case("lexsort", lambda f, v, m: (f((v[:5], COUNTS)), f([m, m > 0], axis=0)), "R", False),
    Case("partition", lambda f, v, m: f(m, 2)[:, 2], "R"),
    Case("argpartition", lambda f, v, m: f(v, -3)[-3], "R", False),
    Case("union1d intersect1d setdiff1d setxor1d", lambda f, v, m: f(v[COUNTS], v[2:])),
    Case(
        "block",
        lambda f, v, m: (f([[m, m[:, :1]], [v[:6]]]), f([v, v[0]]), f([[[v[0]]], [[v[1]]]]), f(m)),
    ),
    Case("atleast_3d diagflat", lambda f, v, m: (f(v[0]), f(v), f(m))),
    Case("dstack", lambda f, v, m: f([m, m])),
    Case("hsplit vsplit", lambda f, v, m: f(m, [1, 3])),
    Case("dsplit", lambda f, v, m: f(m[None], 5)),
    Case("rot90", lambda f, v, m: [f(m, k) for k in range(-1, 4)]),
    Case("resize", lambda f, v, m: (f(v, (4, 6)), f(m, 3), f(v, (2, 9)), f(v, 0))),
    Case(
        "delete",
        lambda f, v, m: (f(m, -1), f(m, 1, 0), f(m, [0, -1], 1), f(v, slice(1, None, 3)), f(v, [])),
    ),
    Case(
        "insert",
        lambda f, v, m: (
            f(m, 3, 7),
            f(m, 1, v[:4], 1),
            f(m, [-1], m[:2], 0),
            f(v, [9, 1, 1, -2], m[:, 0]),
        ),
    ),
    Case("compress", lambda f, v, m: f(COUNTS[:3], m, 1)),
    Case("extract", lambda f, v, m: f(COUNTS > 1, v[:5])),
    Case("trim_zeros", lambda f, v, m: [f(v * (abs(TIMES - 3) < 2), t) for t in ("fb", "f", "b")]),
    Case("select", lambda f, v, m: f([COUNTS > 1, COUNTS > 0], [m, v[:5]], -1)),
    Case("choose", lambda f, v, m: f(COUNTS, m)),
    Case("copyto", lambda f, v, m: (written(f, m, v[:5]), written(f, m, v[0], where=COUNTS > 1))),
    Case("put", lambda f, v, m: written(f, m, [7, -1, 2], v[:2])),
    Case("fill_diagonal", lambda f, v, m: (written(f, m, 0), written(f, m, v[:3]))),
    Case(
        "apply_along_axis",
        lambda f, v, m: (f(lambda x: x[1], 0, m), f(lambda x: x[:, None] * v, 0, m)),
    ),
    Case("ravel copy", lambda f, v, m: [f(x, k) for x in (m.copy(), m.copy().T) for k in "CFAK"]),
    Case("reshape", lambda f, v, m: (f(m, (2, -1), "F"), m.reshape(10, 2, order="F"))),
    Case("array", lambda f, v, m: (f(v, ndmin=3), f(m, ndmin=1, order="F"), f(v[0], ndmin=1))),
    Case("atleast_1d atleast_2d atleast_3d", lambda f, v, m: f(v[0], v, m)),
    Case("take", lambda f, v, m: (f(m, [-7, 2, 9], 1, mode="wrap"), f(m, [-1, 99], mode="clip"))),
    Case("trace", lambda f, v, m: (m.trace(), m.trace(1), m.flatten("F"), m.flat[3:9])),
    Case("array_split", lambda f, v, m: (f(v, 4), f(m, [1, -1, 2, 9], 1), f(m, np.int8(7), -1))),
    Case("asanyarray", lambda f, v, m: f(m)),
]

for case in CASES:
    if case.differentiable:
        add(case.names, [(9,), (4, 5)], case.call, case.kinds)
    else:
        exempt(case.names, "gives integers or truth values")

exempt("packbits unpackbits unravel_index ravel_multi_index ix_", "gives integers or truth values")
exempt(
    "tri tril_indices triu_indices tril_indices_from triu_indices_from diag_indices "
    "diag_indices_from indices fromfunction ndindex mgrid ogrid",
    "makes a tensor from no other's values",
)
exempt("frombuffer fromiter ndenumerate Tensor.tobytes", "converts to or from Python's own objects")
add("asfortranarray", [M], lambda f, a: f(a))
add("Tensor.flat", [M], lambda f, a: (a.flat, a.T.flat))
exempt("dtype errstate issubdtype promote_types s_", "is not about values")
add("r_ c_", [M, M], lambda f, a, b: f[a, b])
