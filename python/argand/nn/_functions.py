"""The functions that have PyTorch's `inplace` option, which writes the result over the input."""

from argand._core import Tensor, _layers

__all__ = ["dropout", "dropout1d", "dropout2d", "dropout3d", "elu", "leaky_relu", "relu", "silu"]


def _overwrite(input: Tensor, result: Tensor) -> Tensor:
    input[...] = result
    return input


def _operand(input: Tensor, inplace: bool) -> Tensor:
    """A derivative may need the values that are about to be overwritten."""
    return +input if inplace and input.requires_grad else input


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """max(x, 0), on each part."""
    result = _layers.relu(input)
    return _overwrite(input, result) if inplace else result


def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """x if it is positive, and otherwise negative_slope * x, on each part."""
    result = _layers.leaky_relu(_operand(input, inplace), negative_slope)
    return _overwrite(input, result) if inplace else result


def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """x if it is positive, and otherwise alpha * expm1(x), on each part."""
    result = _layers.elu(_operand(input, inplace), alpha)
    return _overwrite(input, result) if inplace else result


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """x * sigmoid(x), on each part."""
    result = _layers.silu(_operand(input, inplace))
    return _overwrite(input, result) if inplace else result


def drop(input: Tensor, p: float, training: bool, inplace: bool, shared_axes: int) -> Tensor:
    result = _layers.dropout(input, p, training, shared_axes)
    return _overwrite(input, result) if inplace and training else result


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Zeroes each value with probability `p`, both parts together, and scales up the rest."""
    return drop(input, p, training, inplace, 0)


def dropout1d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """Drops whole channels of shape (..., channels, length)."""
    return drop(input, p, training, inplace, 1)


def dropout2d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """Drops whole channels of shape (..., channels, height, width)."""
    return drop(input, p, training, inplace, 2)


def dropout3d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """Drops whole channels of shape (..., channels, depth, height, width)."""
    return drop(input, p, training, inplace, 3)
