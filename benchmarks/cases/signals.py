"""Short-time transforms, FFT convolution and the analytic signal."""

import importlib

import numpy as np

from harness import Group

signals = Group("Signals", mean=2, worst=1)

# The signals' shape, the frame's length and the hop.
SPEECH, MUSIC, RADIO = ((16, 64000), 400, 160), ((2, 441000), 2048, 512), ((1, 1 << 20), 256, 64)
FRAMINGS = {
    "speech": (*SPEECH, "float32"),
    "music": (*MUSIC, "float32"),
    "radio": (*RADIO, "complex64"),
}


def signal_module(lib):
    """None for PyTorch, which has no such functions."""
    names = {"argand": "argand.signal", "jax": "jax.scipy.signal", "numpy": "scipy.signal"}
    return importlib.import_module(names[lib.name]) if lib.name in names else None


def hann(lib, length):
    return lib.asarray(np.hanning(length + 1)[:-1].astype("float32"))


def short_time(lib, n_fft, hop):
    xp, window = lib.xp, hann(lib, n_fft)
    if hasattr(xp, "stft"):
        return lambda x: xp.stft(x, n_fft, hop, window=window, return_complex=True)

    def by_frames(x):
        padded = xp.pad(x, ((0, 0), (n_fft // 2, n_fft // 2)), "reflect")
        if xp is np:
            frames = np.lib.stride_tricks.sliding_window_view(padded, n_fft, 1)[:, ::hop]
        else:
            frames = padded[:, hop * xp.arange(1 + x.shape[1] // hop)[:, None] + xp.arange(n_fft)]
        return (lib.fft.fft if x.dtype.kind == "c" else lib.fft.rfft)(frames * window).mT

    return by_frames


@signals.case(kind=FRAMINGS)
def stft(lib, kind):
    shape, n_fft, hop, dtype = FRAMINGS[kind]
    return lib.call(short_time(lib, n_fft, hop), lib.random(shape, dtype))


@signals.case(kind=FRAMINGS)
def istft(lib, kind):
    if not hasattr(lib.xp, "istft"):
        return None  # SciPy's loops over the frames in Python.
    shape, n_fft, hop, dtype = FRAMINGS[kind]
    spectra = short_time(lib, n_fft, hop)(lib.random(shape, dtype))
    options = {"window": hann(lib, n_fft), "return_complex": dtype == "complex64"}
    return lib.call(lambda z: lib.xp.istft(z, n_fft, hop, **options), spectra)


def convolution(lib, shape, taps, dtype, scipy_name):
    module = signal_module(lib)

    def by_torch(a, b):
        real, lengths = dtype == "float32", [n + m - 1 for n, m in zip(shape, taps)]
        s = [importlib.import_module("scipy.fft").next_fast_len(n, True) for n in lengths]
        forward, inverse = (
            (lib.fft.rfftn, lib.fft.irfftn) if real else (lib.fft.fftn, lib.fft.ifftn)
        )
        return inverse(forward(a, s) * forward(b, s), s)[tuple(map(slice, lengths))]

    function = getattr(module, scipy_name if lib.name == "numpy" else "fftconvolve", by_torch)
    return lib.call(function, lib.random(shape, dtype), lib.random(taps, dtype))


@signals.case(taps=[129, 4000], dtype=["float32", "complex64"])
def long_filter(lib, taps, dtype):
    return convolution(lib, (1_000_000,), (taps,), dtype, "oaconvolve")


@signals.case(shape=[(50_000,), (500, 500)], dtype=["float32", "complex64"])
def fftconvolve(lib, shape, dtype):
    return convolution(lib, shape, tuple(n // 2 for n in shape), dtype, "fftconvolve")


@signals.case(shape=[(64, 4096), (1, 500_000)])
def hilbert(lib, shape):
    x = lib.random(shape, "float32")
    if lib.name in ("argand", "numpy"):
        return lib.call(signal_module(lib).hilbert, x)
    gain = np.full(shape[1] // 2 + 1, 2, "float32")
    gain[[0, -1]] = 1
    return lib.call(
        lambda x, gain: lib.fft.ifft(lib.fft.rfft(x) * gain, shape[1]), x, lib.asarray(gain)
    )
