"""The `argand` command.

Each public module of this package is a subcommand: its `add_parser(subparsers)` sets `run`, which
takes the parsed arguments and returns the exit status, or None for success.
"""

import argparse
import atexit
import gc
import importlib
import os
import pkgutil
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import argand as ag
from argand.cli._text import printable

# As in diff(1), 1 is left for a subcommand's own "no".
FAILURE = 2
USER_ERRORS = (
    OSError,
    ValueError,
    TypeError,
    LookupError,
    OverflowError,
    MemoryError,
    ImportError,
    RuntimeError,
)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # A shell pattern can put any file's name among the arguments.
        super().error(printable(message))


def build_parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    parser = Parser(prog="argand", description="Tensors in which complex numbers come first.")
    parser.add_argument("--version", action="version", version=f"argand {ag.__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    commands = [module.name for module in pkgutil.iter_modules(__path__) if module.name[0] != "_"]
    # The other commands' imports would take longer than most runs.
    for name in argv[:1] if argv and argv[0] in commands else commands:
        importlib.import_module(f"{__name__}.{name}").add_parser(subparsers)
    return parser


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, KeyError):
        return str(error.args[0])
    return str(error) or type(error).__name__


def report(message: object, *origin: object) -> None:
    """Prints one line. It stands in for `warnings.showwarning`, less where a warning arose."""
    print(f"argand: {printable(str(message))}", file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs the command line and returns its exit status."""
    if argv is None:
        argv = sys.argv[1:]
        atexit.register(gc.freeze)  # Python's last collection would take a tenth of a short run.
    arguments = build_parser(argv).parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = report  # type: ignore[assignment]
            status: int | None = arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes standard output again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except USER_ERRORS as error:
        report(describe(error))
        return FAILURE
    return status or 0
