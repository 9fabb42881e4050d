"""NumPy's arguments and results for statistics, histograms, slopes and polynomials."""

import operator
import warnings
from collections.abc import Sequence
from typing import Any

from argand import _core as ag
from argand._core import Tensor, atleast_1d, atleast_2d

__all__ = [
    "average",
    "corrcoef",
    "cov",
    "gradient",
    "histogram",
    "histogram2d",
    "histogram_bin_edges",
    "histogramdd",
    "nanpercentile",
    "nanquantile",
    "percentile",
    "polyadd",
    "polyfit",
    "polyint",
    "polymul",
    "polysub",
    "quantile",
]

Axis = int | Sequence[int] | None
Range = tuple[float, float] | None


def _beside(a: Tensor, option: Any) -> Any:
    """An option's values on the device of `a`, since options are usually written as lists."""
    is_elsewhere = isinstance(a, Tensor) and a.device != "cpu"
    return ag.asarray(option, device=a.device) if is_elsewhere else option


def quantile(
    a: Tensor,
    q: Tensor | float,
    axis: Axis = None,
    *,
    method: str = "linear",
    keepdims: bool = False,
) -> Tensor:
    """The values below which fractions `q` of them lie, with the axes of `q` first."""
    return ag._quantile(a, _beside(a, q), axis, method, keepdims, False)


def nanquantile(
    a: Tensor,
    q: Tensor | float,
    axis: Axis = None,
    *,
    method: str = "linear",
    keepdims: bool = False,
) -> Tensor:
    """`quantile`, leaving NaNs out."""
    return ag._quantile(a, _beside(a, q), axis, method, keepdims, True)


def percentile(a: Tensor, q: Tensor | float, axis: Axis = None, **options: Any) -> Tensor:
    """`quantile`, with `q` in hundredths."""
    return quantile(a, ag.divide(q, 100), axis, **options)


def nanpercentile(a: Tensor, q: Tensor | float, axis: Axis = None, **options: Any) -> Tensor:
    """`percentile`, leaving NaNs out."""
    return nanquantile(a, ag.divide(q, 100), axis, **options)


