"""Clipping gradients, and saving a whole run."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

from argand import _core, io
from argand._core import Generator, Tensor, _optim, _state
from argand.io._arguments import FilePath

__all__ = ["clip_grad_norm_", "clip_grad_value_", "load_checkpoint", "save_checkpoint"]


def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float,
    norm_type: float | str = 2.0,
    error_if_nonfinite: bool = False,
) -> Tensor:
    """Scales the gradients so that their joint norm is at most `max_norm`. Returns what it was."""
    given = [parameters] if isinstance(parameters, Tensor) else parameters
    return _optim.clip_grad_norm(given, max_norm, float(norm_type), error_if_nonfinite)


def clip_grad_value_(parameters: Tensor | Iterable[Tensor], clip_value: float) -> None:
    """Limits the modulus of each element of the gradients, and keeps its phase."""
    given = [parameters] if isinstance(parameters, Tensor) else parameters
    _optim.clip_grad_value(given, clip_value)


class Stateful(Protocol):
    def state_dict(self) -> dict[str, Tensor]: ...
    def load_state_dict(self, state_dict: Mapping[str, Any], /) -> object: ...


class _GeneratorState:
    def __init__(self, generator: Generator) -> None:
        self._generator = generator

    def state_dict(self) -> dict[str, Tensor]:
        return _state.generator_state(self._generator)

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        _state.load_generator(self._generator, state_dict)


def _with_random_state(parts: dict[str, Stateful | Generator]) -> dict[str, Stateful]:
    return {
        name: _GeneratorState(part) if isinstance(part, Generator) else part
        for name, part in (
            parts | {"random": parts.get("random", _core.default_generator())}
        ).items()
    }


def save_checkpoint(path: FilePath, **parts: Stateful | Generator) -> None:
    """Saves modules, optimisers, schedules and generators in one file, each under its keyword.

    The default generator is saved too, as "random".
    """
    entries = {
        f"{name}.{key}": tensor
        for name, part in _with_random_state(parts).items()
        for key, tensor in part.state_dict().items()
    }
    io.save(path, entries)


def load_checkpoint(path: FilePath, **parts: Stateful | Generator) -> None:
    """Restores the given parts, in turn, and then the default generator."""
    saved = io.load(path)
    for name, part in _with_random_state(parts).items():
        prefix = f"{name}."
        own = {key.removeprefix(prefix): saved[key] for key in saved if key.startswith(prefix)}
        try:
            part.load_state_dict(own)
        except ValueError as error:
            raise ValueError(f"{path}: in '{name}': {error}") from None
