import json
import os
import pickle
import struct
import zipfile
import zlib

import h5py
import numpy as np
import pytest
import safetensors
import scipy.io

import argand as ag
from file_tools import entry, ramp, safetensors_bytes

NAMES = ["x.safetensors", "x.safetensors.index.json", "x.npy", "x.hdr", "x.npz", "x.h5", "x.mat"]
MISTAKES = {
    "empty": b"",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
    "HTML page": b"\n<!DOCTYPE html><html><body>Not found</body></html>",
    "pickle": pickle.dumps({"weights": list(range(99))}, protocol=4),
    "GGUF": b"GGUF\3\0\0\0" + bytes(200),
}


def assert_refused(path, message):
    with pytest.raises(ValueError, match=message) as caught:
        ag.load(path)
    assert str(caught.value).startswith(str(path))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("cause", MISTAKES)
def test_a_mistaken_file_is_named_with_its_likely_cause(name, cause, tmp_path):
    (tmp_path / name).write_bytes(MISTAKES[cause])
    assert_refused(tmp_path / name, f": it is .*{cause}")


@pytest.mark.parametrize(
    "real,named,cause",
    [
        ("x.npy", "x.safetensors", "looks like a .npy file"),
        ("x.safetensors", "x.npy", "looks like a safetensors file"),
        ("x.npz", "x.bin", "looks like a zip archive"),
        ("x.h5", "x.npz", "looks like an HDF5 file"),
    ],
)
def test_another_format_is_recognised(real, named, cause, tmp_path):
    ag.save(tmp_path / real, [1.0])
    assert_refused((tmp_path / real).rename(tmp_path / named), cause)


@pytest.mark.parametrize("name", ["x.safetensors", "x.npy", "x.cfl"])
def test_truncation_gives_both_sizes(name, tmp_path):
    path = tmp_path / name
    ag.save(path, ramp((5,)))
    size = path.stat().st_size
    for left in range(size - 1, 0, -1):
        os.truncate(path, left)
        needed = size if left >= size - 40 else r"\d+"
        assert_refused(path, f"truncated: it has {left} bytes, but .* needs {needed}$")


@pytest.mark.parametrize("name", ["x.npz", "x.h5", "x.mat"])
def test_truncation_of_other_formats(name, tmp_path):
    ag.save(tmp_path / name, ramp((500,)))
    os.truncate(tmp_path / name, 3000)
    assert_refused(tmp_path / name, "truncated.*3000 bytes")


def test_truncation_while_open(tmp_path):
    ag.save(tmp_path / "x.npy", ramp((500,)))
    file = ag.open(tmp_path / "x.npy")
    os.truncate(tmp_path / "x.npy", 200)
    with pytest.raises(ValueError, match="truncated while open"):
        file.read("data")


@pytest.mark.parametrize("name", NAMES)
def test_the_systems_errors_keep_their_types(name, tmp_path):
    with pytest.raises(FileNotFoundError, match=name):
        ag.load(tmp_path / name)
    with pytest.raises(FileNotFoundError, match="absent"):
        ag.save(tmp_path / "absent" / name, ramp((2,)))
    (tmp_path / name).mkdir()
    with pytest.raises(IsADirectoryError, match=name):
        ag.load(tmp_path / name)
    with pytest.raises(IsADirectoryError, match=name):
        ag.save(tmp_path / name, ramp((2,)))


def marked(**convention):
    return {"__metadata__": {"argand.complex": json.dumps(convention)}, "a": entry()}


