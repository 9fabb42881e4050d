"""Pictures of real and complex tensors."""

import math
import os
from collections.abc import Sequence
from typing import Literal

from PIL import Image, ImageDraw

import argand as ag
from argand.io._staging import staged

__all__ = ["Mode", "montage", "render", "save_png"]

Mode = Literal["magnitude", "log", "phase", "domain"]

_GAP = 2
_LABEL_HEIGHT = 16
_BACKGROUND = (32, 32, 32)


def render(
    x: ag.Tensor, mode: Mode = "magnitude", *, peak: float | None = None, decibels: float = 60.0
) -> Image.Image:
    """Draws the last two axes of `x`. Leading axes make a montage whose tiles share one scale.

    "magnitude" runs from black at 0 to white at `peak`, by default the largest finite magnitude.
    "log" shows the `decibels` below `peak`. "phase" is a hue: red at 0, cyan at pi. "domain" takes
    its hue from the phase and its brightness from the magnitude. NaN is black.
    """
    if x.ndim < 2 or x.size == 0:
        raise ValueError(f"render: a picture needs two axes and some values, not shape {x.shape}")
    if not decibels > 0:
        raise ValueError(f"render: decibels must be positive, but is {decibels}")
    planes = ag.reshape(x.detach().to_device("cpu"), (-1, *x.shape[-2:]))
    if peak is None:
        peak = _largest_finite(planes) or 1.0
    if not peak > 0:
        raise ValueError(f"render: peak must be positive, but is {peak}")
    tiles = [_draw(planes[i], mode, peak, decibels) for i in range(planes.shape[0])]
    return tiles[0] if len(tiles) == 1 else montage(tiles)


def montage(
    images: Sequence[Image.Image], *, columns: int | None = None, labels: Sequence[str] = ()
) -> Image.Image:
    """Lays images out in rows, by default as near a square as possible, each under its label."""
    if not images or (columns is not None and columns < 1):
        raise ValueError("montage: there must be at least one image and one column")
    columns = min(columns or math.ceil(math.sqrt(len(images))), len(images))
    heading = _LABEL_HEIGHT if labels else 0
    width = max(image.width for image in images) + _GAP
    height = max(image.height for image in images) + _GAP + heading
    rows = math.ceil(len(images) / columns)
    sheet = Image.new("RGB", (columns * width - _GAP, rows * height - _GAP), _BACKGROUND)
    corners = [(i % columns * width, i // columns * height) for i in range(len(images))]
    for image, (left, top) in zip(images, corners, strict=True):
        sheet.paste(image, (left, top + heading))
    for label, (left, top) in zip(labels, corners, strict=False):
        ImageDraw.Draw(sheet).text((left + _GAP, top + _GAP), label, fill="white")
    return sheet


def save_png(path: str | os.PathLike[str], image: Image.Image) -> None:
    """Saves a picture atomically, as `argand.save` does a tensor."""
    with staged(path) as stream:
        image.save(stream, format="PNG")


def _magnitude(values: ag.Tensor) -> ag.Tensor:
    return ag.abs(ag.astype(values, ag.complex128))


@ag.fuse
def _largest_finite(values: ag.Tensor) -> float:
    return float(ag.max(ag.nan_to_num(_magnitude(values), posinf=0)))


def _channel(level: ag.Tensor) -> Image.Image:
    pixels = ag.astype(ag.round(255 * ag.clip(ag.nan_to_num(level), 0, 1)), ag.uint8)
    data = bytes(memoryview(pixels))  # type: ignore[arg-type]
    return Image.frombytes("L", (level.shape[1], level.shape[0]), data)


@ag.fuse
def _draw(values: ag.Tensor, mode: Mode, peak: float, decibels: float) -> Image.Image:
    level = _magnitude(values) / peak
    if mode == "magnitude":
        return _channel(level)
    if mode == "log":
        return _channel(1 + 20 * ag.log10(level) / decibels)
    if mode not in ("phase", "domain"):
        raise ValueError(f"render: the mode must be magnitude, log, phase or domain, not {mode!r}")
    hue = _channel(ag.angle(ag.astype(values, ag.complex128)) / math.tau % 1)
    brightness = _channel(level if mode == "domain" else 1.0 - ag.isnan(level))
    return Image.merge("HSV", (hue, Image.new("L", hue.size, 255), brightness)).convert("RGB")
