"""NumPy's analysis, index and editing functions against NumPy's own."""

import numpy as np
import pytest

import argand as ag
from layouts import random_array, scrambled
from table_numpy import CASES

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
inf, nan = np.inf, np.nan


def assert_alike(actual, expected, tolerance=1e-12, same_dtype=True):
    if isinstance(expected, list | tuple):
        for pair in zip(actual, expected, strict=True):
            assert_alike(*pair, tolerance, same_dtype)
        return
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    if expected.dtype.kind in "fc":
        assert actual.dtype == expected.dtype if same_dtype else actual.dtype.kind in "fc"
        scale = np.abs(expected).max(initial=1, where=np.isfinite(expected))
        np.testing.assert_allclose(actual, expected, 0, tolerance * scale)
    else:
        np.testing.assert_array_equal(actual, expected, strict=actual.ndim > 0)


@pytest.mark.parametrize(
    ("name", "case"),
    [pytest.param(name, case, id=name) for case in CASES for name in case.names.split()],
)
@pytest.mark.parametrize("dtype", ["float64", "complex128", "float32", "complex64", "int64"])
def test_as_in_numpy(name, case, dtype):
    if "complex" in dtype and "C" not in case.kinds:
        return
    rng = np.random.default_rng(0)
    v, m = random_array(rng, 9, dtype), random_array(rng, (4, 5), dtype)
    expected = case.call(getattr(np, name), v, m)
    is_single = dtype in ("float32", "complex64")  # For which NumPy often turns to double.
    for arguments in ((v, m), (scrambled(rng, v), scrambled(rng, m))):
        actual = case.call(getattr(ag, name), *map(ag.asarray, arguments))
        assert_alike(actual, expected, 2e-5 if is_single else 1e-12, not is_single)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "complex32", "complex64"])
def test_results_keep_the_precision(dtype):
    x = ag.asarray([0.5, 1, 3, 4], dtype)
    calls = [ag.nanmean, ag.nansum, ag.cov, ag.corrcoef, ag.gradient, ag.trapezoid, ag.polyder]
    calls += [lambda x: ag.interp(x.real, x.real, x), lambda x: ag.polyval(x, x), ag.vander]
    calls += [lambda x: ag.average(x, weights=x), lambda x: ag.quantile(x.real, 0.3) + 0 * x[0]]
    for call in calls:
        assert call(x).dtype == dtype
        exact = call(x.astype(ag.complex128 if x.is_complex() else ag.float64))
        assert ag.allclose(call(x).astype(exact.dtype), exact, 2 * ag.finfo(dtype).eps)


BITS = np.arange(57).reshape(3, 19) ** 2 % 7 % 3


