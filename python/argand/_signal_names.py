"""The signal functions that PyTorch and NumPy have at their top level."""

from typing import Unpack

from argand._core import Tensor
from argand._core.signal import _window, istft, stft
from argand.signal.windows import Placement, bartlett, blackman, hamming, kaiser
from argand.signal.windows import hann as hanning

__all__ = [
    "bartlett",
    "bartlett_window",
    "blackman",
    "blackman_window",
    "hamming",
    "hamming_window",
    "hann_window",
    "hanning",
    "istft",
    "kaiser",
    "kaiser_window",
    "stft",
]


def hann_window(
    window_length: int, periodic: bool = True, **placement: Unpack[Placement]
) -> Tensor:
    """`signal.windows.hann`, but periodic by default."""
    return _window("hann", window_length, periodic, **placement)


def blackman_window(
    window_length: int, periodic: bool = True, **placement: Unpack[Placement]
) -> Tensor:
    """`signal.windows.blackman`, but periodic by default."""
    return _window("blackman", window_length, periodic, **placement)


def bartlett_window(
    window_length: int, periodic: bool = True, **placement: Unpack[Placement]
) -> Tensor:
    """`signal.windows.bartlett`, but periodic by default."""
    return _window("bartlett", window_length, periodic, **placement)


def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    **placement: Unpack[Placement],
) -> Tensor:
    """`alpha` less `beta` times a period of a cosine."""
    if alpha + beta == 1:
        return _window("hamming", window_length, periodic, alpha, **placement)
    raised = _window("hann", window_length, periodic, **placement)
    return raised if window_length == 1 else raised * (2 * beta) + (alpha - beta)


def kaiser_window(
    window_length: int, periodic: bool = True, beta: float = 12.0, **placement: Unpack[Placement]
) -> Tensor:
    """`signal.windows.kaiser`, but periodic by default."""
    return _window("kaiser", window_length, periodic, beta, **placement)
