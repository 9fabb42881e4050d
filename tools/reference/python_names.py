"""Reads the public names of the built package, with the first paragraph of each docstring."""

import ast
import functools
import importlib
import inspect
import itertools
import pkgutil
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any
from unittest import mock

from entry import REPOSITORY, Entry

import argand

# The comments that describe variables, which have no docstrings.
VARIABLE = re.compile(r"((?:^ *#: .*\n)+) *(?:self\.)?(\w+)", re.M)


@dataclass
class Module:
    name: str
    introduction: str
    #: Each with the module that defines it.
    entries: list[tuple[Entry, str]]
    #: The names that an earlier module has described.
    repeated: list[str]


def read_modules() -> Iterator[Module]:
    described: dict[int, tuple[Entry, ModuleType]] = {}
    for module in public_modules():
        result = Module(module.__name__, inspect.cleandoc(module.__doc__ or ""), [], [])
        for name, value in public_names(module):
            entry, home = described.get(id(value), (None, None))
            if entry is None:
                entry = entry_of(name, value)
                described[id(value)] = entry, module
                result.entries.append((entry, origin_of(name, value)))
            elif name == entry.name:
                result.repeated.append(name)
            else:
                entry.aliases.append(name if home is module else f"{module.__name__}.{name}")
        yield result


def public_modules() -> Iterator[ModuleType]:
    # Stand-ins for the optional packages, so that what is installed makes no difference.
    optional = mock.MagicMock()
    optional.MPI.COMM_WORLD.Get_size.return_value = 1
    optional._C.__file__ = ""
    sys.modules.update(dict.fromkeys(["mpi4py", "scipy", "scipy.fft", "torch"], optional))
    yield argand
    for found in pkgutil.walk_packages(argand.__path__, "argand."):
        if "._" not in found.name and not found.name.startswith("argand.cli"):
            yield importlib.import_module(found.name)


def public_names(module: ModuleType) -> list[tuple[str, Any]]:
    """In alphabetical order, but with each alias after the name that its object has."""

    def is_public(name: str, value: Any) -> bool:
        if name.startswith("_") or inspect.ismodule(value):
            return False
        if hasattr(module, "__all__") or module is argand:
            return name in getattr(module, "__all__", [name])
        is_ours = getattr(value, "__module__", "").startswith("argand")
        return is_ours and name not in ("DType", "Tensor")  # Imported for annotations.

    def order(item: tuple[str, Any]) -> tuple[bool, str, str]:
        name, value = item
        own = value.name if isinstance(value, argand.DType) else getattr(value, "__name__", name)
        return name != own, name.lower(), name

    return sorted((item for item in inspect.getmembers(module) if is_public(*item)), key=order)


def origin_of(name: str, value: Any) -> str:
    if isinstance(value, argand.DType):
        return "dtypes"
    if callable(value):
        return str(getattr(value, "__module__", ""))
    package = sorted(key for key in sys.modules if key.startswith("argand._"))
    return next((key for key in package if name in getattr(sys.modules[key], "__all__", ())), "")


def entry_of(name: str, value: Any) -> Entry:
    if isinstance(value, argand.DType):
        return Entry(name, [name], needs_description=False)
    if value is argand.dtypes:
        return Entry(name, [name], "A tuple of all the dtypes.")
    if inspect.isclass(value):
        return class_entry(name, value)
    if callable(value) and hasattr(value, "__name__") and not hasattr(value, "__origin__"):
        return function_entry(name, value)
    if description := variable_descriptions().get(name):
        return Entry(name, [name], description)
    text = repr(value).replace("typing.", "")
    is_plain = len(text) < 80 and not text.startswith("<")
    return Entry(name, [f"{name} = {text}" if is_plain else name], needs_description=not is_plain)


@functools.cache
def variable_descriptions(source: str = "") -> dict[str, str]:
    """Those in `source`, or else in the whole package."""
    files = sorted((REPOSITORY / "python/argand").rglob("*.py"))
    source = source or "".join(file.read_text() for file in files)
    return {name: text.replace("#: ", "") for text, name in VARIABLE.findall(source)}


