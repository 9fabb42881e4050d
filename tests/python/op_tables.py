"""The tables of derivatives and of dtypes, with the entries of every `table_<family>.py` added."""

import importlib
from pathlib import Path

from array_calls import CALLS
from derivative_table import CHECKS, METHODS, NAMESPACES, NO_DERIVATIVE

__all__ = ["CALLS", "CHECKS", "METHODS", "NAMESPACES", "NO_DERIVATIVE"]

for path in sorted(Path(__file__).parent.glob("table_*.py")):
    importlib.import_module(path.stem)
