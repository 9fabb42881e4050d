"""The table's calls at each size, dtype and layout, and the functions that it misses."""

import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from sweep.inputs import LAYOUTS, SHAPES, SIZES
from sweep.table import EXEMPT, SECTIONS, Section

REAL = {"complex64": "float32", "complex128": "float64"}
COMPLEX = {real: complex_ for complex_, real in REAL.items()}
EVERY_FORM = list(itertools.product([*REAL, *COMPLEX], LAYOUTS))
# Each dtype and each layout occurs, in a third of the time.
SOME_FORMS = [
    ("complex64", "contiguous"),
    ("float64", "contiguous"),
    ("float32", "sliced"),
    ("complex128", "transposed"),
]


class Case(NamedTuple):
    size: str
    shape: tuple[int, int]
    dtype: str
    layout: str
    call: str
    spellings: dict[str, str]
    comparable: bool
    backward: bool

    @property
    def name(self) -> str:
        return f"{self.call} {self.size} {self.dtype} {self.layout}" + " backward" * self.backward


def _calls(section: Section) -> Iterator[tuple[str, dict[str, str]]]:
    for text in filter(None, map(str.strip, re.split("[;\n]", section.calls))):
        call, *others = text.split(" | ")
        yield call, dict(other.split(": ", 1) for other in others)


def _forms(kinds: str, forms: list[tuple[str, str]]) -> set[tuple[str, str]]:
    if kinds == "I":
        return {("float64", layout) for _, layout in forms}
    substitutes = {"R": REAL, "C": COMPLEX, "RC": {}}[kinds]
    return {(substitutes.get(dtype, dtype), layout) for dtype, layout in forms}


def all_cases(full: bool, backward: bool) -> list[Case]:
    """Cases that share inputs come together."""
    cases = [
        Case(size, shape, dtype, layout, call, spellings, section.comparable, backward)
        for section in SECTIONS
        if not (backward and section.kinds == "I")
        for size, shape in zip(SIZES, SHAPES[section.cost], strict=False)
        for dtype, layout in _forms(
            section.kinds, EVERY_FORM if full or size == "cache" else SOME_FORMS
        )
        for call, spellings in _calls(section)
    ]
    return sorted(cases, key=lambda case: (SIZES.index(case.size), *case[1:4]))


def unlisted_functions() -> list[str]:
    """The public functions with neither a call nor a reason, under any of their names."""
    import argand

    spaces = {"": argand, "F.": argand.nn.functional, "signal.windows.": argand.signal.windows}
    spaces |= {f"{name}.": getattr(argand, name) for name in ("fft", "linalg", "random", "signal")}
    functions: dict[str, Any] = {}
    for prefix, module in spaces.items():
        for name in dir(module):
            value = getattr(module, name)
            ours = str(getattr(value, "__module__", "")).startswith("argand")
            is_function = callable(value) and not isinstance(value, type | argand.DType)
            if ours and is_function and not name.startswith("_"):
                functions[prefix + name] = value
    calls = " ".join(call for section in SECTIONS for call, _ in _calls(section))
    names = [*re.findall(r"([\w.]+)\(", calls), *" ".join(EXEMPT.values()).split()]
    listed = [functions[name] for name in names if name in functions]
    return [name for name, function in functions.items() if function not in listed]
