"""Casts, against ml_dtypes, NumPy and exact arithmetic."""

import bisect
import itertools
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import argand as ag

SMALL = [
    "float4_e2m1fn",
    "float6_e2m3fn",
    "float6_e3m2fn",
    "float8_e4m3fn",
    "float8_e4m3fnuz",
    "float8_e5m2",
    "float8_e5m2fnuz",
    "float8_e8m0fnu",
]
NARROW = [*SMALL, "float16", "bfloat16"]
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
COMPLEX = ["complex32", "bcomplex32", "complex64", "complex128"]
REAL = ["bool", *INTEGERS, *NARROW, "float32", "float64"]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def cast(values, *names, **options):
    """NumPy values taken through the named dtypes, the first with `options`, and back."""
    x = ag.astype(ag.asarray(values), getattr(ag, names[0]), **options)
    for name in names[1:]:
        x = ag.astype(x, getattr(ag, name))
    return np.asarray(x)


def all_codes(name):
    bits = ml_dtypes.finfo(name).bits
    return np.arange(2**bits, dtype=np.uint16 if bits > 8 else np.uint8)


def magnitudes(name):
    """The finite values that are not negative, in the order of their codes."""
    values = all_codes(name).view(name).astype(np.float64)
    return values[np.isfinite(values) & ~np.signbit(values)]


def ties(name):
    """The midpoints between neighbours, and the one beyond the largest value."""
    values = magnitudes(name)
    gap = values[-1] if name == "float8_e8m0fnu" else values[-1] - values[-2]
    return (values + np.append(values[1:], values[-1] + gap)) / 2


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected)
    numbers = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(actual[numbers]), np.signbit(expected[numbers]))


@pytest.mark.parametrize("name", NARROW)
def test_every_code_decodes_and_encodes_again(name):
    codes = all_codes(name)
    expected = codes.view(name).astype(np.float32)
    assert_same(cast(codes.view(name), "float32"), expected)
    numbers = ~np.isnan(expected)
    np.testing.assert_array_equal(cast(expected, name).view(codes.dtype)[numbers], codes[numbers])


@pytest.mark.parametrize("name", SMALL[:3])
def test_stray_high_bits_are_ignored(name):
    codes = np.arange(256, dtype=np.uint8)
    clean = codes & (2 ** ml_dtypes.finfo(name).bits - 1)
    assert_same(cast(codes.view(name), "float32"), clean.view(name).astype(np.float32))


@pytest.mark.parametrize("name", NARROW)
def test_every_rounding_boundary_from_float32(name):
    middle = ties(name).astype(np.float32)
    extremes = np.float32([0, 1e-45, 1e-39, 3.4e38, np.inf])
    values = np.concatenate([middle, np.nextafter(middle, 0), np.nextafter(middle, np.inf)])
    if name == "float8_e8m0fnu":
        # ml_dtypes rounds this one value away from its nearest neighbour, 2^-127.
        values = values[values >= middle[0]]
    values = np.concatenate([values, -values, extremes, -extremes])
    assert_same(cast(values, name, "float32"), values.astype(name).astype(np.float32))


@pytest.mark.parametrize("name", NARROW)
def test_float64_is_rounded_once(name):
    values, middle = magnitudes(name), ties(name)[:-1]
    assert_same(cast(np.nextafter(middle, 0), name, "float64"), values[:-1])
    assert_same(cast(np.nextafter(middle, np.inf), name, "float64"), values[1:])
    rounds_up = (np.arange(len(middle)) % 2 == 1) | (name == "float8_e8m0fnu")
    assert_same(cast(middle, name, "float64"), np.where(rounds_up, values[1:], values[:-1]))
    assert_same(cast(np.array([1e-300]), name, "float64"), values[:1])
    assert cast(np.nextafter(ties(name)[-1:], 0), name, "float64") == values[-1]


@pytest.mark.parametrize("source", ["int32", "uint32", "int64", "uint64"])
@pytest.mark.parametrize("name", ["bfloat16", "float8_e8m0fnu"])
def test_integers_are_rounded_once(source, name):
    values = [Fraction(value) for value in magnitudes(name) if 1 <= value < 2**66]
    middle = [int(tie) for tie in ties(name) if 2**10 < tie < np.iinfo(source).max]
    integers = [tie + step for tie in middle for step in (-1, 1)]
    expected = []
    for integer in integers:
        above = bisect.bisect(values, integer)
        expected.append(float(min(values[above - 1 : above + 1], key=lambda v: abs(v - integer))))
    assert_same(cast(np.array(integers, source), name, "float64"), np.array(expected))
    if source[0] == "i" and name == "bfloat16":
        assert_same(cast(-np.array(integers, source), name, "float64"), -np.array(expected))


def test_integers_saturate_on_request():
    for source, target in itertools.product(INTEGERS, repeat=2):
        values = [np.iinfo(source).min, 5, np.iinfo(source).max]
        expected = [min(max(value, np.iinfo(target).min), np.iinfo(target).max) for value in values]
        assert cast(np.array(values, source), target, saturate=True).tolist() == expected


def test_infinity_saturates_from_any_dtype():
    infinite = np.array([np.inf, -np.inf, np.nan], np.float16)
    assert_same(cast(infinite, "float16", saturate=True), np.float16([65504, -65504, np.nan]))
    largest = float(np.finfo(np.float32).max)
    assert cast(np.array([2 - 1e300j]), "complex64", saturate=True) == complex(2, -largest)


@pytest.mark.parametrize("name", [*NARROW, "float32", "float64"])
def test_saturation(name):
    info = ml_dtypes.finfo(name)
    values = np.array([np.finfo(float).max, np.inf, np.finfo(float).min, -np.inf, 1])
    expected = np.array([info.max, info.max, info.min, info.min, 1], np.float64)
    assert_same(cast(values, name, "float64", saturate=True), expected)


