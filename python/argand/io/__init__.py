"""Tensor files: safetensors, .npy, .npz, BART's .cfl, HDF5 and MATLAB's .mat."""

from __future__ import annotations

import importlib
import os
from collections.abc import Mapping
from typing import Any, cast

import argand as ag
from argand._core import _io as native
from argand.io._arguments import FilePath, Format, as_named, checked_metadata, parse_size
from argand.io._errors import needing_package
from argand.io._native import Writer
from argand.io._reader import Reader, StoredTensor

__all__ = [
    "Reader",
    "StoredTensor",
    "Writer",
    "load",
    "load_bytes",
    "open",
    "save",
    "save_bytes",
    "set_metadata",
]

# These are imported on first use, since two of them need optional packages.
_MODULE_OF_SUFFIX = {".npz": "_npz", ".h5": "_hdf5", ".hdf5": "_hdf5", ".mat": "_mat"}


def _format_of(path: FilePath) -> Format:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"the first argument must be a path, not a {type(path).__name__}")
    if not os.fspath(path) or "\0" in os.fspath(path):
        raise ValueError(f"{os.fspath(path)!r} cannot name a file")
    module = _MODULE_OF_SUFFIX.get(os.path.splitext(path)[1].lower(), "_native")
    with needing_package(path):
        return cast(Format, importlib.import_module(f"{__name__}.{module}"))


def open(
    path: FilePath,
    *,
    dtype: ag.DType | str | None = None,
    device: str | None = None,
    mmap: bool = False,
) -> Reader:
    """Reads only a file's header. Tensors and slices follow on demand, with `load`'s options."""
    return Reader(os.fspath(path), _format_of(path).open_file(path), dtype, device, mmap)


def load(
    path: FilePath,
    *,
    dtype: ag.DType | str | None = None,
    device: str | None = None,
    mmap: bool = False,
) -> Any:
    """The tensor of a .npy or .cfl file, or a dict of the tensors of any other.

    `dtype` converts every tensor as it is read. The tensors own their memory, unless `mmap` asks
    for read-only views of the file wherever its bytes can be used as they are.
    """
    with open(path, dtype=dtype, device=device, mmap=mmap) as reader:
        tensors = reader.read_all()
        return tensors if reader.has_names else tensors[native.default_tensor_name]


def save(
    path: FilePath,
    tensors: object,
    *,
    metadata: Mapping[str, str] | None = None,
    max_shard_size: float | str | None = None,
) -> None:
    """Saves a tensor or a mapping of them, in the format of the path's extension.

    Whatever interrupts it, the path loads as wholly old or wholly new. A value may be anything that
    `asarray` takes, or a tensor of an open file, which is copied in pieces. `max_shard_size`, in
    bytes or as in "2GB", splits safetensors into shards.
    """
    _format_of(path).write_file(
        path, as_named(tensors), checked_metadata(metadata), parse_size(max_shard_size)
    )


def load_bytes(
    data: bytes | bytearray | memoryview,
    *,
    dtype: ag.DType | str | None = None,
    device: str | None = None,
) -> dict[str, ag.Tensor]:
    """The tensors of safetensors in memory, copied."""
    return native.load_bytes(memoryview(data).cast("B"), dtype, device)


def save_bytes(tensors: object, *, metadata: Mapping[str, str] | None = None) -> bytes:
    """The bytes that `save` would write to a .safetensors file."""
    whole = {name: tensor[...] for name, tensor in as_named(tensors).items()}
    return native.save_bytes(whole, checked_metadata(metadata))


def set_metadata(path: FilePath, metadata: Mapping[str, str]) -> None:
    """Replaces the metadata of a safetensors file, or of every shard, as safely as `save`."""
    native.set_metadata(path, checked_metadata(metadata) or {})
