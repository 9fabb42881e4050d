"""Indexing by tensors, against NumPy."""

import numpy as np
import pytest

import argand as ag
from layouts import assert_same_bits, random_array, scrambled

DTYPES = ["bool", "int16", "float32", "int64", "complex64", "complex128"]


def random_key(rng, shape):
    """A mix of every kind of key, whose position arrays broadcast together."""
    block = tuple(rng.choice([1, 2, 3, 11], rng.integers(0, 3)).tolist())
    key, axis, arrays = [], 0, 0
    while axis < len(shape) and rng.random() < 0.9:
        kind, length = rng.integers(8), shape[axis]
        if kind == 0:
            key.append(None)
            continue
        if kind == 1 and not any(item is ... for item in key):
            key.append(...)
            axis += int(rng.integers(len(shape) - axis))
            if axis == len(shape):
                break
            return (*key, *(rng.integers(-n, n, block) for n in shape[axis:]))
        if kind == 2 and arrays == 0:
            count = int(rng.integers(0, len(shape) - axis + 1))
            key.append(np.asarray(rng.random(shape[axis : axis + count]) < 0.6))
            block, axis, arrays = (1,), axis + count, 1
            continue
        if kind <= 3:
            key.append(slice(*rng.choice([None, 1, -1, 2], 2), int(rng.choice([1, 1, -1, 2]))))
        elif kind == 4:
            key.append(int(rng.integers(-length, length)))
        else:
            own = [n if rng.random() < 0.7 else 1 for n in block][rng.integers(len(block) + 1) :]
            key.append(rng.integers(-length, length, own).astype(rng.choice(["int64", "int32"])))
            arrays += 1
        axis += 1
    return tuple(key)


@pytest.mark.parametrize("dtype", DTYPES)
def test_random_keys_read_write_and_add_as_numpy_does(dtype):
    rng = np.random.default_rng(len(dtype))
    for _ in range(250):
        shape = tuple(rng.choice([1, 2, 3, 5, 9], rng.integers(0, 5)).tolist())
        expected = random_array(rng, shape, dtype)
        x = scrambled(rng, expected) if rng.random() < 0.5 else ag.array(expected)
        key = random_key(rng, shape)
        ours = tuple(scrambled(rng, k) if isinstance(k, np.ndarray) else k for k in key)
        assert_same_bits(x[ours], expected[key])

        picked = np.shape(expected[key])
        values = random_array(rng, picked[rng.integers(len(picked) + 1) :], dtype)
        ag.index_add(x, ours, scrambled(rng, values))
        places = np.arange(expected.size).reshape(shape)[key].ravel()
        in_order = np.broadcast_to(values, picked).ravel()
        np.add.at(expected.reshape(-1), places, in_order)
        assert_same_bits(x, expected)

        x[ours] = scrambled(rng, values)
        for place, value in zip(places, in_order, strict=True):
            expected.reshape(-1)[place] = value
        assert_same_bits(x, expected)


