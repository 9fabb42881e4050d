"""Convolutions: plain, transposed and spectral."""

from collections.abc import Callable, Sequence

from argand import _core
from argand._core import Tensor
from argand._core import nn as functional
from argand.nn import init
from argand.nn._module import DTypeLike, Module, new_parameter

__all__ = [
    "Conv1d",
    "Conv2d",
    "Conv3d",
    "ConvTranspose1d",
    "ConvTranspose2d",
    "ConvTranspose3d",
    "SpectralConv1d",
    "SpectralConv2d",
    "SpectralConv3d",
]

Size = int | Sequence[int]


class _Spatial(Module):
    """A layer over `_rank` spatial axes."""

    _rank: int

    def _function(self, stem: str) -> Callable[..., Tensor]:
        function: Callable[..., Tensor] = getattr(functional, f"{stem}{self._rank}d")
        return function

    def _per_axis(self, name: str, value: Size) -> tuple[int, ...]:
        values = tuple(value) if isinstance(value, Sequence) else (value,)
        if len(values) not in (1, self._rank):
            raise ValueError(
                f"{type(self).__name__}: {name} needs one value, or one for each of "
                f"{self._rank} axes, but is {value}"
            )
        return values * (self._rank // len(values))


class _Filters(_Spatial):
    """The options and parameters that both directions have."""

    transposed: bool
    padding: str | tuple[int, ...]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Size | str = 0,
        dilation: Size = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: str | None = None,
        dtype: DTypeLike = None,
    ) -> None:
        name = type(self).__name__
        if groups < 1 or in_channels % groups or out_channels % groups:
            raise ValueError(
                f"{name}: {in_channels} and {out_channels} channels do not divide into "
                f"{groups} groups"
            )
        modes = ["zeros"] if self.transposed else ["zeros", "reflect", "replicate", "circular"]
        if padding_mode not in modes:
            raise ValueError(f"{name}: padding_mode {padding_mode!r} is not one of {modes}")
        if isinstance(padding, str) and (self.transposed or padding not in ("same", "valid")):
            raise ValueError(f"{name}: the padding cannot be {padding!r}")
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size = self._per_axis("kernel_size", kernel_size)
        self.stride = self._per_axis("stride", stride)
        self.padding = padding if isinstance(padding, str) else self._per_axis("padding", padding)
        self.dilation = self._per_axis("dilation", dilation)
        self.padding_mode = padding_mode
        whole, grouped = (in_channels, out_channels)[:: 1 if self.transposed else -1]
        self.weight = new_parameter((whole, grouped // groups, *self.kernel_size), device, dtype)
        self.bias = new_parameter(out_channels, device, dtype) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        init.default_(self.weight, self.bias)

    def extra_repr(self) -> str:
        return (
            f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}, "
            f"stride={self.stride}, padding={self.padding!r}, dilation={self.dilation}, "
            f"groups={self.groups}, bias={self.bias is not None}"
        )


class _Conv(_Filters):
    transposed = False

    def forward(self, input: Tensor) -> Tensor:
        options = self.stride, self.padding, self.dilation, self.groups
        return self._function("conv")(
            input, self.weight, self.bias, *options, padding_mode=self.padding_mode
        )


class _ConvTranspose(_Filters):
    transposed = True
    padding: tuple[int, ...]

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Size,
        stride: Size = 1,
        padding: Size = 0,
        output_padding: Size = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Size = 1,
        padding_mode: str = "zeros",
        device: str | None = None,
        dtype: DTypeLike = None,
    ) -> None:
        options = stride, padding, dilation, groups, bias, padding_mode
        super().__init__(in_channels, out_channels, kernel_size, *options, device, dtype)
        self.output_padding = self._per_axis("output_padding", output_padding)

    def forward(self, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        """`output_size`, whose batch and channels may be left out, replaces `output_padding`."""
        extra = self.output_padding if output_size is None else self._reaching(input, output_size)
        options = self.stride, self.padding, extra, self.groups, self.dilation
        return self._function("conv_transpose")(input, self.weight, self.bias, *options)

    def _reaching(self, input: Tensor, output_size: Sequence[int]) -> tuple[int, ...]:
        extra = []
        for axis, wanted in enumerate(self._per_axis("output_size", output_size[-self._rank :])):
            stride = self.stride[axis]
            reach = self.dilation[axis] * (self.kernel_size[axis] - 1) - 2 * self.padding[axis]
            least = (input.shape[axis - self._rank] - 1) * stride + reach + 1
            if not least <= wanted < least + stride:
                raise ValueError(
                    f"{type(self).__name__}: along spatial axis {axis}, output_size must be from "
                    f"{least} to {least + stride - 1}, but is {wanted}"
                )
            extra.append(wanted - least)
        return tuple(extra)


class _SpectralConv(_Spatial):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        modes: Size,
        device: str | None = None,
        dtype: DTypeLike = None,
    ) -> None:
        """Keeps `modes` frequencies along each axis. The weight is complex at any `dtype`."""
        self.in_channels, self.out_channels = in_channels, out_channels
        self.modes = self._per_axis("modes", modes)
        dtype = _core.result_type(_core.empty(0, dtype="float32" if dtype is None else dtype), 1j)
        self.weight = new_parameter((in_channels, out_channels, *self.modes), device, dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Each kept frequency keeps its variance."""
        init.normal_(self.weight, std=max(self.in_channels, 1) ** -0.5)

    def forward(self, input: Tensor) -> Tensor:
        return self._function("spectral_conv")(input, self.weight)

    def extra_repr(self) -> str:
        return f"{self.in_channels}, {self.out_channels}, modes={self.modes}"


class Conv1d(_Conv):
    """A convolution of (batch, channels, length)."""

    _rank = 1


class Conv2d(_Conv):
    """A convolution of (batch, channels, height, width)."""

    _rank = 2


class Conv3d(_Conv):
    """A convolution of (batch, channels, depth, height, width)."""

    _rank = 3


class ConvTranspose1d(_ConvTranspose):
    """A transposed convolution of (batch, channels, length)."""

    _rank = 1


class ConvTranspose2d(_ConvTranspose):
    """A transposed convolution of (batch, channels, height, width)."""

    _rank = 2


class ConvTranspose3d(_ConvTranspose):
    """A transposed convolution of (batch, channels, depth, height, width)."""

    _rank = 3


class SpectralConv1d(_SpectralConv):
    """A Fourier neural operator's layer for (batch, channels, length)."""

    _rank = 1


class SpectralConv2d(_SpectralConv):
    """A Fourier neural operator's layer for (batch, channels, height, width)."""

    _rank = 2


class SpectralConv3d(_SpectralConv):
    """A Fourier neural operator's layer for (batch, channels, depth, height, width)."""

    _rank = 3
