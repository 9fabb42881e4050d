"""Sorting, searching and sets, against NumPy."""

import numpy as np
import pytest

import argand as ag
from layouts import assert_same_bits, random_array, scrambled

KEY_DTYPES = ["int32", "uint32", "int64", "uint64", "float32", "float64"]


def patterns(rng, count, dtype):
    """Inputs that are hard for a quicksort, or for keys packed beside positions."""
    bits = rng.integers(0, 256, count * np.dtype(dtype).itemsize, "uint8").view(dtype)
    ramp = np.arange(count)
    yield bits
    yield rng.choice(bits[:3], count)
    yield (bits[:1].view(f"u{bits.itemsize}") ^ rng.integers(0, 99, count, "uint8")).view(dtype)
    yield np.minimum(ramp, ramp[::-1]).astype(dtype)
    if bits.dtype.kind == "f":
        yield rng.choice(np.asarray([0.0, -0.0, np.nan, np.inf, -np.inf, 1, 1e-40], dtype), count)
    else:
        yield rng.choice(np.asarray([np.iinfo(dtype).min, np.iinfo(dtype).max, 1], dtype), count)


def stable_order(values, descending):
    if descending:
        values = -values if values.dtype.kind == "f" else ~values
    return np.argsort(values, kind="stable")


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("dtype", KEY_DTYPES)
def test_sorts_are_stable_with_nan_last(dtype, descending):
    rng = np.random.default_rng(0)
    for count in [*range(1, 70), *range(70, 600, 13), 128, 129, 256, 257, 5000, 40_001]:
        for values in patterns(rng, count, dtype):
            order = stable_order(values, descending)
            assert np.array_equal(ag.argsort(values, descending=descending), order)
            result = np.asarray(ag.sort(values, descending=descending))
            assert result.tobytes() == values[order].tobytes()


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int16", "uint16", *KEY_DTYPES])
def test_extremes_are_the_first_and_nan_wins(dtype):
    rng = np.random.default_rng(1)
    shapes = [(1,), (7,), (33,), (2100,), (300_000,), (50, 3), (70, 41), (3, 9, 1100), (9000, 17)]
    for shape in shapes:
        count = int(np.prod(shape))
        inputs = [rng.random(count) < 0.1] if dtype == "bool" else patterns(rng, count, dtype)
        for values in [*inputs, random_array(rng, count, dtype)]:
            values = values.reshape(shape)
            for axis in [None, *range(len(shape))][len(shape) == 1 :]:
                assert np.array_equal(ag.argmax(values, axis), np.argmax(values, axis))
                assert np.array_equal(ag.argmin(values.T, axis), np.argmin(values.T, axis))


@pytest.mark.parametrize("axis", [0, 1, 2, None])
def test_every_axis_and_layout(axis):
    rng = np.random.default_rng(2)
    values = random_array(rng, (40, 150, 7), "float32").round(1)
    x = scrambled(rng, values)
    assert_same_bits(ag.sort(x, axis), np.sort(values, axis, kind="stable"))
    assert_same_bits(x.argsort(axis), np.argsort(values, axis, kind="stable"))
    assert_same_bits(x.argmin(axis, keepdims=True), values.argmin(axis, keepdims=True))


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("dtype", KEY_DTYPES)
def test_searchsorted(dtype, side):
    rng = np.random.default_rng(3)
    for count in [1, 2, 5, 64, 1500]:
        for values in patterns(rng, 2 * count, dtype):
            table, sorter = values[:count], np.argsort(values[:count])
            expected = np.searchsorted(table, values, side, sorter)
            assert_same_bits(ag.searchsorted(table, values, side, sorter), expected)
            assert ag.searchsorted(table[sorter], values[-1].item(), side) == expected[-1]
    assert ag.searchsorted(ag.zeros(0, dtype), ag.asarray([1, 2]), side).tolist() == [0, 0]


