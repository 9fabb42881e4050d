"""Times Argand beside its peers and prints ratios. See docs/benchmarks.md."""

import argparse
import hashlib
import inspect
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.cases import Case, all_cases
from harness.report import Records, print_report, summarize

HERE = Path(__file__).resolve().parent
CACHE = HERE.parent / "build" / "peer-times"
THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("ARGAND", "MKL", "OMP", "OPENBLAS")]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", help="run the cases whose names match all of these regexes")
    add("--list", action="store_true", help="only name the cases")
    add("--threads", type=int, help="threads and cores for every library (default: all)")
    add("--cached", action="store_true", help="reuse the peers' earlier times; only for tuning")
    add("--json", type=Path, metavar="FILE", help="also write the figures here")
    add(
        "--peers",
        default=os.environ.get("PEERS_PYTHON", sys.executable),
        metavar="PYTHON",
        help="the Python that has the peers (default: $PEERS_PYTHON, or this one)",
    )
    return parser.parse_args()


def run_worker(python: str, library: str, cases: list[Case]) -> Iterator[dict[str, Any]]:
    if not cases:
        return
    command = [python, "-m", "harness.worker", library, *(case.name for case in cases)]
    with subprocess.Popen(command, cwd=HERE, stdout=subprocess.PIPE, text=True) as worker:
        for done in range(len(cases)):
            if sys.stderr.isatty():
                print(f"\r\033[K{library}: {done}/{len(cases)}\r", end="", file=sys.stderr)
            line = worker.stdout.readline()
            yield json.loads(line) if line else {"error": f"exit status {worker.wait()}"}


def cache_file(peer: str, case: Case) -> Path:
    key = (peer, case.name, os.environ["OMP_NUM_THREADS"], inspect.getsource(case.setup))
    return CACHE / hashlib.sha256(repr(key).encode()).hexdigest()


def time_peer(python: str, peer: str, cases: list[Case], cached: bool) -> dict[str, dict[str, Any]]:
    files = {case.name: cache_file(peer, case) for case in cases}
    records = {
        name: json.loads(f.read_text()) for name, f in files.items() if cached and f.exists()
    }
    missing = [case for case in cases if case.name not in records]
    CACHE.mkdir(parents=True, exist_ok=True)
    for case, record in zip(missing, run_worker(python, peer, missing), strict=True):
        records[case.name] = record
        if "error" not in record:
            files[case.name].write_text(json.dumps(record))
    return records


def limit_threads(count: int | None) -> int:
    """Affinity is the only limit that JAX obeys."""
    cores = sorted(os.sched_getaffinity(0))[:count]
    os.sched_setaffinity(0, cores)
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(len(cores))))
    return len(cores)


def main() -> int:
    arguments = parse_arguments()
    cases = [
        case
        for name, case in all_cases().items()
        if all(re.search(pattern, name) for pattern in arguments.patterns)
    ]
    if not cases:
        sys.exit(f"no case matches {arguments.patterns}")
    if arguments.list:
        print(*(case.name for case in cases), sep="\n")
        return 0

    threads = limit_threads(arguments.threads)
    peers_python = os.path.abspath(arguments.peers)
    records: Records = {}
    for peer in dict.fromkeys(peer for case in cases for peer in case.group.peers):
        its_cases = [case for case in cases if peer in case.group.peers]
        records[peer] = time_peer(peers_python, peer, its_cases, arguments.cached)
    ours = run_worker(sys.executable, "argand", cases)
    records["argand"] = {case.name: record for case, record in zip(cases, ours, strict=True)}

    summaries = [summarize(case, records) for case in cases]
    warning = " The peers' times are cached: do not quote these ratios." if arguments.cached else ""
    print(f"Threads: {threads}. A ratio is the fastest peer's time over Argand's.{warning}")
    print_report(cases, summaries)
    if arguments.json:
        arguments.json.write_text(json.dumps(summaries, indent=1))
    return any(summary["problems"] for summary in summaries)


if __name__ == "__main__":
    sys.exit(main())
