"""The formats that the C++ library reads and writes: safetensors, shards, .npy and .cfl."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping, Sequence
from typing import Self

import argand as ag
from argand._core import _io as native
from argand.io._arguments import FilePath, checked_metadata, parse_size
from argand.io._pieces import Sliceable, boxes, is_column_major, pieces
from argand.io._reader import Entry, OpenFile, Options


class NativeFile(OpenFile):
    def __init__(self, contents: native.Contents, has_names: bool = True) -> None:
        self.metadata = contents.metadata()
        self.has_names = has_names
        self._contents = contents

    def entries(self) -> dict[str, Entry]:
        return {name: Entry(*entry) for name, entry in self._contents.entries().items()}

    def read(self, name: str, slices: tuple[slice, ...], options: Options) -> ag.Tensor:
        return self._contents.read(name, slices, *options)

    def read_all(self, options: Options) -> dict[str, ag.Tensor]:
        return self._contents.read_all(*options)

    def close(self) -> None:
        """The files close with the last reference, so a read in another thread can finish."""


class Writer:
    """Saves safetensors, shards, a .npy or a .cfl too large for memory, piece by piece.

    `layout` gives each tensor's shape and dtype. Nothing changes at `path` until `commit`, which a
    `with` block calls if it ends without error.
    """

    def __init__(
        self,
        path: FilePath,
        layout: Mapping[str, tuple[Sequence[int], ag.DType | str]],
        *,
        metadata: Mapping[str, str] | None = None,
        max_shard_size: float | str | None = None,
    ) -> None:
        self.path = os.fspath(path)
        if native.format_of(path) == "unknown":
            raise ValueError(f"{self.path}: a Writer makes only .safetensors, .npy and .cfl files")
        self._lock = threading.Lock()
        self._writer: native.Writer | None = native.Writer(
            path,
            [(name, *description) for name, description in layout.items()],
            checked_metadata(metadata),
            parse_size(max_shard_size),
        )

    def write(self, name: str, piece: object) -> None:
        """Appends to a tensor along its first axis, or in a .cfl its last.

        A piece may lack leading axes (in a .cfl, trailing ones). Tensors may come in any order.
        """
        with self._lock:
            self._open_writer().write(name, ag.asarray(piece))

    def commit(self) -> None:
        """Puts the file in place. Raises if a tensor is incomplete."""
        with self._lock:
            self._open_writer().commit()
            self._writer = None

    def discard(self) -> None:
        """Drops what was written, unless it has been committed."""
        with self._lock:
            self._writer = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *details: object) -> None:
        try:
            if error_type is None and self._writer is not None:
                self.commit()
        finally:
            self.discard()

    def _open_writer(self) -> native.Writer:
        if self._writer is None:
            raise ValueError(f"{self.path}: its writer has been committed or discarded")
        return self._writer


def open_file(path: FilePath) -> OpenFile:
    located = native.locate(path)
    return NativeFile(native.open(located), native.format_of(located) not in ("npy", "cfl"))


def write_file(
    path: FilePath,
    tensors: Mapping[str, Sliceable],
    metadata: dict[str, str] | None,
    max_shard_size: int | None,
) -> None:
    in_memory = {name: t for name, t in tensors.items() if isinstance(t, ag.Tensor)}
    if len(in_memory) == len(tensors):
        native.save(path, in_memory, metadata, max_shard_size)
        return
    layout = [(name, tensor.shape, tensor.dtype) for name, tensor in tensors.items()]
    column_major = native.format_of(path) == "cfl"
    writer = native.Writer(path, layout, metadata, max_shard_size)
    try:
        for name, tensor in tensors.items():
            if is_column_major(tensor) != column_major and tensor.shape and tensor.dtype.bits >= 8:
                for box in boxes(tensor.shape, True, False):
                    writer.place(name, [part.start for part in box], tensor[box])
            else:
                for index in pieces(tensor.shape, column_major=column_major):
                    writer.write(name, tensor[index])
        writer.commit()
    finally:
        del writer  # A traceback would otherwise keep its files on the disk.
