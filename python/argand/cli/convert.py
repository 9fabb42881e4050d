"""`argand convert`: from any format to any other, piece by piece."""

import argparse
import dataclasses
import sys
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import argand as ag
from argand.cli._progress import progress_bar
from argand.cli._text import count_of, printable
from argand.cli._values import kind_of
from argand.io import StoredTensor

_SUFFIXES_WITH_METADATA = (".safetensors", ".json", ".h5", ".hdf5")


@dataclasses.dataclass(frozen=True, eq=False)
class Converted(StoredTensor):
    """A stored tensor whose pieces are cast and counted as they are read."""

    saturate: bool
    advance: Callable[[int], object]

    def __getitem__(self, index: Any, /) -> ag.Tensor:
        piece = super().__getitem__(index)
        self.advance(piece.size * piece.dtype.bits // 8)
        try:
            return ag.astype(
                piece, self.dtype, copy=False, saturate=self.saturate, checked=not self.saturate
            )
        except (OverflowError, ValueError, TypeError) as error:
            raise ValueError(f"{self.reader.path}: tensor {self.name!r}: {error}") from error


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser("convert", help="convert a file to another format or dtype")
    parser.add_argument("source")
    parser.add_argument("target", help="its extension gives the format; it may be the source")
    parser.add_argument(
        "--dtype",
        type=dtype,
        help="convert the tensors of this dtype's kind (integer, real or complex), "
        "or every tensor if none is of that kind; a value that does not fit is an error",
    )
    parser.add_argument(
        "--saturate", action="store_true", help="clip what a narrow float cannot hold"
    )
    parser.add_argument(
        "--max-shard-size", metavar="SIZE", help="split safetensors into shards, as in 2GB"
    )
    parser.add_argument(
        "-t", "--tensor", action="append", metavar="NAME", help="only this tensor; may be repeated"
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="no progress bar or summary")
    parser.set_defaults(run=run)


def dtype(name: str) -> ag.DType:
    found = getattr(ag, name, None)
    if not isinstance(found, ag.DType):
        raise argparse.ArgumentTypeError(f"{name!r} is no dtype such as float16 or complex64")
    return found


def run(arguments: argparse.Namespace) -> None:
    if arguments.saturate and (not arguments.dtype or kind_of(arguments.dtype) in ("bool", "int")):
        raise ValueError("--saturate needs a floating-point --dtype")
    keeps_metadata = Path(arguments.target).suffix.lower() in _SUFFIXES_WITH_METADATA
    with ag.open(arguments.source) as reader:
        if not reader.is_whole and _is_same_file(arguments.source, arguments.target):
            raise ValueError(
                f"{arguments.source}: it holds more than tensors and metadata, which converting "
                "it in place would lose; give another target"
            )
        chosen = [reader[name] for name in dict.fromkeys(arguments.tensor or reader)]
        to_cast = _names_to_cast(chosen, arguments.dtype)
        total = sum(tensor.nbytes for tensor in chosen)
        with progress_bar(total=total, unit="B", unit_scale=True, quiet=arguments.quiet) as advance:
            tensors = {
                t.name: Converted(
                    reader,
                    t.name,
                    arguments.dtype if t.name in to_cast else t.dtype,
                    t.shape,
                    t.column_major,
                    arguments.saturate,
                    advance,
                )
                for t in chosen
            }
            metadata = reader.metadata if keeps_metadata and reader.metadata else None
            ag.save(
                arguments.target,
                tensors,
                metadata=metadata,
                max_shard_size=arguments.max_shard_size,
            )
    if reader.metadata and not keeps_metadata:
        print("argand: the metadata was left out, as the format has none", file=sys.stderr)
    if not arguments.quiet:
        cast = f", {len(to_cast)} as {arguments.dtype.name}" if arguments.dtype else ""
        print(printable(f"{arguments.target}: {count_of(len(chosen), 'tensor')}{cast}"))


def _is_same_file(source: str, target: str) -> bool:
    return Path(target).exists() and Path(target).samefile(source)


def _names_to_cast(tensors: Collection[StoredTensor], target: ag.DType | None) -> set[str]:
    """A checkpoint's indices and masks must survive a change in its weights' precision."""
    if target is None:
        return set()
    return {t.name for t in tensors if kind_of(t.dtype) == kind_of(target)} or {
        t.name for t in tensors
    }
