"""`argand diff`: how two files' tensors differ."""

import argparse
import math
import sys
from typing import NamedTuple

import argand as ag
from argand.cli._text import count_of, print_table
from argand.cli._values import SumOfSquares, inexact, kind_of, only_finite, widened
from argand.io import Reader, StoredTensor
from argand.io._pieces import boxes


class Row(NamedTuple):
    name: str
    differs: bool
    note: str
    largest_error: str = "-"
    relative_error: str = "-"


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "diff",
        help="compare two files' tensors",
        description="Values match where |a - b| <= atol + rtol * |b|, or where both are NaN. "
        "Exits with 0 if all match, 1 if not, and 2 on an error.",
    )
    parser.add_argument("a")
    parser.add_argument("b", help="the reference")
    parser.add_argument("--atol", type=tolerance, default=0.0, help="absolute tolerance (0)")
    parser.add_argument("--rtol", type=tolerance, default=0.0, help="relative tolerance (0)")
    parser.set_defaults(run=run)


def tolerance(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def run(arguments: argparse.Namespace) -> int:
    with ag.open(arguments.a) as a, ag.open(arguments.b) as b:
        rows = []
        for name, first, second in _pairs(a, b):
            if first is None or second is None:
                rows.append(Row(name, True, f"only in {b.path if first is None else a.path}"))
            elif first.shape != second.shape:
                rows.append(Row(name, True, f"shapes differ: {first.shape} and {second.shape}"))
            else:
                rows.append(_compare(name, first, second, arguments.atol, arguments.rtol))
    cells = [(row.name, row.largest_error, row.relative_error, row.note) for row in rows]
    print_table(("name", "max error", "relative L2", "result"), cells, "<>><")
    differing = sum(row.differs for row in rows)
    print(f"\n{count_of(len(rows), 'tensor')}: {len(rows) - differing} matching, {differing} not")
    if a.metadata != b.metadata:
        print("The metadata differs, which does not affect the exit status.")
    return 1 if differing else 0


def _pairs(a: Reader, b: Reader) -> list[tuple[str, StoredTensor | None, StoredTensor | None]]:
    if len(a) == len(b) == 1 and not (a.has_names and b.has_names):
        (first,), (second,) = a.values(), b.values()
        return [(first.name if a.has_names else second.name, first, second)]
    return [(name, a.get(name), b.get(name)) for name in sorted({*a, *b})]


def _lost_in_float64(wide: ag.Tensor) -> ag.Tensor | float:
    """What rounding takes from an integer. Less its last 11 bits, any integer converts exactly."""
    if kind_of(wide.dtype) != "int":
        return 0.0
    low = wide & 0x7FF
    return inexact(wide - low) - inexact(wide) + inexact(low)


def _difference(x: ag.Tensor, y: ag.Tensor) -> ag.Tensor:
    return inexact(x) - inexact(y) + (_lost_in_float64(x) - _lost_in_float64(y))


def _alike(p: ag.Tensor, q: ag.Tensor) -> ag.Tensor:
    return (p == q) | (ag.isnan(p) & ag.isnan(q))


def _distance(a: ag.Tensor, b: ag.Tensor) -> ag.Tensor:
    """|a - b|, but 0 between like infinities or NaNs, and infinite between unlike ones."""
    distance = ag.abs(_difference(widened(a), widened(b)))
    if ag.all(finite := ag.isfinite(distance)):
        return distance
    x, y = inexact(widened(a)), inexact(widened(b))
    same = _alike(x.real, y.real) & _alike(x.imag, y.imag)
    return ag.where(finite, distance, ag.where(same, 0.0, math.inf))


@ag.fuse
def _compare(name: str, a: StoredTensor, b: StoredTensor, atol: float, rtol: float) -> Row:
    errors, references = SumOfSquares(), SumOfSquares()
    largest = 0.0
    outside = 0
    for box in boxes(a.shape, a.column_major, b.column_major):
        reference = b[box]
        error, size = _distance(a[box], reference), ag.abs(inexact(widened(reference)))
        # The magnitude of a finite complex value can overflow.
        allowed = atol + rtol * ag.minimum(size, sys.float_info.max)
        outside += int(ag.count_nonzero((error > allowed) | ag.isinf(error)))
        largest = max(largest, float(ag.max(error)))
        errors.add(only_finite(error))
        references.add(only_finite(size))

    relative = 0.0 if largest == 0 else math.inf
    if math.isfinite(largest) and references.root() > 0:
        relative = errors.root() / references.root()
    note = "within tolerance" if largest else "equal"
    if outside:
        note = f"differs in {outside:,} of {count_of(a.size, 'value')}"
    if a.dtype != b.dtype:
        note += f" ({a.dtype.name} and {b.dtype.name})"
    return Row(name, outside > 0, note, f"{largest:.3g}", f"{relative:.3g}")
