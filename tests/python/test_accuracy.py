"""The floating-point formulas against mpmath, over the whole finite range."""

import math

import mpmath as mp
import numpy as np
import pytest

import argand as ag

REAL_DTYPES = ["float32", "float64"]
COMPLEX_DTYPES = ["complex64", "complex128"]
COUNT = 60  # Samples of each family.


def run(name, *operands):
    return np.asarray(getattr(ag, name)(*(ag.asarray(x) for x in operands)))


def real_families(rng, dtype, count=COUNT):
    """Arrays of values that each try a formula in a different way."""
    info = np.finfo(dtype)

    def powers(low, high):
        return rng.choice([-1, 1], count) * 2.0 ** rng.uniform(low, high, count)

    least = info.minexp - info.nmant
    families = {
        "ordinary": 1.5 * rng.standard_normal(count),
        "moderate": powers(-8, 8),
        "small": powers(-70, 0),
        "wide": powers(least, info.maxexp - 0.01),
        "subnormal": powers(least, info.minexp + 2),
        "huge": powers(info.maxexp - 3, info.maxexp - 0.01),
        "near one": powers(0, 0) * (1 + powers(-info.nmant, -1)),
        "quarter turns": np.round(powers(0, info.nmant - 2)) * (np.pi / 2),
        "large phases": powers(8, 50),
        "edge of exp": powers(0, 0) * np.log(float(info.max)) * rng.uniform(0.95, 1.2, count),
    }
    return {name: values.astype(dtype) for name, values in families.items()}


def join(re, im, dtype):
    z = np.empty(len(re), dtype)
    z.real, z.imag = re, im
    return z


def complex_families(rng, dtype, count=COUNT):
    part = np.finfo(dtype).dtype
    re, im = real_families(rng, part, count), real_families(rng, part, count)
    families = {name: join(re[name], im[name], dtype) for name in re}
    for first, second in [
        ("near one", "small"),
        ("near one", "wide"),
        ("quarter turns", "small"),
        ("large phases", "ordinary"),
        ("wide", "ordinary"),
        ("edge of exp", "moderate"),
    ]:
        families[f"{first}, {second}"] = join(re[first], im[second], dtype)
        families[f"{second}, {first}"] = join(re[second], im[first], dtype)
    circle = np.exp(1j * re["moderate"].astype(float)) * im["near one"]
    families["unit circle"] = circle.astype(dtype)
    families["circle about -1"] = (circle - 1).astype(dtype)
    families["branch points"] = join(np.sign(re["small"]), im["wide"], dtype)
    return families


def nonzero(values):
    """mpmath has no signed zero to choose a side of a branch cut."""
    return values[(values.real != 0) & (values.imag != 0)] if values.dtype.kind == "c" else values


def exactly(function, *operands):
    """The oracle's value, with enough precision for any cancellation among the operands."""
    parts = [abs(p) for x in operands for p in (x.real, x.imag) if p != 0]
    with mp.workprec(120 + 2 * max((abs(math.frexp(p)[1]) for p in parts), default=0)):
        return +function(*map(mp.mpmathify, operands))


def error_in_eps(got, exact, info):
    """The error against the exact value's modulus. A part that overflows must be infinite."""
    modulus = max(abs(exact), float(info.smallest_normal))
    errors = []
    for part, true in [(got.real, mp.re(exact)), (got.imag, mp.im(exact))]:
        if math.isnan(part):
            return math.inf
        if math.isinf(part):
            errors.append(max(0, float(info.max) - (true if part > 0 else -true)))
        elif abs(true) > 2 * mp.mpf(float(info.max)):
            return math.inf
        else:
            errors.append(part - true)
    return float(mp.hypot(*errors) / modulus / float(info.eps))


def assert_accurate(name, oracle, operands, bound, label):
    """`bound` is in epsilon, or a function of the operands that gives it."""
    results = run(name, *operands)
    info = np.finfo(results.dtype)
    for got, *point in zip(results.tolist(), *(x.tolist() for x in operands)):
        exact = exactly(oracle, *point)
        if results.dtype.kind == "f" and mp.im(exact) != 0:
            assert math.isnan(got), f"{name}{point} is outside the domain"
            continue
        allowed = bound(*point) if callable(bound) else bound
        assert error_in_eps(got, exact, info) <= allowed, f"{label}: {name}{point} = {got}"


