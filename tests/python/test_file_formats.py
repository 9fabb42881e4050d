"""Every format but safetensors against its own library, and what all formats have in common."""

import concurrent.futures
import sys
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io

import argand as ag
from argand.io import _mat, _pieces
from file_tools import NUMPY_DTYPES, assert_all_same, assert_same, ramp, random_array

FILES = "x.safetensors x.safetensors.index.json x.npy x.cfl x.npz x.h5 x.mat x73.mat".split()


@pytest.fixture(params=FILES)
def any_path(request, tmp_path, monkeypatch):
    if request.param == "x73.mat":
        monkeypatch.setattr(_mat, "_MAX_VERSION_5_BYTES", -1)
    return tmp_path / request.param


def random_index(rng, shape):
    def item(length):
        if rng.random() < 0.3:
            return int(rng.integers(-length, length))
        start, stop = (rng.choice([None, int(rng.integers(-length - 2, length + 2))]) for _ in "ab")
        return slice(start, stop, rng.choice([None, 1, -1, 2, -3, 50]))

    items = [item(length) for length in shape]
    start = rng.integers(len(shape) + 1)
    items[start : start + rng.integers(2)] = [...]
    items.insert(rng.integers(len(items) + 1), None)
    return tuple(items)


def test_slices_match_numpy(any_path):
    z = ramp((7, 60, 90))
    ag.save(any_path, z)
    rng = np.random.default_rng(1)
    with ag.open(any_path, device="cpu") as file, ag.open(any_path, mmap=True) as mapped:
        assert (list(file), file["data"].shape, file["data"].nbytes) == (
            ["data"],
            z.shape,
            z.nbytes,
        )
        for _ in range(60):
            index = random_index(rng, z.shape)
            assert_same(file["data"][index], z[index])
            assert_same(mapped["data"][index], z[index])
            assert_same(file.read("data", index, dtype=ag.complex128), z[index].astype(complex))
        assert_same(file["data"], z)
        with pytest.raises(TypeError, match="imag|real"):
            file.read("data", dtype=ag.float32)
        with pytest.raises(IndexError, match="no position 7"):
            file["data"][7]
        with pytest.raises(KeyError, match="no tensor named 'other'"):
            file["other"]
    with pytest.raises(ValueError, match="closed"):
        file.read("data")


@pytest.mark.parametrize("source", ["in.npy", "in.cfl"])
def test_an_open_file_is_saved_in_pieces(source, any_path, monkeypatch):
    monkeypatch.setattr(_pieces, "PIECE_VALUES", 7)
    z = ramp((4, 5, 3))
    ag.save(any_path.with_name(source), z)
    ag.save(any_path, ag.open(any_path.with_name(source)))
    assert_same(ag.open(any_path)["data"], z)


@pytest.mark.parametrize("suffix", ["safetensors", "npy", "cfl", "npz", "h5", "mat"])
def test_a_path_need_not_be_utf8(suffix, tmp_path):
    ag.save(tmp_path / f"\udcff.{suffix}", ramp((2, 3)))
    assert_same(ag.open(tmp_path / f"\udcff.{suffix}")["data"], ramp((2, 3)))


