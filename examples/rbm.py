"""The ground state of a transverse-field Ising ring, by variational Monte Carlo.

The wave function is a restricted Boltzmann machine with complex weights (Carleo and Troyer, 2017),
and it learns by stochastic reconfiguration: gradient descent in the metric of the states.

    python examples/rbm.py [--sites 20] [--steps 200] [-o rbm.png]

The picture needs Matplotlib.
"""

import argparse
from pathlib import Path

from matplotlib.figure import Figure
from tqdm import trange

import argand as ag
from argand import Tensor

CHAINS = 1024
RATE = 0.05
DIAGONAL_SHIFT = 0.01

rng = ag.random.default_rng(0)


def log_psi(angles: Tensor) -> Tensor:
    """The log of the amplitude, from the hidden units' inputs `spins @ weights`."""
    return ag.sum(ag.log_cosh(angles), axis=-1)


@ag.fuse
def sweep(weights: Tensor, spins: Tensor) -> None:
    """Offers each spin of each chain a flip, which moves the chains toward |psi|^2."""
    angles = spins @ weights
    for site, row in enumerate(weights):
        flipped = angles - 2 * spins[:, site, None] * row
        chance = ag.sigmoid(2 * ag.real(log_psi(flipped) - log_psi(angles)))
        accepted = rng.random(CHAINS, ag.float32) < chance
        angles = ag.where(accepted[:, None], flipped, angles)
        spins[:, site] = ag.where(accepted, -spins[:, site], spins[:, site])


@ag.fuse
def local_energies(weights: Tensor, spins: Tensor) -> Tensor:
    """(H psi)(s) / psi(s) for each chain, where H = -sum(Z_i Z_i+1) - sum(X_i)."""
    angles = (spins @ weights)[:, None, :]
    ratios = ag.exp(log_psi(angles - 2 * spins[:, :, None] * weights) - log_psi(angles))
    return -ag.sum(spins * ag.roll(spins, 1, axis=1) + ratios, axis=1)


@ag.fuse
def natural_gradient(weights: Tensor, spins: Tensor, energies: Tensor) -> Tensor:
    """The energy's gradient, divided by the covariance of the derivatives of log psi."""
    slopes = ag.reshape(spins[:, :, None] * ag.tanh(spins @ weights)[:, None, :], (CHAINS, -1))
    slopes = slopes - ag.mean(slopes, axis=0)
    metric = slopes.mH @ slopes / CHAINS + DIAGONAL_SHIFT * ag.eye(weights.size, dtype=ag.float32)
    force = slopes.mH @ (energies - ag.mean(energies)) / CHAINS
    return ag.reshape(ag.linalg.solve(metric, force), weights.shape)


def exact_energy(sites: int) -> float:
    """The ring maps to free fermions."""
    return float(-2 / ag.sin(ag.asarray(ag.pi / (2 * sites))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sites", type=int, default=20)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("-o", "--output", type=Path, default=Path("rbm.png"))
    options = parser.parse_args()

    weights = 0.03 * rng.standard_normal((options.sites, options.sites), ag.complex64)
    spins = ag.sign(rng.standard_normal((CHAINS, options.sites), ag.float32))
    history = []
    for _ in (progress := trange(options.steps, desc="Stochastic reconfiguration")):
        sweep(weights, spins)
        energies = local_energies(weights, spins)
        weights -= RATE * natural_gradient(weights, spins, energies)
        history.append(float(ag.mean(energies.real)))
        progress.set_postfix(energy=f"{history[-1]:.4f}", refresh=False)

    # The chains are independent, so the spread of their means gives an honest error.
    measured = []
    for _ in range(32):
        sweep(weights, spins)
        measured.append(local_energies(weights, spins).real)
    means = ag.mean(ag.stack(measured), axis=0)
    energy, exact = float(ag.mean(means)), exact_energy(options.sites)
    print(f"Energy {energy:.5f} +- {float(ag.std(means)) / CHAINS**0.5:.5f}")
    print(f"Exact  {exact:.5f}, a difference of {abs(energy / exact - 1):.4%}")

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    curve, filters = figure.subplots(1, 2)
    curve.semilogy([abs(value / exact - 1) for value in history])
    curve.set(xlabel="step", ylabel="relative error of the energy")
    figure.colorbar(filters.imshow(ag.abs(weights).T.tolist()), label="modulus of the weight")
    filters.set(xlabel="site", ylabel="hidden unit", xticks=[], yticks=[])
    figure.savefig(options.output)


if __name__ == "__main__":
    main()
