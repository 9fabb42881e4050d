"""Signed zeros, infinities, NaN and branch cuts."""

import itertools
import math

import numpy as np
import pytest

import argand as ag
from test_accuracy import (
    COMPLEX_DTYPES,
    REAL_BINARY,
    REAL_DTYPES,
    REAL_UNARY,
    UNARY,
    complex_families,
    real_families,
    run,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # From NumPy, the oracle.

inf, nan, pi = math.inf, math.nan, math.pi


def matches(got, expected, tolerance, signed=True):
    """Elementwise: both NaN, or close and of the same sign, even at 0."""
    close = (got == expected) | (
        abs(got - expected) <= tolerance * np.nan_to_num(abs(expected), posinf=0)
    )
    same_sign = (np.signbit(got) == np.signbit(expected)) | ~np.asarray(signed)
    return np.where(np.isnan(expected), np.isnan(got), close & same_sign)


def assert_matches(got, expected, operands, eps=0, signed=True):
    assert got.dtype == expected.dtype
    tolerance = eps * np.finfo(got.dtype).eps
    good = matches(got.real, expected.real, tolerance, signed)
    good &= matches(got.imag, expected.imag, tolerance, signed)
    wrong = [(*(x[i] for x in operands), got[i], expected[i]) for i in np.flatnonzero(~good)]
    assert not wrong, "operands, result, expected"


def edge_values(dtype):
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.smallest_normal, 0.5, 1, 2, 3, 1000, info.max, inf]
    return np.array([*sizes, *(-float(x) for x in sizes), nan], dtype)


def complex_grid(parts, dtype):
    return np.array([complex(re, im) for re in parts for im in parts], dtype)


def all_pairs(values):
    return np.repeat(values, len(values)), np.tile(values, len(values))


# C's Annex G and the Array API, for the upper half-plane: "x y: re im". F stands for any positive
# finite value, and ? marks a sign that is unspecified.
NOT_FINITE_Y = "F inf: nan nan; F nan: nan nan; nan F: nan nan; nan inf: nan nan; nan nan: nan nan"
LOG_FAR = """F inf: inf pi/2; -F inf: inf pi/2; -inf F: inf pi; inf F: inf 0; -inf inf: inf 3pi/4;
    inf inf: inf pi/4; inf nan: inf nan; -inf nan: inf nan; nan inf: inf nan; F nan: nan nan;
    nan F: nan nan; nan nan: nan nan"""
