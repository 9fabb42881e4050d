"""Normalisation layers."""

import math
from collections.abc import Mapping, Sequence

from argand import _core
from argand._core import Tensor, _layers, _state
from argand._core import nn as _nn
from argand.nn import init
from argand.nn._module import DTypeLike, Module, Parameter, new_parameter

__all__ = ["BatchNorm1d", "BatchNorm2d", "BatchNorm3d", "GroupNorm", "LayerNorm", "RMSNorm"]


class _Norm(Module):
    def _add_affine(
        self,
        shape: int | Sequence[int],
        weight: bool,
        bias: bool,
        device: str | None,
        dtype: DTypeLike,
    ) -> None:
        self.weight = new_parameter(shape, device, dtype) if weight else None
        self.bias = new_parameter(shape, device, dtype) if weight and bias else None
        _Norm.reset_parameters(self)

    def reset_parameters(self) -> None:
        if self.weight is not None:
            init.ones_(self.weight)
        if self.bias is not None:
            init.zeros_(self.bias)


def _as_shape(shape: int | Sequence[int]) -> tuple[int, ...]:
    return tuple(shape) if isinstance(shape, Sequence) else (shape,)


class LayerNorm(_Norm):
    """Mean 0 and mean squared modulus 1 over the last axes, then a weight and a bias."""

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        bias: bool = True,
        device: str | None = None,
        dtype: DTypeLike = None,
    ) -> None:
        self.normalized_shape, self.eps = _as_shape(normalized_shape), eps
        self.elementwise_affine = elementwise_affine
        self._add_affine(normalized_shape, elementwise_affine, bias, device, dtype)

    def forward(self, input: Tensor) -> Tensor:
        return _nn.layer_norm(input, self.normalized_shape, self.weight, self.bias, self.eps)


class RMSNorm(_Norm):
    """Mean squared modulus 1 over the last axes, then a weight."""

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float | None = None,
        elementwise_affine: bool = True,
        device: str | None = None,
        dtype: DTypeLike = None,
    ) -> None:
        self.normalized_shape, self.eps = _as_shape(normalized_shape), eps
        self.elementwise_affine = elementwise_affine
        self._add_affine(normalized_shape, elementwise_affine, False, device, dtype)

    def forward(self, input: Tensor) -> Tensor:
        return _nn.rms_norm(input, self.normalized_shape, self.weight, self.eps)


class GroupNorm(_Norm):
    """Mean 0 and mean squared modulus 1 over each sample's groups of channels."""

    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: str | None = None,
        dtype: DTypeLike = None,
        *,
        bias: bool = True,
    ) -> None:
        if num_groups < 1 or num_channels % num_groups:
            raise ValueError(f"GroupNorm: {num_channels} channels do not make {num_groups} groups")
        self.num_groups, self.num_channels = num_groups, num_channels
        self.eps, self.affine = eps, affine
        self._add_affine(num_channels, affine, bias, device, dtype)

    def forward(self, input: Tensor) -> Tensor:
        return _nn.group_norm(input, self.num_groups, self.weight, self.bias, self.eps)


class _BatchNorm(_Norm):
    """Normalises each channel, and whitens complex values.

    With a complex dtype, the weight is a real 2x2 matrix for each channel. The running statistics
    are then a complex mean and a 2x2 covariance, as they also become once a real layer has trained
    on complex input. With `momentum=None` they are plain averages over all batches.
    """

    _always_real = ("weight", "running_mean", "running_var")
    _ranks: tuple[int, ...]
    running_mean: Tensor | None
    running_var: Tensor | None
    num_batches_tracked: Tensor | None

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: str | None = None,
        dtype: DTypeLike = None,
        *,
        bias: bool = True,
    ) -> None:
        self.num_features, self.eps, self.momentum = num_features, eps, momentum
        self.affine, self.track_running_stats = affine, track_running_stats
        self._add_affine(num_features, affine, bias, device, dtype)
        mean = new_parameter(num_features, device, dtype).data
        variance = _core.ones_like(_core.real(mean))
        if mean.is_complex():
            variance = _layers.circular_covariance(variance)
            self.weight = Parameter(_core.empty_like(variance)) if affine else None
        count = _core.zeros((), dtype="int64", device=device)
        buffers = {"running_mean": mean, "running_var": variance, "num_batches_tracked": count}
        for name, buffer in buffers.items():
            self.register_buffer(name, buffer if track_running_stats else None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        super().reset_parameters()
        if self.weight is not None and self.weight.ndim == 3:  # For a mean squared modulus of 1.
            self.weight.data[...] = math.sqrt(0.5) * _core.eye(2, device=self.weight.device)
        self.reset_running_stats()

    def reset_running_stats(self) -> None:
        for name, buffer in self._own_buffers():
            buffer[...] = int(name == "running_var")
        if (variance := self.running_var) is not None and variance.ndim == 3:
            variance[...] = _layers.circular_covariance(variance[:, 0, 0])

    def _complex_statistics(self) -> dict[str, Tensor]:
        """What the running statistics become for complex values, if they are still real."""
        mean, variance = self.running_mean, self.running_var
        if mean is None or variance is None or variance.ndim == 3:
            return {}
        return {
            "running_mean": _core.astype(mean, _state.with_precision("complex64", mean.dtype)),
            "running_var": _layers.circular_covariance(variance),
        }

    def _buffers_to_load(self, saved: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
        variance = saved.get(f"{prefix}running_var")
        return self._complex_statistics() if variance is not None and variance.ndim == 3 else {}

    def forward(self, input: Tensor) -> Tensor:
        if input.ndim not in self._ranks or input.shape[1] != self.num_features:
            raise ValueError(
                f"{type(self).__name__}: the input needs {' or '.join(map(str, self._ranks))} axes "
                f"and {self.num_features} channels, not shape {input.shape}"
            )
        tracks = self.training and self.track_running_stats
        count = self.num_batches_tracked if tracks else None
        if tracks and _core.asarray(input).is_complex():
            vars(self).update(self._complex_statistics())
        momentum = self.momentum
        if momentum is None:
            momentum = 0.0 if count is None else 1 / (count.item() + 1)
        from_batch = self.training or self.running_mean is None
        mean, variance = self.running_mean, self.running_var
        if from_batch and not tracks:
            mean = variance = None
        output = _nn.batch_norm(
            input, mean, variance, self.weight, self.bias, from_batch, momentum, self.eps
        )
        if count is not None:
            count += 1
        return output


class BatchNorm1d(_BatchNorm):
    """Batch norm, with 2x2 whitening if complex, for (samples, channels) or with one more axis."""

    _ranks = (2, 3)


class BatchNorm2d(_BatchNorm):
    """Batch norm, with 2x2 whitening if complex, for (samples, channels, height, width)."""

    _ranks = (4,)


class BatchNorm3d(_BatchNorm):
    """Batch norm, with 2x2 whitening if complex, for (samples, channels, depth, height, width)."""

    _ranks = (5,)
