"""Declaring cases, and finding the declared ones."""

import importlib
import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# Takes a `Library` and the case's parameters, and returns the function to time, or None if that
# library cannot do the work.
Setup = Callable[..., Callable[[], Any] | None]

_declared: dict[str, "Case"] = {}


@dataclass(frozen=True)
class Group:
    """Cases that share a goal: the geometric mean and the worst of their ratios."""

    title: str
    mean: float
    worst: float
    peers: tuple[str, ...] = ("torch", "jax", "numpy")

    def case(
        self,
        *,
        tolerance: float | None = None,
        compare: Callable[[Any], Any] = lambda result: result,
        **choices: Iterable[Any],
    ) -> Callable[[Setup], Setup]:
        """Declares one case for each combination of the parameters' `choices`.

        `compare` maps a result, as NumPy arrays, to what the libraries must agree on, within the
        relative L2 error `tolerance`. That is 1e-4 in single precision and 1e-10 in double.
        """

        def declare(setup: Setup) -> Setup:
            family = setup.__module__.rpartition(".")[2]
            for values in itertools.product(*choices.values()):
                name = " ".join([f"{family}/{setup.__name__}", *map(_label, values)])
                if name in _declared:
                    raise ValueError(f"two cases are named {name!r}")
                parameters = dict(zip(choices, values, strict=True))
                _declared[name] = Case(name, self, setup, parameters, compare, tolerance)
            return setup

        return declare


@dataclass(frozen=True)
class Case:
    name: str
    group: Group
    setup: Setup
    parameters: dict[str, Any]
    compare: Callable[[Any], Any]
    tolerance: float | None


def _label(value: Any) -> str:
    if isinstance(value, tuple) and all(isinstance(item, int) for item in value):
        return "x".join(map(str, value))
    return getattr(value, "__name__", str(value))


def all_cases() -> dict[str, Case]:
    for path in sorted((Path(__file__).parents[1] / "cases").glob("*.py")):
        importlib.import_module(f"cases.{path.stem}")
    return _declared
