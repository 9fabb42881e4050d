"""DLPack, ml_dtypes arrays, pickling and copying."""

import copy
import ctypes
import gc
import pickle
import weakref

import ml_dtypes
import numpy as np
import pytest

import argand as ag

NUMPY = ["bool", "float16", "float32", "float64", "complex64", "complex128"]
NUMPY += [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
BYTE_FLOATS = [dtype.name for dtype in ag.dtypes if dtype.name.startswith("float8")]
every_dtype = pytest.mark.parametrize("dtype", ag.dtypes, ids=str)


def sample(dtype):
    values = np.array([[1, 2, 4, 1], [4, 4, 2, 1], [2, 1, 1, 4]])
    dtype = getattr(ag, str(dtype))
    return ag.astype(ag.asarray(values - 1j * values[::-1] if dtype.is_complex else values), dtype)


def assert_equal(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tolist() == expected.tolist()


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


@every_dtype
@pytest.mark.parametrize("version", [None, (1, 0), (1, 1)])
def test_capsules_round_trip(dtype, version):
    x = sample(dtype)
    for part in (x, x.T, x[::-1, 1:], x[0, 0], x[:0], ag.broadcast_to(x[0], (2, 4))):
        assert_equal(ag.from_dlpack(part.__dlpack__(max_version=version)), part)


@pytest.mark.parametrize("dtype", [ag.float4_e2m1fn, ag.float6_e3m2fn, ag.bcomplex32], ids=str)
def test_current_capsules_share_even_the_rarest_dtypes(dtype):
    x = sample(dtype)
    ag.from_dlpack(x.T.__dlpack__(max_version=(1, 1)), copy=False)[1, 0] = 3
    assert x[0, 1].item() == 3


def test_old_capsules_pack_their_codes():
    capsule = ag.asarray([0.5, 1, 1.5, -6], dtype=ag.float6_e2m3fn).__dlpack__()
    pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    data = ctypes.c_void_p.from_address(pointer_in(capsule, b"dltensor"))
    assert ctypes.string_at(data, 3) == bytes.fromhex("04c2f0")


@pytest.mark.parametrize("name", NUMPY)
def test_numpy_shares_memory_both_ways(name):
    x = sample(name)
    array = np.from_dlpack(x[:, ::2])
    assert array.dtype == name
    assert np.shares_memory(array, np.asarray(x))
    back = ag.from_dlpack(array[::-1])
    assert_equal(back, x[::-1, ::2])
    back[0, 0] = False
    assert x[2, 0].item() == 0


def test_copy_flags():
    array = np.arange(4.0)
    x = ag.asarray(array)
    for source in (array, x):
        assert not np.shares_memory(np.asarray(ag.from_dlpack(source, copy=True)), array)
        assert np.shares_memory(np.asarray(ag.from_dlpack(source, copy=False)), array)
    copied = np.from_dlpack(x, copy=True)
    assert copied.flags.writeable
    assert not np.shares_memory(copied, array)
    assert np.shares_memory(np.from_dlpack(x[::-1], copy=False), array)
    assert not np.from_dlpack(x[::-1]).flags.writeable


def test_read_only_memory_stays_so():
    array = np.arange(4.0)
    array.flags.writeable = False
    x = ag.from_dlpack(array)
    assert not x.is_writable()
    assert not np.from_dlpack(x).flags.writeable
    assert ag.from_dlpack(x, copy=True).is_writable()
    with pytest.raises(BufferError, match="read-only"):
        x.__dlpack__(copy=False)


def test_unaligned_memory_is_copied():
    array = np.frombuffer(bytearray(49), np.float64, offset=1).reshape(2, 3).T
    array[...] = [[1, 2], [3, 4], [5, 6]]
    assert ag.from_dlpack(array).tolist() == array.tolist()
    with pytest.raises(BufferError, match="unaligned"):
        ag.from_dlpack(array, copy=False)


def test_memory_lives_exactly_as_long_as_it_is_needed():
    array = np.arange(4.0)
    alive = weakref.ref(array)
    x = ag.from_dlpack(array)
    unused, consumer = x.__dlpack__(), np.from_dlpack(x)
    del array, x, unused
    assert alive() is not None
    assert consumer.tolist() == [0, 1, 2, 3]
    del consumer
    gc.collect()
    assert alive() is None


def test_fusion_sees_exported_and_imported_memory_in_order():
    with ag.fuse():
        x = ag.ones(4) + 1
        before = x * 2
        array = np.from_dlpack(x)
        array[:] = 5
        after = x * 2
        imported = ag.from_dlpack(array) * 3
        array[:] = 7
    assert [y.tolist()[0] for y in (before, after, imported)] == [4, 10, 15]


def test_refusals():
    x = ag.ones(2)
    assert x.__dlpack_device__() == (1, 0)
    with pytest.raises(BufferError, match="stream"):
        x.__dlpack__(stream=1)
    with pytest.raises(BufferError, match="device"):
        x.__dlpack__(dl_device=(2, 0))
    capsule = x.__dlpack__()
    ag.from_dlpack(capsule)
    for wrong in (capsule, [1, 2]):
        with pytest.raises(TypeError, match="unused DLPack capsule"):
            ag.from_dlpack(wrong)


@pytest.mark.filterwarnings("ignore:ComplexHalf")
@pytest.mark.parametrize("name", [*NUMPY, *BYTE_FLOATS, "bfloat16", "complex32"])
def test_pytorch_shares_memory_both_ways(torch, name):
    x = sample(name)
    theirs = torch.from_dlpack(x.T)
    assert theirs.dtype == getattr(torch, name)
    assert theirs.to(torch.complex128).tolist() == x.T.tolist()
    for convert in (ag.from_dlpack, ag.asarray):
        assert_equal(convert(theirs, copy=False), x.T)
    ag.asarray(theirs)[1, 0] = True
    assert x[0, 1].item() == 1


def test_pytorch_is_not_given_negative_strides(torch):
    assert torch.from_dlpack(ag.arange(3)[::-1]).tolist() == [2, 1, 0]


def test_pytorch_lazy_signs_are_resolved(torch):
    z = torch.tensor([1 + 2j, 3 - 4j])
    for convert in (ag.from_dlpack, ag.asarray):
        assert convert(z.conj()).tolist() == [1 - 2j, 3 + 4j]
        assert convert(z.conj().imag).tolist() == [-2, 4]
        with pytest.raises((BufferError, ValueError), match="copy=False"):
            convert(z.conj(), copy=False)


def test_pytorch_float4_counts_bytes(torch):
    pairs = torch.tensor([[0x21, 0x43], [0x65, 0xF7]], dtype=torch.uint8)
    x = ag.from_dlpack(pairs.view(torch.float4_e2m1fn_x2).T)
    assert x.tolist() == [[0.5, 1, 3, 4], [1.5, 2, 6, -6]]
    back = torch.from_dlpack(x)
    assert back.dtype == torch.float4_e2m1fn_x2
    assert torch.equal(back.view(torch.uint8), pairs.T)


@pytest.mark.parametrize("name", [*NUMPY, *BYTE_FLOATS, "bfloat16"])
def test_jax_both_ways(jax, name):
    x = sample(name)
    with jax.enable_x64():
        theirs = jax.numpy.from_dlpack(x)
        assert theirs.dtype == name
        assert theirs.tolist() == x.tolist()
        for convert in (ag.from_dlpack, ag.asarray):
            assert_equal(convert(theirs), x)
            assert not convert(theirs).is_writable()


def test_jax_packed_float4(jax):
    x = sample("float4_e2m1fn")[:, :3]
    assert_equal(ag.from_dlpack(jax.numpy.asarray(np.asarray(x))), x)


@pytest.mark.parametrize("name", [d.name for d in ag.dtypes if hasattr(ml_dtypes, d.name)])
def test_ml_dtypes_arrays_share_memory_both_ways(name):
    x = sample(name)
    array = np.asarray(x[::-1, ::2])
    assert array.dtype == getattr(ml_dtypes, name)
    assert array.tolist() == x[::-1, ::2].tolist()
    back = ag.asarray(array.T, copy=False)
    assert_equal(back, x[::-1, ::2].T)
    back[0, 0] = 1
    assert x[2, 0].item() == 1
    assert_equal(ag.asarray(array[0, 0]), x[2, 0])
    assert np.asarray(x[0, 0]).shape == ()
    assert not np.asarray(ag.broadcast_to(x, (2, 3, 4))).flags.writeable
    assert not np.shares_memory(np.array(x), array)


@every_dtype
@pytest.mark.parametrize("protocol", [0, 2, 4, 5])
def test_pickling(dtype, protocol):
    x = sample(dtype)
    for part in (x, x.T[::-1], x[0, 0], x[:0], ag.broadcast_to(x[0], (2, 4))):
        back = pickle.loads(pickle.dumps(part, protocol))
        assert_equal(back, part)
        assert back.is_writable()


def test_protocol_5_leaves_the_data_out_of_band():
    x = ag.zeros(10_000, dtype=ag.bcomplex32)
    buffers = []
    text = pickle.dumps(x, 5, buffer_callback=buffers.append)
    assert len(text) < 200
    pickle.loads(text, buffers=buffers)[3] = 2j
    assert x[3].item() == 2j
    unaligned = memoryview(bytearray(1) + buffers[0].raw())[1:]
    assert_equal(pickle.loads(text, buffers=[unaligned]), x)
    with pytest.raises(ValueError, match="4 bytes are not"):
        pickle.loads(text, buffers=[bytearray(4)])


class Labelled(ag.Tensor):
    pass


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x, 5))]
)
def test_copies_own_their_values_and_keep_their_class(clone):
    x = Labelled([1j, 2])
    x.labels = ["a"]
    y = clone(x)
    y[0] = 5
    assert (type(y), y.labels, y.tolist(), x.tolist()) == (Labelled, ["a"], [5, 2], [1j, 2])
    assert (y.labels is x.labels) == (clone is copy.copy)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x, 5))])
