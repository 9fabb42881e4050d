"""Linear layers, embeddings, dropout and changes of shape."""

import math

from argand import _core
from argand._core import Tensor
from argand._core import nn as _nn
from argand.nn import init
from argand.nn._functions import drop
from argand.nn._module import DTypeLike, Module, new_parameter

__all__ = [
    "Dropout",
    "Dropout1d",
    "Dropout2d",
    "Dropout3d",
    "Embedding",
    "Flatten",
    "Identity",
    "Linear",
]


class Linear(Module):
    """input @ weight.T + bias, with no conjugate."""

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: str | None = None,
        dtype: DTypeLike = None,
    ) -> None:
        self.in_features, self.out_features = in_features, out_features
        self.weight = new_parameter((out_features, in_features), device, dtype)
        self.bias = new_parameter(out_features, device, dtype) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        init.default_(self.weight, self.bias)

    def forward(self, input: Tensor) -> Tensor:
        return _nn.linear(input, self.weight, self.bias)


class Embedding(Module):
    """A table of vectors. The one at `padding_idx` starts at 0, and is not trained."""

    def __init__(
        self,
        num_embeddings: int,
        embedding_dim: int,
        padding_idx: int | None = None,
        *,
        device: str | None = None,
        dtype: DTypeLike = None,
    ) -> None:
        self.num_embeddings, self.embedding_dim = num_embeddings, embedding_dim
        self.padding_idx = padding_idx
        self.weight = new_parameter((num_embeddings, embedding_dim), device, dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        init.normal_(self.weight)
        if self.padding_idx is not None:
            self.weight.data[self.padding_idx] = 0

    def forward(self, input: Tensor) -> Tensor:
        return _nn.embedding(input, self.weight, self.padding_idx)


class Dropout(Module):
    """In training, zeroes each value with probability `p`, both parts together."""

    _shared_axes = 0

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        if not 0 <= p <= 1:
            raise ValueError(f"dropout: the probability must be from 0 to 1, but is {p}")
        self.p, self.inplace = p, inplace

    def forward(self, input: Tensor) -> Tensor:
        return drop(input, self.p, self.training, self.inplace, self._shared_axes)


class Dropout1d(Dropout):
    """Drops whole channels of shape (..., channels, length)."""

    _shared_axes = 1


class Dropout2d(Dropout):
    """Drops whole channels of shape (..., channels, height, width)."""

    _shared_axes = 2


class Dropout3d(Dropout):
    """Drops whole channels of shape (..., channels, depth, height, width)."""

    _shared_axes = 3


class Identity(Module):
    """Takes any options, so that it can stand in for any layer."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        pass

    def forward(self, input: Tensor) -> Tensor:
        return input


class Flatten(Module):
    """Merges the axes from `start_dim` to `end_dim`, both included."""

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        self.start_dim, self.end_dim = start_dim, end_dim

    def forward(self, input: Tensor) -> Tensor:
        shape, ends = input.shape, (self.start_dim, self.end_dim)
        first, last = (axis + input.ndim if axis < 0 else axis for axis in ends)
        if not 0 <= first <= last < input.ndim:
            raise ValueError(f"Flatten: shape {shape} has no axes {ends[0]} to {ends[1]}")
        merged = math.prod(shape[first : last + 1])
        return _core.reshape(input, (*shape[:first], merged, *shape[last + 1 :]))
