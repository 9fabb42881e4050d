"""Indexing, order, scans, random numbers and quantising, against the CPU's."""

import math

import numpy as np
import pytest
from comparing import assert_agrees, fetched, sent

import argand as ag
from layouts import random_array

rng = np.random.default_rng(8)
TABLE = random_array(rng, (5, 6, 4), np.complex64)
ROWS, COLUMNS = rng.integers(-5, 5, (7, 1)), rng.integers(-4, 4, 3)

KEYS = {
    "rows": lambda r, c: r,
    "middle": lambda r, c: (slice(None), c),
    "last": lambda r, c: (..., c[::-1]),
    "apart": lambda r, c: (r, slice(None, None, -2), c),
    "together": lambda r, c: (slice(1, None), r, c),
    "one": lambda r, c: (r[0, 0], c[0], c[1]),
    "none": lambda r, c: (r[:0], c),
}


@pytest.mark.parametrize("key", KEYS.values(), ids=KEYS)
@pytest.mark.parametrize("dtype", ["int8", "float16", "complex64", "complex128"])
def test_gathers_and_scatters_in_which_the_last_value_stays(key, dtype):
    table = TABLE.astype(dtype) if "complex" in dtype else (TABLE.real * 20).astype(dtype)
    picked = table[key(ROWS, COLUMNS)]
    values = np.arange(picked.size).reshape(np.shape(picked)).astype(dtype)

    def work(x, r, c, v):
        taken = x[key(r, c)]
        x[key(r, c)] = v
        return taken, x

    assert_agrees(work, table, ROWS, COLUMNS, values)


@pytest.mark.parametrize("dtype", ["int16", "complex64"])
def test_scatter_add_sums_in_the_cpus_order(dtype):
    positions = rng.integers(0, 4, (300, 3))
    values = random_array(rng, (300, 3), np.complex64) * 3000
    values = values if dtype == "complex64" else values.real.astype(dtype)
    assert_agrees(lambda x, i, v: ag.scatter_add(x, 0, i, v), values[:4], positions, values)
    assert_agrees(lambda x, i: ag.take_along_axis(x.mT, i.mT, axis=1), values, positions)


def test_positions_that_broadcast_over_the_table_still_write_in_order():
    def work(x, i, v):
        ag.put_along_axis(x, i, v, axis=1)
        return x

    assert_agrees(work, np.zeros((1, 5)), np.array([[0, 3, 3]] * 4), rng.random((4, 3)))


@pytest.mark.parametrize("position", [6, -7, 2**62, -(2**63)])
def test_a_position_out_of_range_is_named_and_nothing_is_written(position):
    x, positions = sent(TABLE), sent(np.array([1, position, 9]))
    message = f"{position} is out of range for an axis of length 6"
    for work in (
        lambda: x[:, positions],
        lambda: x[:0, positions],
        lambda: x.__setitem__((slice(None), positions), sent(TABLE[0, 0])),
    ):
        with pytest.raises(IndexError, match=message):
            work()
    np.testing.assert_array_equal(fetched(x), TABLE)


def test_an_operand_on_the_cpu_is_refused():
    x, host = sent(TABLE), ag.asarray(TABLE)
    for work in (lambda: ag.concat([x, host]), lambda: x @ host.mT):
        with pytest.raises(ValueError, match="device"):
            work()


def test_offsets_past_two_to_the_32():
    x = ag.empty((3, 2**31 + 5), dtype="int8", device="cuda")
    rows, columns = sent(np.array([2, 0, 2])), sent(np.array([-1, 2**31, 7]))
    x[rows, columns] = sent(np.array([1, 2, 3], np.int8))
    assert [x[2, -1].item(), x[0, 2**31].item(), x[2, 7].item()] == [1, 2, 3]
    assert fetched(x[rows, columns]).tolist() == [1, 2, 3]


@pytest.mark.parametrize("density", [0, 0.02, 0.5, 1])
def test_masks(density):
    mask = rng.random((9, 70, 3)) < density
    table = random_array(rng, (9, 70, 3), np.float32)

    def work(x, m, rows):
        results = [*ag.nonzero(m), x[m], x[rows]]
        x[m] = 2.5
        return *results, x

    assert_agrees(work, table, mask, mask[..., 0].copy())


def test_a_mask_writes_packed_values():
    mask = rng.random((5, 6)) < 0.4

    def work(x, m, v):
        x[m] = v
        return x

    assert_agrees(work, TABLE, mask, random_array(rng, (mask.sum(), 4), np.complex64))


@pytest.mark.parametrize("axis", [0, 1])
def test_joins_of_more_pieces_than_one_launch_takes(axis):
    x = rng.integers(0, 255, (150, 150), np.uint8)
    cuts = [(slice(None),) * axis + (slice(i, i + i % 4),) for i in range(140)]
    assert_agrees(lambda x: ag.concat([x[cut] for cut in cuts], axis=axis), x)
    assert_agrees(lambda z: ag.stack([z, z], axis=axis + 1), TABLE)


def with_ties(shape, dtype):
    values = rng.integers(-9, 9, shape).astype(dtype)
    if values.dtype.kind == "f":
        special = rng.choice([np.nan, -0.0, np.inf, -np.inf], shape).astype(dtype)
        return np.where(rng.random(shape) < 0.1, special, values)
    return values


