"""Times one library in a process of its own: `python -m harness.worker LIBRARY STATISTIC CASE...`.

The statistic is `best` or `mean`. Prints one line of JSON per case.
"""

import contextlib
import json
import sys
import tempfile
import time
import timeit
import traceback
from pathlib import Path
from typing import Any

from harness.cases import Case, all_cases
from harness.libraries import THREADS, Library, Timed, open_library
from harness.results import digest, map_arrays

SAMPLE_SECONDS = 0.001
CASE_SECONDS = 0.1
SLOW_CASE_SECONDS = 1.0
LEAST_SAMPLES = 5
MEAN_SECONDS = 0.25


def best_seconds(function: Timed) -> float:
    """The time of one call, in the best of several samples of at least a millisecond."""
    timer = timeit.Timer(function)
    start = time.perf_counter()
    samples = [timer.timeit(1)]
    calls = max(1, int(SAMPLE_SECONDS / samples[0]))
    while time.perf_counter() - start < (
        CASE_SECONDS if len(samples) >= LEAST_SAMPLES else SLOW_CASE_SECONDS
    ):
        samples.append(timer.timeit(calls) / calls)
    return min(samples)


def mean_seconds(function: Timed) -> float:
    """The time of one call, over many turns of the scheduler. The best would fit inside a turn."""
    timer = timeit.Timer(function)
    calls, seconds = 1, timer.timeit(1)
    while seconds < MEAN_SECONDS:
        calls, seconds = 2 * calls, seconds + timer.timeit(calls)
    return seconds / calls


STATISTICS = {"best": best_seconds, "mean": mean_seconds}


def measure(case: Case, library: Library, statistic: str = "best") -> dict[str, Any]:
    function = case.setup(library, **case.parameters)
    if function is None:
        return {}
    # This call also compiles, plans and warms whatever the library caches.
    result = digest(case.compare(map_arrays(library.to_numpy, function())))
    return {"seconds": STATISTICS[statistic](function), "result": result}


def all_fft_workers(library: str) -> contextlib.AbstractContextManager[None]:
    if library != "numpy":
        return contextlib.nullcontext()
    import scipy.fft

    return scipy.fft.set_workers(THREADS)


def main(library: str, statistic: str, *names: str) -> None:
    cases = all_cases()
    for name in names:
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):
            try:
                with all_fft_workers(library):
                    record = measure(cases[name], open_library(library, Path(folder)), statistic)
            except Exception:
                record = {"error": traceback.format_exc(limit=-2)}
        print(json.dumps(record), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