@pytest.mark.parametrize(
    "make",
    [
        lambda xp: (xp.tri(3, 4, -1), xp.tril_indices(4, -1, 3), xp.triu_indices(3, 1, 5)),
        lambda xp: (xp.tril_indices_from(xp.eye(3)), xp.triu_indices_from(xp.ones((2, 4)), 1)),
        lambda xp: (xp.diag_indices(2, 3), xp.diag_indices_from(xp.eye(3))),
        lambda xp: [xp.unravel_index([[0, 7], [23, 13]], (2, 3, 4), order) for order in "CF"],
        lambda xp: xp.unravel_index(xp.argmax(xp.eye(3)[::-1]), (3, 3)),
        lambda xp: [xp.ravel_multi_index(([1, 5], -2), (3, 4), k, "F") for k in ("wrap", "clip")],
        lambda xp: xp.ravel_multi_index(xp.asarray([[1, 2], [3, 0]]), (3, 4)),
        lambda xp: xp.arange(12).reshape(3, 4)[xp.ix_([True, False, True], [3, 0])],
        lambda xp: (xp.indices((2, 3)), xp.indices((2, 3), sparse=True), list(xp.ndindex(2, 2))),
        lambda xp: xp.fromfunction(lambda i, j: i - 2 * j, (2, 3)),
        lambda xp: (xp.mgrid[:2, -1:1:3j], xp.mgrid[1:7:2], xp.ogrid[:2, 0:1:0.25]),
        lambda xp: (xp.r_[1:3, 0, [4.5]], xp.r_[xp.ones(2, "float32"), 2.0], xp.c_[[1, 2], [3, 4]]),
        lambda xp: [
            xp.packbits(BITS, axis, order) for axis in (None, 0) for order in ("big", "little")
        ],
        lambda xp: [
            xp.unpackbits(BITS.astype("uint8") * 77, 0, bitorder=k) for k in ("big", "little")
        ],
        lambda xp: xp.unique(np.c_[np.ones((57, 30), int), BITS.ravel()], True, True, True, 0),
        lambda xp: xp.unique([[1j, 2], [0, 3], [1j, 2], [1j, 1]], axis=0),
        lambda xp: (xp.roots([0, 1, -3, 2, 0]).sum(), xp.roots([5]), xp.poly([1j, -1j, 2])),
        lambda xp: xp.interp([-inf, 0, 0.5, 1, 1.5, 2, 3, inf, nan], [0, 1, 1, 2], [1, 2, 5, 7]),
        lambda xp: xp.interp([0, 0.5, 1, 1.5, 2, 2.5, 9], [0, 1, 2, 3], [1, inf, inf, 2]),
        lambda xp: xp.histogram([1, 2, 2, inf, nan, -inf], [-inf, 2, inf])[0],
        lambda xp: xp.histogram(xp.arange(1001) / 1000, 100)[0],
        lambda xp: [f([[nan, nan], [-inf, nan]], 1) for f in (xp.nanmax, xp.nanmean, xp.nanmedian)],
        lambda xp: (xp.quantile([[1, nan], [1, 2]], 0.5, 1), xp.nanvar([nan, 1.0], ddof=1)),
        lambda xp: xp.fmod([5, -5, -0.0, 1e-20, inf, 3], [-3, 3, 2, -1, 2, -inf]),
        lambda xp: xp.cbrt([-27, 0, inf, 1e300]) / [1, 1, 1, 1e100],
        lambda xp: (xp.geomspace(-1, 1, 3, dtype=complex), xp.linspace(0, 1, 1, retstep=True)),
        lambda xp: xp.corrcoef(xp.asarray([[1, 2, 4], [3, 1, 0]]) * (1e200 if xp is ag else 1)),
        lambda xp: [
            xp.issubdtype(t, k)
            for t in ("complex64", int, xp.single)
            for k in (xp.inexact, xp.integer, xp.floating, xp.float32)
        ],
    ],
)
def test_indices_and_special_values(make):
    assert_alike(make(ag), make(np))


@pytest.mark.parametrize("in_order", [False, True])
def test_interp_gives_the_same_with_and_without_a_gradient(in_order):
    rng = np.random.default_rng(1)
    xp, fp = np.sort(rng.integers(0, 400, 300) / 4), random_array(rng, 300, complex)
    x = rng.integers(-80, 3300, 9000) / 32
    x = np.sort(x) if in_order else x
    for values in (fp, ag.asarray(fp).requires_grad_()):
        assert_alike(ag.interp(x, xp, values), np.interp(x, xp, fp))


