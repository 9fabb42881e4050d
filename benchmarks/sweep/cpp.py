"""Has cpp/sweep.cpp make the same calls, on the same inputs, in a process without Python."""

import itertools
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from subprocess import PIPE
from typing import Any

import numpy as np

from harness import Library
from sweep import inputs
from sweep.cases import Case
from sweep.worker import POSITIONS


def cases_of(program: str, cases: list[Case]) -> list[Case]:
    calls = set(subprocess.check_output([program], text=True).splitlines())
    if unknown := calls - {case.call for case in cases}:
        raise ValueError(f"{program} has calls that the table lacks: {sorted(unknown)}")
    return [case for case in cases if case.call in calls]


def _record(line: str) -> dict[str, Any]:
    shape, values, seconds = (field.split() for field in line.split(";"))
    result = {"shape": [*map(int, shape)], "single": False, "values": [*map(float, values)]}
    return {"seconds": float(*seconds), "result": [result]}


def _form(case: Case) -> tuple[tuple[int, int], str, str]:
    return case.shape, case.dtype, case.layout


def measure(program: str, cases: list[Case]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each case's name and record. One process does all, since a new one's threads share a core."""
    with tempfile.TemporaryDirectory() as folder:
        numpy = Library("numpy", Path(folder))
        np.save(f"{folder}/fractions.npy", POSITIONS)
        with subprocess.Popen([program, folder], stdin=PIPE, stdout=PIPE, text=True) as process:
            for form, group in itertools.groupby(cases, _form):
                members = list(group)
                calls = [case.call for case in members]
                for file in Path(folder).glob("?.npy"):
                    file.unlink()
                for name in inputs.named_by(";".join(calls)):
                    np.save(f"{folder}/{name}.npy", inputs.make(numpy, name, *form))
                print(members[0].layout, *calls, sep="\n", file=process.stdin, flush=True)
                for case in members:
                    if not (line := process.stdout.readline()):
                        raise RuntimeError(f"{case.name}: exit status {process.wait()}")
                    yield case.name, _record(line)