STANDARD = {
    "sqrt": """0 0: 0 0; -0 0: 0 0; F inf: inf inf; -inf inf: inf inf; nan inf: inf inf;
        F nan: nan nan; -inf F: 0 inf; inf F: inf 0; -inf nan: nan ?inf; inf nan: inf nan;
        nan F: nan nan; nan nan: nan nan; -1 0: 0 1""",
    "exp": f"""0 0: 1 0; -0 0: 1 0; inf 0: inf 0; -inf 1: 0 0; -inf 4: -0 -0; inf 2: -inf inf;
        -inf inf: ?0 ?0; inf inf: ?inf nan; -inf nan: ?0 ?0; inf nan: ?inf nan; nan 0: nan 0;
        0 inf: nan nan; {NOT_FINITE_Y}""",
    "expm1": f"""0 0: 0 0; -0 0: 0 0; inf 0: inf 0; -inf 1: -1 0; -inf 4: -1 -0; inf 2: -inf inf;
        -inf inf: -1 ?0; inf inf: ?inf nan; -inf nan: -1 ?0; inf nan: ?inf nan; nan 0: nan 0;
        0 inf: nan nan; {NOT_FINITE_Y}""",
    "log": f"-0 0: -inf pi; 0 0: -inf 0; 1 0: 0 0; -1 0: 0 pi; {LOG_FAR}",
    "log1p": f"-1 0: -inf 0; -2 0: 0 pi; 0 0: 0 0; {LOG_FAR}",
    "sinh": f"""0 0: 0 0; 0 inf: ?0 nan; 0 nan: ?0 nan; inf 0: inf 0; inf 2: -inf inf;
        inf inf: ?inf nan; inf nan: ?inf nan; nan 0: nan 0; {NOT_FINITE_Y}""",
    "cosh": f"""0 0: 1 0; 0 inf: nan ?0; 0 nan: nan ?0; inf 0: inf 0; inf 2: -inf inf;
        inf inf: ?inf nan; inf nan: inf nan; nan 0: nan ?0; {NOT_FINITE_Y}""",
    "tanh": f"""0 0: 0 0; 0 inf: 0 nan; 0 nan: 0 nan; inf F: 1 0; inf inf: 1 ?0; inf nan: 1 ?0;
        nan 0: nan 0; {NOT_FINITE_Y}""",
    "acos": """0 0: pi/2 -0; -0 0: pi/2 -0; 0 nan: pi/2 nan; -0 nan: pi/2 nan; F inf: pi/2 -inf;
        F nan: nan nan; -inf F: pi -inf; inf F: 0 -inf; -inf inf: 3pi/4 -inf; inf inf: pi/4 -inf;
        inf nan: nan ?inf; -inf nan: nan ?inf; nan F: nan nan; nan inf: nan -inf;
        nan nan: nan nan""",
    "acosh": f"0 0: 0 pi/2; -0 0: 0 pi/2; 0 nan: nan ?pi/2; {LOG_FAR}",
    "asinh": """0 0: 0 0; F inf: inf pi/2; F nan: nan nan; 0 nan: nan nan; inf F: inf 0;
        inf inf: inf pi/4; inf nan: inf nan; nan 0: nan 0; nan F: nan nan; nan inf: ?inf nan;
        nan nan: nan nan""",
    "atanh": """0 0: 0 0; 0 nan: 0 nan; 1 0: inf 0; F inf: 0 pi/2; F nan: nan nan; inf F: 0 pi/2;
        inf inf: 0 pi/2; inf nan: 0 nan; nan F: nan nan; nan 0: nan nan; nan inf: ?0 pi/2;
        nan nan: nan nan""",
    "sign": "nan F: nan nan; F nan: nan nan; inf nan: nan nan; inf F: 1 0; F inf: 0 1",
    "sigmoid": "0 0: 0.5 0; inf 1: 1 0; -inf 1: 0 0; inf nan: 1 ?0; -inf inf: 0 ?0; F inf: nan nan",
    "sinc": "0 0: 1 ?0; inf 0: 0 ?0; 0 inf: inf ?0; 1 0: ?0 ?0; nan F: nan nan; F nan: nan nan",
    "log_cosh": f"""0 0: 0 0; inf 0: inf 0; inf 1: inf 1; -inf 1: inf -1; inf nan: inf nan;
        {NOT_FINITE_Y}""",
}
ODD = {"sinh", "tanh", "asinh", "atanh"}
ANGLES = {"pi": pi, "pi/2": pi / 2, "pi/4": pi / 4, "3pi/4": 3 * pi / 4}


def standard_cases(name):
    """(x, y, re, im, whether each sign is specified), with the mirror images."""
    for rule, finite in itertools.product(STANDARD[name].split(";"), ["1e-40", "0.7", "2", "1e30"]):
        words = rule.replace("F", finite).replace(":", "").split()
        x, y, re, im = (float(ANGLES.get(w.lstrip("?"), w.lstrip("?"))) for w in words)
        signed = [not w.startswith("?") for w in words[2:]]
        yield x, y, re, im, signed
        if not math.isnan(y):
            yield x, -y, re, -im, signed
        if name in ODD and not math.isnan(x):
            yield -x, y, -re, im, signed


