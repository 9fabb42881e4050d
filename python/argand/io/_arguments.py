"""What the functions of `argand.io` take, and what they need from a format."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, Protocol

import argand as ag
from argand._core import _io as native
from argand.io._pieces import Sliceable
from argand.io._reader import OpenFile, StoredTensor

FilePath = str | os.PathLike[str]


class Format(Protocol):
    """A module that reads and writes one family of files."""

    def open_file(self, path: FilePath) -> OpenFile: ...

    def write_file(
        self,
        path: FilePath,
        tensors: Mapping[str, Sliceable],
        metadata: dict[str, str] | None,
        max_shard_size: int | None,
    ) -> None: ...


def _is_text(value: object) -> bool:
    """Undecodable bytes, as in some file names, become surrogates that UTF-8 cannot hold."""
    return isinstance(value, str) and (value.isascii() or not re.search("[\ud800-\udfff]", value))


def as_named(tensors: object) -> dict[str, Sliceable]:
    given = tensors if isinstance(tensors, Mapping) else {native.default_tensor_name: tensors}
    named: dict[str, Sliceable] = {}
    for name, value in given.items():
        if not _is_text(name):
            raise TypeError(
                f"save: a tensor's name must be a string of Unicode, but one is {name!r}"
            )
        try:
            named[name] = _as_sliceable(value)
        except (TypeError, ValueError, BufferError) as error:
            raise TypeError(f"save: {name!r} is not a tensor: {error}") from error
    return named


def _as_sliceable(value: Any) -> Sliceable:
    if isinstance(value, StoredTensor):
        return value
    if isinstance(value, ag.QuantizedTensor):
        raise TypeError("it is quantised; save the tensors that its to_dict gives")
    # PyTorch will not export a parameter as it is.
    return ag.asarray(value.detach() if getattr(value, "requires_grad", False) else value)


def checked_metadata(metadata: Mapping[str, str] | None) -> dict[str, str] | None:
    if metadata is None:
        return None
    for key, value in metadata.items():
        if not (_is_text(key) and _is_text(value)):
            raise TypeError(f"metadata maps strings to strings, but has {key!r}: {value!r}")
    return dict(metadata)


def parse_size(size: float | str | None) -> int | None:
    """Bytes, from a number or from text such as "500MB" or "2GiB"."""
    if not isinstance(size, str):
        return None if size is None else int(min(size, 2**62))
    match = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) *(?:([KMGT])(I?))?B?", size.strip().upper())
    if not match:
        raise ValueError(f"a size is written as in 500MB or 2GiB, not {size!r}")
    number, prefix, binary = match.groups()
    power = "KMGT".index(prefix) + 1 if prefix else 0
    return parse_size(int(Decimal(number) * (1024 if binary else 1000) ** power))
