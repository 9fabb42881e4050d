"""Times one library: `python -m sweep.worker LIBRARY FILE`, with the cases as JSON on stdin.

Appends a line of JSON to the file after each case, so an interrupted run loses nothing.
"""

import functools
import json
import sys
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from harness.libraries import Library, Timed, open_library
from harness.results import map_arrays
from harness.worker import all_fft_workers
from sweep import inputs
from sweep.cases import Case

SAMPLE_SECONDS = 0.0002
CASE_SECONDS = 0.001
SLOW_CALL_SECONDS = 0.01
POSITIONS = np.random.default_rng(0).random(24)


def namespace(library: Library) -> dict[str, Any]:
    names = dict(vars(library.xp))
    if library.name == "argand":
        names["signal"] = library.xp.signal
    if library.name != "numpy":
        names["F"] = library.xp.nn.functional
    else:
        import scipy.signal

        names |= {"scipy": scipy, "fft": scipy.fft, "signal": scipy.signal}
        names |= {"linalg": np.linalg, "random": np.random.default_rng(0)}
    return names


def best_seconds(function: Timed) -> float:
    """The best of about a millisecond's samples: at least two, or one of a slow call."""
    timer = timeit.Timer(function)
    first = timer.timeit(1)
    if first > SLOW_CALL_SECONDS:
        return first
    calls = max(1, int(SAMPLE_SECONDS / first))
    samples = max(2, int(CASE_SECONDS / (calls * first)))
    return min(first, min(timer.repeat(samples, calls)) / calls)


def sample(array: np.ndarray) -> dict[str, Any]:
    values = array.flat[(POSITIONS * array.size).astype(int)] if array.size else np.empty(0)
    return {
        "shape": array.shape,
        "single": array.dtype in (np.float32, np.complex64),
        "values": values.astype(complex).view(float).tolist(),
    }


def with_backward(
    library: Library, function: Callable[..., Any], arrays: list[Any]
) -> Timed | None:
    """The call and then its inputs' gradients, or None if its result is not a tensor with one."""
    leaves = [
        x.detach().requires_grad_() if library.to_numpy(x).dtype.kind in "fc" else x for x in arrays
    ]
    result = function(*leaves)
    if not getattr(result, "requires_grad", False):
        return None
    cotangent = inputs.cotangent(library, result)

    def run() -> list[Any]:
        for leaf in leaves:
            leaf.grad = None
        function(*leaves).backward(cotangent)
        return [leaf.grad for leaf in leaves]

    return run


def measure(case: Case, library: Library, names: dict[str, Any]) -> dict[str, Any]:
    call = case.spellings.get(library.name, case.call)
    if call == "-":
        return {}
    used = inputs.named_by(call)
    arrays = [inputs.make(library, n, tuple(case.shape), case.dtype, case.layout) for n in used]
    of_arrays = eval(f"lambda {', '.join(used)}: {call}", names)
    function = functools.partial(of_arrays, *arrays)
    if case.backward and not (function := with_backward(library, of_arrays, arrays)):
        return {}
    result: list[dict[str, Any]] = []
    map_arrays(lambda array: result.append(sample(library.to_numpy(array))), function())
    return {"seconds": best_seconds(function), "result": result}


def main(name: str, file: str) -> None:
    warnings.simplefilter("ignore")
    library = open_library(name, Path(file).parent)
    names = namespace(library)
    with open(file, "a") as records, all_fft_workers(name):
        for case in map(Case._make, json.load(sys.stdin)):
            try:
                record = measure(case, library, names)
            except Exception as error:
                record = {"error": repr(error)}
            print(json.dumps([case.name, record]), file=records, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