@pytest.mark.parametrize("length", [1, 32, 33, 100, 700])
@pytest.mark.parametrize("dtype", ["float32", "int64"])
@pytest.mark.parametrize("descending", [False, True])
def test_sorts_are_stable_with_nan_last(length, dtype, descending):
    options = {"descending": descending}
    x = with_ties((3, length), dtype)
    assert_agrees(lambda x: (ag.sort(x, **options), ag.argsort(x, **options)), x)


@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted(side):
    table, values = np.sort(with_ties(90, "float32")), with_ties((4, 30), "float32")
    assert_agrees(lambda t, v: ag.searchsorted(t, v, side=side), table, values)
    assert_agrees(lambda t, v: ag.searchsorted(t, v, side=side), table[:0], values)


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
@pytest.mark.parametrize("axis", [0, 1, 2, None])
def test_the_first_extreme_or_nan_is_found(dtype, axis):
    x = with_ties((2, 1100, 3), dtype)
    x[1] = with_ties((1100, 3), "int8")
    for values in (x, x[1:]):
        assert_agrees(lambda x: (ag.argmax(x, axis=axis), ag.argmin(x, axis=axis)), values)


@pytest.mark.parametrize("length", [1, 16, 17, 256, 4200])
def test_running_sums(length):
    integers = rng.integers(-(2**63), 2**63, (2, length, 3))
    assert_agrees(lambda x: ag.cumulative_sum(x, axis=1), integers)
    z = random_array(rng, (2, length), np.complex64)
    assert_agrees(lambda x: ag.cumulative_sum(x, axis=1), z, epsilons=1)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_long_running_sum_is_rounded_once_and_never_falls(dtype):
    x = (10.0 ** rng.uniform(-20, 0, 70_000) * (rng.random(70_000) < 0.5)).astype(dtype)
    sums = fetched(ag.cumulative_sum(sent(x)))
    assert (np.diff(sums) >= 0).all()
    for end in (5000, 65_537, 70_000):
        assert sums[end - 1] == np.array(math.fsum(x[:end]), dtype)
    special = np.array([[-0.0] * 40, [1] * 20 + [np.inf] + [1] * 18 + [-np.inf]], dtype)
    assert_agrees(lambda x: ag.cumulative_sum(x, axis=1), special)


def test_running_products():
    x = np.array([1e-300, *[1] * 30, 1e300, 1e300, 0, 5])
    assert_agrees(ag.cumulative_prod, x)
    assert_agrees(lambda z: ag.cumulative_prod(z, axis=1), TABLE, epsilons=1)
    assert_agrees(ag.cumulative_prod, rng.integers(-9, 9, 50) * 2 + 1)


def draws(method, *arguments, **options):
    """Two in a row on each device, so that the counter is seen to advance alike."""
    generators = {device: ag.random.Generator(2**63 + 11) for device in ("cuda", "cpu")}
    return [
        np.stack([fetched(getattr(g, method)(*arguments, **options, device=d)) for _ in range(2)])
        for d, g in generators.items()
    ]


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
def test_real_draws_are_the_cpus(dtype):
    np.testing.assert_array_equal(*draws("random", 1001, dtype=dtype))
    np.testing.assert_array_equal(*draws("uniform", -3, 0.7, 1001, dtype=dtype))
    # The baseline CPU has no fused multiply-add.
    tolerance = 16 * np.finfo(dtype).eps if ag.isa() == "baseline" else 0
    np.testing.assert_allclose(*draws("normal", 0, 1.5, 1001, dtype=dtype), rtol=tolerance)


@pytest.mark.parametrize("high", [1, 10, 2**63 + 1, 2**64])
def test_integer_draws_are_the_cpus(high):
    np.testing.assert_array_equal(*draws("integers", 0, high, 501, dtype="uint64"))


@pytest.mark.parametrize("count", [0, 1, 2, 1500])
def test_permutations_are_the_cpus(count):
    assert_agrees(lambda x: ag.random.Generator(5).permutation(x), np.arange(count))


@pytest.mark.parametrize("rule", ["standard", "ceil"])
@pytest.mark.parametrize(
    ("format", "dtype"),
    [("mxfp8", "float16"), ("mxfp6", "float64"), ("nvfp4", "complex64")],
)
def test_quantising_gives_the_cpus_bits(format, dtype, rule):
    x = random_array(rng, (7, 75), np.complex128) * 10.0 ** rng.integers(-6, 4, (7, 1))
    x[0, :32], x[1, 3], x[2, 40], x[3, 70] = 0, np.nan, np.inf, 65504

    def work(x):
        packed = ag.quantize(x, format, scale_rule=rule)
        return packed.data, ag.view(packed.scales, "uint8"), ag.dequantize(packed)

    assert_agrees(work, (x if dtype == "complex64" else x.real).astype(dtype))


def test_square_blocks_are_dequantised():
    codes = rng.integers(0, 127, (2, 130, 129), np.uint8)
    scales = rng.random((2, 2, 2), np.float32)
    assert_agrees(
        lambda c, s: ag.dequantize(ag.QuantizedTensor("fp8_128x128", c, s)), codes, scales
    )


def test_ops_that_only_the_cpu_has_kernels_for():
    flat = np.arange(0, 60, 7)
    assert_agrees(lambda x: ag.unpackbits(ag.packbits(x % 3)), flat)
    assert_agrees(lambda x: ag.ravel_multi_index(ag.unravel_index(x, (5, 12)), (6, 13)), flat)
    assert_agrees(lambda x: ag.bincount(x % 5), flat)
    assert_agrees(lambda x: ag.fft.fftfreq(9, 0.3, device=x.device), flat)
    assert_agrees(lambda x: ag.arange(9, -9000, -2, device=x.device), flat)
