"""What the tests of files share."""

import json
import struct

import numpy as np

import argand as ag

NUMPY_DTYPES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 "
    "float16 float32 float64 complex64 complex128"
).split()


def random_array(shape, dtype, seed=0):
    """Arbitrary bit patterns, NaNs included."""
    dtype = np.dtype(dtype)
    limit = 2 if dtype.kind == "b" else 256
    count = int(np.prod(shape)) * dtype.itemsize
    raw = np.random.default_rng(seed).integers(0, limit, count, dtype=np.uint8)
    return raw.view(dtype).reshape(shape)


def ramp(shape, dtype="complex64"):
    """Distinct, finite values."""
    values = np.arange(int(np.prod(shape)), dtype=np.float64).reshape(shape)
    if np.dtype(dtype).kind == "c":
        values = values - 1j * (values + 0.5)
    return np.asarray(values).astype(dtype)


def assert_same(tensor, expected):
    """The same dtype, shape and bits."""
    actual, expected = np.asarray(tensor), np.asarray(expected)
    expected = expected.astype(expected.dtype.newbyteorder("="))
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == expected.tobytes()


def assert_all_same(tensors, expected):
    assert sorted(tensors) == sorted(expected)
    for name, values in expected.items():
        assert_same(tensors[name], values)


def from_bits(bits, dtype):
    return ag.asarray(bits).view(getattr(ag, dtype))


def safetensors_bytes(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(dtype="U8", shape=(2,), offsets=(0, 2), **more):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets, **more}
