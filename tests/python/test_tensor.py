"""Views, overlapping writes, weak numbers and sharing memory with NumPy."""

import gc
import operator
import weakref

import numpy as np
import pytest

import argand as ag
from layouts import assert_same_bits, random_array, random_shape

PARTS = {
    ag.complex32: ag.float16,
    ag.bcomplex32: ag.bfloat16,
    ag.complex64: ag.float32,
    ag.complex128: ag.float64,
}


def random_view(rng, shape):
    """A function that takes the same view, or copy, of an array or a tensor."""
    bounds = [None, None, -9, -2, 0, 1, 3, 99]
    key = tuple(slice(*rng.choice(bounds, 2), rng.choice([1, -1, 2, -3])) for _ in shape)
    order = rng.permutation(len(shape)).tolist()
    lengths = rng.permutation([*shape, 1]).astype(int).tolist()
    return rng.choice(
        [
            lambda x, xp: x[(*key, ...)],
            lambda x, xp: x[..., None],
            lambda x, xp: xp.permute_dims(x, order),
            lambda x, xp: xp.reshape(x, lengths),
            lambda x, xp: xp.reshape(x, (x.size,)),
            lambda x, xp: xp.broadcast_to(x, (2, *shape)),
            lambda x, xp: xp.real(x),
        ]
    )


def test_chains_of_views_show_and_share_what_numpys_do():
    rng = np.random.default_rng(0)
    for _ in range(400):
        base = random_array(rng, random_shape(rng, 200), "complex64")
        array, tensor = base, ag.asarray(base)
        for _ in range(4):
            view = random_view(rng, array.shape)
            array, tensor = view(array, np), view(tensor, ag)
            assert_same_bits(ag.copy(tensor), array)
            assert np.shares_memory(tensor, base) == np.shares_memory(array, base)


def test_reshape_can_refuse_to_copy():
    with pytest.raises(ValueError, match="without a copy"):
        ag.reshape(ag.ones((2, 3)).T, (6,), copy=False)


@pytest.mark.parametrize("dtype", PARTS, ids=str)
def test_the_parts_of_a_complex_tensor_are_writable_views(dtype):
    z = ag.zeros((2, 3), dtype)
    flipped = z.T[::-1]
    assert flipped.real.dtype == ag.view_as_real(z).dtype == PARTS[dtype]
    flipped.real[0] = 1
    flipped.imag[:, 1] = 2
    ag.view_as_real(flipped)[2, 0, 1] = 3
    z.view(PARTS[dtype])[1, 2] = 4
    ag.view_as_complex(ag.view_as_real(z))[0, 1] = 5 - 6j
    assert z.tolist() == [[3j, 5 - 6j, 1], [2j, 4 + 2j, 1 + 2j]]
    assert type(z[0, 2].item()) is complex


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "int64", "complex128"])
def test_a_view_as_another_dtype_is_numpys(dtype):
    array = random_array(np.random.default_rng(1), (5, 8), "complex64")[::-2, 2:6]
    view = ag.asarray(array).view(dtype)
    assert_same_bits(view, array.view(dtype))
    assert np.shares_memory(view, array)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda x: x[:, ::2].view(ag.complex64), "not contiguous"),
        (lambda x: x[:, :3].view(ag.complex64), "whole elements"),
        (lambda x: x[0, 0].view(ag.uint8), "no axis"),
        (lambda x: x[0, 1:3].view(ag.float64), "boundary"),
        (lambda x: ag.view_as_complex(x[:, :2]), "whole elements apart"),
        (ag.view_as_complex, "length 2"),
    ],
)
def test_impossible_views_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make(ag.zeros((2, 5), ag.float32))


