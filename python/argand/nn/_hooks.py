"""Functions that run before and after a module's `forward`."""

from collections.abc import Callable
from typing import Any, Self

Hook = Callable[..., Any]


class RemovableHandle:
    """Keeps a hook registered until `remove` is called, or a `with` block ends."""

    def __init__(self, registered: list["RemovableHandle"], hook: Hook) -> None:
        self._registered, self.hook = registered, hook
        registered.append(self)

    def remove(self) -> None:
        if self in self._registered:
            self._registered.remove(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


class Hooks:
    def __init__(self) -> None:
        self.before: list[RemovableHandle] = []
        self.after: list[RemovableHandle] = []

    def call(self, module: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        # The lists are copied, since a hook may remove itself.
        for handle in self.before.copy():
            if (changed := handle.hook(module, args)) is not None:
                args = changed if isinstance(changed, tuple) else (changed,)
        output = module.forward(*args, **kwargs)
        for handle in self.after.copy():
            if (changed := handle.hook(module, args, output)) is not None:
                output = changed
        return output
