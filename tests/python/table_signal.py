"""The derivatives and dtypes of the signal functions."""

import argand as ag
from array_calls import CALLS, Call
from derivative_table import MIXED, NAMESPACES, add, exempt

NAMESPACES.append("signal")
exempt(
    "signal.get_window hann_window hamming_window blackman_window bartlett_window kaiser_window "
    "hanning hamming blackman bartlett kaiser",
    "makes a tensor from no other's values",
)

for n_fft in (6, 7):
    window = ag.linspace(0.5, 1, n_fft)
    for options in ({"hop_length": 2}, {"hop_length": 3, "center": False, "normalized": True}):
        fixed = {"n_fft": n_fft, **options}
        add("stft signal.stft", [(2, 17)], lambda f, x, o=fixed, w=window: f(x, window=w, **o))
        add("stft", [(17,), (5,)], lambda f, x, w, o=fixed: f(x, window=w, **o), MIXED)
        add(
            "istft signal.istft",
            [(2, 4, 5)],
            lambda f, z, o=fixed, w=window: f(z, window=w, **o),
            "C",
        )
        add(
            "istft",
            [(n_fft, 5)],
            lambda f, z, o=fixed: f(z, return_complex=True, length=30, **o),
            "C",
        )
        add("istft", [(4, 5), (n_fft,)], lambda f, z, w, o=fixed: f(z, window=w, **o), "CP")
add("stft", [(17,)], lambda f, x: f(x, 4, 6, pad_mode="constant"))
add("signal.hilbert", [(2, 5)], lambda f, x: (f(x), f(x, 8), f(x, axis=0)))

for mode in ("full", "same", "valid"):
    for shapes in ([(7,), (4,)], [(2,), (9,)]):
        names = "convolve correlate signal.fftconvolve signal.oaconvolve"
        add(names, shapes, lambda f, a, b, mode=mode: f(a, b, mode), MIXED)
    add(
        "signal.convolve signal.correlate",
        [(4, 5), (2, 3)],
        lambda f, a, b, mode=mode: f(a, b, mode),
    )
add("signal.fftconvolve", [(2, 900), (1, 5)], lambda f, a, b: f(a, b, axes=1), "C R")

CALLS["convolve"] = Call(
    lambda xp, x: xp.convolve(x.ravel(), x.ravel()[:3]), takes_empty=False, rounds=True
)
