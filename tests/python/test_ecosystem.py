"""Other libraries take tensors: SciPy, opt_einsum, einops, matplotlib, notebooks and workers."""

import io
import multiprocessing
import operator
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import argand as ag
from argand import cli


def random(*shape):
    parts = np.random.default_rng(0).standard_normal((2, *shape))
    return parts[0] + 1j * parts[1]


def assert_tensor_close(actual, expected):
    assert isinstance(actual, ag.Tensor)
    np.testing.assert_allclose(actual.detach(), expected, rtol=1e-10, atol=1e-12, strict=True)


def run_python(program, **environment):
    command = [sys.executable, "-c", program]
    run = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


def test_importing_argand_imports_no_optional_package():
    heavy = {"torch", "jax", "scipy", "mpi4py", "PIL", "h5py", "matplotlib"}
    run_python(f"import sys, argand; assert not (found := {heavy} & set(sys.modules)), found")


# SciPy reads its variable once, on import.
SIGNAL = """
import numpy as np, scipy.fft, argand as ag
from scipy import signal

failures = []
for dtype in ["float64", "complex128", "float32", "complex64"]:
    parts = np.random.default_rng(0).standard_normal((2, 4, 64))
    x = (parts[0] + 1j * parts[1] if "complex" in dtype else parts[0]).astype(dtype)
    for call in [
        "scipy.fft.ifft2(scipy.fft.fftshift(x))",
        "scipy.fft.dct(x)",
        "signal.fftconvolve(x, x[:2, :9], mode='same')",
        "signal.oaconvolve(x[0], x[1, :5])",
        "signal.convolve(x[0], x[1], method='fft')",
        "signal.correlate(x[0], x[1])",
        "signal.hilbert(xp.real(x))",
        "signal.envelope(x[0])",
        "signal.resample(x, 40, axis=1)",
        "signal.resample_poly(x, 3, 2, axis=1)",
        "signal.detrend(x)",
        "signal.lfilter(xp.asarray([1.0, 0.5]), xp.asarray([1.0, -0.3]), x)",
        "signal.sosfilt(xp.asarray([[1.0, 0.5, 0.2, 1.0, -0.3, 0.1]]), x)",
        "signal.freqz(x[0], worN=32)[1]",
        "signal.firwin(9, xp.asarray([0.3]))",
        "signal.windows.hann(16, xp=xp)",
    ]:
        expected = eval(call, globals(), {"xp": np})
        try:
            actual = eval(call, globals(), {"xp": ag, "x": ag.asarray(x, copy=True)})
            assert isinstance(actual, ag.Tensor), type(actual)
            tolerance = 50 * np.finfo(dtype).eps * np.max(np.abs(expected))
            np.testing.assert_allclose(np.asarray(actual), expected, 0, tolerance, strict=True)
        except Exception as error:
            failures.append(f"{call} for {dtype}: {error!r}")
assert not failures, "\\n".join(failures)
"""


def test_scipy_signal_in_array_api_mode():
    run_python(SIGNAL, SCIPY_ARRAY_API="1")


@pytest.mark.parametrize("formula", ["ab,bc,cd->da", "ab,ab,bc->c", "aa,ab,cb->"])
def test_opt_einsum(formula):
    opt_einsum = pytest.importorskip("opt_einsum")
    x = random(3, 4, 4)
    assert_tensor_close(opt_einsum.contract(formula, *ag.asarray(x)), np.einsum(formula, *x))

    def gradient(contract):
        return ag.grad(lambda z: ag.sum(ag.abs2(contract(formula, *z))))(x)

    assert_tensor_close(gradient(opt_einsum.contract), np.asarray(gradient(ag.einsum)))


