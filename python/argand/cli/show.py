"""`argand show`: a picture of a tensor."""

import argparse
import math
from pathlib import Path
from typing import get_args

import argand as ag
from argand import picture
from argand.cli._text import printable
from argand.io import Reader, StoredTensor

_MAX_PIXELS = 1 << 26
_MAX_TILES = 10_000
_NAMES_LISTED = 8


def add_parser(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "show",
        help="draw a tensor as a PNG",
        description="Draws the last two axes longer than 1, or for BART and MATLAB the first two. "
        "Other axes make a montage.",
    )
    parser.add_argument("file")
    parser.add_argument("-t", "--tensor", metavar="NAME", help="needed if the file has several")
    parser.add_argument("-o", "--output", metavar="PNG", help="by default, FILE's stem and .png")
    parser.add_argument(
        "--mode",
        choices=get_args(picture.Mode),
        default="magnitude",
        help="log is log-magnitude; domain takes hue from phase and brightness from magnitude",
    )
    parser.add_argument("--index", type=index, default=(), help="a part to draw, as in 3,:,::2")
    parser.add_argument("--decibels", type=float, default=60.0, help="the range of log (60)")
    parser.set_defaults(run=run)


def index(text: str) -> tuple[object, ...]:
    items: list[object] = []
    for item in map(str.strip, text.split(",")):
        if item == "...":
            items.append(...)
        elif ":" in item:
            items.append(slice(*(int(bound) if bound else None for bound in item.split(":"))))
        else:
            items.append(int(item))
    return tuple(items)


def run(arguments: argparse.Namespace) -> None:
    source = Path(arguments.file)
    output = Path(arguments.output or f"{source.stem}.png")
    if output.suffix.lower() != ".png":
        raise ValueError(f"{output}: the picture is a PNG, so its name must end in .png")
    with ag.open(source) as reader:
        stored = _choose(reader, arguments.tensor)
        # A broadcast view gives the selection's shape without reading it.
        selected = ag.broadcast_to(ag.zeros(()), stored.shape)[arguments.index].shape
        if len(selected) < 2 or not 0 < math.prod(selected) <= _MAX_PIXELS:
            raise ValueError(
                f"{source}: a picture needs two axes and from 1 to {_MAX_PIXELS:,} values, but "
                f"{stored.name!r} gives the shape {selected}; --index chooses a part"
            )
        planes = stored[arguments.index]
    if sum(length > 1 for length in selected) >= 2:
        planes = ag.reshape(planes, tuple(length for length in selected if length > 1))
    if source.suffix.lower() in (".cfl", ".hdr", ".mat") or Path(f"{source}.hdr").exists():
        planes = ag.moveaxis(planes, (0, 1), (-2, -1))
    if (tiles := math.prod(planes.shape[:-2])) > _MAX_TILES:
        raise ValueError(f"{source}: {tiles:,} tiles are too many to see; --index chooses a part")
    image = picture.render(planes, arguments.mode, decibels=arguments.decibels)
    picture.save_png(output, image)
    print(printable(f"{output}: {image.width} x {image.height} pixels"))


def _choose(reader: Reader, name: str | None) -> StoredTensor:
    names = list(reader) if name is None else [name]
    if len(names) != 1:
        listed = ", ".join(names[:_NAMES_LISTED]) + (", ..." if len(names) > _NAMES_LISTED else "")
        raise ValueError(f"{reader.path}: it holds {len(names)} tensors; --tensor picks: {listed}")
    return reader[names[0]]
