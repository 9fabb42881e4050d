"""Reading and checking the demo's k-space."""

import math
from dataclasses import dataclass
from pathlib import Path

import argand as ag

BART_COIL_AXIS = 3
LEAST_RADIUS = 2
MOST_RADIUS = 16  # Sensitivities are smooth. A wider centre lets anatomy and noise into the maps.
LEAST_OVERLAP = 0.75  # Of the coils' masks. Not 1, since a measured sample can be exactly zero.
FLOAT32_RANGE = (1.2e-38, 3.4e38)


@dataclass(frozen=True)
class Scan:
    name: str
    kspace: ag.Tensor  # complex64, coils first, divided by `scale` so that no square overflows.
    scale: float
    mask: ag.Tensor
    radii: list[int]  # How far the fully sampled centre reaches along each axis.

    def __str__(self) -> str:
        coils, *size = self.kspace.shape
        return (
            f"{self.name}: {coils} x {' x '.join(map(str, size))} (coils first),"
            f" {int(ag.sum(self.mask)) / self.mask.size:.1%} sampled,"
            f" maps from the central {' x '.join(str(2 * radius + 1) for radius in self.radii)}"
        )

    def in_original_units(self, image: ag.Tensor) -> ag.Tensor:
        peak = _peak(image) * self.scale
        if not FLOAT32_RANGE[0] <= peak <= FLOAT32_RANGE[1]:
            raise ValueError(f"{self.name}: the image's peak of {peak:.3g} does not fit complex64")
        with ag.fuse():
            return ag.astype(ag.astype(image, ag.complex128) * self.scale, ag.complex64)


def load(path: Path) -> Scan:
    kspace = ag.load(path)
    if isinstance(kspace, dict):
        if len(kspace) != 1 and "kspace" not in kspace:
            raise ValueError(f"{path}: holds {len(kspace)} tensors, and none is named 'kspace'")
        kspace = kspace.get("kspace", next(iter(kspace.values())))
    elif path.suffix.lower() in (".cfl", ".hdr") or not path.exists():  # BART omits the suffix.
        kspace = _from_bart_order(path, kspace)
    return prepare(str(path), kspace)


def prepare(name: str, kspace: ag.Tensor) -> Scan:
    if kspace.ndim not in (3, 4) or kspace.size == 0:
        raise ValueError(
            f"{name}: k-space has shape (coils, y, x) or (coils, z, y, x), not {kspace.shape}"
        )
    if not ag.is_complex(kspace):
        raise ValueError(f"{name}: k-space is complex, not {kspace.dtype}")
    scale = _peak(kspace)
    if not math.isfinite(scale):
        raise ValueError(f"{name}: k-space holds NaN or infinity")
    if scale == 0:
        raise ValueError(f"{name}: k-space is all zero")

    sampled = kspace != 0
    mask = ag.any(sampled, axis=0)
    live_coils = ag.sum(ag.any(sampled, axis=tuple(range(1, kspace.ndim))))
    if ag.sum(sampled) < LEAST_OVERLAP * live_coils * ag.sum(mask):
        raise ValueError(
            f"{name}: the coils do not share a sampling mask; are they first in {kspace.shape}?"
        )
    radii = _calibration_radii(name, mask)
    normalized = ag.empty(kspace.shape, dtype=ag.complex64)  # Row-major, whatever the file's order.
    with ag.fuse():
        normalized[...] = ag.astype(kspace, ag.complex128) / scale
    return Scan(name, normalized, scale, mask, radii)


@ag.fuse
def _peak(values: ag.Tensor) -> float:
    return float(ag.max(ag.abs(ag.astype(values, ag.complex128))))


def _from_bart_order(path: Path, kspace: ag.Tensor) -> ag.Tensor:
    *space, coils = (*kspace.shape, 1, 1, 1, 1)[: BART_COIL_AXIS + 1]
    space = [length for length in space if length != 1]
    if len(space) < 2 or kspace.ndim > BART_COIL_AXIS + 1:
        raise ValueError(
            f"{path}: BART k-space has two or three spatial axes in dimensions 0 to 2, coils in"
            f" dimension 3 and nothing beyond, not the shape {kspace.shape}"
        )
    return ag.moveaxis(ag.reshape(kspace, (*space, coils)), -1, 0)


def _calibration_radii(name: str, mask: ag.Tensor) -> list[int]:
    """Grows a box about the centre, one axis after another, for as long as it is fully sampled."""

    def is_full(radii: list[int]) -> bool:
        box = (slice(n // 2 - r, n // 2 + r + 1) for n, r in zip(mask.shape, radii, strict=True))
        return bool(ag.all(mask[tuple(box)]))

    limits = [min(MOST_RADIUS, (length - 1) // 2) for length in mask.shape]
    radii = [min(LEAST_RADIUS, limit) for limit in limits]
    if not is_full(radii):
        raise ValueError(
            f"{name}: no fully sampled centre, at least {2 * LEAST_RADIUS + 1} samples wide, to"
            " estimate the coil maps from; is the k-space centred?"
        )
    for _ in range(MOST_RADIUS):
        for axis, limit in enumerate(limits):
            wider = [*radii[:axis], radii[axis] + 1, *radii[axis + 1 :]]
            if wider[axis] <= limit and is_full(wider):
                radii = wider
    return radii