@pytest.mark.parametrize("dtype", COMPLEX_DTYPES)
@pytest.mark.parametrize("name", STANDARD)
def test_standard_special_cases(name, dtype):
    for x, y, re, im, signed in standard_cases(name):
        got = run(name, np.array([complex(x, y)], dtype))[0]
        for part, expected, has_sign in zip([got.real, got.imag], [re, im], signed):
            part = part if has_sign else abs(part)
            expected = part.dtype.type(expected if has_sign else abs(expected))
            assert matches(part, expected, np.finfo(dtype).eps), f"{name}({x}, {y}) = {got}"


@pytest.mark.parametrize("dtype", COMPLEX_DTYPES)
@pytest.mark.parametrize(
    "name",
    "sqrt exp log log2 log10 sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh".split(),
)
def test_axes_and_branch_cuts(name, dtype):
    along = [sign * size for sign in (1, -1) for size in (0.0, 1e-30, 0.5, 1.0, 2.0, 30.0, 1e30)]
    z = np.array(
        [complex(*p) for x in along for zero in (0.0, -0.0) for p in [(x, zero), (zero, x)]], dtype
    )
    assert_matches(run(name, z), getattr(np, name)(z.astype(complex)).astype(dtype), [z], eps=4)


@pytest.mark.parametrize("dtype", COMPLEX_DTYPES)
@pytest.mark.parametrize(
    ("name", "hyperbolic"), [(f, f + "h") for f in ("sin", "tan", "asin", "atan")]
)
def test_circular_function_is_the_turned_hyperbolic_one(name, hyperbolic, dtype):
    parts = edge_values(np.finfo(dtype).dtype).tolist()
    z = complex_grid(parts, dtype)
    turned = run(hyperbolic, np.array([complex(-w.imag, w.real) for w in z], dtype))
    expected = np.array([complex(w.imag, -w.real) for w in turned], dtype)
    known = ~np.isnan(z) & ~np.isnan(expected)
    assert_matches(run(name, z)[known], expected[known], [z[known]])


REAL_ORACLES = {
    name: getattr(np, name)
    for name in """negative positive abs sign square reciprocal sqrt exp expm1 log log1p log2 log10
        sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
        floor ceil trunc round angle cbrt exp2 deg2rad rad2deg""".split()
} | {
    "erf": np.vectorize(math.erf),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
}


@pytest.mark.parametrize("dtype", REAL_DTYPES)
@pytest.mark.parametrize("name", REAL_ORACLES)
def test_real_edge_values(name, dtype):
    x = np.append(
        edge_values(dtype), np.array([-2.5, -1.5, -0.3, 0.3, 1.5, 2.5, 2**23 - 0.5], dtype)
    )
    assert_matches(run(name, x), REAL_ORACLES[name](x.astype(float)).astype(dtype), [x], eps=3)


@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_real_limits_of_sinc_and_log_cosh(dtype):
    x = np.array([0, -0.0, inf, -inf, nan], dtype)
    np.testing.assert_array_equal(run("sinc", x), [1, 1, 0, 0, nan])
    np.testing.assert_array_equal(run("log_cosh", x), [0, 0, inf, inf, nan])


