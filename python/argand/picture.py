"""Pictures of real and complex tensors."""

import math
import os
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

import argand as ag
from argand.io._numpy import to_numpy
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
    planes = ag.reshape(x.detach(), (-1, *x.shape[-2:]))
    if peak is None:
        peak = max(_largest_finite(_values(planes[i])) for i in range(planes.shape[0])) or 1.0
    if not peak > 0:
        raise ValueError(f"render: peak must be positive, but is {peak}")
    tiles = [_draw(_values(planes[i]), mode, peak, decibels) for i in range(planes.shape[0])]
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


def _values(plane: ag.Tensor) -> NDArray[np.complex128]:
    return to_numpy(ag.astype(plane.to_device("cpu"), ag.complex128))


def _largest_finite(values: NDArray[np.complex128]) -> float:
    magnitude = np.abs(values)
    return float(np.max(magnitude, where=np.isfinite(magnitude), initial=0))


def _channel(level: NDArray[np.floating]) -> Image.Image:
    return Image.fromarray(np.rint(255 * np.clip(np.nan_to_num(level), 0, 1)).astype(np.uint8))


@np.errstate(all="ignore")
def _draw(values: NDArray[np.complex128], mode: Mode, peak: float, decibels: float) -> Image.Image:
    level = np.abs(values) / peak
    if mode == "magnitude":
        return _channel(level)
    if mode == "log":
        return _channel(1 + 20 * np.log10(level) / decibels)
    if mode not in ("phase", "domain"):
        raise ValueError(f"render: the mode must be magnitude, log, phase or domain, not {mode!r}")
    hue = _channel(np.angle(values) / math.tau % 1)
    brightness = _channel(level if mode == "domain" else 1.0 - np.isnan(level))
    return Image.merge("HSV", (hue, Image.new("L", hue.size, 255), brightness)).convert("RGB")
