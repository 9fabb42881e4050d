"""Errors of the formats that Python libraries read and write."""

from __future__ import annotations

import contextlib
import os
import warnings
from collections.abc import Iterator, Mapping

from argand._core import _io as native


@contextlib.contextmanager
def needing_package(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        message = f"{os.fspath(path)}: its format needs {package}; run `pip install {package}`"
        raise ModuleNotFoundError(message, name=package) from error


@contextlib.contextmanager
def diagnosing(path: str, expected: str) -> Iterator[None]:
    """Turns whatever a library raises for bad content into a `ValueError` that names the file."""
    try:
        yield
    except Exception as error:
        if isinstance(error, ImportError) or str(error).startswith(path):
            raise
        # This raises the system's own error for a file that cannot be opened.
        native.fail_if_mistaken(path, expected)
        if isinstance(error, MemoryError):
            raise MemoryError(f"{path}: it claims more data than memory holds") from error
        size = os.path.getsize(path)
        message = f"{path}: it is truncated, damaged or not {expected} ({size} bytes): {error}"
        raise ValueError(message) from error


def warn_skipped(path: str, names: list[str]) -> None:
    if names:
        listed = ", ".join(map(repr, names[:10])) + (", ..." if len(names) > 10 else "")
        warnings.warn(
            f"{path}: skipped what is not a dense array of numbers: {listed}", stacklevel=2
        )


def refuse_extras(
    path: str | os.PathLike[str], metadata: Mapping[str, str] | None, max_shard_size: int | None
) -> None:
    if metadata or max_shard_size is not None:
        lacking = "metadata" if metadata else "shards"
        raise ValueError(f"{os.fspath(path)}: its format has no {lacking}; save as .safetensors")
