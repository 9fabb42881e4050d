"""The optimisers. Each passes over a parameter that has no gradient."""

from collections.abc import Callable, Mapping
from typing import Any

from argand import _core
from argand._core import Tensor, _optim
from argand.autograd import enable_grad
from argand.optim._optimizer import Group, Optimizer, Parameters

__all__ = ["LBFGS", "SGD", "Adam", "AdamW"]

Closure = Callable[[], Any]


class _Separable(Optimizer):
    """Treats each parameter by itself, in one pass over memory, whatever `foreach` and `fused`."""

    _step: Callable[[Group, Any], None]

    def step(self, closure: Closure | None = None) -> Any:
        """Returns the loss from `closure`, which is called first, if there is one."""
        loss = None if closure is None else enable_grad()(closure)()
        for group in self.param_groups:
            self._step(group, self.state)
        return loss


class SGD(_Separable):
    """Gradient descent, with momentum if asked."""

    _step = staticmethod(_optim.sgd_step)

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        momentum: float = 0.0,
        dampening: float = 0.0,
        weight_decay: float = 0.0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        fused: bool | None = None,
    ) -> None:
        defaults = dict(lr=lr, momentum=momentum, dampening=dampening, weight_decay=weight_decay)
        super().__init__(params, dict(defaults, nesterov=nesterov, maximize=maximize))

    def _check(self, group: Group) -> None:
        _optim.check_sgd(group)

    def _blank_state(
        self, parameter: Tensor, group: Group, saved: Mapping[str, Tensor]
    ) -> dict[str, Tensor]:
        return _optim.sgd_state(parameter, group)

    def _translated(self, state: dict[str, Tensor]) -> dict[str, Tensor]:
        return {"step": _core.asarray(1)} | state  # Only the first step differs from the others.


class Adam(_Separable):
    """The second moment is that of the squared modulus, so a step follows the gradient's phase."""

    _step = staticmethod(_optim.adam_step)

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.0,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        fused: bool | None = None,
        decoupled_weight_decay: bool = False,
    ) -> None:
        defaults = dict(lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, amsgrad=amsgrad)
        super().__init__(
            params, dict(defaults, maximize=maximize, decoupled_weight_decay=decoupled_weight_decay)
        )

    def _check(self, group: Group) -> None:
        _optim.check_adam(group)

    def _blank_state(
        self, parameter: Tensor, group: Group, saved: Mapping[str, Tensor]
    ) -> dict[str, Tensor]:
        return _optim.adam_state(parameter, group)

    def _translated(self, state: dict[str, Tensor]) -> dict[str, Tensor]:
        result = {}
        for key, value in state.items():
            if key.endswith("exp_avg_sq"):  # A complex one holds the mean square of each part.
                parts = _core.astype(value, _core.complex128)
                result[key.replace("avg_sq", "rms")] = _core.sqrt(parts.real + parts.imag)
            else:
                result[key] = _core.astype(value, _core.int64) if key == "step" else value
        return result


class AdamW(Adam):
    """Adam, with a weight decay that shrinks the parameters and stays out of the moments."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        fused: bool | None = None,
    ) -> None:
        options = lr, betas, eps, weight_decay, amsgrad
        super().__init__(params, *options, maximize=maximize, decoupled_weight_decay=True)


class LBFGS(Optimizer):
    """Limited-memory BFGS on one group of parameters. `line_search_fn` may be "strong_wolfe"."""

    def __init__(
        self,
        params: Parameters,
        lr: float = 1.0,
        max_iter: int = 20,
        max_eval: int | None = None,
        tolerance_grad: float = 1e-7,
        tolerance_change: float = 1e-9,
        history_size: int = 100,
        line_search_fn: str | None = None,
    ) -> None:
        defaults = {
            "lr": lr,
            "max_iter": max_iter,
            "max_eval": max_iter * 5 // 4 if max_eval is None else max_eval,
            "tolerance_grad": tolerance_grad,
            "tolerance_change": tolerance_change,
            "history_size": history_size,
            "line_search_fn": line_search_fn,
        }
        super().__init__(params, defaults)

    def add_param_group(self, param_group: Group) -> None:
        if self.param_groups:
            raise ValueError("LBFGS: there can be only one group of parameters")
        super().add_param_group(param_group)

    def step(self, closure: Closure) -> Tensor:
        """Iterates, and returns the loss from before.

        `closure` clears the gradients, computes the loss, calls its `backward` and returns it.
        """
        (group,) = self.param_groups
        return _optim.lbfgs_step(group, self.state[group["params"][0]], closure)

    def _check(self, group: Group) -> None:
        if group["line_search_fn"] not in (None, "strong_wolfe"):
            raise ValueError(f"LBFGS: {group['line_search_fn']!r} is not None or 'strong_wolfe'")
        _optim.check_lbfgs(group)

    def _blank_state(
        self, parameter: Tensor, group: Group, saved: Mapping[str, Tensor]
    ) -> dict[str, Tensor]:
        if parameter is not group["params"][0]:  # The first holds the state of all.
            return {}
        return _optim.lbfgs_state(group["params"], len(saved.get("moves", ())))
