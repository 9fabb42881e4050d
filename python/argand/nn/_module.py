"""Parameters, and the modules that hold them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from types import UnionType
from typing import Any, NamedTuple, Self, cast

from argand import _core
from argand._core import DType, Tensor, _state
from argand.nn._hooks import Hook, Hooks, RemovableHandle

DTypeLike = DType | str | None


class Parameter(Tensor):
    """A tensor that a module lists among those to train. It shares the memory of `data`."""

    def __init__(self, data: Any, requires_grad: bool = True) -> None:
        _state.hold(self, _core.asarray(data), requires_grad)

    @property
    def data(self) -> Tensor:
        """The same as `detach()`. Assigning to it replaces the values.

        The gradient stays, unless they have another shape, dtype or device.
        """
        return self.detach()

    @data.setter
    def data(self, values: Tensor) -> None:
        _state.hold(self, values, self.requires_grad)


def new_parameter(shape: int | Sequence[int], device: str | None, dtype: DTypeLike) -> Parameter:
    """A parameter whose values are not set yet. It is float32 by default."""
    return Parameter(_core.empty(shape, dtype="float32" if dtype is None else dtype, device=device))


class UnmatchedKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]


class Module:
    """Holds the parameters and modules that are assigned to its attributes, and its buffers."""

    training = True
    _buffers: Mapping[str, bool] = {}  # Whether each is saved. Replaced, never changed.
    _always_real: tuple[str, ...] = ()  # Tensors that `to` does not make complex.
    _hooks: Hooks | None = None

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} defines no forward()")

    # A property, since one more Python call would cost as much as a small layer.
    __call__: Callable[..., Any] = cast(
        Any, property(lambda self: self.forward if self._hooks is None else self._call_with_hooks)
    )

    def _call_with_hooks(self, *args: Any, **kwargs: Any) -> Any:
        return self._own_hooks().call(self, args, kwargs)

    def _own_hooks(self) -> Hooks:
        self._hooks = self._hooks or Hooks()
        return self._hooks

    def register_forward_pre_hook(self, hook: Hook) -> RemovableHandle:
        """Calls `hook(module, args)` before `forward`. It may return other arguments."""
        return RemovableHandle(self._own_hooks().before, hook)

    def register_forward_hook(self, hook: Hook) -> RemovableHandle:
        """Calls `hook(module, args, output)` after `forward`. It may return another output."""
        return RemovableHandle(self._own_hooks().after, hook)

    def __setattr__(self, name: str, value: Any) -> None:
        for kind in (Parameter, Module):
            if isinstance(vars(self).get(name), kind) and not isinstance(value, kind | None):
                raise TypeError(
                    f"'{name}' is a {kind.__name__}, and would no longer be trained or saved as a "
                    f"{type(value).__name__}"
                )
        super().__setattr__(name, value)

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        self._register(name, param, Parameter)

    def add_module(self, name: str, module: "Module | None") -> None:
        self._register(name, module, Module)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Adds a tensor that is converted and, if `persistent`, saved, but is not trained."""
        self._register(name, tensor, Tensor)
        self._buffers = {**self._buffers, name: persistent}

    def _register(self, name: str, value: object, kind: type) -> None:
        if value is not None and not isinstance(value, kind):
            raise TypeError(f"'{name}' must be a {kind.__name__}, not a {type(value).__name__}")
        if not name or "." in name or hasattr(type(self), name):
            raise KeyError(f"'{name}' cannot name a part of a {type(self).__name__}")
        setattr(self, name, value)

    def _own(self, kind: type | UnionType) -> list[tuple[str, Any]]:
        return [(name, value) for name, value in vars(self).items() if isinstance(value, kind)]

    def _own_buffers(self) -> list[tuple[str, Tensor]]:
        return [(name, value) for name, value in self._own(Tensor) if name in self._buffers]

    def _walk(self, prefix: str = "") -> Iterator[tuple[str, "Module"]]:
        """Every module under every name, each with the prefix of its own parts' names."""
        yield prefix, self
        for name, child in self._own(Module):
            yield from child._walk(f"{prefix}{name}.")

    def _gather(
        self, parts: Callable[["Module"], list[tuple[str, Any]]], prefix: str, recurse: bool
    ) -> Iterator[tuple[str, Any]]:
        """The parts of each module. One that is shared comes once."""
        prefix += "." if prefix else ""
        seen = set()
        for path, module in self._walk(prefix) if recurse else [(prefix, self)]:
            for name, part in parts(module):
                if id(part) not in seen:
                    seen.add(id(part))
                    yield (path + name).removesuffix("."), part

    def named_parameters(
        self, prefix: str = "", recurse: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        return self._gather(lambda module: module._own(Parameter), prefix, recurse)

    def named_buffers(self, prefix: str = "", recurse: bool = True) -> Iterator[tuple[str, Tensor]]:
        return self._gather(Module._own_buffers, prefix, recurse)

    def named_children(self) -> Iterator[tuple[str, "Module"]]:
        return self._gather(lambda module: module._own(Module), "", False)

    def named_modules(self, prefix: str = "") -> Iterator[tuple[str, "Module"]]:
        return self._gather(lambda module: [("", module)], prefix, True)

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        return (part for _, part in self.named_parameters(recurse=recurse))

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        return (part for _, part in self.named_buffers(recurse=recurse))

    def children(self) -> Iterator["Module"]:
        return (part for _, part in self.named_children())

    def modules(self) -> Iterator["Module"]:
        return (part for _, part in self.named_modules())

    def get_submodule(self, target: str) -> "Module":
        """The module with a dotted name, such as "encoder.0"."""
        for path, module in self._walk():
            if path.removesuffix(".") == target:
                return module
        raise AttributeError(f"{type(self).__name__} has no module '{target}'")

    def apply(self, fn: Callable[["Module"], object]) -> Self:
        """Calls `fn` on every module, children first."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def train(self, mode: bool = True) -> Self:
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        for parameter in self.parameters():
            clear_gradient(parameter, set_to_none)

    def state_dict(self, *, prefix: str = "") -> dict[str, Tensor]:
        """Views of the parameters and persistent buffers, ready for `argand.save`."""
        return {
            path + name: tensor.detach()
            for path, module in self._walk(prefix)
            for name, tensor in module._own(Parameter) + module._own_buffers()
            if module._buffers.get(name, True)
        }

    def load_state_dict(self, state_dict: Mapping[str, Any], strict: bool = True) -> UnmatchedKeys:
        """Copies values in. An error names every entry that is at fault, and changes nothing."""
        saved = {name: _core.asarray(value) for name, value in state_dict.items()}
        remade = [
            (path, module, module._buffers_to_load(saved, path)) for path, module in self._walk()
        ]
        targets = self.state_dict()
        for path, _, buffers in remade:
            targets |= {path + name: buffer for name, buffer in buffers.items()}
        unmatched = UnmatchedKeys(*_state.load(targets, saved, strict))
        for _, module, buffers in remade:
            vars(module).update(buffers)
        return unmatched

    def _buffers_to_load(self, saved: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
        """New buffers, to replace those whose form depends on the data that they have seen."""
        return {}

    def to(self, *args: DTypeLike, device: str | None = None, dtype: DTypeLike = None) -> Self:
        """Moves to a device or a precision, in place. Complex tensors always stay complex.

        A complex dtype also makes real tensors complex, but for those that a layer needs real.
        """
        for given in args:
            if isinstance(given, str) and given.startswith(("cpu", "cuda")):
                device = given
            else:
                dtype = given

        def converted(tensor: Tensor, stays_real: bool) -> Tensor:
            if dtype is not None:
                wanted = _state.with_precision(tensor.dtype, dtype)
                if stays_real and not tensor.is_complex():
                    wanted = _core.real(_core.empty(0, dtype=wanted)).dtype
                tensor = _core.astype(tensor, wanted, copy=False)
            return tensor if device is None else tensor.to_device(device)

        for module in self.modules():
            for name, parameter in module._own(Parameter):
                real, gradient = name in module._always_real, parameter.grad
                parameter.data = converted(parameter.data, real)
                parameter.grad = None if gradient is None else converted(gradient, real)
            for name, buffer in module._own_buffers():
                setattr(module, name, converted(buffer, name in module._always_real))
        return self

    def extra_repr(self) -> str:
        """The options to print beside the class's name: by default, the plain attributes."""
        options = self._own(int | float | str | tuple)
        shown = [(name, value) for name, value in options if name[0] != "_" and name != "training"]
        return ", ".join(f"{name}={value!r}" for name, value in shown)

    def __repr__(self) -> str:
        lines = [f"({name}): {child!r}" for name, child in self._own(Module)]
        if not lines:
            return f"{type(self).__name__}({self.extra_repr()})"
        body = "\n".join(filter(None, [self.extra_repr(), *lines])).replace("\n", "\n  ")
        return f"{type(self).__name__}(\n  {body}\n)"

    def cpu(self) -> Self:
        return self.to(device="cpu")

    def cuda(self) -> Self:
        return self.to(device="cuda")

    def double(self) -> Self:
        return self.to(dtype="float64")

    def half(self) -> Self:
        return self.to(dtype="float16")

    def bfloat16(self) -> Self:
        return self.to(dtype="bfloat16")

    def float(self) -> Self:
        return self.to(dtype="float32")


def clear_gradient(parameter: Tensor, set_to_none: bool) -> None:
    drop = set_to_none or parameter.grad is None
    parameter.grad = None if drop else _core.zeros_like(parameter)