def test_a_copy_is_a_leaf_of_its_own(clone):
    x = ag.asarray([1j, 2]).requires_grad_()
    y = clone(x)
    ag.sum(ag.abs2(y)).backward()
    assert y.grad.tolist() == [2j, 4]
    assert x.grad is None


def test_a_consumers_writes_do_not_reach_the_graph():
    x = ag.asarray([1j, 2]).requires_grad_()
    loss = ag.sum(ag.abs2(x))
    np.from_dlpack(x)[:] = 7
    loss.backward()
    assert x.grad.tolist() == [2j, 4]


def test_quantised_tensors_pickle():
    q = ag.quantize(sample("complex64"), "nvfp4")
    assert_equal(ag.dequantize(pickle.loads(pickle.dumps(q))), ag.dequantize(q))


def test_a_list_of_tensors_keeps_their_gradients():
    t = ag.asarray(0.3, dtype=ag.float32).requires_grad_()
    matrix = ag.asarray([[ag.cos(t), -ag.sin(t)], (0, t)])
    assert matrix.dtype == ag.float32
    np.testing.assert_allclose(matrix, [[np.cos(0.3), -np.sin(0.3)], [0, 0.3]], rtol=1e-6)
    ag.sum(matrix).backward()
    assert float(t.grad) == pytest.approx(1 - np.sin(0.3) - np.cos(0.3), abs=1e-6)


