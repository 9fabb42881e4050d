"""Peak resident memory of one call, above the baseline: `peak_memory.py LIBRARY PATTERN`.

Run it with that library's Python, on Linux. It prints each case whose name matches.
"""

import ctypes
import sys
import tempfile
from pathlib import Path

from harness.cases import all_cases
from harness.libraries import Library, Timed, open_library
from harness.options import matching


def mebibytes(field: str) -> float:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024


def peak_of(function: Timed, library: Library) -> float:
    function()  # Loads code and makes plans, which belong to the baseline.
    if library.name == "argand":
        library.xp.empty_cache()
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Starts the peak again from here.
    baseline = mebibytes("VmRSS")
    function()
    return mebibytes("VmHWM") - baseline


def main(name: str, pattern: str) -> None:
    for case in matching(all_cases().values(), [pattern]):
        with tempfile.TemporaryDirectory() as folder:
            library = open_library(name, Path(folder))
            if function := case.setup(library, **case.parameters):
                print(f"{case.name}: {peak_of(function, library):.1f} MiB")


if __name__ == "__main__":
    main(*sys.argv[1:])
