"""Modules that only hold other modules or parameters."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from itertools import count
from typing import Any, Generic, Self, TypeVar

from argand._core import Tensor
from argand.nn._module import Module, Parameter

__all__ = ["ModuleDict", "ModuleList", "ParameterDict", "ParameterList", "Sequential"]

Item = TypeVar("Item", bound=Module | Parameter)


class _Container(Module, Generic[Item]):
    _kind: type[Item]
    _listed: tuple[Any, ...] | None = None  # The items, until an attribute changes.

    def __setattr__(self, name: str, value: Any) -> None:
        vars(self).pop("_listed", None)
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        vars(self).pop("_listed", None)
        super().__delattr__(name)

    def _put(self, name: str, item: Any) -> None:
        if self._kind is Parameter and isinstance(item, Tensor) and not isinstance(item, Parameter):
            item = Parameter(item)
        self._register(name, item, self._kind)

    def _items(self) -> tuple[Item, ...]:
        if self._listed is not None:
            return self._listed
        items = vars(self)["_listed"] = tuple(item for _, item in self._own(self._kind))
        return items

    def __len__(self) -> int:
        return len(self._items())


class _List(_Container[Item]):
    def __init__(self, items: Iterable[Item] | None = None) -> None:
        self.extend(() if items is None else items)

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items())

    def __getitem__(self, index: int | slice) -> Any:
        if not isinstance(index, slice):
            return self._items()[index]
        part = type(self)()
        part._renumber(self._items()[index])
        return part

    def __setitem__(self, index: int, item: Item) -> None:
        self._put(self._own(self._kind)[index][0], item)

    def __delitem__(self, index: int | slice) -> None:
        items = list(self._items())
        del items[index]
        self._renumber(items)

    def _renumber(self, items: Iterable[Item]) -> None:
        for name, _ in self._own(self._kind):
            delattr(self, name)
        self.extend(items)

    def insert(self, index: int, item: Item) -> Self:
        *items, last = self.append(item)._items()
        items.insert(index, last)
        self._renumber(items)
        return self

    def append(self, item: Item) -> Self:
        return self.extend([item])

    def extend(self, items: Iterable[Item]) -> Self:
        names = (str(number) for number in count(len(self)) if str(number) not in vars(self))
        for item, name in zip(list(items), names):
            before = self._items()
            self._put(name, item)
            vars(self)["_listed"] = before if item is None else (*before, vars(self)[name])
        return self

    def __iadd__(self, items: Iterable[Item]) -> Self:
        return self.extend(items)


class _Dict(_Container[Item], MutableMapping[str, Item]):
    __eq__ = Module.__eq__  # A module is equal only to itself, whatever it holds.
    __hash__ = Module.__hash__

    def __init__(
        self, items: Mapping[str, Item] | Iterable[tuple[str, Item]] | None = None
    ) -> None:
        self.update(items or ())

    def __iter__(self) -> Iterator[str]:
        return (name for name, _ in self._own(self._kind))

    def __getitem__(self, name: str) -> Item:
        item = vars(self).get(name)
        if not isinstance(item, self._kind):
            raise KeyError(name)
        return item

    def __setitem__(self, name: str, item: Item) -> None:
        self._put(name, item)

    def __delitem__(self, name: str) -> None:
        del vars(self)[name]
        vars(self).pop("_listed", None)


class ModuleList(_List[Module]):
    """A list of modules, which are trained and saved with the module that holds it."""

    _kind = Module


class ParameterList(_List[Parameter]):
    """A list of parameters, which are trained and saved with the module that holds it."""

    _kind = Parameter


class ModuleDict(_Dict[Module]):
    """A dict of modules, which are trained and saved with the module that holds it."""

    _kind = Module


class ParameterDict(_Dict[Parameter]):
    """A dict of parameters, which are trained and saved with the module that holds it."""

    _kind = Parameter


class Sequential(_List[Module]):
    """Calls its modules in turn. Give them one by one, or in a dict to name them."""

    _kind = Module

    def __init__(self, *modules: Module | dict[str, Module]) -> None:
        named = modules[0] if len(modules) == 1 else None
        for name, module in named.items() if isinstance(named, dict) else enumerate(modules):
            self._put(str(name), module)

    def __getitem__(self, index: int | slice) -> Any:
        """The modules of a slice keep their names, so that their saved weights still load."""
        if isinstance(index, slice):
            return Sequential(dict(self._own(Module)[index]))
        return super().__getitem__(index)

    def forward(self, input: Any) -> Any:
        for module in self._items():
            input = module(input)
        return input
