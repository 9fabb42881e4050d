"""Times Argand beside its peers and prints ratios. See docs/benchmarks.md."""

import argparse
import contextlib
import hashlib
import inspect
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.cases import Case, all_cases
from harness.options import BENCHMARKS, CACHE, busy_cores, limit_threads, matching, new_parser
from harness.report import Records, print_report, summarize


def parse_arguments() -> argparse.Namespace:
    parser = new_parser(__doc__)
    add = parser.add_argument
    add("--list", action="store_true", help="only name the cases")
    add("--busy", action="store_true", help="keep every core busy with other work; take mean times")
    add("--cached", action="store_true", help="reuse the peers' earlier times; only for tuning")
    add("--json", type=Path, metavar="FILE", help="also write the figures here")
    return parser.parse_args()


def run_worker(
    python: str, library: str, statistic: str, cases: list[Case]
) -> Iterator[dict[str, Any]]:
    if not cases:
        return
    command = [python, "-m", "harness.worker", library, statistic, *(case.name for case in cases)]
    with subprocess.Popen(command, cwd=BENCHMARKS, stdout=subprocess.PIPE, text=True) as worker:
        for done in range(len(cases)):
            if sys.stderr.isatty():
                print(f"\r\033[K{library}: {done}/{len(cases)}\r", end="", file=sys.stderr)
            line = worker.stdout.readline()
            yield json.loads(line) if line else {"error": f"exit status {worker.wait()}"}


def cache_file(peer: str, statistic: str, case: Case) -> Path:
    key = (peer, case.name, os.environ["OMP_NUM_THREADS"], inspect.getsource(case.setup))
    return CACHE / statistic / hashlib.sha256(repr(key).encode()).hexdigest()


def time_peer(
    python: str, peer: str, statistic: str, cases: list[Case], cached: bool
) -> dict[str, dict[str, Any]]:
    files = {case.name: cache_file(peer, statistic, case) for case in cases}
    records = {
        name: json.loads(f.read_text()) for name, f in files.items() if cached and f.exists()
    }
    missing = [case for case in cases if case.name not in records]
    (CACHE / statistic).mkdir(parents=True, exist_ok=True)
    for case, record in zip(missing, run_worker(python, peer, statistic, missing), strict=True):
        records[case.name] = record
        if "error" not in record:
            files[case.name].write_text(json.dumps(record))
    return records


def main() -> int:
    arguments = parse_arguments()
    cases = matching(all_cases().values(), arguments.patterns)
    if arguments.list:
        print(*(case.name for case in cases), sep="\n")
        return 0

    threads = limit_threads(arguments.threads)
    statistic = "mean" if arguments.busy else "best"
    records: Records = {}
    with busy_cores() if arguments.busy else contextlib.nullcontext():
        for peer in dict.fromkeys(peer for case in cases for peer in case.group.peers):
            its_cases = [case for case in cases if peer in case.group.peers]
            records[peer] = time_peer(arguments.peers, peer, statistic, its_cases, arguments.cached)
        ours = run_worker(sys.executable, "argand", statistic, cases)
        records["argand"] = {case.name: record for case, record in zip(cases, ours, strict=True)}

    summaries = [summarize(case, records) for case in cases]
    load = ", on busy cores" if arguments.busy else ""
    warning = " The peers' times are cached: do not quote these ratios." if arguments.cached else ""
    print(f"Threads: {threads}{load}. A ratio is the fastest peer's time over Argand's.{warning}")
    print_report(cases, summaries)
    if arguments.json:
        arguments.json.write_text(json.dumps(summaries, indent=1))
    return any(summary["problems"] for summary in summaries)


if __name__ == "__main__":
    sys.exit(main())
