"""The options that the benchmark programs share."""

import argparse
import contextlib
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

BENCHMARKS = Path(__file__).resolve().parents[1]
CACHE = BENCHMARKS.parent / "build" / "peer-times"
THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("ARGAND", "MKL", "OMP", "OPENBLAS")]

# It ends with its parent, however that ends.
SPIN = "import os, sys\nwhile os.getppid() == int(sys.argv[1]): sum(range(10**6))"


def new_parser(description: str, *, peers: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("patterns", nargs="*", help="run the cases whose names match all of these regexes")
    add("--threads", type=int, help="threads and cores for every library (default: all)")
    if peers:
        add(
            "--peers",
            type=os.path.abspath,
            default=os.environ.get("PEERS_PYTHON", sys.executable),
            metavar="PYTHON",
            help="the Python that has the peers (default: $PEERS_PYTHON, or this one)",
        )
    return parser


def matching(cases: Iterable[Any], patterns: list[str]) -> list[Any]:
    chosen = [case for case in cases if all(re.search(p, case.name) for p in patterns)]
    return chosen or sys.exit(f"no case matches {patterns}")


def limit_threads(count: int | None) -> int:
    """Affinity is the only limit that JAX obeys."""
    cores = sorted(os.sched_getaffinity(0))[:count]
    os.sched_setaffinity(0, cores)
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(len(cores))))
    return len(cores)


@contextlib.contextmanager
def busy_cores() -> Iterator[None]:
    """Keeps a process spinning on each of the cores that this one may use."""
    with contextlib.ExitStack() as stack:
        for core in os.sched_getaffinity(0):
            command = [sys.executable, "-c", SPIN, str(os.getpid())]
            spinner = stack.enter_context(subprocess.Popen(command))
            stack.callback(spinner.kill)
            os.sched_setaffinity(spinner.pid, [core])
        yield