OVERLAPS = {
    "same": lambda x: (x, x),
    "forward": lambda x: (x[1:], x[:-1]),
    "backward": lambda x: (x[:, :-1], x[:, 1:]),
    "reversed": lambda x: (x, x[::-1, ::-1]),
    "transposed": lambda x: (x, x.T),
    "own row": lambda x: (x, x[1]),
    "own element": lambda x: (x, x[1, 1, ...]),
    "own part": lambda x: (x, x.imag),
    "other part": lambda x: (x.real, x.imag[::-1]),
    "spread": lambda x: (x[::2], x[: (len(x) + 1) // 2]),
}


@pytest.mark.parametrize("overlap", OVERLAPS)
@pytest.mark.parametrize("size", [5, 301])
@pytest.mark.parametrize(
    "write", [operator.iadd, operator.imul, lambda x, y: operator.setitem(x, ..., y)]
)
def test_overlapping_writes_read_the_old_values(overlap, size, write):
    parts = np.random.default_rng(2).integers(-99, 99, (2, size, size))
    expected = (parts[0] + 1j * parts[1]).astype(np.complex64)
    own, lent = ag.asarray(expected, copy=True), expected.copy()
    target, source = OVERLAPS[overlap](expected)
    write(target, source.copy())

    write(*OVERLAPS[overlap](own))
    np.testing.assert_array_equal(own, expected)
    # Imported apart, the two know nothing of each other but their addresses.
    write(*map(ag.asarray, OVERLAPS[overlap](lent)))
    np.testing.assert_array_equal(lent, expected)


@pytest.mark.parametrize("number", [True, 3, 0.5, 2j])
@pytest.mark.parametrize(
    "dtype", ["bool", "uint8", "int32", "float32", "float64", "complex64", "complex128"]
)
def test_python_numbers_are_weak_as_in_numpy(dtype, number):
    array = np.array([0, 1, 7]).astype(dtype)
    assert_same_bits(ag.asarray(array) * number, array * number)
    assert_same_bits(number + ag.asarray(array), number + array)
    assert_same_bits(ag.asarray(number), np.asarray(number))


@pytest.mark.parametrize("dtype", PARTS, ids=str)
def test_numbers_keep_a_tensors_precision(dtype):
    assert (ag.ones(1, PARTS[dtype]) * 1j).dtype == dtype
    assert (ag.ones(1, dtype) / 3.0).dtype == dtype


def test_nothing_is_lost_silently():
    x = ag.ones(2, ag.uint8)
    with pytest.raises(OverflowError, match="300"):
        x + 300
    with pytest.raises(TypeError, match="in place"):
        x += 0.5
    with pytest.raises(TypeError, match="imaginary"):
        x[0] = 1j
    with pytest.raises(TypeError, match="imaginary"):
        float(ag.asarray(1j))
    assert x.tolist() == [1, 1]


def test_numpy_sees_writes_in_both_directions():
    array = np.zeros((3, 4), np.complex64, order="F")
    tensor = ag.asarray(array[::-1, 1::2])
    tensor[0, 1] = 1j
    np.asarray(tensor.real)[2, 0] = 2
    array[1, 1] = 3
    assert (array[2, 3], array[0, 1], tensor[1, 0].item()) == (1j, 2, 3)
    assert not np.shares_memory(ag.asarray(array, copy=True), array)


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x,
        lambda x: x[::-1].T,
        lambda x: x.imag,
        lambda x: x.view(ag.int64),
        lambda x: ag.broadcast_to(x, x.shape),
        ag.view_as_real,
    ],
)
def test_every_view_of_a_read_only_array_is_read_only(view):
    array = np.ones((2, 2), np.complex64)
    array.flags.writeable = False
    tensor = view(ag.asarray(array))
    assert not np.asarray(tensor).flags.writeable
    for write in (tensor.fill, tensor.__iadd__, lambda value: tensor.__setitem__([0], value)):
        with pytest.raises(ValueError, match="read-only"):
            write(5)
    assert np.all(array == 1)


def test_elements_that_share_memory_are_read_only():
    windows = np.lib.stride_tricks.sliding_window_view(np.ones(5), 2, writeable=True)
    assert not ag.asarray(windows).is_writable()
    assert not ag.broadcast_to(ag.ones(3), (2, 3)).is_writable()


