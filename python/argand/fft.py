"""Discrete Fourier transforms, as in `numpy.fft`, `scipy.fft` and the Array API, and the NUFFT."""

from argand._core.fft import *  # noqa: F403
