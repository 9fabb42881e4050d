"""Small runs of the examples, judged by what they print and draw."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs an example as a script, and gives its text and its picture in grey."""

    def run(name, *arguments):
        path = tmp_path / "picture.png"
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments), "-o", str(path)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        with Image.open(path) as image:
            return capsys.readouterr().out, np.asarray(image.convert("L"), float)

    return run


def spokes(picture, x, y, radius):
    """The strongest harmonic around a circle, and its share of the variation there."""
    circle = complex(x, y) + radius * np.exp(2j * np.pi * np.arange(512) / 512)
    values = picture[np.rint(circle.imag).astype(int), np.rint(circle.real).astype(int)]
    power = abs(np.fft.rfft(values - values.mean())) ** 2
    return power.argmax(), power.max() / power.sum()


def test_ptychography_recovers_a_simulated_star(run):
    text, picture = run("ptychography.py", "--epochs", 10)
    assert float(re.search(r"Misfit (\S+)%", text)[1]) < 1
    count, share = spokes(picture, 54, 70, 35)
    assert count == 12
    assert share > 0.7


def test_ptychography_recovers_the_measured_star(run, shared_data):
    scan = shared_data / "ptychography" / "siemens-star-small.npz.bz2"
    text, picture = run("ptychography.py", scan, "--epochs", 6)
    assert float(re.search(r"Misfit (\S+)%", text)[1]) < 3
    count, share = spokes(picture, 163, 199, 90)
    assert count == 30
    assert share > 0.4


def test_the_rbm_reaches_a_published_energy(run):
    pytest.importorskip("matplotlib")
    text, picture = run("rbm.py", "--sites", 10, "--steps", 120)
    published = -12.784906442999  # From VarBench.
    assert float(re.search(r"Energy (\S+)", text)[1]) == pytest.approx(published, rel=1e-3)
    assert float(re.search(r"Exact +(\S+),", text)[1]) == pytest.approx(published, abs=1e-5)
    assert picture.std() > 0


def amplifier_errors(run, *arguments):
    pytest.importorskip("matplotlib")
    text, picture = run("power_amplifier.py", *arguments)
    assert picture.std() > 0
    return map(float, re.findall(r"(\S+) dB", text))


def test_the_network_beats_the_polynomial_on_a_simulated_amplifier(run):
    polynomial, network = amplifier_errors(run, "--epochs", 20)
    assert network < polynomial < -25


def test_the_network_models_the_measured_amplifier(run, shared_data):
    polynomial, network = amplifier_errors(run, shared_data / "radio", "--epochs", 10)
    assert polynomial < -34.5
    assert network < -31
