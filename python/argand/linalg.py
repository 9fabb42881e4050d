"""Linear algebra on batches of matrices, as in the Array API and `numpy.linalg`."""

import functools
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, overload

from argand._core import Tensor
from argand._core import linalg as _linalg
from argand._core.linalg import *  # noqa: F403


class SlogdetResult(NamedTuple):
    sign: Tensor
    logabsdet: Tensor


class QRResult(NamedTuple):
    Q: Tensor
    R: Tensor


class EighResult(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


class EigResult(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor


class SVDResult(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor


class LstsqResult(NamedTuple):
    solution: Tensor
    residuals: Tensor
    rank: Tensor
    singular_values: Tensor


class _DeferredLstsq(LstsqResult):
    """Finds its singular values when they are first read. Until then, it holds a function."""

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return tuple(map(_resolved, item)) if isinstance(index, slice) else _resolved(item)

    def __iter__(self) -> Iterator[Tensor]:
        return map(_resolved, super().__iter__())

    @property
    def singular_values(self) -> Tensor:
        return self[3]

    def __add__(self, other: Any) -> Any:
        return tuple(self) + other

    def __radd__(self, other: Any) -> Any:
        return other + tuple(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return LstsqResult, tuple(self)

    def __repr__(self) -> str:
        return repr(LstsqResult(*self))


def _resolved(item: Any) -> Any:
    return item() if callable(item) else item


def slogdet(x: Tensor, /) -> SlogdetResult:
    """The determinant's sign, or phase as a unit complex number, and the log of its modulus."""
    return SlogdetResult(*_linalg._slogdet(x))


@overload
def qr(x: Tensor, /, mode: Literal["reduced", "complete"] = "reduced") -> QRResult: ...
@overload
def qr(x: Tensor, /, mode: Literal["r"]) -> Tensor: ...
def qr(x: Tensor, /, mode: str = "reduced") -> QRResult | Tensor:
    """`x == Q @ R`, with orthonormal columns and an upper triangle. Mode "r" gives R alone."""
    return _linalg._qr_triangle(x) if mode == "r" else QRResult(*_linalg._qr(x, mode))


def eigh(x: Tensor, /, UPLO: Literal["L", "U"] = "L") -> EighResult:
    """Ascending eigenvalues and column eigenvectors, from a Hermitian matrix's triangle."""
    return EighResult(*_linalg._eigh(x, UPLO))


def eig(x: Tensor, /) -> EigResult:
    """Complex eigenvalues, and eigenvectors as columns of length 1."""
    return EigResult(*_linalg._eig(x))


@overload
def svd(
    x: Tensor,
    /,
    full_matrices: bool = True,
    compute_uv: Literal[True] = True,
    hermitian: bool = False,
    *,
    rank: int | None = None,
    rtol: float | Tensor | None = None,
    atol: float | Tensor | None = None,
) -> SVDResult: ...
@overload
def svd(
    x: Tensor, /, full_matrices: bool = True, *, compute_uv: Literal[False], hermitian: bool = False
) -> Tensor: ...
def svd(
    x: Tensor,
    /,
    full_matrices: bool = True,
    compute_uv: bool = True,
    hermitian: bool = False,
    *,
    rank: int | None = None,
    rtol: float | Tensor | None = None,
    atol: float | Tensor | None = None,
) -> SVDResult | Tensor:
    """`x == U * S[..., None, :] @ Vh` in the reduced form, with S descending.

    With `rank`, `rtol` or `atol`, it keeps at most `rank` values, each above `atol` and above
    `rtol` times the largest, and only their vectors. Without `compute_uv` it gives S alone.
    With `hermitian` it reads the lower triangle.
    """
    if not compute_uv and rank is None and rtol is None and atol is None:
        return _linalg.svdvals(x, hermitian=bool(hermitian))
    result = SVDResult(*_linalg._svd(x, bool(full_matrices), bool(hermitian), rank, rtol, atol))
    return result if compute_uv else result.S


def lstsq(a: Tensor, b: Tensor, /, rcond: float | Tensor | None = None) -> LstsqResult:
    """The least x that minimises `norm(a @ x - b)`, with `rcond` as the `rtol` of `pinv`."""
    x, residuals, rank, last, is_complete = _linalg._lstsq(a, b, rcond)
    if is_complete:
        return LstsqResult(x, residuals, rank, last)
    find_values = functools.cache(lambda: _linalg.svdvals(last))
    return _DeferredLstsq._make((x, residuals, rank, find_values))
