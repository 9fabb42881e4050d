"""Reading tensors and slices on demand, the same way in every format."""

from __future__ import annotations

import abc
import dataclasses
import functools
import math
import operator
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

import argand as ag


class Entry(NamedTuple):
    dtype: ag.DType
    shape: tuple[int, ...]
    column_major: bool = False


class Options(NamedTuple):
    dtype: ag.DType | None
    device: str | None
    mmap: bool

    def overridden(self, dtype: ag.DType | str | None, device: str | None) -> Options:
        # Making a tensor checks both, and resolves a dtype's name.
        example = ag.empty(0, dtype, device=device)
        return Options(
            self.dtype if dtype is None else example.dtype, device or self.device, self.mmap
        )


class OpenFile(abc.ABC):
    """What a format provides."""

    has_names = True
    is_whole = True
    metadata: dict[str, str]

    @abc.abstractmethod
    def entries(self) -> dict[str, Entry]: ...

    @abc.abstractmethod
    def read(self, name: str, slices: tuple[slice, ...], options: Options) -> ag.Tensor:
        """`slices` are none, or one for each axis: in bounds, and with positive steps."""

    def read_all(self, options: Options) -> dict[str, ag.Tensor]:
        return {name: self.read(name, (), options) for name in self.entries()}

    @abc.abstractmethod
    def close(self) -> None: ...


@dataclasses.dataclass(frozen=True, eq=False)
class StoredTensor:
    """A tensor still in its file. Index it to read: `stored[2:4]`, or `stored[...]` for all."""

    reader: Reader = dataclasses.field(repr=False)
    name: str
    dtype: ag.DType
    shape: tuple[int, ...]
    #: Whether the first axis is the fastest in the file.
    column_major: bool = dataclasses.field(repr=False)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        """Its uncompressed size, with 4- and 6-bit values packed."""
        return (self.size * self.dtype.bits + 7) // 8

    def __getitem__(self, index: Any, /) -> ag.Tensor:
        return self.reader.read(self.name, index)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self[...].__array__(dtype)

    def __dlpack__(self, **options: Any) -> Any:
        """`argand.asarray` comes this way, which carries the dtypes that NumPy lacks."""
        return self[...].__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return ag.empty(0, device=self.reader._options.device).__dlpack_device__()


class Reader(Mapping[str, StoredTensor]):
    """An open file, from `argand.open`: a mapping from names to tensors not yet read."""

    def __init__(
        self,
        path: str,
        file: OpenFile,
        dtype: ag.DType | str | None,
        device: str | None,
        mmap: bool,
    ) -> None:
        self.path = path
        self.metadata = file.metadata
        #: False for .npy and .cfl, whose one tensor goes by the name "data".
        self.has_names = file.has_names
        #: False if the file has more in it than its tensors and metadata can carry to a new one.
        self.is_whole = file.is_whole
        self._file: OpenFile | None = file
        self._options = Options(None, None, mmap).overridden(dtype, device)

    def read(
        self,
        name: str,
        index: Any = ...,
        *,
        dtype: ag.DType | str | None = None,
        device: str | None = None,
    ) -> ag.Tensor:
        """Reads what integers, slices, `...` and `None` select, converted to `dtype`."""
        slices, rest = _split_index(self[name], index)
        tensor = self._open_file().read(name, slices, self._options.overridden(dtype, device))
        return tensor if all(item == slice(None) for item in rest) else tensor[rest]

    def read_all(self) -> dict[str, ag.Tensor]:
        return self._open_file().read_all(self._options)

    def close(self) -> None:
        """Tensors already read stay valid, mapped ones included."""
        file, self._file = self._file, None
        if file is not None:
            file.close()

    def __getitem__(self, name: str) -> StoredTensor:
        if name not in self._entries:
            raise KeyError(f"{self.path}: it has no tensor named {name!r}")
        dtype, shape, column_major = self._entries[name]
        return StoredTensor(self, name, self._options.dtype or dtype, shape, column_major)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<argand.io.Reader {self.path!r}>"

    @functools.cached_property
    def _entries(self) -> dict[str, Entry]:
        return self._open_file().entries()

    def _open_file(self) -> OpenFile:
        if self._file is None:
            raise ValueError(f"{self.path}: it has been closed")
        return self._file


def _is_integer(item: object) -> bool:
    rank: int = getattr(item, "ndim", 0)
    return hasattr(item, "__index__") and rank == 0 and not isinstance(item, bool)


def _split_index(tensor: StoredTensor, index: Any) -> tuple[tuple[slice, ...], tuple[Any, ...]]:
    """Forward slices for the file, and the index that then drops, adds and reverses axes."""
    subject = f"{tensor.reader.path}: tensor {tensor.name!r} of shape {tensor.shape}"
    items = list(index) if isinstance(index, tuple) else [index]
    ellipses = [position for position, item in enumerate(items) if item is ...]
    unindexed = tensor.ndim - sum(item is not None and item is not ... for item in items)
    if unindexed < 0 or len(ellipses) > 1:
        raise IndexError(f"{subject} has too few axes for the index {index!r}")
    position = ellipses[0] if ellipses else len(items)
    items[position : position + 1] = [slice(None)] * unindexed

    slices: list[slice] = []
    rest: list[Any] = []
    for item in items:
        if item is None:
            rest.append(None)
            continue
        positions = range(tensor.shape[len(slices)])
        if isinstance(item, slice):
            chosen = positions[item]
            rest.append(slice(None) if chosen.step > 0 else slice(None, None, -1))
        elif not _is_integer(item):
            raise TypeError(f"{subject} takes only integers, slices, ... and None until it is read")
        elif -len(positions) <= operator.index(item) < len(positions):
            chosen = positions[item:][:1]
            rest.append(0)
        else:
            raise IndexError(f"{subject} has no position {item} on axis {len(slices)}")
        first, last = sorted((chosen[0], chosen[-1])) if chosen else (0, -1)
        slices.append(slice(first, last + 1, abs(chosen.step) if len(chosen) > 1 else 1))
    return tuple(slices), tuple(rest)
