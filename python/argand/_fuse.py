"""Fusion as a decorator and a context manager."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar, overload

from argand._core import _begin_fusing, _end_fusing

P = ParamSpec("P")
R = TypeVar("R")


class Scope:
    """A scope in which this thread's elementwise ops and reductions queue."""

    def __enter__(self) -> None:
        _begin_fusing()

    def __exit__(self, *exception: object) -> None:
        _end_fusing()

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        @wraps(function)
        def fused(*args: P.args, **kwargs: P.kwargs) -> R:
            # Spelt out, since `with` would cost as much as a small op.
            _begin_fusing()
            try:
                return function(*args, **kwargs)
            finally:
                _end_fusing()

        return fused


@overload
def fuse() -> Scope: ...
@overload
def fuse(function: Callable[P, R], /) -> Callable[P, R]: ...
def fuse(function: Callable[P, R] | None = None, /) -> Scope | Callable[P, R]:
    """Runs the elementwise ops, reductions and FFTs inside it in as few passes as it can.

    Write `@fuse` on a function, or `with fuse():`. The code really runs on every call, and its
    results are those of eager execution, bit for bit. Temporaries that nothing holds when the
    scope ends are never stored.
    """
    return Scope() if function is None else Scope()(function)