def class_entry(name: str, cls: Any) -> Entry:
    if hasattr(cls, "_fields"):
        return Entry(name, [f"{name}({', '.join(cls._fields)})"], "A named tuple.")
    is_made_by_users = cls is not argand.Tensor and (
        inspect.isfunction(cls.__init__) or hasattr(cls.__init__, "__nb_signature__")
    )
    forms = function_entry(name, cls.__init__).forms if is_made_by_users else [name]
    members = list(members_of(cls))
    bare = [form for member in members if member.is_bare for form in member.forms]
    members = [member for member in members if not member.is_bare]
    if bare:
        members.append(Entry("", bare, needs_description=False))
    return Entry(name, forms, summary(cls.__doc__), members=members)


def members_of(cls: type) -> Iterator[Entry]:
    """Its own and its private bases'. Those that are plain from their names need no docstring."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("argand")]
    public = [base for base in ours[1:] if not base.__name__.startswith("_")]
    members: dict[str, Any] = {}
    for base in reversed(ours):
        if not any(issubclass(other, base) for other in public):
            members |= vars(base)
            if not base.__module__.startswith("argand._core"):
                described = variable_descriptions(inspect.getsource(base))
                members |= {name: property(doc=text) for name, text in described.items()}
    for name in sorted((name for name in members if name[0] != "_"), key=str.lower):
        if isinstance(value := members[name], property):
            # A compiled one that has no docstring shows its signature.
            entry = Entry(name, [name], re.sub(r"^\(self.*", "", summary(value.__doc__)))
        elif callable(value):
            entry = function_entry(name, getattr(value, "__func__", value))
        else:
            continue
        if cls is argand.Tensor and entry.description == description_of_function(name):
            entry.description = ""
        entry.needs_description = False
        if entry.description or not any(hasattr(base, name) for base in public):
            yield entry


def description_of_function(name: str) -> str:
    return entry_of(name, getattr(argand, name)).description if hasattr(argand, name) else ""


def function_entry(name: str, function: Any) -> Entry:
    if overloads := getattr(function, "__nb_signature__", None):
        lists = [compiled_parameters(text, defaults) for text, _, defaults in overloads]
        texts = [summary(doc) for _, doc, _ in overloads]
    else:
        lists, texts = [python_parameters(function)], [summary(function.__doc__)]
    forms = merged({without_self(parameters) for parameters in lists})
    description = " ".join(dict.fromkeys(filter(None, texts)))
    return Entry(name, [f"{name}({form})" for form in forms], description)


def without_self(parameters: list[str]) -> tuple[str, ...]:
    return tuple(itertools.dropwhile(lambda text: text in ("self", "/"), parameters))


def compiled_parameters(signature: str, defaults: Any) -> list[str]:
    """nanobind's signature has a backslash and a number in the place of each default."""
    text = re.sub(r"\\=?(\d+)", lambda found: shown(defaults[int(found[1])]), signature)
    definition: Any = ast.parse(f"{text}: ...").body[0]
    for node in ast.walk(definition.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    return ast.unparse(definition.args).split(", ")


def python_parameters(function: Any) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    plain = inspect.Signature([inspect.Parameter(p.name, p.kind) for p in parameters])
    defaults = {p.name: f"={shown(p.default)}" for p in parameters if p.default is not p.empty}
    return [text + defaults.get(text, "") for text in str(plain)[1:-1].split(", ")]


def shown(default: Any) -> str:
    by_type = {"Group": "world", "ellipsis": "..."}
    return by_type.get(type(default).__name__, repr(default).removeprefix("argand."))


def merged(overloads: set[tuple[str, ...]]) -> list[str]:
    """Two overloads of which one only adds parameters become one, as in `add(x1, x2[, out])`."""
    first, *others = sorted(overloads, key=lambda parameters: (len(parameters), parameters))
    if len(others) == 1 and others[0][: len(first)] == first:
        optional = ", ".join(others[0][len(first) :])
        return [f"{', '.join(first)}[, {optional}]" if first else f"[{optional}]"]
    return [", ".join(parameters) for parameters in (first, *others)]


def summary(docstring: str | None) -> str:
    return " ".join((docstring or "").strip().split("\n\n")[0].split())
