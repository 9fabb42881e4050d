"""MATLAB's .mat. The fields of a struct are named "struct/field", and text is metadata."""

from __future__ import annotations

import math
import os
import re
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

import argand as ag
from argand.io._arguments import FilePath
from argand.io._errors import diagnosing, needing_package, refuse_extras, warn_skipped
from argand.io._mat5_check import check_structure
from argand.io._numpy import DTYPE_OF_NUMPY, converted, from_numpy, to_numpy
from argand.io._pieces import Sliceable
from argand.io._reader import Entry, OpenFile, Options
from argand.io._staging import staged

_INTEGERS = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
NUMERIC_CLASSES = {name: np.dtype(name) for name in ["double", "single", *_INTEGERS]}
NUMERIC_CLASSES["logical"] = np.dtype(bool)
CLASS_OF_DTYPE = {DTYPE_OF_NUMPY[dtype]: name for name, dtype in NUMERIC_CLASSES.items()}
CLASS_OF_DTYPE |= {ag.complex64: "single", ag.complex128: "double"}

#: The last four bytes of the 128-byte header, in either byte order.
VERSION_73_MARKS = (b"\x00\x02IM", b"\x02\x00MI")
_MAX_VERSION_5_BYTES = 2**31 - 1024
_EXPECTED = "a .mat file"


class MatFile(OpenFile):
    """Versions 4 to 7, which SciPy cannot describe fully or slice without reading them."""

    def __init__(self, path: str) -> None:
        from scipy.io.matlab import loadmat, matfile_version, whosmat

        self.metadata = {}
        self._tensors: dict[str, ag.Tensor] = {}
        self._skipped: list[str] = []
        # MATLAB stores values in the smallest type that holds them. SciPy can restore their class,
        # but then drops imaginary parts, so that reading serves only to learn the class of fields.
        with diagnosing(path, _EXPECTED), open(path, "rb") as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore", np.exceptions.ComplexWarning)
            if matfile_version(stream)[0] == 1:
                check_structure(stream)
            classes = {name: kind for name, _, kind in whosmat(stream) if name[:2] != "__"}
            structs = [name for name, kind in classes.items() if kind == "struct"]
            typed = loadmat(stream, variable_names=structs, mat_dtype=True) if structs else {}
            values = loadmat(stream)
            for name, kind in classes.items():
                self._add(
                    name, values[name], typed.get(name, np.empty(0, NUMERIC_CLASSES.get(kind)))
                )
        self.is_whole = not (self._skipped or self.metadata)
        warn_skipped(path, self._skipped)

    def _add(self, name: str, value: object, typed: NDArray[Any]) -> None:
        if type(value) is not np.ndarray:
            self._skipped.append(name)
        elif value.dtype.kind in "biufc":
            dtype = np.result_type(typed, np.complex64) if value.dtype.kind == "c" else typed.dtype
            self._tensors[name] = from_numpy(value.astype(dtype, copy=False))
        elif value.dtype.kind == "U":
            self.metadata[name] = "\n".join(value.ravel())
        elif value.dtype.names and value.size == 1:
            for field in value.dtype.names:
                self._add(f"{name}/{field}", value[field].item(), typed[field].item())
        else:
            self._skipped.append(name)

    def entries(self) -> dict[str, Entry]:
        return {name: Entry(t.dtype, t.shape, True) for name, t in self._tensors.items()}

    def read(self, name: str, slices: tuple[slice, ...], options: Options) -> ag.Tensor:
        return converted(ag.asarray(self._tensors[name][slices], copy=True), options)

    def close(self) -> None:
        self._tensors = {}


def open_file(path: FilePath) -> OpenFile:
    with open(path, "rb") as stream:
        is_version_73 = stream.read(128)[124:] in VERSION_73_MARKS
    with needing_package(path):
        if not is_version_73:
            return MatFile(os.fspath(path))
        from argand.io._mat73 import Mat73File

        return Mat73File(os.fspath(path))


def write_file(
    path: FilePath,
    tensors: Mapping[str, Sliceable],
    metadata: dict[str, str] | None,
    max_shard_size: int | None,
) -> None:
    refuse_extras(path, metadata, max_shard_size)
    for name, tensor in tensors.items():
        subject = f"{os.fspath(path)}: tensor {name!r}"
        if not re.fullmatch(r"[A-Za-z]\w{0,62}", name, re.ASCII):
            raise ValueError(f"{subject} needs a MATLAB name: a letter, then letters, digits or _")
        if tensor.dtype not in CLASS_OF_DTYPE:
            raise TypeError(f"{subject} is {tensor.dtype}, which MATLAB lacks")
    sizes = [math.prod(tensor.shape) * tensor.dtype.bits // 8 for tensor in tensors.values()]
    with needing_package(path):
        if max(sizes, default=0) > _MAX_VERSION_5_BYTES:
            from argand.io import _mat73

            _mat73.write_file(path, tensors)
            return
        from scipy.io import savemat
    with staged(path) as stream:
        savemat(stream, {})
        for name, tensor in tensors.items():
            # SciPy would make an empty vector 0 by 0.
            savemat(stream, {name: np.atleast_2d(to_numpy(tensor[...]))})
