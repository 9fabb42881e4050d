"""Notices when a name that a function reads is rebound before the backward pass calls it."""

import functools
import sys
from collections.abc import Callable, Iterator
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from argand import _core
from argand._core import Tensor, _autograd

Path = tuple[str | int, ...]

_PLAIN = (int, float, complex, str, type(None))
_LONGEST_PATH = 16


def _is_numpys(value: Any, kind: str) -> bool:
    """NumPy is slow to import, and nothing can be of its types until the program has done so."""
    return isinstance(value, getattr(sys.modules.get("numpy"), kind, ()))


def _is_array(value: Any) -> bool:
    return isinstance(value, Tensor) or _is_numpys(value, "ndarray")


class _Mentions(NamedTuple):
    """The names in a function's code."""

    globals: tuple[str, ...] = ()
    attributes: tuple[str, ...] = ()
    keys: tuple[str | int, ...] = ()
    assigned: frozenset[str] = frozenset()


def _with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _with_nested(constant)


@functools.lru_cache(1024)
def _mentions(code: CodeType) -> _Mentions:
    import dis

    steps = [step for part in _with_nested(code) for step in dis.get_instructions(part)]

    def operands(*names: str) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(step.argval for step in steps if step.opname in names))

    constants = () if operands("STORE_SUBSCR") else operands("LOAD_CONST", "LOAD_SMALL_INT")
    return _Mentions(
        operands("LOAD_GLOBAL"),
        operands("LOAD_ATTR", "LOAD_METHOD"),
        tuple(key for key in constants if isinstance(key, str | int)),
        frozenset(operands("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")),
    )


def _is_another_librarys(function: FunctionType) -> bool:
    package = (function.__module__ or "").partition(".")[0]
    is_installed = "-packages" in function.__code__.co_filename
    return package != "argand" and (is_installed or package in sys.stdlib_module_names)


class _Reach:
    """The numbers and arrays that a function's code names, through the functions that it names."""

    def __init__(self, function: Any, arguments: tuple[Any, ...]) -> None:
        self.values: dict[Path, Any] = {}
        self.assigned: set[str] = set()
        self._seen: dict[tuple[int, int], Any] = {}
        mentions = self._enter(function, ())
        for i, argument in enumerate(arguments):
            self._visit(argument, (f"argument {i}",), mentions)

    def _enter(self, function: Any, path: Path) -> _Mentions:
        if isinstance(function, functools.partial):
            return self._enter(function.func, path)
        if not isinstance(function, FunctionType | MethodType):
            function = function.__call__
        if isinstance(function, MethodType):
            mentions = self._enter(function.__func__, path)
            self._visit(function.__self__, path or ("self",), mentions)
            return mentions
        if not isinstance(function, FunctionType) or (path and _is_another_librarys(function)):
            return _Mentions()
        mentions = _mentions(function.__code__)
        self.assigned |= mentions.assigned
        for name in mentions.globals:
            if name in function.__globals__:
                self._visit(function.__globals__[name], (*path, name), mentions)
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            try:
                value = cell.cell_contents
            except ValueError:  # The name is not bound.
                continue
            self._visit(value, (*path, name), mentions)
        # A wrapper hands its arguments on.
        wrapped = getattr(function, "__wrapped__", None)
        return _mentions(wrapped.__code__) if isinstance(wrapped, FunctionType) else mentions

    def _visit(self, value: Any, path: Path, mentions: _Mentions) -> None:
        if isinstance(value, _PLAIN) or _is_array(value) or _is_numpys(value, "generic"):
            self.values[path] = value
            return
        visit = (id(value), id(mentions))
        if visit in self._seen or len(path) > _LONGEST_PATH:
            return
        self._seen[visit] = value
        if callable(value) and not isinstance(value, type):
            self._enter(value, path)
        for key, part in _parts(value, mentions):
            self._visit(part, (*path, key), mentions)


def _parts(value: Any, mentions: _Mentions) -> list[tuple[Any, Any]]:
    """The items or attributes that are mentioned. No property or `__getattr__` is run."""
    if isinstance(value, dict):
        return [(key, value[key]) for key in mentions.keys if key in value]
    if isinstance(value, list | tuple):
        return [(i, value[i]) for i in mentions.keys if isinstance(i, int) and 0 <= i < len(value)]
    own = getattr(value, "__dict__", {})
    parts = []
    for name in mentions.attributes:
        if name in own:
            if not (isinstance(value, ModuleType) and callable(own[name])):
                parts.append((name, own[name]))
        elif isinstance(inherited := getattr(type(value), name, ()), FunctionType):
            parts.append((name, MethodType(inherited, value)))
        elif isinstance(inherited, _PLAIN):
            parts.append((name, inherited))
    return parts


def _differ(old: Any, new: Any) -> bool:
    if old is new:
        return False
    if _is_array(old) and _is_array(new):
        return old.shape != new.shape or not (old == new).all()
    return _is_array(old) or _is_array(new) or bool(old != new)


def _with_values(function: FunctionType, values: dict[Any, Any]) -> FunctionType:
    """A copy in which some of its global and closed-over names have other values."""
    code = function.__code__
    cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
    closure = tuple(CellType(values[name]) if name in values else cell for name, cell in cells)
    scope = function.__globals__
    if not values.keys() <= set(code.co_freevars):
        scope = scope | values
    copy = FunctionType(code, scope, function.__name__, function.__defaults__, closure)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


class Watched:
    """A function that, after `freeze`, sees the numbers that it names as they were then, and
    refuses to run if anything else that it reads by name has changed."""

    def __init__(self, op: str, function: Callable[..., Any], *arguments: Any) -> None:
        """What it reads of `arguments`, which it is going to be given, is watched too."""
        self._op = op
        self._function = function
        self._arguments = arguments
        self._frozen: dict[Path, Any] = {}

    def freeze(self, shared_with: Callable[..., Any] | None = None) -> None:
        """Notes the present values, or only those that another function reads too."""
        reach = _Reach(self._function, self._arguments)
        values, assigned = reach.values, reach.assigned
        if values and shared_with is not None:
            other = _Reach(shared_with, self._arguments)
            shared = {(path[-1], id(value)) for path, value in other.values.items()}
            values = {path: x for path, x in values.items() if (path[-1], id(x)) in shared}
            assigned |= other.assigned
        self._frozen = {path: x for path, x in values.items() if assigned.isdisjoint(path)}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        now = _Reach(self._function, self._arguments).values if self._frozen else {}
        changed = [path for path, x in self._frozen.items() if _differ(x, now.get(path, x))]
        function = self._function
        if isinstance(function, FunctionType):
            own = [path for path in changed if len(path) == 1 and not _is_array(self._frozen[path])]
            if own:
                function = _with_values(function, {path[0]: self._frozen[path] for path in own})
                changed = [path for path in changed if path not in own]
        if not changed:
            return function(*args, **kwargs)
        # Of an array, only the shape or dtype may have been wanted.
        for path in changed:
            if not _is_array(now[path]):
                raise self._error(path)
        arrays = [_core.asarray(now[path]) for path in changed]
        result, read = _autograd.call_watching(lambda: function(*args, **kwargs), arrays)
        if read is not None:
            raise self._error(changed[read])
        return result

    def _error(self, path: Path) -> RuntimeError:
        name = ".".join(map(str, path))
        return RuntimeError(
            f"{self._op}: `{name}`, which the function closes over, was changed "
            "or rebound before the backward pass called it again, so it could give other results; "
            "pass the value as an argument, or bind it as a default, as in `lambda x, k=k: ...`"
        )
