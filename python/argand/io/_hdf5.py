"""HDF5, through h5py. A dataset's name is its path; text and the root's attributes are metadata."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

import argand as ag
from argand.io._arguments import FilePath
from argand.io._errors import diagnosing, refuse_extras, warn_skipped
from argand.io._numpy import DTYPE_OF_NUMPY, NUMPY_OF_DTYPE, converted, from_numpy, to_numpy
from argand.io._pieces import Sliceable, boxes, is_column_major
from argand.io._reader import Entry, OpenFile, Options
from argand.io._staging import staged

_PART_NAMES = [("r", "i"), ("re", "im"), ("real", "imag"), ("real", "imaginary")]
_HALF_PAIR = np.dtype([("r", np.float16), ("i", np.float16)])
# A dataset need not store its values at all, so its size is held to what compression could explain.
_MAX_EXPANSION = 1032
_ALWAYS_ALLOWED_BYTES = 1 << 28


def _parts(dtype: np.dtype[Any]) -> tuple[str, str] | None:
    """The real and imaginary fields of a compound type that holds complex numbers."""
    fields = {name.lower(): name for name in dtype.names or ()}
    for real, imag in _PART_NAMES:
        if fields.keys() == {real, imag} and len(dtype.names or ()) == 2:
            part = dtype[fields[real]]
            if part == dtype[fields[imag]] and part.kind in "iuf":
                return fields[real], fields[imag]
    return None


def _tensor_dtype(dtype: np.dtype[Any]) -> ag.DType | None:
    if _parts(dtype) is None:
        return DTYPE_OF_NUMPY.get(dtype.newbyteorder("="))
    if dtype[0].char == "e":
        return ag.complex32
    return DTYPE_OF_NUMPY.get(np.result_type(dtype[0], np.complex64))


def _to_tensor(array: NDArray[Any]) -> ag.Tensor:
    parts = _parts(array.dtype)
    if parts is None:
        return from_numpy(array)
    part = np.float16 if array.dtype[0].char == "e" else np.result_type(array.dtype[0], np.float32)
    pairs = np.empty((*array.shape, 2), part)
    pairs[..., 0], pairs[..., 1] = array[parts[0]], array[parts[1]]
    return ag.view_as_complex(from_numpy(pairs))


def _text(value: object) -> str:
    if isinstance(value, str):  # h5py turns bytes that are not UTF-8 into surrogates.
        value = value.encode(errors="surrogateescape")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return str(value.tolist() if isinstance(value, np.ndarray) else value)


def _holds_its_values(dataset: h5py.Dataset) -> bool:
    """A virtual dataset would read as its fill value wherever another file is missing."""
    return dataset.shape is not None and not dataset.external and not dataset.is_virtual


class Hdf5File(OpenFile):
    expected = "an HDF5 file"

    def __init__(self, path: str) -> None:
        self.path = path
        self.skipped: list[str] = []
        self.found: dict[str, Entry] = {}
        with diagnosing(path, self.expected):
            self.file = h5py.File(path, "r")
            self.max_bytes = _ALWAYS_ALLOWED_BYTES + _MAX_EXPANSION * os.path.getsize(path)
            attributes = dict(self.file.attrs)
            self.metadata = {key: _text(value) for key, value in attributes.items()}
            self.is_whole = all(isinstance(value, str) for value in attributes.values())
            links: dict[str, object] = {}
            self.file.visititems_links(links.__setitem__)
            for name, link in links.items():
                self._add_link(name, link)
        warn_skipped(path, self.skipped)

    def _add_link(self, name: str, link: object) -> None:
        item = None if isinstance(link, h5py.ExternalLink) else self.file.get(name)
        if isinstance(item, h5py.Dataset) and _holds_its_values(item):
            self.add(name, item)
        elif not isinstance(item, h5py.Group):
            self.skipped.append(name)
        if not (name in self.found or isinstance(item, h5py.Group)) or self.has_notes(item):
            self.is_whole = False

    def has_notes(self, item: Any) -> bool:
        """Whether it has attributes that a save would not write again."""
        return bool(item.attrs)

    def add(self, name: str, dataset: h5py.Dataset) -> None:
        if (dtype := _tensor_dtype(dataset.dtype)) is not None:
            self.found[name] = Entry(dtype, dataset.shape)
        elif h5py.check_string_dtype(dataset.dtype) and dataset.size == 1:
            self.metadata[name] = _text(np.ravel(self.fetch(dataset, ()))[0])
        else:
            self.skipped.append(name)

    def fetch(self, dataset: h5py.Dataset, slices: tuple[slice, ...]) -> NDArray[Any]:
        shape = [len(range(s.start, s.stop, s.step)) for s in slices] or dataset.shape
        self._require_plausible(repr(dataset.name), math.prod(shape) * dataset.dtype.itemsize)
        with diagnosing(self.path, self.expected):
            return np.asarray(dataset[slices])

    def _require_plausible(self, claimant: str, size: int) -> None:
        if size > self.max_bytes:
            raise ValueError(
                f"{self.path}: {claimant} claims {size} bytes, far more than the file holds; "
                "if that is right, read it in slices"
            )

    def entries(self) -> dict[str, Entry]:
        return self.found

    def read(self, name: str, slices: tuple[slice, ...], options: Options) -> ag.Tensor:
        return converted(_to_tensor(self.fetch(self.file[name], slices)), options)

    def read_all(self, options: Options) -> dict[str, ag.Tensor]:
        sizes = (math.prod(entry.shape) * entry.dtype.bits // 8 for entry in self.found.values())
        self._require_plausible("it", sum(sizes))
        return super().read_all(options)

    def close(self) -> None:
        self.file.close()


def open_file(path: FilePath) -> OpenFile:
    return Hdf5File(os.fspath(path))


def _to_array(tensor: ag.Tensor) -> NDArray[Any]:
    if tensor.dtype == ag.complex32:
        return to_numpy(ag.view_as_real(tensor)).view(_HALF_PAIR)[..., 0]
    return to_numpy(tensor)


def write_file(
    path: FilePath,
    tensors: Mapping[str, Sliceable],
    metadata: dict[str, str] | None,
    max_shard_size: int | None,
) -> None:
    refuse_extras(path, None, max_shard_size)
    for key, value in (metadata or {}).items():
        if not key or "\0" in key + value:
            raise ValueError(f"{os.fspath(path)}: HDF5 cannot hold the metadata {key!r}: {value!r}")
    stored_types = {**NUMPY_OF_DTYPE, ag.complex32: _HALF_PAIR}
    for name, tensor in tensors.items():
        subject = f"{os.fspath(path)}: tensor {name!r}"
        groups = name.split("/")
        if {"", "."} & set(groups) or "\0" in name:
            raise ValueError(f"{subject} has a name that is not a plain HDF5 path")
        if any("/".join(groups[:depth]) in tensors for depth in range(1, len(groups))):
            raise ValueError(f"{subject} needs a group that has another tensor's name")
        if tensor.dtype not in stored_types:
            raise TypeError(f"{subject} is {tensor.dtype}, which HDF5 cannot name")
    with staged(path) as stream, h5py.File(stream, "w") as file:
        file.attrs.update(metadata or {})
        for name, tensor in tensors.items():
            dataset = file.create_dataset(name, tensor.shape, stored_types[tensor.dtype])
            for box in boxes(tensor.shape, False, is_column_major(tensor)):
                dataset[box] = _to_array(tensor[box])
