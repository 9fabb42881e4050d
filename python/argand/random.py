"""Seeded, counter-based random numbers, the same for any number of threads.

The functions here draw from one default `Generator`, which the system seeds until `seed` is called.
"""

from argand._core import Generator, Tensor, default_generator

__all__ = [
    "Generator",
    "choice",
    "default_generator",
    "default_rng",
    "integers",
    "normal",
    "permutation",
    "rand",
    "randint",
    "randn",
    "random",
    "seed",
    "shuffle",
    "standard_normal",
    "uniform",
]

_default = default_generator()
random = _default.random
uniform = _default.uniform
standard_normal = _default.standard_normal
normal = _default.normal
integers = randint = _default.integers
permutation = _default.permutation
shuffle = _default.shuffle
choice = _default.choice


def default_rng(seed: int | Generator | None = None) -> Generator:
    """A new generator, unless it is given one."""
    return seed if isinstance(seed, Generator) else Generator(seed)


def seed(seed: int | None = None) -> None:
    """Restarts the default generator."""
    _default.state = Generator(seed).state


def rand(*shape: int) -> Tensor:
    """The same as `random(shape)`."""
    return random(shape)


def randn(*shape: int) -> Tensor:
    """The same as `standard_normal(shape)`."""
    return standard_normal(shape)
