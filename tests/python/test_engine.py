"""The loop planner and the interpreter, on every kind of layout, against NumPy."""

import numpy as np
import pytest

import argand as ag
from layouts import assert_same_bits, random_array, random_shape, scrambled

DTYPES = ["bool", "int8", "uint16", "int32", "int64", "float16", "float32", "float64"]
DTYPES += ["complex64", "complex128"]


@pytest.fixture
def restore_threads():
    count = ag.num_threads()
    yield
    ag.set_num_threads(count)


def random_axes(rng, ndim):
    return tuple(axis for axis in range(ndim) if rng.random() < 0.5)


@pytest.mark.parametrize("dtype", DTYPES)
def test_copies_and_sums_of_any_layout_and_broadcast(dtype):
    rng = np.random.default_rng(1)
    for _ in range(80):
        shape = random_shape(rng, rng.choice([40, 3000, 60_000]))
        a = random_array(rng, shape, dtype)
        b = random_array(rng, [n if rng.random() < 0.6 else 1 for n in shape], rng.choice(DTYPES))
        x, y = scrambled(rng, a), scrambled(rng, b)
        assert_same_bits(ag.copy(x), a)
        np.testing.assert_array_equal(np.asarray(x + y), a + b, strict=True)
        np.testing.assert_array_equal(np.asarray(ag.where(y, x, False)), np.where(b, a, 0))
        if np.can_cast(b.dtype, a.dtype, "same_kind"):
            x += y
            a += b
            np.testing.assert_array_equal(np.asarray(x), a)


@pytest.mark.parametrize("dtype", DTYPES)
def test_reductions_over_any_axes_and_layout(dtype):
    rng = np.random.default_rng(2)
    for _ in range(60):
        a = random_array(rng, random_shape(rng, rng.choice([40, 3000, 200_000])), dtype)
        x = scrambled(rng, a) if rng.random() < 0.5 else ag.asarray(a)
        axes, keepdims = random_axes(rng, a.ndim), bool(rng.integers(2))
        exact = ["any", "all"] + ([] if a.dtype.kind == "c" else ["max", "min"])
        for name in exact + (["sum", "prod"] if a.dtype.kind in "biu" else []):
            expected = getattr(np, name)(a, axis=axes, keepdims=keepdims)
            assert_same_bits(getattr(ag, name)(x, axis=axes, keepdims=keepdims), expected)
        if a.dtype.kind in "fc":
            wide = a.astype(np.clongdouble)
            for name in ("sum", "mean"):
                reduce = getattr(np, name)
                error = np.asarray(getattr(ag, name)(x, axis=axes)) - reduce(wide, axis=axes)
                bound = 3 * np.finfo(a.dtype).eps * reduce(abs(wide), axis=axes)
                assert np.all(abs(error) <= bound + np.finfo(a.dtype).smallest_subnormal)


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((1 << 22,), 0), ((1 << 20, 3), 0), ((3, 1 << 20), 1), ((1 << 16, 40), 0), ((3000, 2100), 0)],
)
def test_long_sums_stay_accurate_along_every_axis(shape, axis):
    value = np.complex64(0.1 + 0.7j)
    total = np.asarray(ag.sum(ag.full(shape, complex(value), ag.complex64), axis=axis))
    np.testing.assert_allclose(total, complex(value) * shape[axis], rtol=4 * 2.0**-23)


@pytest.mark.parametrize("dtype", [ag.float32, ag.complex64, ag.float64])
def test_sums_do_not_overflow_on_the_way(dtype):
    big = 1.5e308 if dtype == ag.float64 else 3e38
    x = ag.asarray([[big, 1e-44], [big, 1e-44], [-big, 1e-44], [big, 1e-44]], dtype)
    tiny = x[0, 1].item()
    assert ag.mean(x, axis=0).tolist() == pytest.approx([big / 2, tiny], rel=1e-6, abs=0)
    assert ag.sum(x[:3, 0]).item() == x[0, 0].item()
    assert ag.mean(ag.full((300_000,), big, dtype)).item() == pytest.approx(big, rel=1e-6)
    assert ag.sum(x[:, 0]).item() == np.inf


@pytest.mark.usefixtures("restore_threads")
def test_results_do_not_depend_on_the_thread_count():
    rng = np.random.default_rng(3)
    for shape in [(1_000_003,), (300_001, 3), (7, 150_001), (700, 2500), (9, 230, 180)]:
        x = ag.asarray(random_array(rng, shape, "complex64"))
        for axis in [None, *range(len(shape))]:
            results = []
            for count in (1, 2, 5):
                ag.set_num_threads(count)
                results.append(ag.sum(x * x, axis=axis))
            assert_same_bits(results[1], results[0])
            assert_same_bits(results[2], results[0])


def test_a_sum_does_not_depend_on_its_position():
    rng = np.random.default_rng(4)
    for length, count in [(5, 1000), (37, 300), (5000, 7), (300, 2100), (1000, 3)]:
        line = random_array(rng, length, "float32")
        rows = np.tile(line, (count, 1))
        assert len(set(ag.sum(rows, axis=1).tolist())) == 1
        assert len(set(ag.sum(rows.T.copy(), axis=0).tolist())) == 1


def test_nan_wins_max_and_min_wherever_it_is():
    for position in range(100):
        x = ag.ones(100, ag.float32)
        x[position] = float("nan")
        assert np.isnan(ag.max(x).item())
        assert np.isnan(ag.min(x).item())


def test_reductions_of_nothing():
    x = ag.zeros((0, 3), ag.complex64)
    assert ag.sum(x, axis=0).tolist() == [0, 0, 0]
    assert ag.prod(x).item() == 1
    assert ag.sum(x, axis=1).shape == (0,)
    assert np.isnan(ag.mean(x).item())
    assert ag.all(x).item() is True
    assert ag.any(x).item() is False
    with pytest.raises(ValueError, match=r"max: axes \(0,\) of shape \(0, 3\)"):
        ag.max(x.real, axis=0)


def test_complex_products():
    a = random_array(np.random.default_rng(5), (7, 13), "complex128")
    for axis in (None, 0, 1):
        np.testing.assert_allclose(ag.prod(a, axis=axis), a.prod(axis=axis), rtol=1e-13)