def floor_divide(a, b):
    """NumPy's follows Python at the infinities, where the Array API prefers the plain quotient."""
    return np.where(np.isfinite(a / b) & np.isfinite(b), a // b, np.floor(a / b))


@pytest.mark.parametrize("dtype", REAL_DTYPES)
@pytest.mark.parametrize(
    ("name", "eps"),
    [(name, 0) for name in "add subtract multiply divide remainder copysign nextafter".split()]
    + [(name, 0) for name in ["fmod", "heaviside"]]
    + [(name, 2) for name in "pow atan2 hypot logaddexp floor_divide".split()],
)
def test_real_edge_pairs(name, eps, dtype):
    a, b = all_pairs(edge_values(dtype))
    oracle = floor_divide if name == "floor_divide" else getattr(np, name)
    assert_matches(run(name, a, b), oracle(a, b), [a, b], eps)


COMPARISONS = "equal not_equal less less_equal greater greater_equal".split()


@pytest.mark.parametrize("dtype", REAL_DTYPES + COMPLEX_DTYPES)
def test_comparison_classification_and_selection(dtype):
    is_real = dtype in REAL_DTYPES
    x = edge_values(dtype) if is_real else complex_grid([0, -0.0, 1, 3e38, inf, -inf, nan], dtype)
    for name in ["isnan", "isinf", "isfinite"] + is_real * ["signbit"]:
        np.testing.assert_array_equal(run(name, x), getattr(np, name)(x), name, strict=True)
    a, b = all_pairs(x)
    for name in (
        [*COMPARISONS, "maximum", "minimum", "fmax", "fmin"] if is_real else COMPARISONS[:2]
    ):
        np.testing.assert_array_equal(run(name, a, b), getattr(np, name)(a, b), name, strict=True)
    flags = np.random.default_rng(0).choice([0, 0, 1, 2, 128, 255], len(a)).astype("uint8")
    assert run("where", flags.view(bool), a, b).tobytes() == np.where(flags, a, b).tobytes()


@pytest.mark.parametrize("dtype", [*REAL_DTYPES, "float16"])
@pytest.mark.parametrize("records", [False, True])
def test_shortcuts_on_edge_values(records, dtype):
    """Each is one kernel, or a composition while a gradient is recorded."""
    values = edge_values(dtype)
    x, low, high = (axis.ravel() for axis in np.meshgrid(values, values, values))
    tensor = ag.asarray(x, copy=True).requires_grad_(records)
    for function in [
        lambda xp, x: xp.clip(x, low, high),
        lambda xp, x: xp.nan_to_num(x),
        lambda xp, x: xp.nan_to_num(x, nan=-inf),
        lambda xp, x: xp.nansum(x[:, None], axis=1),
    ]:
        np.testing.assert_array_equal(function(ag, tensor).detach(), function(np, x), strict=True)
    finite = tensor[np.isfinite(x) & (abs(x) != values[1])]  # The least subnormal has no half.
    for weight, expected in [(0, finite), (0.5, 0 * finite), (1, -finite)]:
        np.testing.assert_array_equal(ag.lerp(finite, -finite, weight).detach(), expected.detach())


@pytest.mark.parametrize("dtype", COMPLEX_DTYPES)
def test_modulus_and_angle_edge_values(dtype):
    z = complex_grid(edge_values(np.finfo(dtype).dtype).tolist(), dtype)
    assert_matches(run("abs", z), np.hypot(z.real, z.imag), [z], eps=2)
    assert_matches(run("abs2", z), np.hypot(z.real, z.imag) ** 2, [z], eps=2)
    assert_matches(run("angle", z), np.arctan2(z.imag, z.real), [z], eps=2)


@pytest.mark.parametrize("dtype", COMPLEX_DTYPES)
def test_infinities_and_zeros_survive_multiplication_and_division(dtype):
    """Annex G: a value with an infinite part is an infinity, even if its other part is NaN."""
    a, b = all_pairs(complex_grid([0, -0.0, 1e-40, 2, -3e38, inf, -inf, nan], dtype))
    product, quotient = run("multiply", a, b), run("divide", a, b)

    def sizeable(z):
        return np.isinf(z) | (np.isfinite(z) & (z != 0))

    assert np.isinf(product[np.isinf(a) & sizeable(b)]).all()
    assert np.isinf(product[sizeable(a) & np.isinf(b)]).all()
    assert np.isnan(product[np.isinf(a) & (b == 0)]).all()
    assert np.isinf(quotient[np.isinf(a) & np.isfinite(b)]).all()
    assert np.isinf(quotient[sizeable(a) & (b == 0)]).all()
    assert (quotient[np.isfinite(a) & np.isinf(b)] == 0).all()
    assert np.isnan(quotient[(np.isinf(a) & np.isinf(b)) | ((a == 0) & (b == 0))]).all()


@pytest.mark.parametrize("dtype", COMPLEX_DTYPES)
@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        ("add", [1 + 1j, complex(inf, 1)], complex(inf, 2)),
        ("add", [1.0, complex(1, -0.0)], complex(2, -0.0)),
        ("subtract", [1.0, 2 + 0j], complex(-1, -0.0)),
        ("multiply", [2.0, complex(inf, 1)], complex(inf, 2)),
        ("divide", [complex(inf, 1), 2.0], complex(inf, 0.5)),
        ("divide", [2e38 + 2e38j, 2e38 + 2e38j], 1),
        ("divide", [1e-40 + 0j, 1e-40 + 0j], 1),
        ("reciprocal", [complex(inf, 1)], complex(0, -0.0)),
        ("sign", [1e-40 + 1e-40j], (1 + 1j) / math.sqrt(2)),
        ("sign", [0j], 0),
        ("sign", [complex(-0.0, -0.0)], 0),
        ("pow", [0j, 0j], 1),
        ("pow", [complex(nan, nan), 0j], 1),
        ("pow", [0j, 2.5], 0),
        ("pow", [0j, 1 + 1j], 0),
        ("pow", [0j, -1.0], complex(inf, -0.0)),
        ("pow", [1 + 0j, inf], 1),
        ("pow", [complex(-4, -0.0), 1.0], complex(-4, -0.0)),
        ("polar", [inf, 0.0], complex(inf, 0)),
        ("polar", [0.0, inf], 0),
        ("complex", [-0.0, inf], complex(-0.0, inf)),
    ],
)
def test_known_value(name, operands, expected, dtype):
    arrays = [
        np.array([x], dtype if isinstance(x, complex) else np.finfo(dtype).dtype) for x in operands
    ]
    assert_matches(run(name, *arrays), np.array([expected], dtype), arrays, eps=1)


