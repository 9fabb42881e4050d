"""Batched, multi-dimensional, real, long and prime-length transforms."""

import numpy as np

from harness import Group

transforms = Group("FFT", mean=2.5, worst=1.3, peers=("torch", "jax", "numpy", "fftw", "ducc"))
tiny = Group("Tiny FFTs", mean=1, worst=1, peers=("numpy",))
COMPLEX = ["complex64", "complex128"]
REAL = ["float32", "float64"]


def fftw(lib, name, x, axes):
    """A measured plan, run into a new array."""
    import pyfftw
    import scipy.fft

    expected = getattr(scipy.fft, name)(x, axes=axes)
    source = pyfftw.empty_aligned(x.shape, x.dtype)
    plan = pyfftw.FFTW(
        source,
        pyfftw.empty_aligned(expected.shape, expected.dtype),
        axes,
        "FFTW_BACKWARD" if name == "irfftn" else "FFTW_FORWARD",
        ["FFTW_MEASURE"],
        threads=lib.threads,
        planning_timelimit=5,
    )
    source[...] = x

    def run():
        if name == "irfftn":  # FFTW overwrites the input of this one.
            source[...] = x
        plan.update_arrays(source, pyfftw.empty_aligned(expected.shape, expected.dtype))
        plan.execute()
        return plan.output_array

    return run


def ducc(lib, name, x, axes):
    import ducc0

    if name == "irfftn":
        length = 2 * (x.shape[axes[-1]] - 1)
        return lambda: ducc0.fft.c2r(x, axes, length, forward=False, nthreads=lib.threads)
    transform = ducc0.fft.r2c if name == "rfftn" else ducc0.fft.c2c
    return lambda: transform(x, axes, nthreads=lib.threads)


def transform(lib, name, shape, dtype, axes):
    """Unscaled in either direction, as FFTW computes it."""
    x = lib.random(shape, dtype)
    axes = tuple(axis % x.ndim for axis in axes)
    if name == "irfftn":  # Libraries differ on input that is no real signal's spectrum.
        x = lib.asarray(np.fft.rfftn(lib.to_numpy(x), axes=axes))
    if lib.name in ("fftw", "ducc"):
        return {"fftw": fftw, "ducc": ducc}[lib.name](lib, name, x, axes)
    function = getattr(lib.fft, name)
    norm = "forward" if name == "irfftn" else "backward"
    return lib.call(lambda x: function(x, None, axes, norm), x)


@transforms.case(shape=[(2500, 112), (500, 256), (60, 4096), (1800, 1000)], dtype=COMPLEX)
def rows(lib, shape, dtype):
    return transform(lib, "fftn", shape, dtype, [-1])


@transforms.case(shape=[(640, 720)], dtype=COMPLEX)
def columns(lib, shape, dtype):
    return transform(lib, "fftn", shape, dtype, [0])


@transforms.case(
    shape=[
        (600, 56, 56),
        (10, 352, 240),
        (5, 432, 432),
        (14, 576, 336),
        (512, 2048),
        (1920, 2160),
    ],
    dtype=COMPLEX,
)
def images(lib, shape, dtype):
    return transform(lib, "fftn", shape, dtype, [-2, -1])


@transforms.case(shape=[(56, 64, 90), (144, 128, 112)], dtype=COMPLEX)
def volume(lib, shape, dtype):
    return transform(lib, "fftn", shape, dtype, [0, 1, 2])


@transforms.case(size=[16_384, 44_100, 1 << 20, 2_400_000], dtype=COMPLEX)
def one_line(lib, size, dtype):
    return transform(lib, "fftn", size, dtype, [0])


@transforms.case(shape=[(800, 223), (180, 1709), (70_001,)], dtype=COMPLEX)
def primes(lib, shape, dtype):
    return transform(lib, "fftn", shape, dtype, [-1])


@transforms.case(shape=[(900, 480), (1 << 22,)], dtype=REAL)
def real_rows(lib, shape, dtype):
    return transform(lib, "rfftn", shape, dtype, [-1])


@transforms.case(shape=[(12, 208, 288), (768, 1024)], dtype=REAL)
def real_images(lib, shape, dtype):
    return transform(lib, "rfftn", shape, dtype, [-2, -1])


@transforms.case(shape=[(12, 208, 288)], dtype=REAL)
def back_to_real_images(lib, shape, dtype):
    return transform(lib, "irfftn", shape, dtype, [-2, -1])


@tiny.case(shape=[(8,), (100,), (4, 16)], dtype=["complex128"])
def tiny_rows(lib, shape, dtype):
    fft = np.fft if lib.name == "numpy" else lib.fft
    return lib.call(fft.fft, lib.random(shape, dtype))
