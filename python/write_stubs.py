"""Writes type stubs for `argand._core` and its submodules. Run it in the parent folder."""

import ast
import builtins
import inspect
from pathlib import Path
from types import ModuleType

from nanobind.stubgen import StubGen

from argand import _core


def stub_of(module: ModuleType) -> str:
    generator = StubGen(module, include_private=True)
    generator.put(module)
    version = "\n__version__: str" if hasattr(module, "__version__") else ""  # StubGen omits it.
    tree = ast.parse("import builtins\n" + generator.get() + version)

    # Submodules are not re-exported: `argand.fft` and the like are the files that wrap them.
    tree.body = [node for node in tree.body if getattr(node, "module", None) != module.__name__]

    # The dtype `bool` and the function `complex` hide the types that the annotations mean.
    scopes = [module, *(value for value in vars(module).values() if inspect.isclass(value))]
    hidden = {name for scope in scopes for name in vars(scope) if hasattr(builtins, name)}
    for node in ast.walk(tree):
        annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
        for name in ast.walk(annotation) if annotation else ():
            if isinstance(name, ast.Name) and name.id in hidden:
                name.id = f"builtins.{name.id}"
    return ast.unparse(tree) + "\n"


def write_stubs(module: ModuleType) -> None:
    folder = Path(*module.__name__.split("."))
    folder.mkdir(exist_ok=True)
    (folder / "__init__.pyi").write_text(stub_of(module), encoding="utf-8")
    for _, member in inspect.getmembers(module, inspect.ismodule):
        if member.__name__.startswith(f"{module.__name__}."):
            write_stubs(member)


if __name__ == "__main__":
    write_stubs(_core)