def within(limit):
    """Spares mpmath exponentials far beyond overflow, which it would compute in full."""
    return lambda x: (
        mp.mpc(max(-limit, min(limit, x.real)), x.imag) if x.imag else max(-limit, min(limit, x))
    )


tame = within(3000)


def turned(function):
    return lambda z: function(tame(z * 1j) / 1j) if z.imag else function(z)


def log_cosh(z):
    return mp.log(mp.cosh(tame(z))) + abs(z.real) - abs(tame(z).real)


# The oracle, and the bound in epsilon for real operands.
UNARY = {
    "abs": (abs, 0),
    "abs2": (lambda z: abs(z) ** 2, 0.5),
    "angle": (mp.arg, 0.5),
    "sign": (mp.sign, 0),
    "square": (lambda z: z * z, 0.5),
    "reciprocal": (lambda z: 1 / z, 0.5),
    "sqrt": (mp.sqrt, 0.5),
    "exp": (lambda z: mp.exp(tame(z)), 1),
    "expm1": (lambda z: mp.exp(tame(z)) - 1, 2),
    "log": (mp.log, 1.5),
    "log1p": (lambda z: mp.log(1 + z), 1.5),
    "log2": (lambda z: mp.log(z) / mp.ln2, 2),
    "log10": (lambda z: mp.log(z) / mp.ln10, 2),
    "sin": (turned(mp.sin), 1.5),
    "cos": (turned(mp.cos), 1.5),
    "tan": (turned(mp.tan), 3),
    "asin": (mp.asin, 2),
    "acos": (mp.acos, 2),
    "atan": (mp.atan, 2),
    "sinh": (lambda z: mp.sinh(tame(z)), 2),
    "cosh": (lambda z: mp.cosh(tame(z)), 2),
    "tanh": (lambda z: mp.tanh(tame(z)), 2),
    "asinh": (mp.asinh, 2),
    "acosh": (mp.acosh, 2),
    "atanh": (mp.atanh, 2),
    "sigmoid": (lambda z: 1 / (1 + mp.exp(-tame(z))), 2),
    "sinc": (lambda z: turned(mp.sinpi)(z) / (mp.pi * z), 3),
    "log_cosh": (log_cosh, 3),
    "deg2rad": (lambda z: z * mp.pi / 180, 1),
    "rad2deg": (lambda z: z * 180 / mp.pi, 1),
}
REAL_UNARY = UNARY | {
    "cbrt": (lambda x: mp.sign(x) * mp.cbrt(abs(x)), 1),
    "cis": (mp.expj, 1.5),
    "erf": (lambda x: mp.erf(within(30)(x)), 1.5),
    "exp2": (lambda x: 2 ** tame(x), 1),
}


@pytest.mark.parametrize("dtype", REAL_DTYPES)
@pytest.mark.parametrize("name", REAL_UNARY)
def test_real_function(name, dtype):
    oracle, bound = REAL_UNARY[name]
    for label, x in real_families(np.random.default_rng(1), dtype).items():
        assert_accurate(name, oracle, [x[abs(x) != 1]], bound, label)


@pytest.mark.parametrize("dtype", COMPLEX_DTYPES)
@pytest.mark.parametrize("name", UNARY)
def test_complex_function(name, dtype):
    for label, z in complex_families(np.random.default_rng(2), dtype, count=20).items():
        assert_accurate(name, UNARY[name][0], [nonzero(z)], 4, label)


def real_power(x, y):
    if x < 0 and y != int(y):
        return mp.mpc(0, 1)
    return (-1 if x < 0 and int(y) % 2 else 1) * mp.exp(tame(y * mp.log(abs(x))))


REAL_BINARY = {
    "atan2": (mp.atan2, 2),
    "hypot": (mp.hypot, 1.5),
    "polar": (lambda r, phase: r * mp.expj(phase), 2),
    "pow": (real_power, 1),
    "remainder": (lambda a, b: a - b * mp.floor(a / b), 0.5),
    "fmod": (lambda a, b: mp.sign(a) * (abs(a) - abs(b) * mp.floor(abs(a / b))), 0),
    "floor_divide": (lambda a, b: mp.floor(a / b), 1),
}


