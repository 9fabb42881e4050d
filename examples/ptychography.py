"""Ptychography by gradient descent: a complex image, from the intensities of its diffraction.

A probe lights overlapping patches of a specimen, and a detector records each far field without
its phase. Fitting the specimen and the probe to all the patterns at once brings the phase back.

    python examples/ptychography.py [SCAN] [--epochs 20] [-o ptychography.png]

SCAN is an .npz or .npz.bz2 file as Tike writes them: intensities `data` with zero frequency in the
corner, a guess at the `probe`, and `scan` positions in pixels. Without one, a scan is simulated.
"""

import argparse
import bz2
from pathlib import Path

import numpy as np
from tqdm import trange

import argand as ag
from argand import Tensor, picture

BATCH = 32

rng = ag.random.default_rng(0)


def far_fields(specimen: Tensor, probe: Tensor, corners: Tensor) -> Tensor:
    side = len(probe)
    patches = [specimen[y : y + side, x : x + side] for y, x in corners.tolist()]
    return ag.fft.fft2(probe * ag.stack(patches), norm="ortho")


def load(path: Path) -> tuple[Tensor, Tensor, Tensor]:
    """The measured amplitudes, the probe, and the corner of each patch."""
    with (bz2.open if path.suffix == ".bz2" else open)(path, "rb") as file, np.load(file) as arrays:
        data, probe, scan = (ag.asarray(arrays[key].squeeze()) for key in ("data", "probe", "scan"))
    return ag.sqrt(data), probe, ag.astype(ag.round(scan - ag.min(scan, axis=0)), ag.int64)


def simulate() -> tuple[Tensor, Tensor, Tensor]:
    """A scan of a Siemens star that only delays the light, by a probe that is out of focus."""

    def plane(side: int) -> Tensor:
        axis = ag.linspace(-1, 1, side, dtype=ag.float32)
        return axis + 1j * axis[:, None]

    star = ag.cis(ag.sigmoid(8 * ag.sin(12 * ag.angle(plane(128)))))
    probe = 100 * ag.exp((-4 + 12j) * ag.abs2(plane(32)))
    grid = ag.stack(ag.meshgrid(ag.arange(0, 96, 6), ag.arange(0, 96, 6)), axis=-1).reshape(-1, 2)
    corners = grid + rng.integers(6, size=grid.shape)
    fields = far_fields(star, probe, corners)
    return ag.abs(fields + rng.standard_normal(fields.shape, ag.complex64)), probe, corners


def reconstruct(
    amplitudes: Tensor, probe: Tensor, corners: Tensor, epochs: int
) -> tuple[Tensor, Tensor, float]:
    """The specimen, the refined probe, and the share of the measured energy left unexplained."""
    amplitudes = amplitudes / ag.sqrt(ag.mean(amplitudes**2))
    probe = (probe / ag.sqrt(ag.mean(ag.abs2(probe)))).requires_grad_()
    shape = (ag.max(corners, axis=0) + len(probe)).tolist()
    specimen = ag.ones(shape, ag.complex64).requires_grad_()
    optimizer = ag.optim.Adam([specimen, probe], lr=0.05)
    schedule = ag.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs)

    for _ in (progress := trange(epochs, desc="Ptychography", unit="epoch")):
        misfit = 0.0
        for batch in ag.array_split(rng.permutation(len(corners)), -(-len(corners) // BATCH)):
            optimizer.zero_grad()
            with ag.fuse():
                fields = far_fields(specimen, probe, corners[batch])
                loss = ag.mean((ag.abs(fields) - amplitudes[batch]) ** 2)
            loss.backward()
            optimizer.step()
            misfit += loss.item() * len(batch) / len(corners)
        schedule.step()
        progress.set_postfix(misfit=f"{misfit:.2%}")
    return specimen.detach(), probe.detach(), misfit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scan", nargs="?", type=Path)
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("-o", "--output", type=Path, default=Path("ptychography.png"))
    options = parser.parse_args()

    scan = load(options.scan) if options.scan else simulate()
    specimen, probe, misfit = reconstruct(*scan, options.epochs)
    print(f"Misfit {misfit:.2%}")

    rim = len(probe) // 3  # Hardly any light fell there.
    lit = specimen[rim:-rim, rim:-rim]
    phase = ag.angle(lit / ag.mean(lit))
    phase = ag.maximum(phase + 2.5 * ag.std(phase), 0)
    panels = {
        "phase": picture.render(phase, peak=2 * float(ag.mean(phase))),
        "magnitude": picture.render(lit, peak=2 * float(ag.mean(ag.abs(lit)))),
        "probe": picture.render(probe, "domain"),
    }
    sheet = picture.montage(list(panels.values()), columns=3, labels=list(panels))
    picture.save_png(options.output, sheet)


if __name__ == "__main__":
    main()
