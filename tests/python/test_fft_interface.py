"""The arguments, dtypes and errors of `argand.fft`, and its helpers."""

import numpy as np
import pytest
import scipy.fft

import argand as ag
from layouts import random_array, scrambled

FAMILIES = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
X = random_array(np.random.default_rng(0), (3, 4, 7), "float64")


def assert_close(actual, expected):
    np.testing.assert_allclose(np.asarray(actual), expected, atol=1e-13, strict=True)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("suffix", "arguments"),
    [
        ("", ()),
        ("", (10, 1, "ortho")),
        ("", (3, -3, None)),
        ("2", ()),
        ("2", ((5, 4),)),
        ("2", (None, (2, 0), "forward")),
        ("n", ()),
        ("n", ((6, 3),)),
        ("n", ((-1, 9), (0, 2))),
        ("n", (None, [1])),
    ],
)
def test_arguments_and_defaults_are_scipys(family, suffix, arguments):
    name = family + suffix
    assert_close(getattr(ag.fft, name)(X, *arguments), getattr(scipy.fft, name)(X, *arguments))


@pytest.mark.parametrize(
    ("given", "complex_result", "real_result", "tolerance"),
    [
        ("bool", "complex128", "float64", 1e-15),
        ("int8", "complex128", "float64", 1e-15),
        ("uint64", "complex128", "float64", 1e-15),
        ("float8_e4m3fn", "complex64", "float32", 1e-6),
        ("float16", "complex32", "float16", 2**-10),
        ("bfloat16", "bcomplex32", "bfloat16", 2**-7),
        ("complex32", "complex32", "float16", 2**-10),
        ("float32", "complex64", "float32", 1e-6),
    ],
)
def test_dtypes(given, complex_result, real_result, tolerance):
    values = np.array([1, 1, 0, 1, 0, 0, 1])
    x = ag.astype(ag.asarray(values), given)
    for name, dtype in [("fft", complex_result), ("irfft", real_result)]:
        y, expected = getattr(ag.fft, name)(x), getattr(np.fft, name)(values)
        assert y.dtype == getattr(ag, dtype)
        actual = np.asarray(ag.astype(y, "complex128"))
        np.testing.assert_allclose(actual, expected, atol=tolerance * abs(expected).max())


def test_empty_and_zero_dimensional_input():
    assert ag.fft.fft(ag.zeros((0, 5))).shape == (0, 5)
    assert ag.fft.rfft2(ag.zeros((0, 4, 6))).shape == (0, 4, 4)
    assert ag.fft.fft(ag.zeros((0, 5)), 2**50).shape == (0, 2**50)
    assert_close(ag.fft.fft(ag.zeros(0), 3), np.zeros(3, complex))
    assert_close(ag.fft.fftn(ag.asarray(2.0)), np.asarray(2 + 0j))
    assert_close(ag.fft.ifftn(X, axes=()), X + 0j)


def test_transforms_inside_fuse():
    x = ag.asarray(X + 1j, copy=True)
    with ag.fuse():
        doubled = x * 2
        y = ag.fft.ifft2(ag.fft.fft2(doubled) * 3) + doubled
    assert_close(y, (X + 1j) * 8)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: ag.fft.fft(X, 0), ValueError, "fft: .* must be positive, but is 0"),
        (lambda: ag.fft.ifft(X, -1), ValueError, "ifft: .* must be positive, but is -1"),
        (lambda: ag.fft.fft2(X, (4, -2)), ValueError, "fft2: .* must be positive, but is -2"),
        (lambda: ag.fft.fft(X[:, :, :0]), ValueError, "axis 2 of length 0 gives no samples"),
        (lambda: ag.fft.irfft(X[:, :, :1]), ValueError, "axis 2 of length 1 gives no samples"),
        (lambda: ag.fft.fft(X, axis=3), IndexError, "axis 3 is out of range"),
        (lambda: ag.fft.fft2(X[0, 0]), IndexError, "fft2: axis -2 is out of range"),
        (lambda: ag.fft.fft(ag.asarray(1.0)), IndexError, "out of range for 0 axes"),
        (lambda: ag.fft.fftn(X, axes=(1, -2)), ValueError, "axis 1 is repeated"),
        (lambda: ag.fft.fftn(X, (2, 3), (0,)), ValueError, "differ in number"),
        (lambda: ag.fft.rfftn(X, axes=()), ValueError, "must be an axis"),
        (lambda: ag.fft.rfft(X + 0j), TypeError, "rfft: the input must be real"),
        (lambda: ag.fft.ihfft(X + 0j), TypeError, "ihfft: the input must be real"),
        (lambda: ag.fft.fft(X, norm="unitary"), ValueError, 'fft: norm must be .* "unitary"'),
        (lambda: ag.fft.fft(X, 2**62), ValueError, "fft: .* larger than the limit"),
        (lambda: ag.fft.fft(X, 2**50), MemoryError, "refused"),
        (lambda: ag.fft.fftfreq(0), ValueError, "must be positive"),
        (lambda: ag.fft.fftfreq(4, 0), ValueError, "must not be 0"),
        (lambda: ag.fft.rfftfreq(4, dtype="int32"), TypeError, "real floating"),
        (lambda: ag.fft.next_fast_len(-1), ValueError, "must be from 0"),
    ],
)
def test_errors(call, kind, message):
    with pytest.raises(kind, match=message):
        call()


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
@pytest.mark.parametrize("axes", [None, 1, (0, -1)])
@pytest.mark.parametrize("shape", [(4, 5, 7), (1, 2, 1), (3, 0, 2)])
def test_shifts(name, axes, shape):
    rng = np.random.default_rng(1)
    x = random_array(rng, shape, "int16")
    actual = np.asarray(getattr(ag.fft, name)(scrambled(rng, x), axes))
    np.testing.assert_array_equal(actual, getattr(np.fft, name)(x, axes), strict=True)


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
@pytest.mark.parametrize("n", [1, 2, 7, 8])
def test_frequencies(name, n):
    assert_close(getattr(ag.fft, name)(n, 0.3), getattr(np.fft, name)(n, 0.3))
    assert getattr(ag.fft, name)(n, d=2, dtype=ag.float32, device="cpu").dtype == ag.float32


def test_next_fast_len():
    smooth = [n for n in range(1, 1100) if 210**11 % n == 0]
    for target in range(2, 1000):
        assert ag.fft.next_fast_len(target) == min(n for n in smooth if n >= target)
        even = min(n for n in smooth if n >= target and n % 2 == 0)
        assert ag.fft.next_fast_len(target, real=True) == even
