"""Times Argand on a GPU, beside those of PyTorch, JAX and CuPy that are installed."""

import argparse
import dataclasses
import functools
import importlib.util
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from harness.cases import Case, Group, all_cases
from harness.libraries import Argand, Jax, Library, Timed, Torch
from harness.options import matching
from harness.results import disagreement
from harness.worker import measure

JOBS = ("chains/", "sense/", "gradients/diffractive_network")
# Each op, and how many arrays it reads and writes.
STREAMS = {
    "copy": (lambda xp, a, b: xp.asarray(a, copy=True), 2),
    "scale": (lambda xp, a, b: a * 0.5, 2),
    "multiply": (lambda xp, a, b: a * b, 3),
    "exp": (lambda xp, a, b: xp.exp(a), 2),
    "sum": (lambda xp, a, b: xp.sum(a), 1),
}


class ArgandOnGpu(Argand):
    def asarray(self, values: np.ndarray) -> Any:
        return self.xp.asarray(values, device="cuda")

    def to_numpy(self, array: Any) -> np.ndarray:
        return np.asarray(array.detach().to_device("cpu"))

    def wait(self) -> None:
        self.xp.synchronize("cuda")


class TorchOnGpu(Torch):
    def __init__(self, name: str, folder: Path) -> None:
        Library.__init__(self, name, folder)  # MKL does not matter here.
        self.xp = importlib.import_module("torch")

    def asarray(self, values: np.ndarray) -> Any:
        return self.xp.asarray(values, device="cuda")

    def wait(self) -> None:
        self.xp.cuda.synchronize()


class JaxOnGpu(Jax):
    def wait(self) -> None:
        """Its calls have waited already."""

    def asarray(self, values: np.ndarray) -> Any:
        import jax

        return jax.device_put(values, jax.devices("gpu")[0])


class Cupy(Library):
    def __init__(self, name: str, folder: Path) -> None:
        super().__init__(name, folder)
        self.xp = importlib.import_module("cupy")

    @property
    def fft(self) -> Any:
        return importlib.import_module("cupyx.scipy.fft")

    def asarray(self, values: np.ndarray) -> Any:
        return self.xp.asarray(values)

    def to_numpy(self, array: Any) -> np.ndarray:
        return self.xp.asnumpy(array)

    def wait(self) -> None:
        self.xp.cuda.runtime.deviceSynchronize()


LIBRARIES = {"argand": ArgandOnGpu, "torch": TorchOnGpu, "jax": JaxOnGpu, "cupy": Cupy}


def streaming(lib: Library, op: str, size: int) -> Timed:
    return lib.call(functools.partial(STREAMS[op][0], lib.xp), lib.random(size), lib.random(size))


def chosen_cases(options: argparse.Namespace) -> list[Case]:
    group = Group("Streaming", mean=1, worst=1)
    cases = [
        Case(f"streaming/{op}", group, streaming, {"op": op, "size": options.size}, np.copy, None)
        for op in STREAMS
    ]
    cases += [case for name, case in all_cases().items() if name.startswith(JOBS)]
    return matching(cases, options.patterns)


def waiting_setup(case: Case, library: Any, **parameters: Any) -> Timed:
    function = case.setup(library, **parameters)
    return lambda: (function(), library.wait())[0]


def time_library(name: str, options: argparse.Namespace) -> dict[str, dict[str, Any]]:
    return {
        case.name: measure(
            dataclasses.replace(case, setup=functools.partial(waiting_setup, case)),
            LIBRARIES[name](name, Path()),
        )
        for case in chosen_cases(options)
        if name != "cupy" or "numpy" in case.group.peers
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", help="run the cases whose names match all of these regexes")
    add("--size", type=int, default=2**26, help="complex64 elements in a streaming op")
    installed = [name for name in list(LIBRARIES)[1:] if importlib.util.find_spec(name)]
    add("--peers", nargs="*", choices=installed, default=installed)
    options = parser.parse_args()

    records = {}
    for name in ("argand", *options.peers):
        # A process each, since each library keeps the memory that it has used.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            records[name] = pool.submit(time_library, name, options).result()

    copies = [
        runs["streaming/copy"]["seconds"] for runs in records.values() if "streaming/copy" in runs
    ]
    differs = False
    for case in chosen_cases(options):
        ours = records["argand"][case.name]
        notes = [f"{ours['seconds'] * 1e6:.1f} us"]
        if copies and case.setup is streaming:
            share = STREAMS[case.parameters["op"]][1] / 2 * min(copies) / ours["seconds"]
            notes.append(f"{share:.0%} of the fastest copy's bandwidth")
        for peer in options.peers:
            if theirs := records[peer].get(case.name):
                how = disagreement(ours["result"], theirs["result"], case.tolerance)
                differs |= how is not None
                ratio = theirs["seconds"] / ours["seconds"]
                notes.append(f"DIFFERS from {peer}: {how}" if how else f"{ratio:.2f}x {peer}")
        print(f"{case.name}: {', '.join(notes)}")
    return differs


if __name__ == "__main__":
    sys.exit(main())