@pytest.mark.parametrize(
    "call,message",
    [
        (lambda: ag.save({"a": [1]}, "x.safetensors"), "first argument must be a path"),
        (lambda: ag.load("x\0.npy"), "cannot name a file"),
        (lambda: ag.load(""), "cannot name a file"),
        (lambda: ag.io.save_bytes({"a": None}), "'a' is not a tensor.*not a NoneType"),
        (lambda: ag.io.save_bytes({"a": {"b": [1]}}), "'a' is not a tensor.*not a dict"),
        (lambda: ag.io.save_bytes({"a": ag.quantize(ag.ones(2), "mxfp4")}), "to_dict"),
        (lambda: ag.io.save_bytes({"\udcff": [1]}), "string of Unicode"),
        (lambda: ag.io.Writer("x.npy", {"a": ("float32", (3,))}), "a shape and a dtype"),
        (lambda: ag.io.Writer("x.npy", {"a": ((3,), "float33")}), "a shape and a dtype"),
        (lambda: ag.io.Writer("x.npy", {"a": ((3,),)}), "a shape and a dtype"),
    ],
)
def test_a_mistaken_call_is_explained(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_empty_tensors_survive(any_path):
    ag.save(any_path, np.zeros((3, 0), np.complex64))
    assert ag.open(any_path)["data"][...].shape == (3, 0)


def test_saving_over_a_file_leaves_its_readers_with_the_old_one(any_path):
    z = ramp((30, 40))
    ag.save(any_path, z)
    with ag.open(any_path, mmap=True) as old:
        mapped = old["data"][...]
        ag.save(any_path, mapped[::-1])
        assert_same(mapped, z)
        assert_same(old["data"], z)
    assert_same(ag.open(any_path)["data"], z[::-1])


def test_threads_can_share_a_reader(any_path):
    z = ramp((16, 3000))
    ag.save(any_path, z)
    with ag.open(any_path) as file, concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert_same(np.stack(list(pool.map(file["data"].__getitem__, range(16)))), z)


def test_extensions_may_be_upper_case(any_path):
    path = any_path.with_name(any_path.name.upper())
    ag.save(path, ramp((2, 3)))
    assert_same(ag.open(path)["data"], ramp((2, 3)))


@pytest.mark.parametrize("name", ["x.safetensors", "x.npy", "x.cfl", "x.npz"])
def test_large_views_and_conversions_need_little_memory(name, tmp_path):
    z = ramp((1500, 1400))
    views = ag.asarray(z).mT[::-1]
    ag.reset_peak_memory()
    before = ag.memory_stats().in_use
    ag.save(tmp_path / name, views)
    assert ag.memory_stats().peak - before < 5 * 2**20 < z.nbytes / 3
    loaded = ag.open(tmp_path / name).read("data", dtype=ag.complex128)
    assert ag.memory_stats().peak - before < 2.13 * z.nbytes + 5 * 2**20
    assert_same(loaded, z.T[::-1].astype(complex))
    assert_same(ag.open(tmp_path / name)["data"], z.T[::-1])


@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
@pytest.mark.parametrize("shape", [(), (0,), (5,), (2, 3, 4)])
def test_npy_matches_numpy(dtype, shape, tmp_path):
    array, path = random_array(shape, dtype), tmp_path / "x.npy"
    np.save(path, array)
    expected = path.read_bytes()
    ag.save(path, array)
    assert path.read_bytes() == expected
    for byte_order, order, major in [("<", "F", 1), (">", "C", 2), (">", "F", 3)]:
        with open(path, "wb") as file:
            stored = array.astype(array.dtype.newbyteorder(byte_order), order=order)
            np.lib.format.write_array(file, stored, version=(major, 0))
        assert_same(ag.load(path), array)
        assert_same(ag.load(path, mmap=True), array)


def test_npy_headers_of_other_writers(tmp_path):
    header = b'{"shape":(2L, 1L),"fortran_order":False,"descr":"i2"}\n'
    path = tmp_path / "x.npy"
    path.write_bytes(b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header + b"\1\0\2\0")
    assert_same(ag.load(path), np.int16([[1], [2]]))


@pytest.mark.parametrize(
    "array,message",
    [
        (np.array([{}]), "pickle"),
        (np.zeros(2, "f4,i4"), "structured"),
        (np.array(["ab"]), "<U2"),
    ],
)
def test_numpy_arrays_that_are_not_tensors_are_refused(array, message, tmp_path):
    np.save(tmp_path / "x.npy", array)
    np.savez(tmp_path / "x.npz", array)
    for name in ("x.npy", "x.npz"):
        with pytest.raises(ValueError, match=f"{name}.*{message}"):
            ag.load(tmp_path / name)


@pytest.mark.parametrize(
    "name,tensors,options,message",
    [
        ("x.npy", ag.zeros(2, dtype=ag.bfloat16), {}, "cannot name bfloat16"),
        ("x.npz", {"a" * 70_000: [1]}, {}, "a zip archive cannot hold"),
        ("x.h5", [1], {"metadata": {"a": "\0"}}, "cannot hold the metadata"),
        ("x\ty.safetensors", [1], {"max_shard_size": 8}, "control characters"),
        ("x.npz", ag.zeros(2, dtype=ag.complex32), {}, "cannot name complex32"),
        ("x.h5", ag.zeros(2, dtype=ag.bfloat16), {}, "bfloat16"),
        ("x.mat", ag.zeros(2, dtype=ag.float16), {}, "float16"),
        ("x.cfl", np.zeros(2, complex), {}, "cannot hold every complex128"),
        ("x.cfl", np.zeros((2,) + (1,) * 16, "f4"), {}, "limit of 16"),
        ("x.npy", {"a": [1], "b": [2]}, {}, "one tensor, not 2"),
        ("x.npy", [1], {"metadata": {"a": "b"}}, "no metadata"),
        ("x.npz", [1], {"metadata": {"a": "b"}}, "no metadata"),
        ("x.h5", [1], {"max_shard_size": 5}, "no shards"),
        ("x.h5", {"/a": [1]}, {}, "HDF5 path"),
        ("x.mat", {"a.b": [1]}, {}, "MATLAB name"),
        ("x.txt", [1], {}, "extension"),
    ],
)
def test_a_format_refuses_what_it_cannot_hold(name, tensors, options, message, tmp_path):
    with pytest.raises((TypeError, ValueError), match=f"{name}.*{message}"):
        ag.save(tmp_path / name, tensors, **options)
    assert not list(tmp_path.iterdir())


def test_cfl_has_the_first_axis_fastest(tmp_path):
    z = ramp((4, 1, 3, 1))
    ag.save(tmp_path / "x.cfl", z)
    assert (tmp_path / "x.hdr").read_text() == "# Dimensions\n4 1 3 1 \n"
    assert (tmp_path / "x.cfl").read_bytes() == z.tobytes(order="F")
    for name in ("x", "x.cfl", "x.hdr"):
        assert_same(ag.load(tmp_path / name), z[..., 0])
    ag.save(tmp_path / "x.cfl", z.real)
    assert_same(ag.load(tmp_path / "x"), z[..., 0].real.astype(np.complex64))


@pytest.mark.parametrize(
    "header",
    [
        "# Dimensions\r\n3 2 1 1 1 1 1 1 1 1 1 1 1 1 1 1 \r\n# Command\r\nones 2 3 2 x\r\n",
        "\ufeff# Creator\nBART 9\n\n#Dimensions\n3\t2",
    ],
)
def test_hdr_as_other_systems_write_it(header, tmp_path):
    z = ramp((3, 2))
    (tmp_path / "x.HDR").write_bytes(header.encode())
    (tmp_path / "x.cfl").write_bytes(z.tobytes(order="F"))
    assert_same(ag.load(tmp_path / "x.cfl"), z)


def all_dtypes(shape=(2, 3)):
    return {dtype: random_array(shape, dtype) for dtype in NUMPY_DTYPES}


@pytest.mark.parametrize("savez", [np.savez, np.savez_compressed])
def test_npz_matches_numpy(savez, tmp_path):
    arrays = {**all_dtypes(), "a/é": ramp((3, 4), ">f8").T, "one": np.array(1), "none": np.zeros(0)}
    savez(tmp_path / "x.npz", **arrays)
    assert_all_same(ag.load(tmp_path / "x.npz"), arrays)
    ag.save(tmp_path / "x.npz", arrays)
    assert_all_same(dict(np.load(tmp_path / "x.npz")), arrays)


def test_an_npz_gives_its_arrays_whatever_lies_beside_them(tmp_path):
    path, z = tmp_path / "x.npz", ramp((2, 3))
    np.savez(path, z=z, title="scan", table=np.zeros(2, "f4,i4"))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("notes.txt", "text")
    with pytest.warns(UserWarning, match="'title', 'table', 'notes.txt'"):
        assert_all_same(ag.load(path), {"z": z})

    np.savez(path, z=z, options={"a": 1})
    with pytest.warns(UserWarning, match="'options'"):
        assert_all_same(ag.open(path), {"z": z})
        with pytest.raises(ValueError, match="'options.npy'.*pickle.*argand.open"):
            ag.load(path)


def bytes_read():
    with open("/proc/self/io") as counters:
        return int(counters.readline().split()[1])


@pytest.mark.skipif(sys.platform != "linux", reason="it counts reads through /proc")
@pytest.mark.parametrize("source,target", [("x.cfl", "y.npz"), ("x.npz", "y.npy")])
def test_changing_the_memory_order_takes_few_passes(source, target, tmp_path, monkeypatch):
    monkeypatch.setattr(_pieces, "PIECE_VALUES", 1 << 16)
    z = np.asfortranarray(ramp((1024, 1024)))
    ag.save(tmp_path / "x.cfl", z)
    np.savez(tmp_path / "x.npz", data=z)
    before = bytes_read()
    ag.save(tmp_path / target, ag.open(tmp_path / source))
    assert bytes_read() - before < 7 * z.nbytes
    assert_same(ag.open(tmp_path / target)["data"], z)
    assert not list(tmp_path.glob(".*"))


def test_a_stored_tensor_needs_no_numpy_dtype(tmp_path):
    ag.save(tmp_path / "x.safetensors", ag.asarray([1j, 2], dtype=ag.bcomplex32))
    z = ag.asarray(ag.open(tmp_path / "x.safetensors")["data"])
    assert (z.dtype, z.tolist()) == (ag.bcomplex32, [1j, 2])


def test_hdf5_text_in_another_encoding_can_be_saved_again(tmp_path):
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.attrs.create("unit", b"\xb5m", dtype=h5py.string_dtype("ascii"))
    assert ag.open(tmp_path / "x.h5").metadata == {"unit": "\ufffdm"}


@pytest.mark.filterwarnings("ignore:.*skipped")
def test_the_files_that_matlab_wrote_for_scipy_load():
    folder = Path(scipy.io.matlab.__file__).parent / "tests" / "data"
    files = sorted(folder.glob("test*_[4-7].*.mat"))
    if not files:
        pytest.skip("this SciPy came without its test data")
    for file in files:
        if "hdf5" not in file.name:
            expected = scipy.io.loadmat(file)
            for name, tensor in ag.load(file).items():
                if "/" not in name:
                    np.testing.assert_array_equal(tensor, expected[name])


def test_a_virtual_dataset_is_not_filled_in(tmp_path):
    layout = h5py.VirtualLayout((3,), "f4")
    layout[:] = h5py.VirtualSource(tmp_path / "absent.h5", "a", shape=(3,))
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.create_virtual_dataset("frames", layout)
    with pytest.warns(UserWarning, match="'frames'"):
        assert ag.load(tmp_path / "x.h5") == {}


def test_hdf5_in_the_layout_of_fastmri(tmp_path):
    kspace = ramp((2, 3, 8, 6))
    pairs = np.array([(1, -2), (3, 4)], [("real", ">i2"), ("imag", ">i2")])
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file.create_dataset("kspace", data=kspace, compression="gzip")
        file["ismrmrd_header"] = b"<xml/>"
        file["raw/pairs"] = pairs
        file["raw/tied"] = file["kspace"]
        file["table"] = np.zeros(2, "f4,i4")
        file.attrs.update(acquisition="AXT1", max=0.5)
    with pytest.warns(UserWarning, match="skipped .*'table'"):
        file = ag.open(tmp_path / "x.h5")
    assert file.metadata == {"acquisition": "AXT1", "max": "0.5", "ismrmrd_header": "<xml/>"}
    expected = {"kspace": kspace, "raw/tied": kspace, "raw/pairs": np.complex64([1 - 2j, 3 + 4j])}
    assert_all_same(file.read_all(), expected)


@pytest.mark.parametrize("shape", [(), (2, 3)])
def test_hdf5_is_written_as_h5py_reads_it(shape, tmp_path):
    arrays = {f"group/{name}": array for name, array in all_dtypes(shape).items()}
    half = ag.astype(ag.asarray(ramp(shape)), ag.complex32)
    ag.save(tmp_path / "x.h5", {**arrays, "half": half}, metadata={"note": "é"})
    with h5py.File(tmp_path / "x.h5") as file:
        assert_all_same({name: file[name][()] for name in arrays}, arrays)
        assert dict(file.attrs) == {"note": "é"}
    loaded = ag.load(tmp_path / "x.h5")
    assert ag.io.save_bytes(loaded.pop("half")) == ag.io.save_bytes(half)
    assert_all_same(loaded, arrays)


def test_mat_matches_scipy(tmp_path):
    path = tmp_path / "x.mat"
    arrays = {d: ramp((2, 3, 4), d) for d in NUMPY_DTYPES if d != "float16"}
    more = {"s": {"z": ramp((2, 2))}, "note": "text", "cell": np.array([1, "a"], object)}
    scipy.io.savemat(path, arrays | more, do_compression=True)
    with pytest.warns(UserWarning, match="skipped .*'cell'"):
        file = ag.open(path)
    assert file.metadata == {"note": "text"}
    assert_all_same(file.read_all(), arrays | {"s/z": ramp((2, 2))})
    ag.save(path, arrays)
    loaded = scipy.io.loadmat(path)
    for name, array in arrays.items():
        assert_same(loaded[name], array.view(np.uint8) if name == "bool" else array)


def test_mat_73_as_matlab_writes_it(tmp_path):
    z, path = ramp((2, 3, 4)), tmp_path / "x.mat"
    variables = {
        "s/z": ("single", z.T.copy().view([("real", "f4"), ("imag", "f4")])),
        "mask": ("logical", np.uint8([[1], [0]])),
        "note": ("char", np.uint16([[104], [105]])),
        "none": ("double", np.uint64([0, 3])),
        "#refs#/a": ("double", np.zeros((1, 1))),
    }
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, (kind, data) in variables.items():
            file.create_dataset(name, data=data).attrs["MATLAB_class"] = np.bytes_(kind)
        file["none"].attrs["MATLAB_empty"] = np.uint8(1)
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert_all_same(ag.load(path), {"s/z": z, "mask": [[True, False]], "none": np.zeros((0, 3))})
    assert ag.open(path).metadata == {"note": "hi"}


def test_a_missing_optional_package_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    monkeypatch.delitem(sys.modules, "argand.io._hdf5", raising=False)
    with pytest.raises(ImportError, match="x.h5.*pip install h5py"):
        ag.load(tmp_path / "x.h5")


def test_real_npy_and_cfl_files(shared_data):
    files = sorted(shared_data.rglob("*.npy"))
    assert len(files) >= 7
    for file in files:
        expected = np.load(file)
        assert_same(ag.load(file), expected.view("u1") != 0 if expected.dtype == bool else expected)
    flower = shared_data / "cfl" / "flower.cfl"
    assert_same(ag.load(flower), np.fromfile(flower, np.complex64))