def pairs(first, second):
    """Each family against itself, and against values of every size."""
    for label in first:
        for other in dict.fromkeys([label, "moderate", "wide"]):
            yield f"{label} with {other}", [first[label], second[other]]


@pytest.mark.parametrize("dtype", REAL_DTYPES)
@pytest.mark.parametrize("name", REAL_BINARY)
def test_real_function_of_two(name, dtype):
    rng = np.random.default_rng(3)
    oracle, bound = REAL_BINARY[name]
    for label, operands in pairs(real_families(rng, dtype, 20), real_families(rng, dtype, 20)):
        assert_accurate(name, oracle, operands, bound, label)


@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_real_power_up_to_overflow(dtype):
    rng = np.random.default_rng(4)
    x = rng.uniform(0.5, 2, 500)
    y = np.log(float(np.finfo(dtype).max)) * rng.uniform(-1.1, 1.1, 500) / np.log(x)
    assert_accurate("pow", real_power, [x.astype(dtype), y.astype(dtype)], 1, "large results")


@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_logaddexp(dtype):
    """The result can cancel to 0, so the error is measured against the larger operand as well."""
    rng = np.random.default_rng(5)
    for label, (a, b) in pairs(real_families(rng, dtype, 20), real_families(rng, dtype, 20)):
        for got, low, high in zip(run("logaddexp", a, b), np.minimum(a, b), np.maximum(a, b)):
            with mp.workprec(120):
                high = mp.mpf(float(high))
                exact = high + mp.log1p(mp.exp(tame(float(low) - high)))
                allowed = 2 * float(np.finfo(dtype).eps) * max(abs(exact), abs(high), 1)
                assert abs(float(got) - exact) <= allowed, label


ARITHMETIC = {
    "multiply": lambda a, b: a * b,
    "multiply_conj": lambda a, b: a * mp.conj(b),
    "divide": lambda a, b: a / b,
}
FORMS = {
    "complex": lambda a, b: [a, b],
    "real first": lambda a, b: [a.real.copy(), b],
    "real second": lambda a, b: [a, b.real.copy()],
}


@pytest.mark.parametrize("dtype", COMPLEX_DTYPES)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", ARITHMETIC)
def test_complex_arithmetic(name, form, dtype):
    rng = np.random.default_rng(6)
    for label, operands in pairs(complex_families(rng, dtype, 4), complex_families(rng, dtype, 4)):
        assert_accurate(name, ARITHMETIC[name], FORMS[form](*operands), 4, label)


@pytest.mark.parametrize("dtype", COMPLEX_DTYPES)
def test_product_whose_terms_overflow(dtype):
    root = math.sqrt(np.finfo(dtype).max)
    z = (1.15 * root * np.exp(1j * np.linspace(0.37, 0.41, 9))).astype(dtype)
    assert_accurate("multiply", ARITHMETIC["multiply"], [z, z], 4, "terms overflow")
    assert np.isfinite(run("square", z)).all()


@pytest.mark.parametrize("dtype", COMPLEX_DTYPES)
@pytest.mark.parametrize("form", FORMS)
def test_complex_power(form, dtype):
    def bound(z, w):
        return 4 * (1 + abs(exactly(lambda z, w: w * mp.log(z), z, w)))

    rng = np.random.default_rng(7)
    for label, z in complex_families(rng, dtype, 12).items():
        z = nonzero(z)
        exponents = complex_families(rng, dtype, len(z))["ordinary"]
        whole = rng.choice([-64, -9, -4, -3, -2, -1, 1, 2, 3, 4, 5, 17, 64, 65], len(z))
        for w in (exponents, whole.astype(dtype)):
            assert_accurate("pow", mp.power, FORMS[form](z, w), bound, label)


