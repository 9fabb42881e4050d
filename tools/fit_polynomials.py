"""Fits the polynomials of src/math. Run it, then clang-format, to rewrite polynomials.hpp."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import mpmath as mp

mp.mp.prec = 400
TOLERANCE = 0.25  # In epsilon.
Function = Callable[[mp.mpf], mp.mpf]

HEADER = """#pragma once

#include "math/lane.hpp"

// Written by tools/fit_polynomials.py.

namespace argand::math {
"""


@dataclass(frozen=True)
class Fit:
    """A polynomial for `function`. An error in it, times `weight`, is the caller's relative one."""

    name: str
    doc: str
    interval: tuple[float, float]
    function: Function
    weight: Function


def odd_tail(name: str, doc: str, limit: float, function: Function, slope: int = 1) -> Fit:
    """P in function(x) = slope x + x^3 P(x^2), for |x| up to `limit`."""

    def tail(square: mp.mpf) -> mp.mpf:
        return (function(mp.sqrt(square)) / mp.sqrt(square) - slope) / square

    return Fit(
        name, doc, (0, limit**2), tail, lambda square: square / (slope + square * tail(square))
    )


def even_tail(name: str, doc: str, limit: float, function: Function) -> Fit:
    """P in function(x) = 1 + x^2 P(x^2), accurate even when the 1 is left out."""

    def tail(square: mp.mpf) -> mp.mpf:
        return (function(mp.sqrt(square)) - 1) / square

    return Fit(name, doc, (0, limit**2), tail, lambda square: 1 / tail(square))


def log_ratio(s: mp.mpf) -> mp.mpf:
    return mp.log((1 + s) / (1 - s))


FITS = [
    Fit(
        "exp_tail",
        "exp(x) = 1 + x + x^2 P(x), for |x| <= ln(2) / 2.",
        (-0.347, 0.347),
        lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: x**2 / mp.expm1(x),
    ),
    odd_tail("sinh_tail", "sinh(x) = x + x^3 P(x^2), for |x| <= ln(2) / 2.", 0.347, mp.sinh),
    even_tail("cosh_tail", "cosh(x) = 1 + x^2 P(x^2), for |x| <= ln(2) / 2.", 0.347, mp.cosh),
    odd_tail("sin_tail", "sin(x) = x + x^3 P(x^2), to a little beyond pi / 4.", 0.83, mp.sin),
    even_tail("cos_tail", "cos(x) = 1 + x^2 P(x^2), to a little beyond pi / 4.", 0.83, mp.cos),
    odd_tail("atan_tail", "atan(x) = x + x^3 P(x^2), for |x| <= 1.", 1, mp.atan),
    odd_tail("asin_tail", "asin(x) = x + x^3 P(x^2), for |x| <= 1 / 2.", 0.5, mp.asin),
    odd_tail(
        "log_tail",
        "log((1 + s) / (1 - s)) = 2 s + s^3 P(s^2), for a ratio up to sqrt(2).",
        0.1716,
        log_ratio,
        slope=2,
    ),
    Fit(
        "long_log_tail",
        "The same logarithm as 2 s + 2/3 s^3 + s^5 P(s^2), to 10 more bits.",
        (0, 0.1716**2),
        lambda square: (
            (log_ratio(mp.sqrt(square)) / mp.sqrt(square) - 2 - 2 * square / 3) / square**2
        ),
        lambda square: 1024 * square**2 / 2,
    ),
    Fit(
        "erf_tail",
        "erf(x) = x + x P(x^2), for |x| <= 1.",
        (0, 1),
        lambda square: mp.erf(mp.sqrt(square)) / mp.sqrt(square) - 1,
        lambda square: mp.sqrt(square) / mp.erf(mp.sqrt(square)),
    ),
    Fit(
        "log_erfc",
        "erf(1 + x) = 1 - exp(P(x)), for x from 0 to 5.",
        (0, 5),
        lambda x: mp.log(mp.erfc(1 + x)),
        lambda x: mp.erfc(1 + x),
    ),
]


def coefficients(fit: Fit, bits: int) -> list[float]:
    """The fewest coefficients of `bits` bits that keep the tolerance.

    They are a weighted least-squares fit at Chebyshev nodes. Each is rounded in turn, and the
    higher ones are fitted again to make up for it.
    """
    low, high = fit.interval
    angles = [mp.pi * (i + 0.5) / 80 for i in range(80)]
    nodes = [low + (high - low) * (1 + mp.cos(angle)) / 2 for angle in angles]
    with mp.workprec(bits):
        epsilon = +mp.eps
    # The floor keeps a polynomial from running wild where its value hardly counts.
    weights = [max(abs(fit.weight(x)), epsilon) for x in nodes]
    targets = mp.matrix([fit.function(x) * w for x, w in zip(nodes, weights)])
    for count in range(2, 30):
        basis = mp.matrix([[w * x**k for k in range(count)] for x, w in zip(nodes, weights)])
        gram, residual, found = basis.T * basis, targets, []
        for k in range(count):
            exact = mp.lu_solve(gram[k:, k:], basis[:, k:].T * residual)[0]
            with mp.workprec(bits):
                found.append(float(+exact))
            residual = residual - basis[:, k] * found[-1]
        if mp.norm(residual, mp.inf) <= TOLERANCE * epsilon:
            return found
    raise ValueError(f"{fit.name} does not reach its tolerance")


def definition(fit: Fit) -> str:
    single = ", ".join(f"{c:.9g}" for c in coefficients(fit, 24))
    double = ", ".join(map(repr, coefficients(fit, 53)))
    return f"""
/// {fit.doc}
template <RealLane R>
ARGAND_INLINE R {fit.name}(R x) {{
  if constexpr (is_single<R>) {{
    return polynomial(x, {single});
  }} else {{
    return polynomial(x, {double});
  }}
}}
"""


if __name__ == "__main__":
    text = HEADER + "".join(map(definition, FITS)) + "\n}  // namespace argand::math\n"
    (Path(__file__).parents[1] / "src" / "math" / "polynomials.hpp").write_text(text)
