"""Each command as a whole process, beside the shortest script that does the same."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from harness import Group

commands = Group("Commands, as whole processes", mean=1, worst=0.9, peers=("script",))

SHAPES = [(6, 8), (700, 900), (3000, 4000)]
SYNC = "\nimport os; os.fsync(os.open({!r}, os.O_RDONLY))"  # Argand's saves are durable.


def process(lib, line, script):
    """What to time. Its result is the folder, in which `stdout` holds what was printed."""
    arguments = ["-m", "argand", *line.split()] if lib.name == "argand" else ["-c", script]

    def run():
        with open(lib.folder / "stdout", "w") as out:
            done = subprocess.run(
                [sys.executable, *arguments], cwd=lib.folder, stdout=out, stderr=subprocess.PIPE
            )
        if done.returncode:
            raise RuntimeError(done.stderr.decode())
        return np.array(str(lib.folder))

    return run


def write(path, values):
    if path.suffix == ".npy":
        np.save(path, values)
    elif path.suffix == ".h5":
        import h5py

        with h5py.File(path, "w") as file:
            file["data"] = values
    else:
        from safetensors.numpy import save_file

        save_file({"data": values}, path)


def random(lib, shape, dtype="complex64"):
    return lib.to_numpy(lib.random(shape, dtype))


def printed(columns):
    """Some of the numbers in the line about the tensor."""

    def numbers(folder):
        lines = Path(str(folder), "stdout").read_text().splitlines()
        words = next(line for line in lines if line.startswith("data")).split()
        return np.array([float(word.strip("()[],")) for word in words[columns]])

    return numbers


def saved(folder):
    from safetensors.numpy import load_file

    (path,) = Path(str(folder)).glob("out.*")
    return np.load(path) if path.suffix == ".npy" else load_file(path)


@commands.case(shape=SHAPES, compare=printed(slice(2, 4)))
def info(lib, shape):
    write(lib.folder / "a.safetensors", random(lib, shape))
    script = """
from safetensors import safe_open
file = safe_open("a.safetensors", "numpy")
for name in file.keys():
    print(name, file.get_slice(name).get_dtype(), file.get_slice(name).get_shape())"""
    return process(lib, "info a.safetensors", script)


@commands.case(shape=SHAPES, compare=printed(slice(-6, None)), tolerance=1e-4)
def info_stats(lib, shape):
    write(lib.folder / "a.npy", random(lib, shape))
    script = """
import numpy as np
m = abs(np.load("a.npy"))
rms = (m * m).mean() ** 0.5
print("data", m.min(), m.max(), m.mean(), rms, np.isnan(m).sum(), np.isinf(m).sum())"""
    return process(lib, "info a.npy --stats", script)


@commands.case(shape=SHAPES, compare=saved)
def convert_dtype(lib, shape):
    write(lib.folder / "a.safetensors", random(lib, shape, "float32"))
    script = """
from safetensors.numpy import load_file, save_file
save_file({k: v.astype("f2") for k, v in load_file("a.safetensors").items()}, "out.safetensors")"""
    line = "convert a.safetensors out.safetensors --dtype float16"
    return process(lib, line, script + SYNC.format("out.safetensors"))


@commands.case(shape=SHAPES, compare=saved)
def convert_hdf5(lib, shape):
    write(lib.folder / "a.h5", random(lib, shape))
    script = """
import h5py, numpy as np
np.save("out.npy", h5py.File("a.h5")["data"][()])"""
    return process(lib, "convert a.h5 out.npy", script + SYNC.format("out.npy"))


@commands.case(shape=SHAPES, compare=printed(slice(1, 3)), tolerance=1e-2)
def diff(lib, shape):
    values = random(lib, shape)
    write(lib.folder / "a.npy", values)
    write(lib.folder / "b.npy", values.round(2))
    script = """
import numpy as np
a, b = np.load("a.npy"), np.load("b.npy")
error = abs(a - b)
print("data", error.max(), np.linalg.norm(error) / np.linalg.norm(b), (error > 0.1).sum())"""
    return process(lib, "diff a.npy b.npy --atol 0.1", script)


def picture(folder):
    from PIL import Image

    return np.asarray(Image.open(Path(str(folder), "a.png")))


@commands.case(shape=SHAPES, compare=picture, tolerance=1e-2)
def show(lib, shape):
    write(lib.folder / "a.npy", random(lib, shape))
    script = """
import numpy as np
from PIL import Image
m = abs(np.load("a.npy"))
Image.fromarray((m * (255 / m.max())).round().astype("u1")).save("a.png")"""
    return process(lib, "show a.npy", script + SYNC.format("a.png"))


DEMO = """
import numpy as np
from numpy.fft import fft2, fftshift, ifft2, ifftshift
from PIL import Image
from safetensors.numpy import save_file
to_kspace = lambda x: fftshift(fft2(ifftshift(x, (1, 2)), norm="ortho"), (1, 2))
to_views = lambda y: fftshift(ifft2(ifftshift(y, (1, 2)), norm="ortho"), (1, 2))
y = np.load("a.npy")
mask = (y != 0).any(0)
offset = np.arange(len(mask), dtype="f4") - len(mask) // 2
taper = np.cos(offset * np.pi / 34) * (abs(offset) <= 16)
maps = to_views(y * taper * taper[:, None])
maps /= np.linalg.norm(maps, axis=0)
adjoint = lambda y: (to_views(y) * maps.conj()).sum(0)
p = r = adjoint(y)
x, size = 0 * r, np.vdot(r, r).real
enough = 1e-12 * size
while size > enough:
    q = adjoint(mask * to_kspace(maps * p)) + 0.01 * p
    step = size / np.vdot(p, q).real
    x, r = x + step * p, r - step * q
    size, before = np.vdot(r, r).real, size
    p = r + size / before * p
save_file({"image": x, "maps": maps, "mask": mask}, "recon.safetensors")
panels = np.linalg.norm(to_views(y), axis=0), abs(x), np.angle(x) + np.pi
Image.fromarray(np.hstack([255 * v / v.max() for v in panels]).astype("u1")).save("recon.png")"""


def reconstruction(folder):
    from safetensors.numpy import load_file

    return load_file(Path(str(folder), "recon.safetensors"))["image"]


@commands.case(
    coils_and_side=[(4, 48), (8, 192), (12, 400)], compare=reconstruction, tolerance=1e-3
)
def demo(lib, coils_and_side):
    coils, side = coils_and_side
    offset = np.arange(side) - side // 2
    position = (offset + 1j * offset[:, None]) * (2 / side)
    loops = 1.5 * np.exp(2j * np.pi * np.arange(coils) / coils)[:, None, None]
    views = (1 + np.cos(9 * abs(position)) / 2) / (position - loops) ** 2
    central = abs(offset) <= 16
    mask = ((offset + offset[:, None]) % 3 == 0) | (central & central[:, None])
    kspace = np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(views, (1, 2))), (1, 2))
    write(lib.folder / "a.npy", (mask * kspace).astype("complex64"))
    script = DEMO + SYNC.format("recon.safetensors") + SYNC.format("recon.png")
    return process(lib, "demo a.npy -o .", script)