@pytest.mark.parametrize("dtype", COMPLEX_DTYPES)
def test_complex_exp2_is_as_accurate_as_a_power(dtype):
    rng = np.random.default_rng(7)
    families = complex_families(rng, dtype, 20)
    edge = np.finfo(dtype).maxexp * rng.uniform(-1.2, 1.05, 200) + 1j * rng.standard_normal(200)
    for z in [edge.astype(dtype), *(families[n] for n in ("ordinary", "moderate", "small"))]:
        assert_accurate("exp2", lambda z: 2**z, [z], lambda z: 4 + 4 * abs(z) * math.log(2), "exp2")


@pytest.mark.parametrize("dtype", COMPLEX_DTYPES)
@pytest.mark.parametrize(
    ("name", "z"),
    [
        ("sinh", 1e-6 + 1e-6j),
        ("sinh", 1e-9 + 1j),
        ("cosh", 1e-6 + 1e-6j),
        ("tanh", 15 + 1j),
        ("tan", 1e-9 + 2j),
        ("expm1", 1e-12 + 1e-4j),
        ("log1p", 1e-18 + 1e-18j),
        ("log1p", 1e-18 + 1e-5j),
        ("log", 1 + 1e-10j),
        ("log", 0.8 + 0.6001j),
        ("sqrt", -4 + 1e-30j),
        ("asin", 0.5 + 1e-12j),
        ("asin", 0.5 + 1e-30j),
        ("acos", 3 + 1e-30j),
        ("atanh", 1e-20 + 2j),
        ("sigmoid", -60 + 1j),
    ],
)
def test_small_part_is_accurate_in_itself(name, z, dtype):
    z = np.array([z], dtype)
    got, exact = run(name, z).item(), complex(exactly(UNARY[name][0], z.item()))
    close = {"rel": 8 * float(np.finfo(dtype).eps), "abs": 0}
    assert got.real == pytest.approx(exact.real, **close)
    assert got.imag == pytest.approx(exact.imag, **close)


@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_representable_powers_and_logarithms_are_exact(dtype):
    info = np.finfo(dtype)
    whole = [(b, n) for b in range(-300, 300) for n in range(54) if abs(b**n) < 2**info.nmant]
    bases, exponents = np.array(whole, dtype).T.copy()
    assert run("pow", bases, exponents).tolist() == [b**n for b, n in whole]

    n = np.arange(info.minexp - info.nmant, info.maxexp)
    twos = np.ldexp(1.0, n).astype(dtype)
    np.testing.assert_array_equal(run("log2", twos), n)
    np.testing.assert_array_equal(run("pow", np.full_like(twos, 2), n.astype(dtype)), twos)
    np.testing.assert_array_equal(run("exp2", n.astype(dtype)), twos)

    roots = np.arange(-(2 ** (info.nmant // 3)), 2 ** (info.nmant // 3), dtype=dtype)
    np.testing.assert_array_equal(run("cbrt", roots * roots * roots), roots)

    n = np.arange(-int(np.log10(info.max)) + 1, int(np.log10(info.max)))
    np.testing.assert_array_equal(run("log10", np.array([f"1e{k}" for k in n], dtype)), n)


@pytest.mark.parametrize("dtype", COMPLEX_DTYPES)
def test_whole_powers_of_gaussian_integers_are_exact(dtype):
    z = np.array([1j, -1, 1 + 1j, 2 - 1j, -3 + 2j, 2], dtype)
    for n in range(9):
        assert run("pow", z, np.full(len(z), n, dtype)).tolist() == [x**n for x in z.tolist()]
    assert run("pow", z[:3], np.full(3, -2, dtype)).tolist() == [-1, 1, -0.5j]


@pytest.mark.parametrize("dtype", COMPLEX_DTYPES)
def test_symmetries_of_arithmetic_are_exact(dtype):
    rng = np.random.default_rng(8)
    a, b = (complex_families(rng, dtype)["moderate"] for _ in range(2))
    np.testing.assert_array_equal(run("multiply", a, b), run("multiply", b, a))
    np.testing.assert_array_equal(run("multiply_conj", a, b), run("multiply", a, b.conj()))
    np.testing.assert_array_equal(run("multiply_conj", a, a), run("abs2", a))
    for z in complex_families(rng, dtype).values():
        np.testing.assert_array_equal(run("divide", z, z), 1)
