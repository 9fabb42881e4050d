"""Pictures in notebooks. Pillow is imported on first use, since that is slow."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from argand._core import Tensor, asarray

if TYPE_CHECKING:
    from PIL.Image import Image

    from argand.picture import Mode

_LEAST_PIXELS = 256


def show(
    x: Tensor, mode: Mode | None = None, *, peak: float | None = None, decibels: float = 60.0
) -> Image:
    """A picture that a notebook displays: domain colouring if `x` is complex, else its magnitude.

    The options are those of `argand.picture.render`. The pixels of a small picture are enlarged.
    """
    from PIL.Image import Resampling

    from argand.picture import render

    x = asarray(x)
    mode = mode or ("domain" if x.is_complex() else "magnitude")
    image = render(x, mode, peak=peak, decibels=decibels)
    zoom = math.ceil(_LEAST_PIXELS / max(image.size))
    return image.resize((zoom * image.width, zoom * image.height), Resampling.NEAREST)
