"""The integer and bool formulas against Python's own integers."""

import operator

import numpy as np
import pytest

from test_accuracy import run

DTYPES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


UNARY = {
    "negative": operator.neg,
    "abs": abs,
    "abs2": lambda x: x * x,
    "square": lambda x: x * x,
    "sign": lambda x: (x > 0) - (x < 0),
    "bitwise_invert": operator.invert,
    "isnan": lambda x: False,
    "isinf": lambda x: False,
    "isfinite": lambda x: True,
} | dict.fromkeys(["positive", "conj", "floor", "ceil", "trunc", "round"], operator.pos)

ORDERING = {
    "maximum": max,
    "minimum": min,
    "fmax": max,
    "fmin": min,
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}
BITWISE = {"bitwise_and": operator.and_, "bitwise_or": operator.or_, "bitwise_xor": operator.xor}
BINARY = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "multiply_conj": operator.mul,
    "pow": lambda base, exponent: pow(base, exponent, 2**64),
    "floor_divide": lambda a, b: a // b if b else 0,
    "remainder": lambda a, b: a % b if b else 0,
    "fmod": lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1) if b else 0,
    "bitwise_left_shift": lambda x, n: x << n if 0 <= n < 64 else 0,
    "bitwise_right_shift": lambda x, n: x >> (n if 0 <= n < 64 else 64),
    **ORDERING,
    **BITWISE,
}


def samples(dtype):
    info = np.iinfo(dtype)
    edges = [
        info.min,
        info.min + 1,
        -7,
        -2,
        -1,
        0,
        1,
        2,
        3,
        7,
        info.bits - 1,
        info.bits,
        info.max - 1,
        info.max,
    ]
    random = np.random.default_rng(0).integers(info.min, info.max, 12, dtype)
    return np.append(np.array([x for x in edges if x >= info.min], dtype), random)


def wrapped(values, dtype):
    if isinstance(values[0], bool):
        return np.array(values)
    return np.array([x % 2**64 for x in values], "uint64").astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_integer_ops_wrap_and_never_trap(dtype):
    x = samples(dtype)
    for name, oracle in UNARY.items():
        expected = wrapped([oracle(value) for value in x.tolist()], dtype)
        np.testing.assert_array_equal(run(name, x), expected, name, strict=True)
    a, b = np.repeat(x, len(x)), np.tile(x, len(x))
    for name, oracle in BINARY.items():
        c = np.maximum(b, 0) if name == "pow" else b  # A negative power is an error.
        expected = wrapped([oracle(*pair) for pair in zip(a.tolist(), c.tolist())], dtype)
        np.testing.assert_array_equal(run(name, a, c), expected, name, strict=True)
    np.testing.assert_array_equal(run("where", a < b, a, b), np.minimum(a, b), strict=True)
    np.testing.assert_array_equal(run("clip", a, b, b[::-1]), np.clip(a, b, b[::-1]), strict=True)


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
@pytest.mark.parametrize("name", ["floor_divide", "remainder", "fmod"])
def test_long_division_on_both_sides_of_what_doubles_hold(name, dtype):
    rng = np.random.default_rng(1)
    for top in (9, 40, 50, 51, 52, 53, 54, 63):
        for bottom in (2, 25, top):
            b = rng.integers(1, 2**bottom, 256, dtype)
            a = rng.integers(2 ** (top - 1), 2**top, 256, dtype)
            a[::2] = a[::2] // b[::2] * b[::2] - rng.integers(0, 2, 128, dtype)
            for x, y in [(a, b), (-a, b), (a, -b), (-a, -b), (a, b[:1])]:
                pairs = zip(x.tolist(), np.resize(y, len(x)).tolist())
                expected = wrapped([BINARY[name](*pair) for pair in pairs], dtype)
                np.testing.assert_array_equal(run(name, x, y), expected, strict=True)


def test_any_nonzero_byte_is_true():
    x = np.array([0, 1, 2, 128, 255], "uint8")
    a, b = np.repeat(x, len(x)), np.tile(x, len(x))
    logical = {name.replace("bitwise", "logical"): oracle for name, oracle in BITWISE.items()}
    for name, oracle in {"add": max, "multiply": min, **ORDERING, **BITWISE, **logical}.items():
        expected = [oracle(p != 0, q != 0) for p, q in zip(a.tolist(), b.tolist())]
        assert run(name, a.view(bool), b.view(bool)).view("uint8").tolist() == expected, name
    for name in ["logical_not", "bitwise_invert"]:
        assert run(name, x.view(bool)).view("uint8").tolist() == [1, 0, 0, 0, 0], name