def assorted(dtype, seed):
    """Runs of like values, which take the fast paths, and runs of special ones."""
    rng = np.random.default_rng(seed)
    families = (real_families if dtype in REAL_DTYPES else complex_families)(rng, dtype, 192)
    special = [0, -0.0, 1, -1, 0.5, 2, 3, inf, nan]
    return np.concatenate([*families.values(), np.repeat(np.array(special, dtype), 192)])


@pytest.mark.parametrize(
    ("name", "arity", "dtype"),
    [(name, 1, dtype) for name in REAL_UNARY for dtype in REAL_DTYPES]
    + [(name, 2, dtype) for name in [*REAL_BINARY, "logaddexp"] for dtype in REAL_DTYPES]
    + [(name, 1, dtype) for name in UNARY for dtype in COMPLEX_DTYPES]
    + [(name, 2, dtype) for name in ["multiply", "divide", "pow"] for dtype in COMPLEX_DTYPES],
)
def test_result_does_not_depend_on_position_or_neighbours(name, arity, dtype):
    operands = [assorted(dtype, seed) for seed in range(arity)]
    if arity == 2:
        operands = [np.tile(operands[0], 2), np.append(operands[1], operands[1][::-1])]
    order = np.random.default_rng(9).permutation(len(operands[0]))
    shuffled = [x[order] for x in operands]
    assert_matches(run(name, *shuffled), run(name, *operands)[order], shuffled)


@pytest.mark.parametrize("dtype", COMPLEX_DTYPES)
@pytest.mark.parametrize("name", ["exp", "sqrt", "abs", "add", "multiply", "divide", "pow"])
def test_result_does_not_depend_on_the_tile_layout(name, dtype):
    """Inside a fused chain, operands and results have their real and imaginary parts split."""
    arity = 1 if name in UNARY else 2
    operands = [np.random.default_rng(i).permutation(assorted(dtype, i)) for i in range(arity)]
    expected = run(name, *operands)
    for split in itertools.product([False, True], repeat=arity + 1):
        tensors = [ag.asarray(x, copy=True) for x in operands]
        with ag.fuse():
            result = getattr(ag, name)(
                *(ag.conj(ag.conj(x)) if s else x for x, s in zip(tensors, split))
            )
            result = ag.conj(ag.conj(result)) if split[-1] else result
        assert_matches(np.asarray(result), expected, operands)
