"""The short-time transforms against PyTorch's."""

import itertools

import numpy as np
import pytest

import argand as ag
from layouts import assert_same_bits, random_array, scrambled

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


def assert_as_torch(torch, name, rng, x, n_fft, window, **options):
    """Both give the same values, or both refuse."""
    try:
        expected = getattr(torch, name)(
            torch.asarray(x),
            n_fft,
            window=None if window is None else torch.asarray(window),
            **options,
        ).numpy()
    except RuntimeError:
        with pytest.raises(ValueError, match=name):
            getattr(ag, name)(x, n_fft, window=window, **options)
        return 0
    actual = getattr(ag, name)(scrambled(rng, x), n_fft, window=window, **options)
    error = 200 * np.finfo(x.dtype).eps * np.abs(expected).max()
    np.testing.assert_allclose(
        np.asarray(actual), expected, 0, error, err_msg=str(options), strict=True
    )
    return 1


def random_options(rng, dtype):
    def pick(*choices):
        return choices[rng.integers(len(choices))]

    n_fft = pick(4, 15, 16, 50, 256)
    width = pick(n_fft, n_fft, n_fft - 1, n_fft // 2)
    window = (0.5 + rng.random(width)).astype(np.finfo(dtype).dtype)
    return (
        n_fft,
        pick(None, window, window, window * (1 + 0.5j)),
        {
            "hop_length": pick(None, 1, 3, width, n_fft + 2),
            "win_length": width,
            "center": pick(True, False),
            "normalized": pick(True, False),
            "onesided": pick(None, None, True, False),
        },
    )


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_stft_with_random_options(torch, dtype):
    rng, compared = np.random.default_rng(0), 0
    for trial in range(120):
        n_fft, window, options = random_options(rng, dtype)
        options["pad_mode"] = str(rng.choice(["reflect", "constant", "replicate", "circular"]))
        if not options["center"] and trial % 2 and (n_fft - options["win_length"]) % 2 == 0:
            options["align_to_window"] = True
        x = random_array(rng, [(300,), (3, 777), (2, 4000)][trial % 3], dtype)
        compared += assert_as_torch(
            torch, "stft", rng, x, n_fft, window, return_complex=True, **options
        )
    assert compared > 80


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_istft_with_random_options(torch, dtype):
    rng, compared = np.random.default_rng(1), 0
    for trial in range(400):
        n_fft, window, options = random_options(rng, dtype)
        options["return_complex"] = bool(rng.random() < 0.3)
        options["length"] = int(rng.integers(1, 900)) if trial % 2 else None
        bins = n_fft if options["onesided"] is False or trial % 5 == 0 else n_fft // 2 + 1
        x = random_array(rng, [(bins, 2), (7, bins, 9), (2, bins, 700)][trial % 3], dtype)
        compared += assert_as_torch(torch, "istft", rng, x, n_fft, window, **options)
    assert compared > 80


def test_pytorchs_windows(torch):
    calls = {"hann": (), "blackman": (), "bartlett": (), "hamming": (0.6, 0.3), "kaiser": (5.0,)}
    for (name, extra), length, periodic in itertools.product(
        calls.items(), [0, 1, 8, 9], [True, False]
    ):
        for arguments in [(length, periodic), (length, periodic, *extra)]:
            expected = getattr(torch, f"{name}_window")(*arguments, dtype=torch.float64)
            np.testing.assert_allclose(
                getattr(ag, f"{name}_window")(*arguments), expected, 0, 1e-14
            )


@pytest.mark.parametrize("shape", [(5000,), (2, 3, 700), (0, 700)])
@pytest.mark.parametrize("dtype", ["float16", "float32", "complex128"])
def test_the_round_trip_keeps_shape_and_precision(shape, dtype):
    x = random_array(np.random.default_rng(2), shape, dtype)
    window = ag.hann_window(100)
    spectra = ag.stft(x, 128, window=window)
    back = ag.istft(
        spectra, 128, window=window, length=shape[-1], return_complex=x.dtype.kind == "c"
    )
    np.testing.assert_allclose(np.asarray(back), x, 0, 40 * np.finfo(dtype).eps, strict=True)
    assert_same_bits(ag.stft(x, 128, window=window, return_complex=False), ag.view_as_real(spectra))


def test_no_result_depends_on_the_threads():
    x, threads, results = ag.random.default_rng(3).standard_normal((3, 40000)), ag.num_threads(), []
    try:
        for count in (1, 5):
            ag.set_num_threads(count)
            filtered = ag.signal.fftconvolve(x, x[:, :50], axes=1)
            results.append(ag.istft(ag.stft(filtered, 200, 33), 200, 33))
    finally:
        ag.set_num_threads(threads)
    assert_same_bits(*results)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda z: ag.istft(z, 16, 16, window=ag.hann_window(16)), "overlap-add to 0 .*NOLA"),
        (lambda z: ag.istft(z, 16, window=ag.hann_window(16), center=False), "NOLA"),
        (lambda z: ag.istft(z, 16, 2**62), "NOLA"),
        (lambda z: ag.istft(z, 2**62), "9 frequencies"),
        (lambda z: ag.istft(z[:, :0], 16), "at least one frame"),
        (lambda z: ag.stft(z, 16, center=False), "5 samples is too short"),
        (lambda z: ag.stft(z, 4, 0), "hop_length > 0"),
        (lambda z: ag.stft(z, 4, win_length=3, window=ag.ones(4)), "win_length is 3"),
        (lambda z: ag.stft(z, 4, pad_mode="mirror"), "not one of"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(ag.ones((9, 5), ag.complex64))
