"""Times one library in a process of its own: `python -m harness.worker LIBRARY CASE...`.

Prints one line of JSON per case.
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


def measure(case: Case, library: Library) -> dict[str, Any]:
    function = case.setup(library, **case.parameters)
    if function is None:
        return {}
    # This call also compiles, plans and warms whatever the library caches.
    result = digest(case.compare(map_arrays(library.to_numpy, function())))
    return {"seconds": best_seconds(function), "result": result}


def all_fft_workers(library: str) -> contextlib.AbstractContextManager[None]:
    if library != "numpy":
        return contextlib.nullcontext()
    import scipy.fft

    return scipy.fft.set_workers(THREADS)


def main(library: str, *names: str) -> None:
    cases = all_cases()
    for name in names:
        with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(sys.stderr):
            try:
                with all_fft_workers(library):
                    record = measure(cases[name], open_library(library, Path(folder)))
            except Exception:
                record = {"error": traceback.format_exc(limit=-2)}
        print(json.dumps(record), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
