"""Schedules for the learning rate. Call `step` once an epoch, after the optimiser's."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from argand import _core
from argand._core import Tensor, _optim, _state
from argand.optim._optimizer import Optimizer

__all__ = [
    "CosineAnnealingLR",
    "ExponentialLR",
    "LRScheduler",
    "LambdaLR",
    "MultiStepLR",
    "StepLR",
]


def _moved(actual: float, old: float, new: float) -> float:
    """The rate after its schedule has gone from `old` to `new`."""
    if new == old:
        return actual
    return new if old in (actual, 0) else new * (actual / old)


class LRScheduler:
    """Sets each group's rate to what `get_lr` gives for `last_epoch` and `base_lrs`."""

    # Whether a new schedule goes on from the present rate, where an earlier one has changed it.
    _continues = True

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        self.optimizer = optimizer
        self.last_epoch = last_epoch + 1
        for group in optimizer.param_groups:
            group.setdefault("initial_lr", group["lr"])
        start = "lr" if self._continues and last_epoch == -1 else "initial_lr"
        self.base_lrs = [float(group[start]) for group in optimizer.param_groups]
        self._set_rates(self.get_lr())

    def get_lr(self) -> list[float]:
        raise NotImplementedError(f"{type(self).__name__} defines no get_lr()")

    def get_last_lr(self) -> list[float]:
        return [group["lr"] for group in self.optimizer.param_groups]

    def step(self) -> None:
        """Moves on one epoch. A factor that something else put on a rate is kept."""
        scheduled = self.get_lr()
        self.last_epoch += 1
        self._set_rates(map(_moved, self.get_last_lr(), scheduled, self.get_lr()))

    def _set_rates(self, rates: Iterable[float]) -> None:
        for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
            group["lr"] = rate

    def state_dict(self) -> dict[str, Tensor]:
        return {
            "last_epoch": _core.asarray(self.last_epoch),
            "base_lrs": _core.asarray(self.base_lrs, dtype="float64"),
            "last_lrs": _core.asarray(self.get_last_lr(), dtype="float64"),
        }

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        state = self.state_dict()
        _state.load(state, {name: _core.asarray(value) for name, value in state_dict.items()}, True)
        self.last_epoch = state["last_epoch"].item()
        self.base_lrs = state["base_lrs"].tolist()
        self._set_rates(state["last_lrs"].tolist())


class StepLR(LRScheduler):
    """Multiplies the rate by `gamma` once every `step_size` epochs."""

    def __init__(
        self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        self.step_size, self.gamma = step_size, gamma
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        options = self.last_epoch, self.step_size, self.gamma
        return [_optim.step_schedule(rate, *options) for rate in self.base_lrs]


class ExponentialLR(StepLR):
    """Multiplies the rate by `gamma` every epoch."""

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        super().__init__(optimizer, 1, gamma, last_epoch)


class MultiStepLR(LRScheduler):
    """Multiplies the rate by `gamma` at each of the epochs `milestones`."""

    def __init__(
        self,
        optimizer: Optimizer,
        milestones: Iterable[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
    ) -> None:
        self.milestones, self.gamma = list(milestones), gamma
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        passed = sum(milestone <= self.last_epoch for milestone in self.milestones)
        return [_optim.step_schedule(rate, passed, 1, self.gamma) for rate in self.base_lrs]


class CosineAnnealingLR(LRScheduler):
    """Half a cosine, down to `eta_min` at epoch `T_max`."""

    def __init__(
        self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        options = self.last_epoch, self.T_max, self.eta_min
        return [_optim.cosine_schedule(rate, *options) for rate in self.base_lrs]


class LambdaLR(LRScheduler):
    """The first rate times a function of the epoch, or one such function for each group."""

    _continues = False

    def __init__(
        self,
        optimizer: Optimizer,
        lr_lambda: Callable[[int], float] | Iterable[Callable[[int], float]],
        last_epoch: int = -1,
    ) -> None:
        groups = len(optimizer.param_groups)
        self.lr_lambdas = [lr_lambda] * groups if callable(lr_lambda) else list(lr_lambda)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        pairs = zip(self.base_lrs, self.lr_lambdas, strict=True)
        return [rate * factor(self.last_epoch) for rate, factor in pairs]
