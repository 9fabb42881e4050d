"""MATLAB's format 7.3: HDF5 with reversed axes, and each variable's class in an attribute."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import h5py
import numpy as np

import argand as ag
from argand.io._arguments import FilePath
from argand.io._hdf5 import Hdf5File
from argand.io._mat import CLASS_OF_DTYPE, NUMERIC_CLASSES, VERSION_73_MARKS
from argand.io._numpy import DTYPE_OF_NUMPY, NUMPY_OF_DTYPE, converted, to_numpy
from argand.io._pieces import Sliceable, boxes, is_column_major
from argand.io._reader import Entry, Options
from argand.io._staging import staged

_HEADER = b"MATLAB 7.3 MAT-file, HDF5 schema 1.00 .".ljust(116) + bytes(8) + VERSION_73_MARKS[0]


class Mat73File(Hdf5File):
    expected = "a .mat file"

    def has_notes(self, item: Any) -> bool:
        return any(not key.startswith(("MATLAB_", "H5PATH")) for key in item.attrs)

    def add(self, name: str, dataset: h5py.Dataset) -> None:
        if name.startswith("#"):  # The contents of cells and objects.
            return
        kind = np.bytes_(dataset.attrs.get("MATLAB_class", b"")).decode()
        is_empty = bool(dataset.attrs.get("MATLAB_empty", 0))
        if kind == "char" and (is_empty or dataset.shape[1:] == (1,)):
            codes = b"" if is_empty else self.fetch(dataset, ()).astype("<u2").tobytes()
            self.metadata[name] = codes.decode("utf-16-le", errors="replace")
        elif kind not in NUMERIC_CLASSES:
            self.skipped.append(name)
        elif is_empty:  # Its data is its shape.
            shape = tuple(self.fetch(dataset, ()).ravel().tolist())
            if 0 not in shape:
                raise ValueError(f"{name!r} is marked as empty, but has the shape {shape}")
            self.found[name] = Entry(DTYPE_OF_NUMPY[NUMERIC_CLASSES[kind]], shape, True)
        else:
            super().add(name, dataset)
            if name in self.found:
                dtype = ag.bool if kind == "logical" else self.found[name].dtype
                self.found[name] = Entry(dtype, dataset.shape[::-1], True)

    def read(self, name: str, slices: tuple[slice, ...], options: Options) -> ag.Tensor:
        dtype, shape, _ = self.found[name]
        if 0 in shape:
            return converted(ag.zeros(shape, dtype=dtype)[slices], options)
        stored = super().read(name, slices[::-1], Options(dtype, None, False))
        return converted(ag.permute_dims(stored, tuple(reversed(range(stored.ndim)))), options)


def write_file(path: FilePath, tensors: Mapping[str, Sliceable]) -> None:
    with staged(path) as stream:
        with h5py.File(stream, "w", userblock_size=512) as file:
            for name, tensor in tensors.items():
                dataset = _write_variable(file, name, tensor)
                dataset.attrs["MATLAB_class"] = np.bytes_(CLASS_OF_DTYPE[tensor.dtype])
        stream.seek(0)
        stream.write(_HEADER)


def _write_variable(file: h5py.File, name: str, tensor: Sliceable) -> h5py.Dataset:
    added_axes = max(2 - len(tensor.shape), 0)
    shape = (1,) * added_axes + tensor.shape
    if 0 in shape:
        dataset = file.create_dataset(name, data=np.array(shape, np.uint64))
        dataset.attrs["MATLAB_empty"] = np.uint8(1)
        return dataset
    stored = NUMPY_OF_DTYPE[ag.uint8 if tensor.dtype == ag.bool else tensor.dtype]
    if stored.kind == "c":
        stored = np.dtype([(part, np.finfo(stored).dtype) for part in ("real", "imag")])
    dataset = file.create_dataset(name, shape[::-1], stored)
    for box in boxes(tensor.shape, True, is_column_major(tensor)):
        values = np.asarray(to_numpy(tensor[box]).T, order="C")
        dataset[box[::-1] + (0,) * added_axes] = values.view(stored)
    return dataset
