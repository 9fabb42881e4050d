"""Radial MRI: a simulated multi-coil scan with too few spokes, reconstructed in two ways.

Gridding is one weighted adjoint NUFFT, and leaves streaks. CG-SENSE solves the least-squares
problem with the Toeplitz normal operator. Writes a picture of the truth and of both.
"""

import argparse
import math

from tqdm import tqdm

import argand as ag
from argand import picture

# Each ellipse of the phantom has the value that it adds, its centre and its two half-axes.
ELLIPSES = [
    (1.0, 0j, 0.69, 0.9),
    (-0.5, 0.02j, 0.63, 0.83),
    (-0.35, 0.24 + 0j, 0.11, 0.3),
    (-0.35, -0.24 + 0j, 0.15, 0.38),
    (0.3, -0.42j, 0.2, 0.2),
    (0.6j, 0.55j, 0.06, 0.06),
]
GOLDEN_ANGLE = math.pi * (math.sqrt(5) - 1) / 2


def simulate(size, coils):
    """A head, and the sensitivities of a ring of coils around it."""
    offset = ag.astype(ag.arange(size) - size // 2, ag.float32) * (2 / size)
    z = offset + 1j * offset[:, None]
    head = ag.zeros_like(z)
    for value, centre, width, height in ELLIPSES:
        head[ag.hypot((z - centre).real / width, (z - centre).imag / height) <= 1] += value
    loops = ag.astype(1.5 * ag.cis(ag.arange(coils) * (math.tau / coils)), z.dtype)
    fields = 1 / ag.square(z - loops[:, None, None])
    return head, fields / ag.sqrt(ag.sum(ag.abs2(fields), axis=0))


def trajectory(size, spokes):
    """Golden-angle spokes, and the share of k-space that each of their samples stands for."""
    radius = (ag.arange(2 * size) + 0.5 - size) * (math.pi / size)
    k = ag.ravel(ag.cis(GOLDEN_ANGLE * ag.arange(spokes))[:, None] * radius)
    return ag.view_as_real(k), ag.astype(ag.abs(k) / (4 * size * spokes), ag.float32)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=320)
    parser.add_argument("--coils", type=int, default=12)
    parser.add_argument("--spokes", type=int, default=96)
    parser.add_argument("--iterations", type=int, default=30)
    parser.add_argument("-o", "--output", default="radial_mri.png")
    options = parser.parse_args()

    truth, maps = simulate(options.size, options.coils)
    points, density = trajectory(options.size, options.spokes)
    plan = ag.fft.NufftPlan(points, truth.shape, eps=1e-4)
    kspace = plan.forward(maps * truth)
    noise = ag.random.default_rng(0).normal(0, 0.002 * options.size, (*kspace.shape, 2))
    kspace += ag.view_as_complex(noise)

    def combine(views):
        return ag.sum(ag.multiply_conj(views, maps), axis=0)

    gridded = combine(plan.adjoint(density * kspace))
    normal = plan.normal(density)
    with tqdm(total=options.iterations, desc="CG-SENSE") as progress:
        solved = ag.linalg.cg(
            lambda image: combine(normal(maps * image)) + 1e-3 * image,
            gridded,
            maxiter=options.iterations,
            callback=lambda *_: progress.update(),
            check=False,
        )

    images = {"gridding": gridded, "CG-SENSE": solved}
    for name, image in images.items():
        error = float(ag.linalg.vector_norm(image - truth) / ag.linalg.vector_norm(truth))
        print(f"{name}: an error of {error:.1%}")
    panels = [picture.render(image, peak=1) for image in (truth, *images.values())]
    picture.save_png(options.output, picture.montage(panels, columns=3, labels=["truth", *images]))


if __name__ == "__main__":
    main()
