"""Windows, with SciPy's names and arguments. They are symmetric unless `sym` is false."""

from typing import TypedDict, Unpack

from argand._core import DType, Tensor
from argand._core.signal import _window


class Placement(TypedDict, total=False):
    """The keywords `dtype` and `device`, which every window takes."""

    dtype: DType | None
    device: str | None


def boxcar(M: int, sym: bool = True, **placement: Unpack[Placement]) -> Tensor:
    """All ones."""
    return _window("boxcar", M, not sym, **placement)


def hann(M: int, sym: bool = True, **placement: Unpack[Placement]) -> Tensor:
    """A raised cosine that reaches 0 at the ends."""
    return _window("hann", M, not sym, **placement)


def hamming(M: int, sym: bool = True, **placement: Unpack[Placement]) -> Tensor:
    """A raised cosine that cancels the first side lobe."""
    return _window("hamming", M, not sym, **placement)


def general_hamming(
    M: int, alpha: float, sym: bool = True, **placement: Unpack[Placement]
) -> Tensor:
    """A raised cosine whose constant term is `alpha`."""
    return _window("hamming", M, not sym, alpha, **placement)


def blackman(M: int, sym: bool = True, **placement: Unpack[Placement]) -> Tensor:
    """A sum of three cosines."""
    return _window("blackman", M, not sym, **placement)


def blackmanharris(M: int, sym: bool = True, **placement: Unpack[Placement]) -> Tensor:
    """A sum of four cosines with low side lobes."""
    return _window("blackmanharris", M, not sym, **placement)


def nuttall(M: int, sym: bool = True, **placement: Unpack[Placement]) -> Tensor:
    """Nuttall's sum of four cosines."""
    return _window("nuttall", M, not sym, **placement)


def flattop(M: int, sym: bool = True, **placement: Unpack[Placement]) -> Tensor:
    """A sum of five cosines with a flat main lobe, for measuring amplitudes."""
    return _window("flattop", M, not sym, **placement)


def bartlett(M: int, sym: bool = True, **placement: Unpack[Placement]) -> Tensor:
    """A triangle that reaches 0 at the ends."""
    return _window("bartlett", M, not sym, **placement)


def triang(M: int, sym: bool = True, **placement: Unpack[Placement]) -> Tensor:
    """A triangle that stops short of 0."""
    return _window("triang", M, not sym, **placement)


def cosine(M: int, sym: bool = True, **placement: Unpack[Placement]) -> Tensor:
    """Half a period of a sine."""
    return _window("cosine", M, not sym, **placement)


def tukey(M: int, alpha: float = 0.5, sym: bool = True, **placement: Unpack[Placement]) -> Tensor:
    """Flat, but for a fraction `alpha` that tapers as a cosine."""
    return _window("tukey", M, not sym, alpha, **placement)


def gaussian(M: int, std: float, sym: bool = True, **placement: Unpack[Placement]) -> Tensor:
    """A Gaussian whose deviation is `std` samples."""
    return _window("gaussian", M, not sym, std, **placement)


def kaiser(M: int, beta: float, sym: bool = True, **placement: Unpack[Placement]) -> Tensor:
    """Kaiser's, whose side lobes fall as `beta` grows."""
    return _window("kaiser", M, not sym, beta, **placement)


def exponential(
    M: int, *, tau: float = 1.0, sym: bool = True, **placement: Unpack[Placement]
) -> Tensor:
    """Falls by a factor of e in each `tau` samples from the middle."""
    return _window("exponential", M, not sym, tau, **placement)