def test_a_list_of_tensors_promotes_as_an_operation_does():
    z = ag.asarray([1j, 2], dtype=ag.complex32)
    assert repr(ag.asarray([z, [3, 4.5]])) == repr(ag.asarray([[1j, 2], [3, 4.5]], ag.complex32))
    assert ag.asarray([z, np.zeros(2)]).dtype == ag.complex128
    assert ag.asarray([z], dtype=ag.complex64).dtype == ag.complex64
    with pytest.raises(ValueError, match="shapes"):
        ag.asarray([z, [1]])
    with pytest.raises(ValueError, match="copy=False"):
        ag.asarray([z], copy=False)
    endless = [z]
    endless.append(endless)
    with pytest.raises(ValueError, match="nest deeper"):
        ag.asarray(endless)


def test_a_pytorch_parameter_can_be_saved(torch):
    data = ag.io.save_bytes({"w": torch.nn.Parameter(torch.tensor([1j, 2]))})
    assert ag.io.load_bytes(data)["w"].tolist() == [1j, 2]


@pytest.mark.parametrize("values", [[1.5, -0.0], [1.5, 2j, -3.0], [1j], [0.5, 2], [0.5, True]])
def test_flat_lists_read_as_numpy_reads_them(values):
    actual, expected = np.asarray(ag.asarray(values)), np.asarray(values)
    assert (actual.dtype, actual.tobytes()) == (expected.dtype, expected.tobytes())
