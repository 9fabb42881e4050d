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
from typing import Any

import numpy as np

from harness.options import BENCHMARKS, CACHE, limit_threads, matching, new_parser
from sweep.cases import Case, all_cases, unlisted_functions

PEERS = ("numpy", "torch")
BOUNDS = (0.5, 0.9, 1.1, 2, 4)

Record = dict[str, Any]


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
    for a, b in zip(ours, theirs, strict=True) if case.comparable else []:
        # NumPy's running sums in single precision are good to about three digits.
        single = a["single"] or b["single"] or case.dtype in ("float32", "complex64")
        allowed = (2e-3 if single else 1e-9) * np.linalg.norm(b["values"])
        if not np.linalg.norm(np.subtract(a["values"], b["values"])) <= allowed:
            return False
    return True


def compare(
    cases: list[Case], records: dict[str, dict[str, Record]]
) -> tuple[list[tuple[float, Case, float, str]], list[str]]:
    """The ratio, case, Argand's time and fastest peer of each, worst first; and what went wrong."""
    rows, problems = [], []
    for case in cases:
        ours = records["argand"][case.name]
        peers = {p: records[p][case.name] for p in PEERS if "seconds" in records[p][case.name]}
        if "error" in ours or not peers:
            problems.append(f"{case.name}: {ours.get('error', 'no peer ran it')}")
        elif wrong := [p for p in peers if not agree(case, ours["result"], peers[p]["result"])]:
            problems.append(f"{case.name}: differs from {' and '.join(wrong)}")
        else:
            seconds, peer = min((record["seconds"], peer) for peer, record in peers.items())
            rows.append((seconds / ours["seconds"], case, ours["seconds"], peer))
    return sorted(rows, key=lambda row: row[0]), problems


def print_distribution(title: str, ratios: list[float]) -> None:
    bins = np.bincount([bisect.bisect(BOUNDS, r) for r in ratios], minlength=len(BOUNDS) + 1)
    counts = ", ".join(f"{n} from {low}x" for n, low in zip(bins, (0, *BOUNDS), strict=True))
    print(f"{title}: geometric mean {statistics.geometric_mean(ratios):.2f}x; {counts}")


def main() -> int:
    arguments = parse_arguments()
    limit_threads(arguments.threads)
    pythons = {**dict.fromkeys(PEERS, arguments.peers), "argand": sys.executable}

    def run(cases: list[Case], again: list[str]) -> dict[str, dict[str, Record]]:
        return {name: time_library(pythons[name], name, cases, name in again) for name in pythons}

    cases = matching(all_cases(arguments.full), arguments.patterns)
    timed = cases
    if arguments.worst:
        rows, _ = compare(cases, run(cases, []))
        listed = {case.name for ratio, case, *_ in rows if ratio < arguments.below}
        timed = [case for case in cases if case.name in listed]
    rows, problems = compare(cases, run(timed, arguments.time if timed else []))
    problems += [f"{name} is not in the table" for name in unlisted_functions()]

    for ratio, case, seconds, peer in rows:
        if ratio < arguments.below:
            print(f"{ratio:5.2f}x {peer} {seconds * 1e6:9.2f} us  {case.name}")
    for size in dict.fromkeys(case.size for case in cases):
        if ratios := [ratio for ratio, case, *_ in rows if case.size == size]:
            print_distribution(size, ratios)
    print(*problems, sep="\n")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
