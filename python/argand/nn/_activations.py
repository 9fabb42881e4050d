"""Activations. ReLU and the other real ones act on each part of a complex value by itself."""

from argand import _core
from argand._core import Tensor
from argand._core import nn as _nn
from argand.nn import _functions
from argand.nn._module import DTypeLike, Module, Parameter

__all__ = [
    "ELU",
    "GELU",
    "CReLU",
    "Cardioid",
    "LeakyReLU",
    "LogCosh",
    "LogSoftmax",
    "ModReLU",
    "ReLU",
    "SiLU",
    "Sigmoid",
    "Softmax",
    "Softplus",
    "Tanh",
    "ZReLU",
]


class ModReLU(Module):
    """relu(abs(z) + bias) * sign(z), with one learnt bias, or one for each place along `dim`.

    The bias is real, in the precision of `dtype`.
    """

    _always_real = ("bias",)

    def __init__(
        self,
        num_features: int = 1,
        init: float = 0.0,
        dim: int = 1,
        device: str | None = None,
        dtype: DTypeLike = None,
    ) -> None:
        self.num_features, self.init, self.dim = num_features, init, dim
        values = _core.full(num_features, init, dtype=dtype or "float32", device=device)
        self.bias = Parameter(+_core.real(values))

    def forward(self, input: Tensor) -> Tensor:
        return _nn.modrelu(input, self.bias, self.dim if input.ndim > 1 else None)


class CReLU(Module):
    """ReLU on each part."""

    def forward(self, input: Tensor) -> Tensor:
        return _nn.crelu(input)


class ZReLU(Module):
    """z in the first quadrant, and 0 elsewhere."""

    def forward(self, input: Tensor) -> Tensor:
        return _nn.zrelu(input)


class Cardioid(Module):
    """z * (1 + cos(angle(z))) / 2."""

    def forward(self, input: Tensor) -> Tensor:
        return _nn.cardioid(input)


class LogCosh(Module):
    """The holomorphic log(cosh(z)), without overflow."""

    def forward(self, input: Tensor) -> Tensor:
        return _core.log_cosh(input)


class Tanh(Module):
    """The holomorphic tanh(z)."""

    def forward(self, input: Tensor) -> Tensor:
        return _core.tanh(input)


class Sigmoid(Module):
    """The holomorphic 1 / (1 + exp(-z))."""

    def forward(self, input: Tensor) -> Tensor:
        return _core.sigmoid(input)


class ReLU(Module):
    """max(x, 0), on each part."""

    def __init__(self, inplace: bool = False) -> None:
        self.inplace = inplace

    def forward(self, input: Tensor) -> Tensor:
        return _functions.relu(input, self.inplace)


class LeakyReLU(Module):
    """x if it is positive, and otherwise negative_slope * x, on each part."""

    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None:
        self.negative_slope, self.inplace = negative_slope, inplace

    def forward(self, input: Tensor) -> Tensor:
        return _functions.leaky_relu(input, self.negative_slope, self.inplace)


class ELU(Module):
    """x if it is positive, and otherwise alpha * expm1(x), on each part."""

    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        self.alpha, self.inplace = alpha, inplace

    def forward(self, input: Tensor) -> Tensor:
        return _functions.elu(input, self.alpha, self.inplace)


class SiLU(Module):
    """x * sigmoid(x), on each part."""

    def __init__(self, inplace: bool = False) -> None:
        self.inplace = inplace

    def forward(self, input: Tensor) -> Tensor:
        return _functions.silu(input, self.inplace)


class GELU(Module):
    """x times the normal distribution function at x, on each part. `approximate` may be "tanh"."""

    def __init__(self, approximate: str = "none") -> None:
        self.approximate = approximate

    def forward(self, input: Tensor) -> Tensor:
        return _nn.gelu(input, self.approximate)


class Softplus(Module):
    """log(1 + exp(beta * x)) / beta, on each part."""

    def __init__(self, beta: float = 1.0, threshold: float = 20.0) -> None:
        self.beta, self.threshold = beta, threshold

    def forward(self, input: Tensor) -> Tensor:
        return _nn.softplus(input, self.beta, self.threshold)


class Softmax(Module):
    """exp(x) / sum(exp(x)) along `dim`. It is complex if x is."""

    def __init__(self, dim: int = -1) -> None:
        self.dim = dim

    def forward(self, input: Tensor) -> Tensor:
        return _nn.softmax(input, self.dim)


class LogSoftmax(Softmax):
    """x - logsumexp(x) along `dim`."""

    def forward(self, input: Tensor) -> Tensor:
        return _nn.log_softmax(input, self.dim)
