"""A complex network that models a radio power amplifier, beside the usual memory polynomial.

    python examples/power_amplifier.py [folder] [--epochs 100] [-o amplifier.png]

The folder holds {train,test}_{input,output}.csv with columns I and Q, as OpenDPD's data sets do.
Without one, an amplifier is simulated. The picture needs Matplotlib.
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tqdm import trange

import argand as ag
from argand import Tensor, nn

PAST, FUTURE = 20, 8  # Measurements are aligned at the main tap, so some come before it.
TAPS = PAST + 1 + FUTURE
ORDER = 7
BATCH = 256


def read(path: Path) -> Tensor:
    parts = np.loadtxt(path, "float32", delimiter=",", skiprows=1)
    return ag.view_as_complex(ag.asarray(parts, copy=True))


def simulate(count: int) -> tuple[Tensor, Tensor]:
    """Band-limited noise through a filter, a saturating stage and another filter."""
    frequency = ag.fft.fftfreq(count)

    def echo(x: Tensor, strength: complex) -> Tensor:
        return x + strength * ag.roll(x, 1)

    x = ag.fft.ifft(ag.random.standard_normal(count, "complex128") * (abs(frequency) < 0.125))
    x = 0.35 * x / ag.std(x)
    drive = echo(x, 0.3j)
    y = echo(drive * ag.cis(0.6 * ag.abs2(drive)) / ag.sqrt(1 + ag.abs2(drive)), -0.2)
    y += 5e-4 * ag.random.standard_normal(count, "complex128")
    return x.astype("complex64"), y.astype("complex64")


def windows(x: Tensor) -> Tensor:
    """Each sample among its neighbours."""
    return ag.pad(x, (PAST, FUTURE))[ag.arange(len(x))[:, None] + ag.arange(TAPS)]


def monomials(taps: Tensor) -> Tensor:
    taps = taps.astype("complex128")
    return ag.concat([taps * abs(taps) ** power for power in range(ORDER)], axis=1)


class Amplifier(nn.Module):
    """With no complex bias it commutes with the carrier's phase, as an amplifier does."""

    def __init__(self, width: int = 48) -> None:
        super().__init__()

        def mix(inputs: int, outputs: int) -> nn.Module:
            return nn.Linear(inputs, outputs, bias=False, dtype="complex64")

        self.linear = mix(TAPS, 1)
        self.distortion = nn.Sequential(
            mix(TAPS, width),
            nn.ModReLU(width, -0.1),
            mix(width, width),
            nn.ModReLU(width, -0.02),
            mix(width, 1),
        )

    def forward(self, taps: Tensor) -> Tensor:
        return (self.linear(taps) + self.distortion(taps))[:, 0]


def train(taps: Tensor, y: Tensor, epochs: int) -> Amplifier:
    model = Amplifier()
    optimizer = ag.optim.Adam(model.parameters(), 5e-3)
    schedule = ag.optim.lr_scheduler.CosineAnnealingLR(optimizer, epochs)
    for _ in (progress := trange(epochs, unit="epoch")):
        order = ag.random.permutation(len(y))
        for first in range(0, len(y), BATCH):
            picks = order[first : first + BATCH]
            optimizer.zero_grad()
            loss = nn.functional.mse_loss(model(taps[picks]), y[picks])
            loss.backward()
            optimizer.step()
        schedule.step()
        progress.set_postfix(loss=loss.item(), refresh=False)
    return model.requires_grad_(False)


def decibels(power: Tensor) -> Tensor:
    return 10 * ag.log10(power)


def spectrum(x: Tensor, bins: int = 128) -> Tensor:
    frames = x[: len(x) // bins * bins].reshape(-1, bins) * ag.sin(ag.linspace(0, ag.pi, bins)) ** 2
    return ag.fft.fftshift(ag.abs2(ag.fft.fft(frames)).mean(axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--epochs", type=int, default=100)
    parser.add_argument("-o", "--output", type=Path, default="amplifier.png")
    options = parser.parse_args()
    ag.random.seed(0)
    (x, y), (x_test, y_test) = (
        [read(options.folder / f"{split}_{end}.csv") for end in ("input", "output")]
        if options.folder
        else simulate(count)
        for split, count in [("train", 20_000), ("test", 8000)]
    )
    taps, taps_test = windows(x), windows(x_test)
    coefficients = ag.linalg.lstsq(monomials(taps), y.astype("complex128"))[0]
    predictions = {
        "Memory polynomial": monomials(taps_test) @ coefficients,
        "Complex network": train(taps, y, options.epochs)(taps_test),
    }

    figure = Figure(layout="constrained")
    axes = figure.subplots()
    frequency, peak = ag.linspace(-0.5, 0.5, 128, endpoint=False), spectrum(y_test).max()
    axes.plot(frequency, decibels(spectrum(y_test) / peak), "k", label="Amplifier's output")
    for name, prediction in predictions.items():
        error = prediction - y_test
        nmse = decibels(ag.abs2(error).sum() / ag.abs2(y_test).sum())
        print(f"{name}: test error (NMSE) {nmse:.1f} dB")
        axes.plot(frequency, decibels(spectrum(error) / peak), label=f"{name}'s error")
    axes.set(xlabel="Frequency / sample rate", ylabel="Power (dB)")
    axes.legend()
    figure.savefig(options.output)
    print(f"Wrote {options.output}")


if __name__ == "__main__":
    main()
