"""`argand demo`, checked against NumPy in double precision."""

import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from safetensors import safe_open
from safetensors.numpy import save_file

from argand.cli import main


def centred(transform, views):
    axes = tuple(range(1, views.ndim))
    shifted = np.fft.ifftshift(views.astype(np.complex128), axes)
    return np.fft.fftshift(transform(shifted, axes=axes, norm="ortho"), axes)


def make_scan(coils=4, size=(40, 36)):
    """A blob with a sharp edge, and its k-space: every other line, and a centre."""
    grid = np.meshgrid(*(np.linspace(-1, 1, n) for n in size), indexing="ij")
    truth = (sum(axis**2 for axis in grid) < 0.6) * (1 + 0.3 * grid[0])
    wires = 1.5 * np.exp(2j * np.pi * np.arange(coils) / coils)
    maps = np.stack([1 / (grid[-1] + 1j * grid[-2] - wire) for wire in wires])
    maps /= np.linalg.norm(maps, axis=0)
    line = np.arange(size[-1]) - size[-1] // 2
    mask = (line % 2 == 0) | (abs(line) <= 5)
    return truth, (centred(np.fft.fftn, maps * truth) * mask).astype(np.complex64)


def write_cfl(path, array):
    path.with_suffix(".hdr").write_text(f"# Dimensions\n{' '.join(map(str, array.shape))}\n")
    path.write_bytes(array.astype("<c8").tobytes(order="F"))
    return path


def write_npy(folder, array):
    np.save(folder / "scan.npy", array)
    return folder / "scan.npy"


def check_solution(path, kspace, folder):
    """Runs the demo on the file that holds `kspace`, and returns its image."""
    assert main(["demo", str(path), "-o", str(folder)]) == 0
    with safe_open(folder / "recon.safetensors", "numpy") as file:
        image, maps, mask = (file.get_tensor(name) for name in ("image", "maps", "mask"))
        regularization = float(file.metadata()["lambda"])
    assert image.dtype == maps.dtype == np.complex64
    assert (image.shape, maps.shape) == (kspace.shape[1:], kspace.shape)
    np.testing.assert_array_equal(mask, np.any(kspace != 0, axis=0))
    np.testing.assert_allclose(np.linalg.norm(maps, axis=0), 1, atol=1e-5)

    def adjoint(y):
        return np.sum(maps.conj() * centred(np.fft.ifftn, y), axis=0)

    image = image.astype(np.complex128)
    normal = adjoint(mask * centred(np.fft.fftn, maps * image)) + regularization * image
    assert np.linalg.norm(normal - adjoint(kspace)) < 3e-6 * np.linalg.norm(adjoint(kspace))
    with Image.open(folder / "recon.png") as picture:
        assert picture.width > 3 * min(image.shape)
    return image