def test_numbers_beyond_a_dtype_are_searched_for_exactly():
    x = ag.asarray([-5, 0, 100], ag.int8)
    assert [ag.searchsorted(x, value).item() for value in (-300, 0.5, 2**63)] == [0, 2, 3]
    assert not ag.isin(x, 256).any()
    big = ag.asarray([2**63 + 1, 2**62 + 1, 2**64 - 1], ag.uint64)
    assert ag.isin(big, ag.asarray([2**62, -1])).tolist() == [False, False, False]


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "int64", "float32", "complex64"])
def test_sets(dtype):
    rng = np.random.default_rng(4)
    for shape in [(), (0, 2), (1,), (40, 300)]:
        values = random_array(rng, shape, dtype)
        values = values if dtype == "bool" else np.asarray(values.round(1))
        x = scrambled(rng, values)
        for actual, expected in zip(ag.unique_all(x), np.unique_all(values), strict=True):
            assert np.array_equal(actual, expected)
        assert np.array_equal(ag.unique_counts(x).counts, np.unique_counts(values).counts)
        for count in [0, 1, 30]:
            some = np.concatenate([values.ravel()[:count], random_array(rng, count, dtype)])
            assert_same_bits(ag.isin(x, some, invert=True), np.isin(values, some, invert=True))


@pytest.mark.parametrize("nan", [np.nan, complex(0, np.nan)])
def test_nans_are_distinct_except_in_numpys_unique(nan):
    x = ag.asarray([nan, 2, nan, 1, 2])
    assert ag.unique_counts(x).counts.tolist() == [1, 2, 1, 1]
    assert ag.unique(x, return_counts=True)[1].tolist() == [1, 2, 2]
    assert ag.isin(x, x).tolist() == [False, True, False, True, True]


@pytest.mark.parametrize("name", ["sort", "argsort", "argmax", "argmin", "median"])
def test_complex_values_have_no_order(name):
    with pytest.raises(TypeError, match=f"{name}: complex128 values have no order.*argsort.abs"):
        getattr(ag, name)(ag.asarray([1j, 2]))


@pytest.mark.parametrize("dtype", KEY_DTYPES)
def test_partitions_place_the_values_asked_for(dtype):
    rng = np.random.default_rng(0)
    for count in [1, 2, 65, 129, 700, 20_001]:
        for values in [rng.permutation(count).astype(dtype), *patterns(rng, count, dtype)]:
            expected = np.sort(values)
            for kth in ([0], [-1], rng.integers(count, size=1), rng.integers(count, size=3)):
                order = np.asarray(ag.argpartition(values, kth))
                assert np.array_equal(np.sort(order), np.arange(count))
                for result in (np.asarray(ag.partition(values, kth)), values[order]):
                    for k in kth:
                        np.testing.assert_array_equal(result[k], expected[k])
                        np.testing.assert_array_equal(np.sort(result[:k]), expected[:k])
                    np.testing.assert_array_equal(np.sort(result), expected)
    with pytest.raises(ValueError, match="partition: 3 is out of range for an axis of length 3"):
        ag.partition(ag.ones(3), [0, 3])


@pytest.mark.parametrize("method", ["linear", "higher", "inverted_cdf", "weibull", "hazen"])
def test_quantiles_of_long_rows(method):
    x = np.random.default_rng(0).standard_normal((2, 3001))
    for q in (0, 0.3, 1, [0.9, 0.2]):
        expected = np.quantile(x, q, 1, method=method)
        np.testing.assert_allclose(ag.quantile(x, q, 1, method=method), expected, 1e-12)
    np.testing.assert_array_equal(ag.median(x), np.median(x))
    x[0, :500] = np.nan
    np.testing.assert_array_equal(ag.median(x, 1), np.median(x, 1))
    np.testing.assert_allclose(ag.nanmedian(x, 1), np.nanmedian(x, 1), 1e-12)
