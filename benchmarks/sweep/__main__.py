"""Times every public function briefly beside NumPy and PyTorch, and lists the worst ratios.

Run it in the benchmarks folder, as `python -m sweep`. It finds gaps: confirm one before quoting it.
"""

import argparse
import bisect
import json
import os
import statistics
import subprocess
import sys
from typing import Any, NamedTuple

import numpy as np

from harness.options import BENCHMARKS, CACHE, limit_threads, matching, new_parser
from sweep import cpp
from sweep.cases import Case, all_cases, unlisted_functions
from sweep.inputs import SIZES
from sweep.table import OTHER_GRADIENTS

PEERS = ("numpy", "torch")
BOUNDS = (0.5, 0.9, 1.1, 2, 4)

Record = dict[str, Any]


class Row(NamedTuple):
    ratio: float
    case: Case
    seconds: float
    fastest_peer: str


def parse_arguments() -> argparse.Namespace:
    parser = new_parser(__doc__)
    add = parser.add_argument
    add("--full", action="store_true", help="every dtype in every layout, at every size")
    add("--below", type=float, default=0.9, help="list the cases under this ratio (default: 0.9)")
    add(
        "--time",
        nargs="*",
        default=["argand"],
        choices=["argand", *PEERS],
        help="the libraries to time again; the others' saved times are used (default: argand)",
    )
    kind = parser.add_mutually_exclusive_group().add_argument
    kind("--backward", action="store_true", help="with gradients, where PyTorch has them too")
    kind("--cpp", metavar="PROGRAM", help="the calls of the built cpp/sweep.cpp, from C++ too")
    add("--worst", action="store_true", help="time again only the cases that were listed")
    return parser.parse_args()


def time_library(python: str, library: str, cases: list[Case], again: bool) -> dict[str, Record]:
    file = CACHE / f"sweep-{library}-{os.environ['OMP_NUM_THREADS']}.jsonl"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch()

    def saved() -> dict[str, Record]:
        return dict(map(json.loads, file.read_text().splitlines()))

    records = {} if again else saved()
    if missing := [case for case in cases if case.name not in records]:
        command = [python, "-m", "sweep.worker", library, str(file)]
        subprocess.run(command, cwd=BENCHMARKS, input=json.dumps(missing), text=True, check=True)
        return saved()
    return records


def agree(case: Case, ours: list[Record], theirs: list[Record]) -> bool:
    if [array["shape"] for array in ours] != [array["shape"] for array in theirs]:
        return False
    if not case.comparable or (case.backward and case.call in OTHER_GRADIENTS):
        return True
    for a, b in zip(ours, theirs, strict=True):
        # NumPy's running sums in single precision are good to about three digits.
        single = a["single"] or b["single"] or case.dtype in ("float32", "complex64")
        allowed = (2e-3 if single else 1e-9) * np.linalg.norm(b["values"])
        if not np.linalg.norm(np.subtract(a["values"], b["values"])) <= allowed:
            return False
    return True


def compare(
    cases: list[Case], ours: dict[str, Record], theirs: dict[str, dict[str, Record]]
) -> tuple[list[Row], list[str]]:
    """Each case's row, worst first, and what went wrong."""
    rows, problems = [], []
    for case in cases:
        own = ours[case.name]
        peers = {p: runs[case.name] for p, runs in theirs.items() if "seconds" in runs[case.name]}
        if "seconds" not in own or not peers:
            problems.append(f"{case.name}: {own.get('error', 'it needs both argand and a peer')}")
        elif wrong := [p for p in peers if not agree(case, own["result"], peers[p]["result"])]:
            problems.append(f"{case.name}: differs from {' and '.join(wrong)}")
        else:
            seconds, peer = min((record["seconds"], peer) for peer, record in peers.items())
            rows.append(Row(seconds / own["seconds"], case, own["seconds"], peer))
    return sorted(rows, key=lambda row: row.ratio), problems


def print_distribution(title: str, ratios: list[float]) -> None:
    bins = np.bincount([bisect.bisect(BOUNDS, r) for r in ratios], minlength=len(BOUNDS) + 1)
    counts = ", ".join(f"{n} from {low}x" for n, low in zip(bins, (0, *BOUNDS), strict=True))
    print(f"{title}: geometric mean {statistics.geometric_mean(ratios):.2f}x; {counts}")


def print_rows(rows: list[Row], below: float) -> None:
    for ratio, case, seconds, peer in rows:
        if ratio < below:
            print(f"{ratio:5.2f}x {peer} {seconds * 1e6:9.2f} us  {case.name}")
    for size in SIZES:
        if ratios := [row.ratio for row in rows if row.case.size == size]:
            print_distribution(size, ratios)


def main() -> int:
    arguments = parse_arguments()
    limit_threads(arguments.threads)
    cases = all_cases(arguments.full, arguments.backward)
    if arguments.cpp:
        cases = cpp.cases_of(arguments.cpp, cases)
    cases = matching(cases, arguments.patterns)

    def run(library: str, timed: list[Case], again: list[str]) -> dict[str, Record]:
        python = sys.executable if library == "argand" else arguments.peers
        return time_library(python, library, timed, bool(timed) and library in again)

    peers = ["torch"] if arguments.backward else PEERS
    timed = cases
    if arguments.worst:
        rows, _ = compare(cases, run("argand", cases, []), {p: run(p, cases, []) for p in peers})
        listed = {row.case.name for row in rows if row.ratio < arguments.below}
        timed = [case for case in cases if case.name in listed]
    theirs = {peer: run(peer, timed, arguments.time) for peer in peers}
    if arguments.backward:
        cases = [case for case in cases if "seconds" in theirs["torch"][case.name]]
        timed = [case for case in timed if "seconds" in theirs["torch"][case.name]]
    ours = run("argand", timed, arguments.time)

    comparisons = {"Python beside the fastest peer": (ours, theirs)}
    if arguments.cpp:
        from_cpp = dict(cpp.measure(arguments.cpp, cases))
        comparisons["C++ beside the fastest peer"] = (from_cpp, theirs)
        comparisons["C++ beside Python"] = (from_cpp, {"Python": ours})
    problems = [f"{name} is not in the table" for name in unlisted_functions()]
    for title, sides in comparisons.items():
        rows, its_problems = compare(cases, *sides)
        print(f"## {title}: {len(rows):,} cases")
        print_rows(rows, arguments.below)
        problems += its_problems
    print(*dict.fromkeys(problems), sep="\n")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