def test_an_underdetermined_fit_warns():
    with pytest.warns(np.exceptions.RankWarning):
        ag.polyfit([1, 1, 2], [1, 2, 3], 2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: ag.quantile(x, 1.5), "from 0 to 1"),
        (lambda x: ag.quantile(x * 1j, 0.5), "no order"),
        (lambda x: ag.nanargmax(x * nan), "all the values"),
        (lambda x: ag.average(x, weights=[1, -1, 0]), "sum to 0"),
        (lambda x: ag.average(x, weights=[1, 1]), "match neither"),
        (lambda x: ag.cov(x, fweights=x / 2), "whole numbers"),
        (lambda x: ag.bincount([1, -1]), "from 0 to"),
        (lambda x: ag.bincount(x), "counts integers"),
        (lambda x: ag.histogram(x / 0), "not finite"),
        (lambda x: ag.histogram(x, [1, 0]), "rising"),
        (lambda x: ag.digitize(x, [0, 2, 1]), "rise or fall"),
        (lambda x: ag.gradient(x[:2], edge_order=2), "less than the axis"),
        (lambda x: ag.interp(x, -x, x), "must not fall"),
        (lambda x: ag.polyfit(x, x[:2], 1), "each row of y"),
        (lambda x: ag.geomspace(-1, 1), "one sign"),
        (lambda x: ag.unravel_index(6, (2, 3)), "out of range"),
        (lambda x: ag.ravel_multi_index((0, 3), (2, 3)), "out of range"),
        (lambda x: ag.frombuffer(bytes(9), "int16", 4, 2), "do not fit"),
        (lambda x: ag.ravel(x, "Z"), "not one of"),
        (lambda x: ag.asarray(ag.eye(2), order="F", copy=False), "needs a copy"),
        (lambda x: ag.split(x, 2), "does not divide"),
        (lambda x: ag.block([[x], x]), "one depth"),
        (lambda x: ag.pad(x, 1, "edge", stat_length=2), "stat_length"),
        (lambda x: ag.errstate(divide="raise").__enter__(), "only ignore"),
    ],
)
def test_errors_name_the_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(ag.arange(3.0))


def test_a_full_bin_loses_no_weight():
    weights = ag.full(10**6, 0.1, ag.float32)
    counted = ag.bincount(ag.zeros(10**6, ag.int8), weights)
    for totals in (counted, ag.histogram(weights, 1, weights=weights)[0]):
        assert_alike(totals, np.float32([1e5]), 1e-7)


def test_a_quantile_has_a_slope_at_each_value():
    slopes = ag.grad(lambda q: ag.sum(ag.quantile(ag.arange(5.0), q)))(ag.asarray([0.25, 0.6]))
    assert slopes.tolist() == [4, 4]
    assert ag.quantile([1, 2, inf], [0.5, 0.75]).tolist() == [2, inf]


def test_narrow_coefficients_do_not_wrap_a_number():
    assert ag.polyval(np.uint8([200, 0, 1]), 3) == 1801


def test_c_joins_along_the_last_axis():
    cube = np.arange(24).reshape(2, 3, 4)
    assert_alike(ag.c_[cube, cube], np.c_[cube, cube])


@pytest.mark.parametrize("length", [0, 1, 63, 64, 65, 300_003])
@pytest.mark.parametrize("bitorder", ["big", "little"])
def test_bits_pack_and_unpack(length, bitorder):
    values = np.random.default_rng(length).integers(-1, 2, (3, length))
    for flags in (values * 256, values.astype(np.int8), values > 0):
        packed = np.packbits(flags, 1, bitorder)
        assert_alike(ag.packbits(flags, 1, bitorder), packed)
    for count in (None, length, length + 9, -min(length, 3)) if length else (None,):
        assert_alike(*(xp.unpackbits(packed, 1, count, bitorder) for xp in (ag, np)))


@pytest.mark.parametrize("count", [0, 1, 5, 20_001])
def test_flat_positions_and_their_counts(count):
    shape = (7, 1, 11, 13)
    flat = np.random.default_rng(count).integers(1001, size=2 * count)[::-2]
    coordinates = np.unravel_index(flat, shape)
    assert_alike(ag.unravel_index(flat, shape), coordinates)
    assert_alike(ag.ravel_multi_index(coordinates, shape), flat)
    assert_alike(ag.bincount(flat), np.bincount(flat))
    for outside in (-1, 1001):
        with pytest.raises(ValueError, match="out of range"):
            ag.unravel_index(np.r_[flat, outside], shape)
        with pytest.raises(ValueError, match="out of range"):
            ag.ravel_multi_index((np.r_[flat, outside], 0), (1001, 2))


@pytest.mark.parametrize(
    "make",
    [
        lambda xp, x, order: xp.array(x, order=order),
        lambda xp, x, order: xp.asarray(x, order=order),
        lambda xp, x, order: x.copy(order),
        lambda xp, x, order: x.astype("float32", order=order),
    ],
)
@pytest.mark.parametrize("order", "CFK")
@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_order_lays_memory_out_as_in_numpy(make, order, axes):
    x = np.arange(24.0).reshape(2, 3, 4).transpose(axes)
    actual, expected = np.asarray(make(ag, ag.asarray(x), order)), make(np, x, order)
    assert_alike(actual, expected)
    assert actual.strides == expected.strides
    assert np.shares_memory(actual, x) == np.shares_memory(expected, x)


