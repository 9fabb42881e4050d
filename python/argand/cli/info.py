"""`argand info`: what a file holds."""

import argparse
import json
import math
from typing import Any

import argand as ag
from argand.cli._text import count_of, print_table, printable, size_text
from argand.cli._values import SumOfSquares, only_finite, widened
from argand.io import Reader, StoredTensor
from argand.io._pieces import pieces

_STATISTICS = ("min", "max", "mean", "rms", "nan", "inf")
_LONGEST_METADATA = 200


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser("info", help="list a file's tensors and metadata")
    parser.add_argument("file")
    parser.add_argument(
        "--stats",
        action="store_true",
        help="read the data, and add the range, mean and RMS of the finite values "
        "(of magnitudes, if complex) and counts of NaN and infinity",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    with ag.open(arguments.file) as reader:
        report = _report(reader, arguments.stats)
    if arguments.json:
        # ensure_ascii leaves DEL, the one control character that JSON allows.
        print(json.dumps(report, indent=2).replace("\x7f", "\\u007f"))
    else:
        _print_report(report, _STATISTICS if arguments.stats else ())


def _report(reader: Reader, with_statistics: bool) -> dict[str, Any]:
    rows = [
        {"name": name, "dtype": tensor.dtype.name, "shape": tensor.shape, "nbytes": tensor.nbytes}
        | (_statistics(tensor) if with_statistics else {})
        for name, tensor in sorted(reader.items())
    ]
    return {
        "file": reader.path,
        "tensors": rows,
        "size": sum(tensor.size for tensor in reader.values()),
        "nbytes": sum(tensor.nbytes for tensor in reader.values()),
        "metadata": reader.metadata,
    }


@ag.fuse
def _levels(piece: ag.Tensor) -> ag.Tensor:
    return ag.abs(widened(piece)) if piece.is_complex() else widened(piece)


@ag.fuse
def _statistics(tensor: StoredTensor) -> dict[str, Any]:
    lows, highs, shares = [], [], []
    squares = SumOfSquares()
    count = nans = 0
    for index in pieces(tensor.shape, column_major=tensor.column_major):
        piece = tensor[index]
        finite = only_finite(_levels(piece))
        if finite.size < piece.size:
            nans += int(ag.count_nonzero(ag.isnan(widened(piece))))
        if finite.size:
            count += finite.size
            lows.append(ag.min(finite).item())
            highs.append(ag.max(finite).item())
            shares.append(float(ag.sum(finite / tensor.size)))
            squares.add(finite)
    return {
        "min": min(lows, default=None),
        "max": max(highs, default=None),
        "mean": math.fsum(shares) * (tensor.size / count) if count else None,
        "rms": squares.root(count) if count else None,
        "nan": nans,
        "inf": tensor.size - count - nans,
    }


def _number_text(value: float | None) -> str:
    return "-" if value is None else str(value) if isinstance(value, int) else f"{value:.6g}"


def _print_report(report: dict[str, Any], statistics: tuple[str, ...]) -> None:
    rows = [
        [row["name"], row["dtype"], str(row["shape"]), size_text(row["nbytes"])]
        + [_number_text(row[key]) for key in statistics]
        for row in report["tensors"]
    ]
    print_table(
        ("name", "dtype", "shape", "size", *statistics), rows, "<<<>" + ">" * len(statistics)
    )
    print(
        f"\n{count_of(len(rows), 'tensor')}, {count_of(report['size'], 'value')}, "
        f"{size_text(report['nbytes'])}"
    )
    if report["metadata"]:
        print("\nmetadata")
    for key, value in report["metadata"].items():
        ending = "... (--json has the rest)" if len(value) > _LONGEST_METADATA else ""
        print(printable(f"  {key}: {value[:_LONGEST_METADATA]}{ending}"))
