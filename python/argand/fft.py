"""Discrete Fourier transforms, as in `numpy.fft`, `scipy.fft` and the Array API."""

from argand._core.fft import *  # noqa: F403
