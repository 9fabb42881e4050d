"""The table of array calls, over every dtype and layout, against NumPy and finite differences."""

import numpy as np
import pytest

import argand as ag
from layouts import random_array, scrambled
from op_tables import CALLS

NUMPY_DTYPES = list(ag.__array_namespace_info__().dtypes())
NARROW_DTYPES = [dtype for dtype in ag.dtypes if dtype.name not in NUMPY_DTYPES]
SHAPES = [(), (1,), (6,), (0,), (4, 0), (0, 3), (3, 5), (2, 17, 3)]


def fits(call, shape):
    return len(shape) >= call.rank and (call.takes_empty or 0 not in shape)


@pytest.mark.parametrize("name", CALLS)
def test_numpys_dtypes_in_any_layout(name):
    call, rng = CALLS[name], np.random.default_rng(0)
    for dtype in NUMPY_DTYPES:
        for shape in filter(lambda shape: fits(call, shape), SHAPES):
            values = random_array(rng, shape, dtype)
            if call.ordered and values.dtype.kind == "c":
                with pytest.raises(TypeError, match=r"no order|takes real"):
                    call.function(ag, ag.asarray(values))
                continue
            with np.errstate(over="ignore"):
                expected = np.asarray(call.function(np, values))
            if name == "mH":
                expected = expected.astype(dtype)  # NumPy's conjugate of a bool may be an int8.
            for x in [ag.asarray(values), scrambled(rng, values)]:
                actual, where = np.asarray(call.function(ag, x)), f"{dtype} {shape}"
                if call.rounds and expected.dtype.kind in "fc":
                    error = 32 * np.finfo(expected.dtype).eps * np.abs(expected).max(initial=1)
                    np.testing.assert_allclose(
                        actual, expected, 0, error, err_msg=where, strict=True
                    )
                else:
                    np.testing.assert_array_equal(actual, expected, where, strict=True)


@pytest.mark.parametrize("name", CALLS)
def test_narrow_dtypes_give_the_single_precision_result_rounded(name):
    call, rng = CALLS[name], np.random.default_rng(1)
    for dtype in NARROW_DTYPES:
        if call.ordered and dtype.is_complex:
            continue
        wide = ag.complex64 if dtype.is_complex else ag.float32
        x = ag.asarray(
            2.0 ** rng.integers(-1, 2, (3, 4)) * (1 + 2j if dtype.is_complex else 1), dtype
        )
        actual, expected = call.function(ag, x), call.function(ag, x.astype(wide))
        if expected.dtype.kind in "fc":
            assert actual.dtype == (dtype if expected.is_complex() else x.real.dtype)
        if name not in ("round", "pad mean"):  # These round twice, by their definition.
            rounded = expected.astype(actual.dtype).astype(expected.dtype)
            np.testing.assert_array_equal(actual.astype(expected.dtype), rounded, dtype.name)


@pytest.mark.parametrize("name", CALLS)
def test_first_and_second_derivatives(name):
    call, rng = CALLS[name], np.random.default_rng(2)
    for dtype in ["float64"] if call.ordered else ["float64", "complex128"]:
        x = ag.asarray(random_array(rng, (3, 2), dtype))
        if call.function(ag, x).dtype.kind in "fc":
            ag.gradcheck(lambda x: call.function(ag, x), x)


def test_the_derivative_of_cumprod_beside_zeros():
    ag.gradcheck(ag.cumprod, ag.asarray([2j, 0, 3, 1 + 1j, 0, -1, 0.5]))


def test_gradients_reach_the_arguments_of_creation():
    w = ag.asarray(0.5 + 1j)
    ag.gradcheck(lambda w: (ag.full(2, w), ag.linspace(1, w, 4), ag.logspace(w, 1, 3)), w)
    with pytest.raises(TypeError):
        ag.arange(ag.asarray(3.0).requires_grad_())


def test_a_constant_has_finite_gradients_of_its_spread():
    for function in (ag.var, ag.std):
        assert ag.grad(function)(ag.ones(3)).tolist() == [0, 0, 0]
    ag.gradcheck(ag.var, ag.ones(3))


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_long_running_sums_keep_their_accuracy(dtype):
    count = 1_000_000
    step = np.asarray(0.1, dtype)
    totals = np.asarray(ag.cumsum(ag.full(count, step)))
    np.testing.assert_allclose(
        totals, np.arange(1, count + 1) * step.item(), 4 * np.finfo(dtype).eps
    )


