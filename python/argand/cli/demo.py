"""`argand demo`: reconstructs an undersampled multi-coil MRI scan by CG-SENSE.

Each coil sees the image x through its own sensitivity map, and the scanner measures only some of
that view's Fourier coefficients. So the data is y = A x, where A = mask * FFT * maps. This solves
(A^H A + lambda I) x = A^H y by conjugate gradients.
"""

import argparse
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import argand as ag
from argand import picture
from argand.cli import _phantom, _scan
from argand.cli._progress import progress_bar
from argand.linalg import cg

# The maps have a root-sum-of-squares of 1, so A has a norm of at most 1 whatever the data's scale.
LAMBDA = 0.01
TOLERANCE = 1e-6

Report = Callable[[int, float], None]  # Is told each iteration's number and relative residual.


def to_kspace(views: ag.Tensor) -> ag.Tensor:
    return ag.fft.fftn(views, axes=tuple(range(1, views.ndim)), norm="ortho", centered=True)


def to_views(kspace: ag.Tensor) -> ag.Tensor:
    return ag.fft.ifftn(kspace, axes=tuple(range(1, kspace.ndim)), norm="ortho", centered=True)


def root_sum_of_squares(views: ag.Tensor) -> ag.Tensor:
    return ag.sqrt(ag.sum(ag.abs2(views), axis=0))


@ag.fuse
def estimate_maps(kspace: ag.Tensor, radii: list[int]) -> ag.Tensor:
    """The centre of k-space gives blurred views, which differ only by the coils' sensitivities."""
    for axis, radius in enumerate(radii, start=1):
        offset = ag.arange(kspace.shape[axis], dtype=ag.float32) - kspace.shape[axis] // 2
        taper = ag.cos(offset * (math.pi / 2 / (radius + 1))) * (ag.abs(offset) <= radius)
        kspace = kspace * ag.reshape(taper, (-1, *[1] * (len(radii) - axis)))
    views = to_views(kspace)
    total = root_sum_of_squares(views)
    return ag.where(total > 1e-15, views / total, 1 / math.sqrt(views.shape[0]))


@ag.fuse
def reconstruct(kspace: ag.Tensor, mask: ag.Tensor, maps: ag.Tensor, report: Report) -> ag.Tensor:
    def adjoint(y: ag.Tensor) -> ag.Tensor:
        return ag.sum(ag.multiply_conj(to_views(y), maps), axis=0)

    def normal(x: ag.Tensor) -> ag.Tensor:
        return adjoint(mask * to_kspace(maps * x)) + LAMBDA * x

    return cg(normal, adjoint(kspace), rtol=TOLERANCE, callback=report)


def draw(path: Path, zero_filled: ag.Tensor, image: ag.Tensor) -> None:
    if image.ndim == 3:
        thinnest = image.shape.index(min(image.shape))
        middle = (*[slice(None)] * thinnest, image.shape[thinnest] // 2)
        zero_filled, image = zero_filled[middle], image[middle]
    panels = [picture.render(zero_filled), picture.render(image), picture.render(image, "domain")]
    labels = ["zero-filled", "magnitude", "phase"]
    picture.save_png(path, picture.montage(panels, columns=3, labels=labels))


def run(arguments: argparse.Namespace) -> None:
    if arguments.kspace is None:
        truth, coil_maps, sampling = _phantom.simulate()
        scan = _scan.prepare("phantom", sampling * to_kspace(coil_maps * truth))
    else:
        truth, scan = None, _scan.load(arguments.kspace)
    print(scan, flush=True)
    folder: Path = arguments.output
    folder.mkdir(parents=True, exist_ok=True)

    residuals: list[float] = []
    with progress_bar(desc="Conjugate gradients", unit=" iterations") as advance:

        def report(_iteration: int, residual: float) -> None:
            residuals.append(residual)
            advance(1, residual=f"{residual:.0e}")

        start = time.perf_counter()
        maps = estimate_maps(scan.kspace, scan.radii)
        solution = reconstruct(scan.kspace, scan.mask, maps, report)
        seconds = time.perf_counter() - start
    print(f"Converged in {len(residuals)} iterations and {seconds:.3f} s")

    image = scan.in_original_units(solution)
    zero_filled = root_sum_of_squares(to_views(scan.kspace))
    if truth is not None:
        before, after = (_phantom.error(x, truth) for x in (zero_filled * scan.scale, image))
        print(f"Error against the truth: {after:.1%} (zero-filled {before:.1%})")

    tensors = {"image": image, "maps": maps, "mask": scan.mask}
    ag.save(folder / "recon.safetensors", tensors, metadata={"lambda": str(LAMBDA)})
    draw(folder / "recon.png", zero_filled, solution)
    print(f"Wrote {folder / 'recon.safetensors'} and {folder / 'recon.png'}")


def add_parser(subparsers: Any) -> None:
    summary = "reconstruct an MRI scan, or a simulated one, by CG-SENSE"
    parser = subparsers.add_parser("demo", help=summary, description=summary)
    parser.add_argument(
        "kspace",
        nargs="?",
        type=Path,
        metavar="KSPACE",
        help="centred 2-D or 3-D k-space with zeros where it is not sampled: .npy or .safetensors"
        " with the coils first, or BART's .cfl",
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("out"), metavar="DIR", help="default: out"
    )
    parser.set_defaults(run=run)
