"""The parts of the Array API standard that are Python objects: constants, tuples, inspection."""

from math import e, inf, nan, pi
from typing import NamedTuple

from argand import _core
from argand._core import DType, Tensor

__all__ = [
    "__array_api_version__",
    "__array_namespace_info__",
    "e",
    "inf",
    "nan",
    "newaxis",
    "pi",
    "unique_all",
    "unique_counts",
    "unique_inverse",
]

__array_api_version__ = "2025.12"
newaxis = None


class UniqueAllResult(NamedTuple):
    values: Tensor
    indices: Tensor
    inverse_indices: Tensor
    counts: Tensor


class UniqueCountsResult(NamedTuple):
    values: Tensor
    counts: Tensor


class UniqueInverseResult(NamedTuple):
    values: Tensor
    inverse_indices: Tensor


def unique_all(x: Tensor, /) -> UniqueAllResult:
    """The distinct values, where each first occurs, which one each element is, and their counts."""
    return UniqueAllResult(*_core._unique(x, indices=True, inverse=True, counts=True))


def unique_counts(x: Tensor, /) -> UniqueCountsResult:
    """The distinct values, and how often each occurs."""
    return UniqueCountsResult(*_core._unique(x, counts=True))


def unique_inverse(x: Tensor, /) -> UniqueInverseResult:
    """The distinct values, and which one each element is."""
    return UniqueInverseResult(*_core._unique(x, inverse=True))


_STANDARD_DTYPES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128"
).split()


class __array_namespace_info__:  # noqa: N801
    """What the standard lets a program ask about the library."""

    def capabilities(self) -> dict[str, bool | int]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> str:
        return "cpu"

    def devices(self) -> tuple[str, ...]:
        return tuple(_core.devices())

    def default_dtypes(self, *, device: str | None = None) -> dict[str, DType]:
        examples = {"real floating": 0.0, "complex floating": 0j, "integral": 0, "indexing": 0}
        return {kind: _core.full((), one, device=device).dtype for kind, one in examples.items()}

    def dtypes(
        self, *, device: str | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's own dtypes. `argand.dtypes` lists them all."""
        found = (_core.empty(0, name, device=device).dtype for name in _STANDARD_DTYPES)
        return {dtype.name: dtype for dtype in found if kind is None or _core.isdtype(dtype, kind)}
