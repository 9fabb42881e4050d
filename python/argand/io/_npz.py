"""NumPy's .npz: a zip archive of .npy files."""

from __future__ import annotations

import functools
import os
import shutil
import struct
import tempfile
import threading
import zipfile
from collections.abc import Mapping
from typing import IO

import argand as ag
from argand._core import _io as native
from argand.io import _native
from argand.io._arguments import FilePath
from argand.io._errors import diagnosing, refuse_extras, warn_skipped
from argand.io._numpy import to_numpy
from argand.io._pieces import Sliceable, is_column_major, pieces
from argand.io._reader import Entry, OpenFile, Options
from argand.io._staging import staged

_EXPECTED = "a zip archive"
# The methods that NumPy writes, and the most that each can expand data.
_MAX_EXPANSION = {zipfile.ZIP_STORED: 1, zipfile.ZIP_DEFLATED: 1032}
# A member's own header ends with the lengths of the two fields that come before its data.
_LOCAL_HEADER = struct.Struct("<26xHH")
_SHORT_SKIP = 1 << 16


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
            is_jump = offset != stream.tell() and offset > _SHORT_SKIP
            if is_jump and member.compress_type == zipfile.ZIP_STORED:
                return self._read_stored(member, offset, count)
            stream.seek(offset)
            return stream.read(count)

    def _read_stored(self, member: zipfile.ZipInfo, offset: int, count: int) -> bytes:
        """`zipfile` seeks by reading, for a checksum that only a whole read can verify."""
        assert self.zip.fp is not None
        file = self.zip.fp.fileno()
        lengths = _LOCAL_HEADER.unpack(os.pread(file, _LOCAL_HEADER.size, member.header_offset))
        return os.pread(
            file, count, member.header_offset + _LOCAL_HEADER.size + sum(lengths) + offset
        )

    def close(self) -> None:
        with self._lock:
            self._latest = None
            self.zip.close()


class NpzFile(OpenFile):
    def __init__(self, path: str) -> None:
        self.metadata = {}
        self._archive = Archive(path)
        self._members: dict[str, OpenFile] = {}
        archive_size = os.path.getsize(path)
        self._skipped: dict[str, ValueError] = {}
        for member in self._archive.zip.infolist():
            try:
                if not member.is_dir():
                    self._add(member, archive_size)
            except ValueError as error:
                if member.filename.endswith(".npy") and not isinstance(error, native.NotATensor):
                    raise
                self._skipped[member.filename.removesuffix(".npy")] = error.with_traceback(None)
        if self._skipped and not self._members:
            raise next(iter(self._skipped.values()))
        self.is_whole = not self._skipped
        warn_skipped(path, list(self._skipped))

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
        self._members[name] = _native.NativeFile(native.open_npy(subject, member.file_size, read))

    def entries(self) -> dict[str, Entry]:
        return {n: file.entries()[native.default_tensor_name] for n, file in self._members.items()}

    def read(self, name: str, slices: tuple[slice, ...], options: Options) -> ag.Tensor:
        return self._members[name].read(native.default_tensor_name, slices, options)

    def read_all(self, options: Options) -> dict[str, ag.Tensor]:
        for error in self._skipped.values():
            if isinstance(error, native.Pickled):
                raise ValueError(f"{error}; `argand.open` reads the other arrays")
        return super().read_all(options)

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
            if member.filename != f"{name}.npy" or len(member.filename.encode()) > 0xFFFF:
                raise ValueError(f"{subject} has a name that a zip archive cannot hold")
            header = native.npy_header(subject, tensor.dtype, tensor.shape)
            with archive.open(member, "w", force_zip64=True) as out:
                indices = list(pieces(tensor.shape))
                if is_column_major(tensor) and len(indices) > 1:
                    _write_through_npy(out, tensor, os.path.dirname(os.path.realpath(path)))
                    continue
                out.write(header)
                for index in indices:
                    out.write(to_numpy(tensor[index]).data)


def _write_through_npy(out: IO[bytes], tensor: Sliceable, folder: str) -> None:
    """A member is written in order, and each piece would take a pass over a column-major file."""
    with tempfile.TemporaryDirectory(prefix=".argand-", dir=folder) as scratch:
        path = os.path.join(scratch, "reordered.npy")
        _native.write_file(path, {native.default_tensor_name: tensor}, None, None)
        with open(path, "rb") as reordered:
            shutil.copyfileobj(reordered, out)
