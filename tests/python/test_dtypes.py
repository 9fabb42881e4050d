"""Every dtype computes: narrow ones as float32 or complex64 with one rounding after."""

import itertools

import numpy as np
import pytest

import argand as ag

UNARY = """negative positive conj abs abs2 angle sign square reciprocal sqrt cis exp expm1 log log1p
log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh sigmoid sinc log_cosh erf
floor ceil trunc round isnan isinf isfinite signbit logical_not""".split()
BINARY = """add subtract multiply multiply_conj divide pow floor_divide remainder complex polar
atan2 hypot logaddexp copysign maximum minimum equal not_equal less less_equal greater greater_equal
logical_and logical_or logical_xor""".split()
REDUCTIONS = ["sum", "mean", "prod", "max", "min", "any", "all"]

NUMPY = [dtype for dtype in ag.dtypes if hasattr(np, dtype.name)]
INTEGERS = [dtype for dtype in ag.dtypes if "int" in dtype.name]
NARROW = [
    d for d in ag.dtypes if d not in [*INTEGERS, ag.bool] and d.bits < 32 * (1 + d.is_complex)
]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def values(dtype, seed):
    real, imag = np.random.default_rng(seed).uniform(-3, 3, (2, 5, 27))
    return ag.astype(ag.asarray(real + 1j * imag if dtype.is_complex else real), dtype)


def widen(x):
    return np.asarray(ag.astype(x, ag.complex128))


def check_rounds_once(function, operands, **options):
    dtype = operands[0].dtype
    wide = ag.complex64 if dtype.is_complex else ag.float32
    try:
        exact = function(*(ag.astype(x, wide) for x in operands), **options)
    except TypeError:
        with pytest.raises(TypeError):
            function(*operands, **options)
        return
    if dtype.bits < 8 and exact.dtype == wide and ag.any(ag.isnan(exact)):
        with pytest.raises(ValueError, match="NaN"):
            function(*operands, **options)
        return
    actual = function(*operands, **options)
    kinds = {ag.bool: ag.bool, ag.float32: ag.real(operands[0]).dtype}
    assert actual.dtype == kinds.get(exact.dtype, (operands[0] * 1j).dtype), function
    expected = widen(ag.astype(exact, actual.dtype))
    np.testing.assert_array_equal(widen(actual), expected, str(function))


@pytest.mark.parametrize("dtype", NARROW, ids=str)
def test_narrow_elementwise_ops(dtype):
    x, y = values(dtype, 0), values(dtype, 1)
    for name in UNARY:
        check_rounds_once(getattr(ag, name), [x])
    for name in BINARY:
        check_rounds_once(getattr(ag, name), [x, y[::-1]])
    check_rounds_once(lambda a, b: ag.where(ag.abs(x) > 1, a, b), [x, y])


@pytest.mark.parametrize("dtype", NARROW, ids=str)
def test_narrow_reductions(dtype):
    for name, axis in itertools.product(REDUCTIONS, [None, 0, 1]):
        check_rounds_once(getattr(ag, name), [values(dtype, 2)], axis=axis)


@pytest.mark.parametrize("dtype", NARROW, ids=str)
def test_narrow_sums_accumulate_in_float32(dtype):
    assert ag.mean(ag.ones(100_000, dtype=dtype)).item() == 1


@pytest.mark.parametrize("dtype", [ag.bool, *INTEGERS], ids=str)
def test_integers_compute_as_in_numpy(dtype):
    rng = np.random.default_rng(0)
    x = rng.integers(-100, 100, (5, 27)).astype(dtype.name)
    y = rng.integers(0, 7, (5, 27)).astype(dtype.name)
    bitwise = [f"bitwise_{name}" for name in ("and", "or", "xor", "left_shift", "right_shift")]
    cases = [(name, [x]) for name in [*UNARY, *REDUCTIONS, "bitwise_invert"]]
    for name, operands in cases + [(name, [x, y]) for name in BINARY + bitwise]:
        actual = np.asarray(getattr(ag, name)(*map(ag.asarray, operands)))
        if not hasattr(np, name):
            continue
        if name == "sinc":  # NumPy's is not exactly 0 at integers.
            np.testing.assert_array_equal(actual, x == 0)
        elif name in ("conj", "round"):  # NumPy's turn bool into other dtypes.
            np.testing.assert_array_equal(actual, x, strict=True)
        elif actual.dtype.kind == "f":
            expected = getattr(np, name)(*(operand.astype(float) for operand in operands))
            np.testing.assert_allclose(actual, expected, rtol=1e-14, err_msg=name)
        else:
            lifts = actual.dtype == np.int8
            expected = getattr(np, name)(*(a.astype(np.int8) if lifts else a for a in operands))
            np.testing.assert_array_equal(actual, expected, name, strict=True)


def promoted(*dtypes):
    return ag.add(*(ag.ones(1, dtype=dtype) for dtype in dtypes)).dtype


def test_promotion_is_numpys():
    for a, b in itertools.product(NUMPY, repeat=2):
        assert promoted(a, b).name == np.promote_types(a.name, b.name).name
    for dtype, number in itertools.product(NUMPY, [True, 1, 1.0, 1j]):
        expected = np.result_type(dtype.name, number).name
        if (dtype, number) == (ag.float16, 1j):
            expected = "complex32"
        assert (ag.ones(1, dtype=dtype) + number).dtype.name == expected


def test_promotion_of_narrow_dtypes():
    for a, b in itertools.product(ag.dtypes, repeat=2):
        assert promoted(a, b) == promoted(b, a)
    for a, b in itertools.combinations([d for d in NARROW if not d.is_complex], 2):
        assert promoted(a, b) == ag.float32
    assert promoted(ag.bfloat16, ag.bcomplex32) == ag.bcomplex32
    assert promoted(ag.bfloat16, ag.complex32) == ag.complex64
    assert promoted(ag.float8_e5m2, ag.int8) == ag.float32