def average(
    a: Tensor,
    axis: Axis = None,
    weights: Tensor | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean, and if `returned`, the sum of the weights."""
    value, weight = ag._average(a, weights, axis, keepdims)
    return (value, ag.copy(weight)) if returned else value


def _variables(x: Tensor, y: Tensor | None, rowvar: bool) -> Tensor:
    def rows(values: Tensor) -> Tensor:
        tensor = ag.asarray(values)
        return atleast_2d(tensor if rowvar else tensor.T)

    return rows(x) if y is None else ag.concat([rows(x), rows(y)])


def cov(
    m: Tensor,
    y: Tensor | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    """The covariances of the rows of `m` and `y`, with the second of each pair conjugated."""
    return ag._cov(
        _variables(m, y, rowvar), int(not bias) if ddof is None else ddof, fweights, aweights
    )


def corrcoef(x: Tensor, y: Tensor | None = None, rowvar: bool = True) -> Tensor:
    """The covariances divided by both deviations."""
    return ag._corrcoef(_variables(x, y, rowvar))


def histogram_bin_edges(a: Tensor, bins: Any = 10, range: Range = None) -> Tensor:
    """The edges for a number of bins or for a rule's name. Edges themselves are passed on."""
    if isinstance(bins, str):
        return ag._bin_edges(a, 0, bins, range)
    edges = ag.asarray(bins)
    if edges.ndim:
        return ag.asarray(_beside(a, edges))
    return ag._bin_edges(a, operator.index(bins), "", range)


def histogram(
    a: Tensor,
    bins: Any = 10,
    range: Range = None,
    density: bool | None = None,
    weights: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """The counts and the edges. A bin holds its lower edge, and the last also its upper one."""
    values = ag.asarray(a)
    edges = histogram_bin_edges(values, bins, range)
    return ag._histogram([values], [edges], weights, bool(density)), edges


def histogramdd(
    sample: Any,
    bins: Any = 10,
    range: Sequence[Range] | None = None,
    density: bool | None = None,
    weights: Tensor | None = None,
) -> tuple[Tensor, list[Tensor]]:
    """`histogram` for points that are the rows of a matrix, or whose coordinates are in a list."""
    coordinates = list(atleast_2d(sample.T if hasattr(sample, "shape") else sample))
    count = len(coordinates)
    each = bins if isinstance(bins, Sequence) or ag.asarray(bins).ndim else [bins] * count
    edges = [
        histogram_bin_edges(*axis)
        for axis in zip(coordinates, each, range or [None] * count, strict=True)
    ]
    totals = ag._histogram(coordinates, edges, weights, bool(density))
    return totals.astype(ag.result_type(totals, 1.0)), edges


def histogram2d(
    x: Tensor,
    y: Tensor,
    bins: Any = 10,
    range: Sequence[Range] | None = None,
    density: bool | None = None,
    weights: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """The counts, and the edges along `x` and along `y`."""
    is_pair = (isinstance(bins, Sequence) or ag.asarray(bins).ndim) and len(bins) == 2
    totals, edges = histogramdd([x, y], bins if is_pair else [bins, bins], range, density, weights)
    return totals, edges[0], edges[1]


def gradient(f: Tensor, *varargs: Tensor | float, axis: Axis = None, edge_order: int = 1) -> Any:
    """The slope along each axis by finite differences, given each one's spacing or positions."""
    values = ag.asarray(f)
    axes = range(values.ndim) if axis is None else atleast_1d(axis).tolist()
    spacings = varargs if len(varargs) > 1 else (varargs or (1.0,)) * len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: there are {len(spacings)} spacings for {len(axes)} axes")
    slopes = tuple(
        ag._gradient(values, _beside(values, step), i, edge_order)
        for step, i in zip(spacings, axes)
    )
    return slopes[0] if len(slopes) == 1 else slopes


def polyfit(
    x: Tensor,
    y: Tensor,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: Tensor | None = None,
    cov: bool | str = False,
) -> Any:
    """The least-squares polynomial, in double precision, with the highest power first.

    `full` adds the residuals, rank, singular values and `rcond`, and `cov` the covariance.
    """
    kind = "none" if full or not cov else cov if isinstance(cov, str) else "scaled"
    coefficients, *details, covariance = ag._polyfit(x, y, deg, rcond, w, kind)
    if full:
        return coefficients, *details
    if details[1] <= deg:
        from numpy.exceptions import RankWarning

        warnings.warn("polyfit: the points do not determine the polynomial", RankWarning, 2)
    return (coefficients, covariance) if cov else coefficients


def polyint(p: Tensor, m: int = 1, k: object = None) -> Tensor:
    """A polynomial's integral, taken `m` times, with the constants `k` in turn."""
    if m < 0:
        raise ValueError(f"polyint: the order must not be negative, but is {m}")
    result = ag.asarray(p)
    constants = [False] * m if k is None else ag.broadcast_to(ag.asarray(k), m)
    for constant in constants:
        result = ag._polyint(result, constant)
    return result


def _aligned(a1: Tensor, a2: Tensor) -> tuple[Tensor, Tensor]:
    p, q = atleast_1d(a1), atleast_1d(a2)
    extra = len(p) - len(q)
    if extra == 0:
        return p, q
    return ag.pad(p, ag.asarray([max(-extra, 0), 0])), ag.pad(q, ag.asarray([max(extra, 0), 0]))


def polyadd(a1: Tensor, a2: Tensor) -> Tensor:
    """The sum of two polynomials."""
    return ag.add(*_aligned(a1, a2))


def polysub(a1: Tensor, a2: Tensor) -> Tensor:
    """The difference of two polynomials."""
    return ag.subtract(*_aligned(a1, a2))


def polymul(a1: Tensor, a2: Tensor) -> Tensor:
    """The product of two polynomials. Leading zeros stay."""
    return ag.convolve(a1, a2)
