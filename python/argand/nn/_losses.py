"""Losses, all of them real. `reduction` is "mean", "sum" or "none"."""

from argand._core import Tensor
from argand._core import nn as _nn
from argand.nn._module import Module

__all__ = ["CrossEntropyLoss", "L1Loss", "MSELoss", "NLLLoss"]


class _DistanceLoss(Module):
    def __init__(self, *, reduction: str = "mean") -> None:
        self.reduction = reduction


class MSELoss(_DistanceLoss):
    """abs(input - target)**2, reduced by "mean", "sum" or "none"."""

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return _nn.mse_loss(input, target, reduction=self.reduction)


class L1Loss(_DistanceLoss):
    """abs(input - target), reduced by "mean", "sum" or "none"."""

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return _nn.l1_loss(input, target, reduction=self.reduction)


class _ClassLoss(Module):
    _always_real = ("weight",)
    _function = staticmethod(_nn.nll_loss)
    weight: Tensor | None

    def __init__(
        self,
        weight: Tensor | None = None,
        *,
        ignore_index: int = -100,
        reduction: str = "mean",
        label_smoothing: float = 0.0,
    ) -> None:
        self.register_buffer("weight", weight)
        self.ignore_index, self.reduction = ignore_index, reduction
        self.label_smoothing = label_smoothing

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        return self._function(
            input,
            target,
            self.weight,
            ignore_index=self.ignore_index,
            reduction=self.reduction,
            label_smoothing=self.label_smoothing,
        )


class NLLLoss(_ClassLoss):
    """Minus the target's log-probability. Classes lie along axis 1."""


class CrossEntropyLoss(_ClassLoss):
    """`NLLLoss` of `log_softmax`. A complex logit counts by its modulus."""

    _function = staticmethod(_nn.cross_entropy)