@pytest.mark.parametrize(
    "header,message",
    [
        ({"a": entry(shape=[1], offsets=[1, 2])}, "follows a gap"),
        ({"a": entry(), "b": entry(shape=[1], offsets=[1, 2])}, "overlaps"),
        ({"a": entry(shape=[1], offsets=[0, 1])}, "trailing bytes"),
        ({"a": entry(shape=[3])}, "takes 3 bytes"),
        ({"a": entry(offsets=[2, 0])}, "takes 2 bytes"),
        ({"a": entry(offsets=[0, 2, 2])}, "more than two"),
        ({"a": entry(shape=[2**40], offsets=[0, 2**40])}, "truncated"),
        ({"a": entry(shape=[2**32, 2**32, 2])}, "limit"),
        ({"a": entry(shape=[-2])}, "negative"),
        ({"a": entry(shape=[2.0])}, "fractional"),
        ({"a": entry(shape=[2**63])}, "too large"),
        ({"a": entry(shape=[2] + [1] * 64)}, "limit of 64 axes"),
        ({"a": entry("C128")}, 'unknown dtype "C128"'),
        ({"a": entry("")}, "unknown dtype"),
        ({"a": entry("F4", [3])}, "whole bytes"),
        ({"a": {"dtype": "U8", "shape": [2]}}, "lacks"),
        ({"a": [1]}, "not described by an object"),
        ({"a": entry(), "__metadata__": {"k": 1}}, "not a string"),
        (marked(version=2, tensors={}), "version 2"),
        (marked(version=1, tensors={"a": "complex128"}), "is uint8 of shape"),
        (
            b'{"a":%s,"a":%s}'
            % (json.dumps(entry()).encode(), json.dumps(entry("U8", [0], [0, 0])).encode()),
            "duplicate",
        ),
        (b'{"\xff":{}}', "UTF-8"),
        (b'{"a":{"x":' + b"[" * 100_000, "limit of 128"),
        (b"{} x", "JSON is invalid"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_header_is_refused(header, message, tmp_path):
    (tmp_path / "x.safetensors").write_bytes(safetensors_bytes(header, b"\0\0"))
    assert_refused(tmp_path / "x.safetensors", message)


def test_claimed_sizes_allocate_nothing(tmp_path):
    (tmp_path / "x.safetensors").write_bytes(struct.pack("<Q", 2**40) + b"{}")
    assert_refused(tmp_path / "x.safetensors", "limit of 100000000")

    with open(tmp_path / "x.npy", "wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (2**40,)}
        np.lib.format.write_array_header_1_0(file, header)
    assert_refused(tmp_path / "x.npy", "truncated")

    with zipfile.ZipFile(tmp_path / "x.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(tmp_path / "x.npy", "a.npy")
        archive.getinfo("a.npy").file_size = 2**44
    assert_refused(tmp_path / "x.npz", "bytes claim")

    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.create_dataset("a", (2**40,), "f8", chunks=(4,))
    assert_refused(tmp_path / "x.h5", "far more than the file holds")

    with h5py.File(tmp_path / "x.h5", "w") as file:
        for name in "abc":
            file.create_dataset(name, (2**27,), "u1")
    assert_refused(tmp_path / "x.h5", "far more than the file holds")


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize(
    "value,offset,words,message",
    [
        (np.ones((2, 2)), 48, [99], "unknown type 99"),
        (np.array([[1]], object), 32, [2**20, 2**20], "damaged"),
        ({"a": 1}, 32, [2**14, 2**13], "damaged"),
        ({}, 32, [2**14, 2**13], "stores nothing"),
        ("", 32, [1, 2**30], "stores nothing"),
    ],
)
def test_a_damaged_mat_never_reaches_scipy(value, offset, words, message, compressed, tmp_path):
    path = tmp_path / "x.mat"
    scipy.io.savemat(path, {"a": value})
    header, variable = path.read_bytes()[:128], bytearray(path.read_bytes()[128:])
    struct.pack_into(f"<{len(words)}I", variable, offset, *words)
    if compressed:
        variable = zlib.compress(variable)
        variable = struct.pack("<II", 15, len(variable)) + variable
    path.write_bytes(header + variable)
    assert_refused(path, message)


def test_a_flipped_bit_in_an_npz_fails_its_checksum(tmp_path):
    ag.save(tmp_path / "x.npz", np.zeros(9000))
    data = bytearray((tmp_path / "x.npz").read_bytes())
    data[40_000] ^= 1
    (tmp_path / "x.npz").write_bytes(data)
    assert_refused(tmp_path / "x.npz", "CRC")


def mutants(data, count):
    rng = np.random.default_rng(0)
    tokens = [b"-1", b"0", b"9" * 19, b"1e3", b"[", b"]", b"{", b"}", b'"', b",", b"null", b"\\u"]
    for _ in range(count):
        mutant = bytearray(data)
        for _ in range(rng.integers(1, 3)):
            at = rng.integers(len(mutant))
            new = [rng.bytes(1), tokens[rng.integers(len(tokens))], b""][rng.integers(3)]
            mutant[at : at + (len(new) if rng.random() < 0.7 else rng.integers(4))] = new
        yield bytes(mutant)


def test_mutated_safetensors_load_only_as_the_official_reader_does():
    arrays = {"a": ramp((2, 3)), "bb": ramp((4,), "int16"), "c": ramp((0, 2), "uint8")}
    accepted = 0
    for mutant in mutants(ag.io.save_bytes(arrays, metadata={"k": "v"}), 4000):
        try:
            expected = dict(safetensors.deserialize(mutant))
        except safetensors.SafetensorError:
            with pytest.raises(ValueError, match="^<bytes>: "):
                ag.io.load_bytes(mutant)
        else:
            accepted += 1
            again = ag.io.save_bytes(ag.io.load_bytes(mutant))
            assert dict(safetensors.deserialize(again)) == expected
    assert accepted > 200


@pytest.mark.parametrize("name", ["x.safetensors.index.json", "x.npy", "x.hdr", "x.npz", "x.mat"])
def test_mutated_files_load_or_raise_an_error_that_names_them(name, tmp_path):
    path = tmp_path / name
    ag.save(path, ramp((2, 3)))
    refused = 0
    with open(path, "r+b", buffering=0) as file:
        for mutant in mutants(path.read_bytes(), 700):
            os.pwrite(file.fileno(), mutant, 0)
            file.truncate(len(mutant))
            try:
                ag.load(path)
            except (ValueError, OSError) as error:
                assert str(tmp_path) in str(error)
                refused += 1
    assert 100 < refused < 700