@pytest.mark.parametrize("layout", [[("z", ">c8")], "u1, c8", "c8, f4"])
def test_arrays_that_no_tensor_can_view_are_copied(layout):
    records = np.zeros(3, layout)
    array = next(records[n] for n in records.dtype.names if records[n].dtype.kind == "c")
    array[:] = [1j, 2, 3 - 4j]
    assert ag.asarray(array).tolist() == [1j, 2, 3 - 4j]
    with pytest.raises(ValueError, match="copy=False"):
        ag.asarray(array, copy=False)


def test_shared_memory_lives_as_long_as_either_side():
    array = np.arange(4.0)
    alive = weakref.ref(array)
    returned = np.asarray(ag.asarray(array)[1:])
    del array
    gc.collect()
    assert alive() is not None
    assert returned.tolist() == [1, 2, 3]
    del returned
    assert alive() is None


def test_numpy_writes_in_place_from_a_tensor_and_reduces_it():
    array, x = np.ones(3), ag.arange(3.0)
    alias = array
    alias += x
    assert alias is array
    assert array.tolist() == [1, 2, 3]
    assert (np.sum(x), np.mean(x), np.max(x, axis=0), np.add.reduce(x)) == (3, 1, 2, 3)
    assert np.concatenate([x, array]).tolist() == [0, 1, 2, 1, 2, 3]


def test_an_array_on_the_left_of_an_operator_gives_a_tensor():
    array, x = np.array([4.0, 1.0]), ag.asarray([1.0, 2.0])
    for result, expected in [
        (array - x, [3, -1]),
        (np.float64(8) / x, [8, 4]),
        (array < x, [False, True]),
        (array @ x, 6),
    ]:
        assert isinstance(result, ag.Tensor)
        assert result.tolist() == expected


def test_out_takes_the_result_and_is_returned():
    a, b = np.arange(6.0).reshape(2, 3), np.array([1j, 2, 3])
    out = ag.zeros((2, 3), dtype=ag.complex64)
    assert ag.multiply(ag.asarray(a), ag.asarray(b), out=out) is out
    np.testing.assert_array_equal(out, a * b)
    assert ag.negative(out[::-1], out) is out
    np.testing.assert_array_equal(out, -(a * b)[::-1])
    assert ag.abs2(ag.asarray(b), out=None).tolist() == [1, 4, 9]


def test_out_leaves_numpys_second_arguments_alone():
    z = np.array([1.234 + 5.678j, -1j])
    for x in (z, ag.asarray(z), z[0].item()):
        np.testing.assert_allclose(ag.round(x, 1), np.round(x, 1))
        np.testing.assert_allclose(ag.angle(x, True), np.angle(x, True))
        np.testing.assert_allclose(ag.angle(x, deg=False), np.angle(x))
    out = ag.zeros(2, ag.complex128)
    assert ag.round(z, out=out).tolist() == [1 + 6j, -1j]


def test_divmod():
    a, x = np.array([7, -7]), ag.asarray([7, -7])
    for ours in (divmod(x, 2), ag.divmod(x, 2), divmod(a, ag.asarray(2))):
        assert [part.tolist() for part in ours] == [[3, -4], [1, 1]]
    assert [part.tolist() for part in divmod(9, x)] == [[1, -2], [2, -5]]


def test_out_refuses_what_it_cannot_hold():
    out = ag.ones(3)
    with pytest.raises(TypeError, match="add.*complex128.*float64"):
        ag.add(out, 1j, out=out)
    with pytest.raises(ValueError, match=r"add.*\(2, 3\)"):
        ag.add(ag.ones((2, 3)), 1, out=out)
    with pytest.raises(TypeError, match="out must be a tensor"):
        ag.add(out, 1, out=[0, 0, 0])
    assert out.tolist() == [1, 1, 1]


def test_operators_defer_to_other_types_and_to_subclasses():
    class Other:
        def __radd__(self, _):
            return "other"

    class Loud(ag.nn.Parameter):
        def __rmul__(self, _):
            return "loud"

    x = ag.ones(2)
    assert x + Other() == "other"
    assert x * Loud(x) == "loud"
    assert (Loud(x) - x).tolist() == (x - Loud(x)).tolist() == [0, 0]
    with pytest.raises(TypeError):
        x + "text"
    with pytest.raises(ValueError, match="broadcast"):
        x + ag.ones(3)
