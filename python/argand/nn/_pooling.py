"""Pooling and resizing, which have no parameters."""

from collections.abc import Sequence
from typing import Any

from argand._core import Tensor
from argand._core import nn as functional
from argand.nn._module import Module

__all__ = [
    "AdaptiveAvgPool1d",
    "AdaptiveAvgPool2d",
    "AdaptiveAvgPool3d",
    "AdaptiveMaxPool1d",
    "AdaptiveMaxPool2d",
    "AdaptiveMaxPool3d",
    "AvgPool1d",
    "AvgPool2d",
    "AvgPool3d",
    "MaxPool1d",
    "MaxPool2d",
    "MaxPool3d",
    "Upsample",
]

Size = int | Sequence[int]
OutputSize = int | Sequence[int | None]


class _Resampling(Module):
    """Calls the function `_function` with the attributes that `_hold` has set."""

    _function: str

    def _hold(self, **options: object) -> None:
        self._names = tuple(options)
        vars(self).update(options)

    def _options(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self._names}

    def forward(self, input: Tensor) -> Any:
        return getattr(functional, self._function)(input, **self._options())

    def extra_repr(self) -> str:
        return ", ".join(f"{name}={value!r}" for name, value in self._options().items())


class _AvgPool(_Resampling):
    def __init__(
        self,
        kernel_size: Size,
        stride: Size | None = None,
        padding: Size = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> None:
        self._hold(
            kernel_size=kernel_size,
            stride=kernel_size if stride is None else stride,
            padding=padding,
            ceil_mode=ceil_mode,
            count_include_pad=count_include_pad,
            divisor_override=divisor_override,
        )


class _MaxPool(_Resampling):
    def __init__(
        self,
        kernel_size: Size,
        stride: Size | None = None,
        padding: Size = 0,
        dilation: Size = 1,
        return_indices: bool = False,
        ceil_mode: bool = False,
    ) -> None:
        self._hold(
            kernel_size=kernel_size,
            stride=kernel_size if stride is None else stride,
            padding=padding,
            dilation=dilation,
            return_indices=return_indices,
            ceil_mode=ceil_mode,
        )


class _AdaptiveAvgPool(_Resampling):
    def __init__(self, output_size: OutputSize) -> None:
        self._hold(output_size=output_size)


class _AdaptiveMaxPool(_Resampling):
    def __init__(self, output_size: OutputSize, return_indices: bool = False) -> None:
        self._hold(output_size=output_size, return_indices=return_indices)


class Upsample(_Resampling):
    """Resizes the spatial axes, as `functional.interpolate` does."""

    _function = "interpolate"

    def __init__(
        self,
        size: Size | None = None,
        scale_factor: float | Sequence[float] | None = None,
        mode: str = "nearest",
        align_corners: bool | None = None,
        recompute_scale_factor: bool | None = None,
    ) -> None:
        self._hold(
            size=size,
            scale_factor=scale_factor,
            mode=mode,
            align_corners=align_corners,
            recompute_scale_factor=recompute_scale_factor,
        )


class AvgPool1d(_AvgPool):
    """The mean of each window."""

    _function = "avg_pool1d"


class AvgPool2d(_AvgPool):
    """The mean of each window."""

    _function = "avg_pool2d"


class AvgPool3d(_AvgPool):
    """The mean of each window."""

    _function = "avg_pool3d"


class MaxPool1d(_MaxPool):
    """The largest of each window, by modulus if complex."""

    _function = "max_pool1d"


class MaxPool2d(_MaxPool):
    """The largest of each window, by modulus if complex."""

    _function = "max_pool2d"


class MaxPool3d(_MaxPool):
    """The largest of each window, by modulus if complex."""

    _function = "max_pool3d"


class AdaptiveAvgPool1d(_AdaptiveAvgPool):
    """The means of a given number of windows."""

    _function = "adaptive_avg_pool1d"


class AdaptiveAvgPool2d(_AdaptiveAvgPool):
    """The means of a given number of windows."""

    _function = "adaptive_avg_pool2d"


class AdaptiveAvgPool3d(_AdaptiveAvgPool):
    """The means of a given number of windows."""

    _function = "adaptive_avg_pool3d"


class AdaptiveMaxPool1d(_AdaptiveMaxPool):
    """The largest of each of a given number of windows, by modulus if complex."""

    _function = "adaptive_max_pool1d"


class AdaptiveMaxPool2d(_AdaptiveMaxPool):
    """The largest of each of a given number of windows, by modulus if complex."""

    _function = "adaptive_max_pool2d"


class AdaptiveMaxPool3d(_AdaptiveMaxPool):
    """The largest of each of a given number of windows, by modulus if complex."""

    _function = "adaptive_max_pool3d"
