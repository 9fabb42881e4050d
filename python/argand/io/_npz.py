"""NumPy's .npz: a zip archive of .npy files."""

from __future__ import annotations

import functools
import os
import threading
import zipfile
from collections.abc import Mapping
from typing import IO

import argand as ag
from argand._core import _io as native
from argand.io._arguments import FilePath
from argand.io._errors import diagnosing, refuse_extras
from argand.io._native import NativeFile
from argand.io._numpy import to_numpy
from argand.io._pieces import Sliceable, pieces
from argand.io._reader import Entry, OpenFile, Options
from argand.io._staging import staged

_EXPECTED = "a zip archive"
# The methods that NumPy writes, and the most that each can expand data.
_MAX_EXPANSION = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: 1032}


class Archive:
    """Reads members by offset. The latest stays open, since seeking back means starting over."""

    def __init__(self, path: str) -> None:
        self.path = path
        with diagnosing(path, _EXPECTED):
            self.zip = zipfile.ZipFile(path)
        self._lock = threading.Lock()
        self._latest: tuple[zipfile.ZipInfo, IO[bytes]] | None = None

    def read(self, member: zipfile.ZipInfo, offset: int, count: int) -> bytes:
        with self._lock, diagnosing(self.path, _EXPECTED):
            if self._latest is None or self._latest[0] is not member:
                self._latest = (member, self.zip.open(member))
            stream = self._latest[1]
            stream.seek(offset)
            return stream.read(count)

    def close(self) -> None:
        with self._lock:
            self._latest = None
            self.zip.close()


class NpzFile(OpenFile):
    def __init__(self, path: str) -> None:
        self.metadata = {}
        self._archive = Archive(path)
        self._members: dict[str, NativeFile] = {}
        archive_size = os.path.getsize(path)
        for member in self._archive.zip.infolist():
            if not member.is_dir():
                self._add(member, archive_size)

    def _add(self, member: zipfile.ZipInfo, archive_size: int) -> None:
        subject = f"{self._archive.path}: member {member.filename!r}"
        name = member.filename.removesuffix(".npy")
        if name in self._members:
            raise ValueError(f"{subject} is a duplicate")
        if member.compress_type not in _MAX_EXPANSION:
            raise ValueError(f"{subject} is compressed in a way that NumPy never uses")
        stored_size = min(member.compress_size, archive_size)
        if member.file_size > stored_size * _MAX_EXPANSION[member.compress_type]:
            raise ValueError(f"{subject} is damaged: {stored_size} bytes claim {member.file_size}")
        read = functools.partial(self._archive.read, member)
        self._members[name] = NativeFile(native.open_npy(subject, member.file_size, read))

    def entries(self) -> dict[str, Entry]:
        return {n: file.entries()[native.default_tensor_name] for n, file in self._members.items()}

    def read(self, name: str, slices: tuple[slice, ...], options: Options) -> ag.Tensor:
        return self._members[name].read(native.default_tensor_name, slices, options)

    def close(self) -> None:
        self._archive.close()


def open_file(path: FilePath) -> OpenFile:
    return NpzFile(os.fspath(path))


def write_file(
    path: FilePath,
    tensors: Mapping[str, Sliceable],
    metadata: dict[str, str] | None,
    max_shard_size: int | None,
) -> None:
    refuse_extras(path, metadata, max_shard_size)
    with staged(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, tensor in tensors.items():
            subject = f"{os.fspath(path)}: tensor {name!r}"
            member = zipfile.ZipInfo(f"{name}.npy")
            if member.filename != f"{name}.npy":
                raise ValueError(f"{subject} has a name that a zip archive cannot hold")
            header = native.npy_header(subject, tensor.dtype, tensor.shape)
            with archive.open(member, "w", force_zip64=True) as out:
                out.write(header)
                for index in pieces(tensor.shape):
                    out.write(to_numpy(tensor[index]).data)