def test_running_sums_of_weights_never_fall_and_ignore_the_layout():
    rng = np.random.default_rng(3)
    weights = rng.random((3000, 601)) * (rng.random((3000, 601)) < 0.5)
    down = np.asarray(ag.cumsum(weights, 0))
    assert (np.diff(down, axis=0) >= 0).all()
    assert np.array_equal(down, ag.cumsum(weights.T.copy(), 1).T)
    np.testing.assert_allclose(down, np.cumsum(weights, 0), 1e-13)
    assert ag.cumsum([1, np.inf, *range(40)])[-1] == np.inf


@pytest.mark.parametrize("scale", [1e-40, 1e-25, 1, 1e19, 6e37])
def test_spread_has_no_intermediate_overflow(scale):
    values = (np.asarray([[3 + 4j, -3 - 4j, -3 - 4j, -3 - 4j]] * 2) * scale).astype("complex64")
    values[1] = 7
    exact = values.astype("complex128")
    np.testing.assert_allclose(ag.std(values, 1), exact.std(1), 1e-6, 2e-45)
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(ag.var(values, 1), exact.var(1).astype("float32"), 1e-6)


def test_special_values():
    inf, nan = np.inf, np.nan
    rows = ag.asarray([[1e3, 1e3], [-inf, -inf], [inf, 0], [nan, 0]])
    np.testing.assert_allclose(ag.logsumexp(rows, 1), [1e3 + np.log(2), -inf, inf, nan])
    assert ag.logsumexp(ag.zeros(0)) == -inf
    assert ag.isnan(
        ag.stack([ag.var(ag.zeros(0)), ag.std([1.0], ddof=1), ag.median([1, nan, 2])])
    ).all()
    z = ag.nan_to_num(ag.asarray([complex(nan, inf), complex(-inf, 2)], ag.complex64), neginf=-9)
    assert z.tolist() == [complex(0, np.finfo("float32").max), -9 + 2j]
    assert ag.isclose([inf, inf, nan], [inf, 1e308, nan]).tolist() == [True, False, False]
    assert ag.allclose([nan, 1j], [nan, 1.000001j], equal_nan=True) is True
    assert ag.lerp(-1e308, 1e308, ag.asarray([0, 0.5, 1])).tolist() == [-1e308, 0, 1e308]
    assert ag.clip(ag.asarray([-9, 9], ag.int8), -1000, 3).tolist() == [-9, 3]
    np.testing.assert_array_equal(ag.clip([nan, 5], max=1), [nan, 1])