def relative_error(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def zero_filled(kspace):
    return np.linalg.norm(centred(np.fft.ifftn, kspace), axis=0)


@pytest.mark.parametrize("size", [(40, 36), (37, 41), (12, 21, 30), (1, 40, 36)])
def test_recovers_what_zero_filling_misses(size, tmp_path):
    truth, kspace = make_scan(6, size[1:] if size[0] == 1 else size)
    truth, kspace = truth.reshape(size), kspace.reshape(6, *size)
    image = check_solution(write_npy(tmp_path, kspace), kspace, tmp_path)
    assert relative_error(abs(image), truth) < 0.4 * relative_error(zero_filled(kspace), truth)


@pytest.mark.parametrize("scale", [1e-30, 1e-20, 1e20, 1e30])
def test_scale_does_not_matter(scale, tmp_path):
    _, kspace = make_scan()
    expected = check_solution(write_npy(tmp_path, kspace), kspace, tmp_path)
    kspace = kspace * np.float32(scale)
    image = check_solution(write_npy(tmp_path, kspace), kspace, tmp_path)
    assert relative_error(image / scale, expected) < 1e-4


@pytest.mark.parametrize("dtype, order", [(">c8", "C"), ("<c16", "F"), (">c16", "C")])
def test_npy_layouts(dtype, order, tmp_path):
    _, kspace = make_scan()
    check_solution(write_npy(tmp_path, kspace.astype(dtype, order=order)), kspace, tmp_path)


@pytest.mark.parametrize(
    "coils, size, dimensions",
    [
        (4, (40, 36), (40, 36, 1, 4)),
        (4, (40, 36), (1, 40, 36, 4, 1, 1)),
        (4, (40, 36), (40, 1, 36, 4)),
        (4, (8, 20, 24), (8, 20, 24, 4)),
        (1, (40, 36), (40, 36, 1, 1)),
        (1, (8, 20, 24), (8, 20, 24)),
    ],
)
def test_bart_files(coils, size, dimensions, tmp_path):
    _, kspace = make_scan(coils, size)
    path = write_cfl(tmp_path / "scan.cfl", np.moveaxis(kspace, 0, -1).reshape(dimensions))
    check_solution(path, kspace, tmp_path)


def test_a_bart_file_named_without_its_suffix(tmp_path):
    _, kspace = make_scan()
    write_cfl(tmp_path / "scan.cfl", np.moveaxis(kspace, 0, -1)[None])
    check_solution(tmp_path / "scan", kspace, tmp_path)


@pytest.mark.parametrize("name, others", [("y", {}), ("kspace", {"a": np.ones(3)})])
def test_safetensors(name, others, tmp_path):
    _, kspace = make_scan()
    save_file({name: np.ascontiguousarray(kspace), **others}, tmp_path / "scan.safetensors")
    check_solution(tmp_path / "scan.safetensors", kspace, tmp_path)


def test_a_dead_coil_and_views_that_vanish(tmp_path):
    kspace = np.zeros((2, 16, 16), np.complex64)
    kspace[0] = 1
    check_solution(write_npy(tmp_path, kspace), kspace, tmp_path)


def test_brain(shared_data, tmp_path):
    path = shared_data / "mri" / "cartesian_ksp.npy"
    kspace = np.load(path)
    image = check_solution(path, kspace, tmp_path)
    assert relative_error(abs(image), zero_filled(kspace)) < 0.3


def test_phantom_from_the_command_line(tmp_path):
    command = [sys.executable, "-m", "argand", "demo"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    after, before = map(float, re.search(r"truth: (.+)% \(zero-filled (.+)%", run.stdout).groups())
    assert after < before / 3
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "recon.png",
        "recon.safetensors",
    ]


def check_refusal(path, reason, capsys):
    assert main(["demo", str(path), "-o", str(path.parent / "out")]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert path.name in line and reason in line
    assert not list(path.parent.glob("out/*"))


def with_value(kspace, index, value):
    kspace[index] = value
    return kspace


@pytest.mark.parametrize(
    "spoil, reason",
    [
        (lambda k: k[0], "shape"),
        (lambda k: k[0, 0, 0], "shape"),
        (lambda k: k[None, None], "shape"),
        (lambda k: k[:0], "shape"),
        (lambda k: k.real, "complex"),
        (lambda k: with_value(k, (1, 2, 3), np.nan), "NaN"),
        (lambda k: with_value(k, (1, 2, 3), complex(0, np.inf)), "infinity"),
        (np.zeros_like, "all zero"),
        (lambda k: with_value(k, np.s_[..., 1::2], 0), "centre"),
        (lambda k: np.fft.fftshift(k, (1, 2)), "centre"),
        (lambda k: np.moveaxis(k * np.tri(40, 36, dtype=bool), 0, -1), "are they first"),
        (lambda k: k.astype(np.complex128) * 1e200, "does not fit"),
    ],
)
def test_bad_arrays_get_one_line(spoil, reason, tmp_path, capsys):
    check_refusal(write_npy(tmp_path, spoil(make_scan()[1])), reason, capsys)


def test_bad_files_get_one_line(tmp_path, capsys):
    check_refusal(tmp_path / "absent.npy", "No such file", capsys)
    check_refusal(write_cfl(tmp_path / "line.cfl", np.ones((9, 1, 1, 4))), "dimension 3", capsys)
    check_refusal(write_cfl(tmp_path / "film.cfl", np.ones((9, 9, 1, 4, 2))), "beyond", capsys)
    save_file({"a": np.ones(2), "b": np.ones(2)}, tmp_path / "two.safetensors")
    check_refusal(tmp_path / "two.safetensors", "'kspace'", capsys)