@pytest.mark.parametrize("saturate", [False, True])
@pytest.mark.parametrize("name", NARROW)
def test_nan_stays_nan_or_raises(name, saturate):
    values = np.ones(100, np.float32)
    values.view(np.uint32)[-4:] = [0x7FC00000, 0x7F800001, 0x7FFFFFFF, 0xFFFFFFFF]
    if name in SMALL[:3]:
        with pytest.raises(ValueError, match=f"{name}.*NaN"):
            cast(values, name, saturate=saturate)
        assert_same(cast(values[:-4], name, "float32"), values[:-4])
    else:
        assert_same(cast(values, name, "float32", saturate=saturate), values)


def test_nan_result_raises_where_the_dtype_has_none():
    zero = ag.zeros(3, dtype=ag.float4_e2m1fn)
    with pytest.raises(ValueError, match="NaN"):
        zero / zero
    with pytest.raises(ValueError, match="NaN"):
        ag.full(3, float("nan"), dtype=ag.float6_e2m3fn)


def test_every_pair_of_dtypes():
    values = np.tile([1.0, 2.0, 4.0], 50)
    for source, target in itertools.product(REAL + COMPLEX, repeat=2):
        x = ag.astype(ag.asarray(values), getattr(ag, source))[::-2]
        if source in COMPLEX and target in REAL[1:]:
            with pytest.raises(TypeError, match=r"real.*abs"):
                ag.astype(x, getattr(ag, target))
            continue
        y = ag.astype(x, getattr(ag, target))
        assert y.dtype == getattr(ag, target)
        expected = 1 if "bool" in (source, target) else values[::-2]
        np.testing.assert_array_equal(np.asarray(ag.astype(y, ag.complex128)), expected)


def test_integers_convert_as_in_numpy():
    rng = np.random.default_rng(0)
    for source, target in itertools.product(INTEGERS, ["bool", *INTEGERS, "float32", "float64"]):
        values = np.frombuffer(rng.bytes(1000), source)
        np.testing.assert_array_equal(cast(values, target), values.astype(target))


@pytest.mark.parametrize("source", ["float32", "float64"])
@pytest.mark.parametrize("target", INTEGERS)
def test_floats_truncate_and_saturate(source, target):
    info = np.iinfo(target)
    edges = np.array([0.5, 2.7, 1e30, *(2.0**k for k in (7, 8, 15, 16, 31, 32, 63, 64))], source)
    edges = np.concatenate([edges, np.nextafter(edges, 0), np.nextafter(edges, np.inf)])
    for value in [*edges, *-edges]:
        expected = min(max(int(value), info.min), info.max)
        assert cast(np.full(70, value), target).tolist() == [expected] * 70
    specials = np.array([np.nan, np.inf, -np.inf], source)
    assert cast(specials, target).tolist() == [0, info.max, info.min]


def test_any_non_zero_byte_is_true():
    flags = np.array([0, 1, 2, 255], np.uint8).view(bool)
    for name in ["int8", "uint64", "float32", "float8_e5m2"]:
        assert cast(flags, name, "int32").tolist() == [0, 1, 1, 1]


def test_complex_parts_are_rounded_once():
    z = np.array([complex(1 + 2**-11 + 2**-50, -(1 + 2**-8 + 2**-50))])
    assert cast(z, "complex32", "complex128") == complex(1 + 2**-10, -(1 + 2**-8))
    assert cast(z, "bcomplex32", "complex128") == complex(1, -(1 + 2**-7))


@pytest.mark.parametrize(
    ("value", "name", "fits"),
    [
        (127, "int8", True),
        (128, "int8", False),
        (-1, "uint64", False),
        (2**63, "int64", False),
        (2**63 - 1, "int64", True),
        (2.0**63, "int64", False),
        (-(2.0**63), "int64", True),
        (255.9, "uint8", True),
        (np.nan, "int32", False),
        (2, "bool", False),
        (65519.0, "float16", True),
        (65520, "float16", False),
        (np.inf, "float16", True),
        (-np.inf, "float8_e4m3fn", False),
        (np.nan, "float8_e4m3fn", True),
        (np.nan, "float4_e2m1fn", False),
        (7.0, "float4_e2m1fn", False),
        (0.0, "float8_e8m0fnu", False),
        (False, "float8_e8m0fnu", False),
        (1e39, "float32", False),
        (1 + 1e5j, "complex32", False),
        (1 + 1e5j, "bcomplex32", True),
    ],
)
def test_checked_cast(value, name, fits):
    values = np.full((3, 50), value)
    values.flat[:-1] = 1
    if fits:
        cast(values, name, checked=True)
    else:
        with pytest.raises(OverflowError, match=name):
            cast(values, name, checked=True)


def test_checked_cast_sees_overflow_beside_nan_and_infinity():
    with pytest.raises(OverflowError, match="100000"):
        cast(np.array([np.nan, np.inf, 1e5, -np.inf]), "float16", checked=True)
    assert cast(np.zeros((0, 3)), "int8", checked=True).shape == (0, 3)


@pytest.mark.parametrize("name", NARROW)
def test_nextafter_steps_through_every_value(name):
    values = magnitudes(name)
    if name != "float8_e8m0fnu":
        values = np.concatenate([-values[:0:-1], values])
    x = ag.asarray(values.astype(name))

    def step(source, goal):
        return np.asarray(ag.astype(ag.nextafter(source, goal), ag.float64))

    np.testing.assert_array_equal(step(x[:-1], x[-1]), values[1:])
    np.testing.assert_array_equal(step(x[1:], x[0]), values[:-1])
    np.testing.assert_array_equal(step(x, x), values)