@pytest.mark.parametrize(
    "make",
    [
        lambda xp: xp.eye(3, 5, k=-1, dtype="complex64"),
        lambda xp: xp.eye(2, k=2**70),
        lambda xp: xp.linspace(1j, 2 - 3j, 7),
        lambda xp: xp.linspace([1, 2j], [[3], [5]], 4, endpoint=False),
        lambda xp: xp.linspace(0, np.int64(10), 11, dtype=int),
        lambda xp: xp.full((2, 2), [1, 2], "float32"),
        lambda xp: xp.logspace(1j, 2 - 3j, 7, base=2.0),
        lambda xp: xp.meshgrid(xp.arange(2), xp.arange(3), indexing="ij", sparse=True)[1],
        lambda xp: xp.pad(xp.eye(2), [(1, 3), (2, 0)], "linear_ramp", end_values=(5, -4)),
        lambda xp: xp.pad(xp.arange(12).reshape(3, 4) ** 2, 2, "median"),
        lambda xp: xp.concat([xp.arange(3), xp.ones(2, "complex64")]),
        lambda xp: xp.concat([xp.arange(9e4).reshape(300, -1)[:, k:] for k in (0, 7, 299)], axis=1),
        lambda xp: xp.stack([xp.arange(9e4) + k for k in range(3)], axis=1),
        lambda xp: xp.unwrap(xp.asarray([0.0, 180, 720, 900, 1100, 30]), 250, period=360),
        lambda xp: xp.diff(xp.arange(6) ** 3, 2, prepend=0.5),
        lambda xp: xp.round(xp.asarray([1234, 1250, -1351]), -2),
        lambda xp: xp.where(xp.eye(3)[::-1])[1],
        lambda xp: xp.stack([xp.deg2rad([1, 90]), xp.degrees([1, -2]), xp.exp2([3, 0.5])]),
        lambda xp: xp.inner([[1j, 2], [3, 4]], xp.ptp([[1, 5, 2], [0, 9, 3]], 1)),
        lambda xp: xp.append(xp.split(xp.fliplr(xp.identity(4)), [1, 3])[1], xp.flipud([5, 6])),
    ],
)
def test_options_as_in_numpy(make):
    np.testing.assert_allclose(np.asarray(make(ag)), make(np), 1e-14, strict=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ag.concat([]), "at least one"),
        (lambda x: ag.concat([x, x.T]), r"\(2, 3\) and \(3, 2\) may differ only on axis 0"),
        (lambda x: ag.stack([x, x[0]]), "differ"),
        (lambda x: ag.repeat(x, [1, -1], 0), "negative"),
        (lambda x: ag.repeat(x, [2**62, 2**62], 0), "too large"),
        (lambda x: ag.tile(x, 2**62), "too many"),
        (lambda x: ag.roll(x, (1, 2, 3), (0, 1)), "do not match"),
        (lambda x: ag.pad(x, -1), "widths must be"),
        (lambda x: ag.pad(x, 1, "mirror"), "'mirror' is not one of 'constant', 'edge'"),
        (lambda x: ag.pad(x[:0], 1, "edge"), "no values"),
        (lambda x: ag.cumulative_sum(x), "needs an axis"),
        (lambda x: ag.argmax(x[:0]), "no values"),
        (lambda x: ag.gather(x, 0, ag.zeros((1, 4), int)), "do not fit"),
        (lambda x: ag.vdot(x, x[0]), "differ in size"),
        (lambda x: ag.isdtype(x.dtype, "float"), "not a kind"),
        (lambda x: x.__array_namespace__(api_version="2019.1"), "not a revision"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call(ag.zeros((2, 3)))


@pytest.mark.parametrize("make", [ag.zeros, ag.asarray, ag.arange, ag.eye, ag.random.random])
def test_a_bad_dtype_or_device_is_quoted(make):
    with pytest.raises(TypeError, match="dtype: 'complex65' is not one"):
        make(2, dtype="complex65")
    with pytest.raises(ValueError, match=r"device.*tpu"):
        make(2, device="tpu")


def test_dtypes_mix_with_numpys():
    x = ag.zeros(2, np.complex64)
    assert x.dtype == np.complex64 and np.dtype("complex64") == x.dtype and x.dtype == "complex64"
    assert x.dtype not in (np.complex128, None, 3, "text", x)
    assert np.zeros(1, x.dtype).dtype == np.complex64
    assert ag.float32(0.1).item() == float(np.float32(0.1))
    assert ag.result_type(x, 1.0, np.int16) is ag.complex64
    assert ag.can_cast(x, ag.complex128) and not ag.can_cast(x, ag.float64)


@pytest.mark.parametrize("dtype", [d for d in ag.dtypes if d.kind != "b"], ids=str)
def test_limits(dtype):
    ml_dtypes = pytest.importorskip("ml_dtypes")
    part = ag.zeros((), dtype).real.dtype.name
    if dtype.kind in "iu":
        ours, theirs, fields = ag.iinfo(dtype), np.iinfo(part), "bits min max"
    else:
        ours, theirs = ag.finfo(dtype), ml_dtypes.finfo(getattr(ml_dtypes, part, part))
        fields = "bits eps min max smallest_normal smallest_subnormal"
    for field in fields.split():
        assert getattr(ours, field) == type(getattr(ours, field))(getattr(theirs, field)), field


def test_integers_past_64_bits_convert_to_floats():
    assert ag.asarray([[2**70, 1]], dtype=ag.float64).tolist() == [[2.0**70, 1]]
    assert ag.asarray([-(2**70), 1j], dtype=ag.complex64).tolist() == [-(2.0**70), 1j]
    for values in ([2**70, None], [2**70, "1"], [2**70, 1j], [2**2000]):
        with pytest.raises((TypeError, OverflowError)):
            ag.asarray(values, dtype=ag.float64)


def test_an_integer_to_a_negative_tensor_power_is_an_error():
    for base in (2, ag.asarray([2, 3])):
        with pytest.raises(ValueError, match="negative power"):
            base ** ag.asarray([1, -1], ag.int8)
    assert (2.0 ** ag.asarray([1, -1])).tolist() == [2, 0.5]
