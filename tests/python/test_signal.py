"""Windows, convolution and the analytic signal against SciPy and NumPy."""

import itertools

import numpy as np
import pytest
import scipy.signal

import argand as ag
from layouts import random_array, scrambled

MODES = ["full", "same", "valid"]
PLAIN = "boxcar hann hamming blackman blackmanharris nuttall flattop bartlett triang cosine tukey"
WINDOWS = [*PLAIN.split(), ("gaussian", 2.5), 4.0]
WINDOWS += [("kaiser", beta) for beta in (0, 0.5, 14, 600)]
WINDOWS += [("tukey", alpha) for alpha in (0, 0.3, 1, 2)]


def assert_near(actual, expected, epsilons=64):
    error = epsilons * np.finfo(expected.dtype).eps * np.abs(expected).max(initial=1)
    np.testing.assert_allclose(np.asarray(actual), expected, 0, error, strict=True)


@pytest.mark.parametrize("window", WINDOWS, ids=str)
def test_windows(window):
    for length, periodic in itertools.product([1, 2, 7, 64, 1026, 1027], [True, False]):
        expected = scipy.signal.get_window(window, length, periodic)
        assert_near(ag.signal.get_window(window, length, periodic), expected, 512)
    assert ag.signal.get_window(window, 0, dtype=ag.float32).shape == (0,)


def test_the_other_spellings_of_windows():
    options = {"general_hamming": {"alpha": 0.6}, "gaussian": {"std": 2}, "kaiser": {"beta": 3}}
    options |= {"exponential": {"tau": 3}} | dict.fromkeys(PLAIN.split(), {})
    for (name, given), sym in itertools.product(options.items(), [True, False]):
        ours, theirs = getattr(ag.signal.windows, name), getattr(scipy.signal.windows, name)
        assert_near(ours(10, sym=sym, **given), theirs(10, sym=sym, **given))
    for name in ("hanning", "hamming", "blackman", "bartlett"):
        assert_near(getattr(ag, name)(9), getattr(np, name)(9))
    assert_near(ag.kaiser(9, 5), np.kaiser(9, 5))


SHAPES = [
    ((1,), (1,), None),
    ((9,), (4,), None),
    ((4,), (9,), None),
    ((1,), (6,), None),
    ((5000,), (33,), None),
    ((300,), (14000,), None),
    ((700,), (690,), None),
    ((3, 2100), (1, 20), -1),
    ((1, 2100), (3, 20), 1),
    ((2000, 2), (7, 2), 0),
    ((20, 31), (5, 4), None),
    ((6, 3, 9), (2, 1, 4), None),
    ((6, 3, 9), (2, 3, 4), (2, 0)),
]


@pytest.mark.parametrize(("first", "second", "axes"), SHAPES, ids=str)
@pytest.mark.parametrize("method", ["direct", "fft", "auto"])
def test_convolution(first, second, axes, method):
    rng = np.random.default_rng(0)
    for kinds, mode in itertools.product(["ff", "dd", "FF", "Df", "dD"], MODES):
        if mode == "same" and first == (1, 2100):
            continue  # SciPy crops the axes that broadcast too.
        a, b = random_array(rng, first, kinds[0]), random_array(rng, second, kinds[1])
        expected = scipy.signal.fftconvolve(a + np.float64(0), b + np.float64(0), mode, axes)
        actual = ag.signal.convolve(scrambled(rng, a), scrambled(rng, b), mode, method, axes=axes)
        assert_near(actual, expected.astype(np.result_type(a, b)))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "float32", "complex128"])
def test_numpys_convolve_and_correlate_and_scipys_correlate(mode, dtype):
    rng = np.random.default_rng(1)
    for n, m in itertools.product([1, 4, 5, 40], repeat=2):
        a, v = random_array(rng, n, dtype), random_array(rng, m, dtype)
        check = assert_near if a.dtype.kind in "fc" else np.testing.assert_array_equal
        check(ag.convolve(a, v, mode), np.convolve(a, v, mode))
        check(ag.correlate(a, v, mode), np.correlate(a, v, mode))
        if dtype != "bool":  # SciPy refuses it.
            check(ag.signal.correlate(a, v, mode), scipy.signal.correlate(a, v, mode, "direct"))


def test_direct_sums_keep_small_values_and_confine_nans():
    tail = 10.0 ** -np.arange(200.0)
    np.testing.assert_allclose(ag.convolve(tail, tail[:90]), np.convolve(tail, tail[:90]), 1e-14)
    x, taps = np.ones(3000), np.ones(400)
    for spoiled in (x, taps):
        spoiled[200] = np.inf
        np.testing.assert_array_equal(ag.signal.convolve(x, taps), np.convolve(x, taps))


def test_convolution_of_an_empty_batch_and_of_integers():
    assert ag.signal.fftconvolve(ag.ones((0, 9)), ag.ones((1, 3)), axes=1).shape == (0, 11)
    assert_near(ag.signal.oaconvolve([1, 2], [3, 4]), np.asarray([3.0, 10, 8]))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_analytic_signal(dtype):
    x = random_array(np.random.default_rng(2), (5, 12), dtype)
    for n, axis in itertools.product([None, 1, 2, 7, 16], [0, -1]):
        expected = scipy.signal.hilbert(x, n, axis)
        assert_near(ag.signal.hilbert(x, n, axis), expected)
        assert_near(ag.signal.hilbert(x * (1 - 2j), n, axis), expected * (1 - 2j))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ag.signal.convolve(x, x[0]), "number of axes"),
        (lambda x: ag.signal.convolve(x, x.T, "valid"), "must cover"),
        (lambda x: ag.signal.convolve(x, x.T, axes=0), "do not broadcast along axis 1"),
        (lambda x: ag.signal.convolve(x, x, "circular"), "not one of 'full'"),
        (lambda x: ag.convolve(x[0], []), "no values"),
        (lambda x: ag.correlate(x, x), "takes vectors"),
        (lambda x: ag.signal.hilbert(x, 0), "must be positive"),
        (lambda x: ag.signal.get_window("han", 4), "no window 'han'"),
        (lambda x: ag.signal.get_window("kaiser", 4), "needs a finite parameter"),
        (lambda x: ag.signal.get_window(("hann", 2), 4), "no parameter"),
        (lambda x: ag.signal.get_window(("exponential", None, 2), 4), "one parameter"),
        (lambda x: ag.hann_window(-1), "negative"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(ag.ones((2, 3)))
