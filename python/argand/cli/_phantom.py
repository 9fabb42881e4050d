"""A simulated MRI scan whose truth is known."""

import cmath
import math

import argand as ag

SIZE = 256
COILS = 8
CENTRE = 32

# The Shepp-Logan head, with more contrast and a phase for each tissue. Each ellipse has the value
# that it adds, its centre, its two half-axes and its tilt in degrees.
ELLIPSES = [
    (1.0, 0j, 0.69, 0.92, 0),
    (-0.55, -0.0184j, 0.6624, 0.874, 0),
    (-0.35, 0.22 + 0j, 0.11, 0.31, -18),
    (-0.35, -0.22 + 0j, 0.16, 0.41, 18),
    (0.2, 0.35j, 0.21, 0.25, 0),
    (0.5j, 0.1j, 0.046, 0.046, 0),
    (-0.5j, -0.1j, 0.046, 0.046, 0),
    (0.6j, -0.08 - 0.605j, 0.046, 0.023, 0),
    (0.3, -0.606j, 0.023, 0.023, 0),
    (-0.6j, 0.06 - 0.605j, 0.023, 0.046, 0),
]


@ag.fuse
def simulate() -> tuple[ag.Tensor, ag.Tensor, ag.Tensor]:
    """The true image, the coils' maps, and a mask of every third diagonal plus the centre."""
    offset = ag.arange(SIZE) - SIZE // 2
    position = (offset[None, :] - 1j * offset[:, None]) * (2 / SIZE)

    image = ag.zeros_like(position)
    for value, centre, width, height, tilt in ELLIPSES:
        local = (position - centre) * cmath.rect(1, -math.radians(tilt))
        image = image + value * (ag.hypot(local.real / width, local.imag / height) <= 1)

    # In the plane, the field of a small loop at w is 1 / (z - w)^2.
    loops = 1.5 * ag.cis(ag.arange(COILS) * (math.tau / COILS))
    fields = 1 / ag.square(position - loops[:, None, None])
    maps = fields / ag.sqrt(ag.sum(ag.abs2(fields), axis=0))

    central = ag.abs(offset) <= CENTRE // 2
    return image, maps, ((offset[:, None] + offset) % 3 == 0) | (central[:, None] & central)


@ag.fuse
def error(image: ag.Tensor, truth: ag.Tensor) -> float:
    """The relative L2 error in magnitude. Smooth phase cannot be told from the coils' own."""
    difference = ag.abs(image) - ag.abs(truth)
    return math.sqrt(float(ag.sum(ag.abs2(difference)) / ag.sum(ag.abs2(truth))))