def test_a_column_major_tensor_can_be_a_leaf():
    for x in (ag.ones((2, 3), order="F"), ag.full((2, 3), 1.0, order="F")):
        assert x.strides == (1, 2)
        assert ag.grad(lambda y: ag.sum(y * y))(x).tolist() == [[2] * 3] * 2
        ag.sum(x.requires_grad_()).backward()
        assert x.grad.tolist() == [[1] * 3] * 2


@pytest.mark.parametrize(
    "make",
    [
        lambda xp: [xp.array(x) for x in ([True], [[1, True]], (1, 2.5), [[1], (2j,)], [2**63])],
        lambda xp: (xp.array([[], []]), xp.array([1.9], "int8"), xp.array([2**53 + 1], float)),
        lambda xp: (xp.sum(range(4)), xp.eye(N=2, M=3), xp.tile([1, 2], reps=2)),
        lambda xp: (xp.ones_like([1], shape=(2, 1)), xp.full_like([1.0], 3, shape=2)),
        lambda xp: [f([[1], [2]], dtype="float32") for f in (xp.concatenate, xp.stack, xp.hstack)],
        lambda xp: (xp.frombuffer(b"abcdefg", "uint8", 3, 2), xp.fromiter(range(9), float, 4)),
        lambda xp: xp.frombuffer(np.arange(3.0).tobytes(), offset=8),
        lambda xp: [xp.eye(2, 3, 1).T.tobytes(order) for order in "CF"],
        lambda xp: (xp.eye(3).item(4), xp.eye(3).item(1, 2), xp.eye(3).item((2, -1))),
        lambda xp: (round(xp.array([2.5])[0]), round(xp.array([2.26])[0], 1)),
        lambda xp: list(xp.ndenumerate(xp.eye(2, 3).T)),
        lambda xp: [xp.array_equal([1, nan], [1, nan], equal_nan=k) for k in (False, True)],
        lambda xp: [xp.fft.fftfreq(n, 0.25) for n in (1, 2, 7, 100_001)],
    ],
)
def test_everyday_spellings(make):
    assert_alike(make(ag), make(np))


def test_ragged_lists_are_refused():
    for ragged in ([[1, 2], [3]], [1, [2]], [[1], 2]):
        with pytest.raises(ValueError, match="inhomogeneous"):
            ag.asarray(ragged)


def test_a_write_through_flat_is_never_lost():
    x = ag.zeros((2, 3))
    x.flat[::4] = 1
    assert x.tolist() == [[1, 0, 0], [0, 1, 0]]
    x.T.flat = [1, 2]
    assert x.tolist() == [[1, 1, 1], [2, 2, 2]]
    with pytest.raises(ValueError, match="read-only"):
        x.T.flat[1] = 5


def test_copyto_leaves_the_other_elements_exact():
    x = ag.asarray([2**62 + 1, 0])
    ag.copyto(x, 2.0, where=[False, True])
    assert x.tolist() == [2**62 + 1, 2]


def test_copyto_and_fill_diagonal_write_through_to_an_array():
    array = np.zeros((2, 2))
    ag.copyto(array, ag.arange(2))
    ag.fill_diagonal(array, 9)
    assert array.tolist() == [[9, 1], [0, 9]]
    with pytest.raises(ValueError, match="cannot be viewed"):
        ag.copyto([0, 0], 1)


def test_array_copies_to_row_major_order():
    assert ag.array(ag.ones((2, 3)).T).strides == (2, 1)


def test_an_element_is_written_in_turn_with_fused_work():
    x = ag.zeros(1000)
    with ag.fuse():
        before = x + 1
        x[3] = 5
        x += 1
        x[4] = x[3]
        x[5] = ag.sum(before)
    assert (before[3:6].tolist(), x[3:6].tolist()) == ([1, 1, 1], [6, 6, 1000])
