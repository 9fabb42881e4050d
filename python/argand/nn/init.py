"""Initial weights, written in place and outside the gradient graph.

The variance of a complex weight is its mean squared modulus, so each part gets half of it.
"""

from argand._core import Generator, Tensor, _init, default_generator

__all__ = [
    "calculate_gain",
    "constant_",
    "default_",
    "eye_",
    "kaiming_normal_",
    "kaiming_uniform_",
    "normal_",
    "ones_",
    "orthogonal_",
    "uniform_",
    "unitary_",
    "xavier_normal_",
    "xavier_uniform_",
    "zeros_",
]


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor that keeps a signal's variance. `param` is the slope of "leaky_relu"."""
    return _init.calculate_gain(nonlinearity, 0.01 if param is None else param)


def constant_(tensor: Tensor, val: complex) -> Tensor:
    """One value everywhere."""
    _init.constant(tensor, val)
    return tensor


def zeros_(tensor: Tensor) -> Tensor:
    """All zeros."""
    return constant_(tensor, 0)


def ones_(tensor: Tensor) -> Tensor:
    """All ones."""
    return constant_(tensor, 1)


def eye_(tensor: Tensor) -> Tensor:
    """The identity matrix."""
    _init.eye(tensor)
    return tensor


def uniform_(
    tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Each part is uniform from `a` to `b`."""
    _init.uniform(tensor, a, b, generator or default_generator())
    return tensor


def normal_(
    tensor: Tensor, mean: complex = 0.0, std: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """Normal values, circular if complex."""
    _init.normal(tensor, mean, std, generator or default_generator())
    return tensor


def xavier_uniform_(
    tensor: Tensor, gain: float = 1.0, generator: Generator | None = None
) -> Tensor:
    """The variance is 2 gain**2 / (fan_in + fan_out)."""
    _init.xavier_uniform(tensor, gain, generator or default_generator())
    return tensor


def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Generator | None = None) -> Tensor:
    """The variance is 2 gain**2 / (fan_in + fan_out)."""
    _init.xavier_normal(tensor, gain, generator or default_generator())
    return tensor


def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0.0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    """The variance is gain**2 / fan, which is 2 / fan_in by default."""
    gain = calculate_gain(nonlinearity, a)
    _init.kaiming(tensor, False, gain, mode, generator or default_generator())
    return tensor


def kaiming_normal_(
    tensor: Tensor,
    a: float = 0.0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:
    """The variance is gain**2 / fan, which is 2 / fan_in by default."""
    gain = calculate_gain(nonlinearity, a)
    _init.kaiming(tensor, True, gain, mode, generator or default_generator())
    return tensor


def orthogonal_(tensor: Tensor, gain: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Haar-distributed orthonormal rows or columns, times `gain`: unitary if complex."""
    _init.orthogonal(tensor, gain, generator or default_generator())
    return tensor


unitary_ = orthogonal_


def default_(
    weight: Tensor, bias: Tensor | None = None, generator: Generator | None = None
) -> Tensor:
    """How linear layers and convolutions start: both uniform, with variance 1 / (3 fan_in)."""
    _init.default(weight, generator or default_generator(), bias)
    return weight