def test_einops():
    einops = pytest.importorskip("einops.array_api")
    x = random(2, 4, 6)
    z = ag.asarray(x, copy=True).requires_grad_()
    for call in [
        lambda x: einops.rearrange(x, "b h (w two) -> (b two) w h", two=2),
        lambda x: einops.rearrange([x, x], "n b h w -> b h (n w)"),
        lambda x: einops.reduce(x, "b (h two) w -> b h", "mean", two=2),
        lambda x: einops.repeat(x, "b h w -> b h n w", n=3),
        lambda x: einops.unpack(*einops.pack([x, x[:, 0]], "b * w"), "b * w")[1],
    ]:
        assert_tensor_close(call(z), call(x))
        assert call(z).requires_grad


def test_matplotlib_draws_what_it_would_of_arrays():
    figure = pytest.importorskip("matplotlib.figure")

    def drawing(z):
        page = figure.Figure(figsize=(3, 2), dpi=40)
        axes = page.subplots(2, 3, subplot_kw={"xticks": [], "yticks": []}).flat
        axes[0].plot(z[0].real, z[:2].imag.T)
        axes[1].imshow(abs(z), vmax=abs(z).max())
        axes[2].scatter(z[0].real, z[0].imag, c=abs(z[0]))
        axes[3].hist(z[1].real)
        axes[4].contourf(z.real)
        axes[5].pcolormesh(z.imag)
        page.savefig(pixels := io.BytesIO(), format="raw")
        return pixels.getvalue()

    x = random(6, 8)
    assert drawing(ag.asarray(x, copy=True).requires_grad_()) == drawing(x)


def test_show_gives_a_notebook_the_picture_of_the_command_line(tmp_path):
    z = ag.asarray([[2, 1j], [-2, 0]]).requires_grad_()
    shown = Image.open(io.BytesIO(ag.show(z)._repr_png_()))
    assert shown.size == (256, 256)
    pixels = np.asarray(shown)[::128, ::128]
    colours = [[[255, 0, 0], [64, 128, 0]], [[0, 255, 255], [0, 0, 0]]]
    np.testing.assert_allclose(pixels, colours, atol=4)

    ag.save(tmp_path / "z.npy", z)
    cli.main(["show", f"{tmp_path}/z.npy", "--mode", "domain", "-o", f"{tmp_path}/z.png"])
    assert np.array_equal(Image.open(tmp_path / "z.png"), pixels)
    assert np.asarray(ag.show([[1, -2]]))[0, ::128].tolist() == [128, 255]
    assert ag.show(ag.ones((300, 7)), "phase").size == (7, 300)


@pytest.mark.filterwarnings("ignore:.*fork.*")
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_tensors_cross_to_worker_processes(method):
    large = ag.asarray(random(8, 128, 128), copy=True)
    spectrum = ag.fft.fft2(large)  # The pool's threads now exist, and a fork leaves them behind.
    every_dtype = [ag.ones((2, 3), dtype).T for dtype in ag.dtypes]
    with ag.fuse():
        queued = large * 2
        with multiprocessing.get_context(method).Pool(1) as pool:
            transformed = pool.map_async(ag.fft.fft2, [large, queued]).get(120)
            flipped = pool.map_async(ag.matrix_transpose, every_dtype).get(120)
            dtypes = pool.map_async(ag.result_type, ag.dtypes).get(120)
    assert ag.array_equal(transformed[0], spectrum) and ag.array_equal(transformed[1], 2 * spectrum)
    assert [(x.dtype, x.tolist()) for x in flipped] == [(d, [[1] * 3] * 2) for d in dtypes]
    assert dtypes == list(ag.dtypes) and all(x.is_writable() for x in flipped)


def test_the_names_of_the_porting_page_exist():
    page = (Path(__file__).parents[2] / "docs" / "porting.md").read_text()
    names = re.findall(r"`((?:ag|x)\.[\w.]+)", "".join(re.findall(r"(?m)^\| (`[^|]*)", page)))
    assert len(names) > 30
    for name in names:
        operator.attrgetter(name)(SimpleNamespace(ag=ag, x=ag.Tensor))