@pytest.mark.parametrize("row", [(), (3,), (5,), (40,)])
def test_large_lookups_with_duplicates(row):
    rng = np.random.default_rng(1)
    for length in [3000, 600_000 // max(sum(row), 1)]:
        expected = random_array(rng, (length, *row), "float32")
        x = ag.array(expected)
        positions = rng.integers(-length, length, 50_000)
        values = random_array(rng, (len(positions), *row), "float32")
        assert_same_bits(x[positions], expected[positions])
        ag.index_add(x, positions, values)
        np.add.at(expected, positions, values)
        assert_same_bits(x, expected)
        x[positions] = values
        expected[positions] = values
        assert_same_bits(x, expected)


@pytest.mark.parametrize("density", [0, 0.01, 0.5, 1])
def test_large_masks(density):
    rng = np.random.default_rng(2)
    values = random_array(rng, (37, 101, 49), "complex64")
    mask = rng.random(values.shape) < density
    assert_same_bits(ag.asarray(values)[mask], values[mask])
    assert_same_bits(ag.asarray(values).T[mask.T], values.T[mask.T])
    for part in [mask, mask[..., 0].copy(), mask | (np.arange(101) < 9)[:, None]]:
        x, expected = ag.array(values), values.copy()
        x[part] *= 2
        expected[part] *= 2
        assert_same_bits(x, expected)
        x[part] = expected[part] = 3j
        assert_same_bits(x, expected)
    assert_same_bits(ag.stack(ag.nonzero(mask)), np.nonzero(mask))
    any_true_byte = ag.asarray(mask * rng.integers(1, 256, mask.shape, "uint8")).view(ag.bool)
    assert ag.count_nonzero(any_true_byte) == mask.sum()
    assert_same_bits(ag.flatnonzero(any_true_byte), np.flatnonzero(mask))


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_lookups_along_an_axis(axis):
    rng = np.random.default_rng(3)
    values = random_array(rng, (30, 41, 20), "complex64")
    positions = rng.integers(-20, 20, values.shape)
    x = scrambled(rng, values)
    assert_same_bits(ag.take(x, positions[0], axis), np.take(values, positions[0], axis))
    assert_same_bits(ag.take(x, positions), np.take(values, positions))
    for used in [positions, positions[:1], positions[..., :1]]:
        assert_same_bits(ag.take_along_axis(x, used, axis), np.take_along_axis(values, used, axis))

    corner = positions[:7, :5, :9]
    key = list(np.indices(corner.shape))
    key[axis] = corner
    assert_same_bits(ag.gather(x, axis, corner), values[tuple(key)])
    total = values.copy()
    np.add.at(total, tuple(key), values[:7, :5, :9])
    assert_same_bits(ag.scatter_add(x, axis, corner, x), total)

    ag.put_along_axis(x, positions, x[::-1], axis)
    np.put_along_axis(values, positions, values[::-1].copy(), axis)
    assert_same_bits(x, values)


def test_patches_and_their_overlapping_sum():
    rng = np.random.default_rng(4)
    image = random_array(rng, (40, 50), "complex64")
    corners = rng.integers(-10, 20, (2, 6, 1, 1))
    key = corners[0] + np.arange(12)[:, None], corners[1] + np.arange(12)
    x = ag.array(image)
    assert_same_bits(x[key], image[key])
    ag.index_add(x, key, x[key])
    np.add.at(image, key, image[key])
    assert_same_bits(x, image)
    with pytest.raises(IndexError, match="out of range"):
        x[key[0] + 40, key[1]]


def test_python_objects_as_keys():
    values = np.arange(12).reshape(3, 4)
    for key in [[], [2, 0], [True, False, True], range(2), np.int8(1), True, np.False_, ([1], 2)]:
        assert_same_bits(ag.asarray(values)[key], values[key])


def test_an_empty_mask_fits_any_axis():
    x = ag.ones((3, 2))
    assert x[ag.zeros(0, bool)].shape == x.T.copy().T[ag.zeros(0, bool)].shape == (0, 2)
    x[ag.zeros((3, 0), bool)] = 0
    assert x.all()


def test_keys_and_values_may_share_the_targets_memory():
    x = ag.asarray([2, 0, 3, 1])
    x[x] = x[::-1]
    assert x.tolist() == [3, 2, 1, 0]
    mask = ag.asarray([True, False, True, True])
    mask[mask[::-1]] = False
    assert mask.tolist() == [False, False, True, False]


def test_indexing_sees_fused_work_in_order():
    x = ag.arange(4.0)
    with ag.fuse():
        before = x * 2
        x[ag.arange(2) + 1] = (x + 10)[[0, 3]]
        after = x * 2
    assert (before.tolist(), after.tolist()) == ([0, 2, 4, 6], [0, 20, 26, 6])


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ([0, 3], "3 is out of range for an axis of length 3"),
        (([0, 1], [0, -5]), "-5 is out of range"),
        (np.asarray([2**64 - 1], "uint64"), "out of range"),
        ([-(2**63)], "out of range"),
        (([7], slice(0)), "7 is out of range"),
        ([0.0], "must be integers, not float64"),
        (1.0, "must be integers"),
        ("a", "a str is not an integer"),
        ([True, False], r"mask of shape \(2,\)"),
        (([0, 1], [0, 1, 2]), "do not broadcast"),
        (([0], [0], [0]), "too many"),
    ],
)
def test_bad_keys_change_nothing(key, message):
    x = ag.zeros((3, 4))
    with pytest.raises(IndexError, match=message):
        x[key]
    with pytest.raises(IndexError, match=message):
        x[key] = 1
    assert not x.any()


@pytest.mark.parametrize("key", [[0], [True, False]])
def test_bad_values_are_refused(key):
    with pytest.raises(TypeError, match="imaginary"):
        ag.zeros(2)[key] = 1j
    with pytest.raises(TypeError, match="imaginary"):
        ag.zeros(2)[key] = ag.asarray(1j)
    with pytest.raises(OverflowError):
        ag.zeros(2, ag.int8)[key] = 300
    with pytest.raises(ValueError, match="do not broadcast"):
        ag.zeros(2)[key] = ag.ones(3)
    with pytest.raises(ValueError, match="read-only"):
        ag.broadcast_to(ag.zeros(1), 2)[key] = 1
    with pytest.raises(TypeError, match="cannot be added"):
        ag.index_add(ag.zeros(2, ag.int32), key, 0.5)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_the_gradient_of_an_element_read_a_million_times_is_accurate(dtype):
    positions = ag.arange(2_000_000) % 2
    gradient = ag.grad(lambda x: ag.sum(ag.real(x[positions]) * 0.1))(ag.ones(3, dtype=dtype))
    assert gradient.dtype == dtype
    np.testing.assert_allclose(gradient.tolist(), [1e5, 1e5, 0], rtol=1e-7)


def test_columns_of_a_column_major_matrix():
    x, columns = np.arange(100.0).reshape(5, 20).T, [4, -1, 0]
    assert_same_bits(ag.asarray(x)[:, columns], x[:, columns])
    gradient = ag.grad(lambda y: ag.sum(y[:, columns]))(ag.asarray(x))
    assert gradient.tolist() == [[1, 0, 0, 0, 2]] * 20
