"""Short-time transforms as in PyTorch; windows, convolution and the analytic signal as in SciPy."""

from collections.abc import Sequence

from argand._core import DType, Tensor
from argand._core.signal import _window, convolve, correlate, hilbert, istft, stft
from argand.signal import windows

__all__ = [
    "convolve",
    "correlate",
    "fftconvolve",
    "get_window",
    "hilbert",
    "istft",
    "oaconvolve",
    "stft",
    "windows",
]


def fftconvolve(
    in1: Tensor, in2: Tensor, mode: str = "full", axes: int | Sequence[int] | None = None
) -> Tensor:
    """`convolve` by FFTs. A signal that is much longer than its filter is transformed in blocks."""
    return convolve(in1, in2, mode, "fft", axes=axes)


oaconvolve = fftconvolve


def get_window(
    window: str | tuple[str, float] | float,
    Nx: int,
    fftbins: bool = True,
    *,
    dtype: DType | None = None,
    device: str | None = None,
) -> Tensor:
    """A window by its name, its name and parameter, or Kaiser's beta. Periodic if `fftbins`."""
    if isinstance(window, str):
        return _window(window, Nx, fftbins, None, dtype, device)
    if isinstance(window, tuple) and len(window) != 2:
        raise ValueError(f"get_window: it takes a name and one parameter, not {window}")
    name, parameter = window if isinstance(window, tuple) else ("kaiser", window)
    return _window(name, Nx, fftbins, parameter, dtype, device)
