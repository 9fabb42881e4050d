import json
import os
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy

import argand as ag
from file_tools import (
    assert_all_same,
    assert_same,
    entry,
    from_bits,
    ramp,
    random_array,
    safetensors_bytes,
)

# The dtypes that the official package can write, and an integer type of the same size.
CARRIERS = {
    **{name: name for name in "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64".split()},
    **{f"float8_{k}": "uint8" for k in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu")},
    **{"float16": "uint16", "bfloat16": "uint16", "float32": "uint32", "float64": "uint64"},
    "complex64": "uint64",
}
NAMES = ["", "a", "B", "a.b", 'q"\\/', "\b\f\n\r\t\x00\x1f\x7f", "é", "\uffff", "😀", "z" * 300]
SHAPES = [(), (0,), (1,), (7,), (3, 0, 2), (2, 3), (2, 1, 5, 1, 1, 1, 1, 3), (40, 40)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.safetensors"


def official_bytes(arrays, metadata=None):
    specs = {
        name: safetensors.TensorSpec(
            dtype=dtype, shape=bits.shape, data_ptr=bits.ctypes.data, data_len=bits.nbytes
        )
        for name, (dtype, bits) in arrays.items()
    }
    return bytes(safetensors.serialize(specs, metadata=metadata))


@pytest.mark.parametrize("seed", range(40))
def test_bytes_match_the_official_writer_in_both_directions(seed, path):
    rng = np.random.default_rng(seed)
    names = [*NAMES, *map(str, range(len(CARRIERS)))]
    dtypes = [*rng.choice(list(CARRIERS), len(NAMES)), *CARRIERS]
    arrays = {
        name: (str(dtype), random_array(SHAPES[rng.integers(len(SHAPES))], CARRIERS[dtype], seed))
        for name, dtype in zip(names, dtypes)
        if rng.random() < 0.8
    }
    metadata = [None, {}, {NAMES[seed % len(NAMES)]: NAMES[seed // 4]}][seed % 3]
    expected = official_bytes(arrays, metadata)

    tensors = {name: from_bits(bits, dtype) for name, (dtype, bits) in arrays.items()}
    ag.save(path, tensors, metadata=metadata)
    assert path.read_bytes() == expected
    assert ag.io.save_bytes(tensors, metadata=metadata) == expected

    for loaded in (ag.load(path), ag.load(path, mmap=True), ag.io.load_bytes(expected)):
        assert sorted(loaded) == sorted(arrays)
        for name, (dtype, bits) in arrays.items():
            assert loaded[name].dtype == getattr(ag, dtype)
            assert_same(loaded[name].view(getattr(ag, CARRIERS[dtype])), bits)
    assert ag.open(path).metadata == (metadata or {})


def test_float4_matches_the_official_writer():
    packed = random_array((4, 3), "uint8")
    codes = np.stack([packed & 15, packed >> 4], axis=-1).reshape(4, 6)
    flags = random_array(5, "bool")
    expected = official_bytes({"w": ("float4_e2m1fn_x2", packed), "f": ("bool", flags)})
    assert ag.io.save_bytes({"w": from_bits(codes, "float4_e2m1fn"), "f": flags}) == expected
    assert_same(ag.io.load_bytes(expected)["w"].view(ag.uint8), codes)


def test_float6_is_packed_as_dlpack_and_onnx_do():
    values = ag.astype(ag.asarray([0.5, 1, 1.5, -6]), ag.float6_e2m3fn)
    data = ag.io.save_bytes({"a": values, "b": ag.astype(values, ag.float6_e3m2fn)})
    seen = dict(safetensors.deserialize(data))
    assert (seen["a"]["dtype"], seen["b"]["dtype"]) == ("F6_E2M3", "F6_E3M2")
    assert (seen["a"]["shape"], bytes(seen["a"]["data"])) == ([4], bytes.fromhex("04c2f0"))
    for tensor in ag.io.load_bytes(data, dtype=ag.float64).values():
        assert_same(tensor, [0.5, 1, 1.5, -6])


@pytest.mark.parametrize("dtype,bits", [("float4_e2m1fn", 4), ("float6_e3m2fn", 6)])
def test_packed_rows_need_not_end_on_a_byte(dtype, bits, path):
    codes = random_array((4, 3, 7), "uint8") % 2**bits
    with ag.io.Writer(path, {"w": (codes.shape, getattr(ag, dtype))}) as writer:
        for row in codes.reshape(12, 7):
            writer.write("w", from_bits(row, dtype))
    assert path.read_bytes() == ag.io.save_bytes({"w": from_bits(codes, dtype)})
    for index in [np.s_[...], np.s_[1], np.s_[3, 2, 6], np.s_[::-1, 1, 1::2]]:
        assert_same(ag.open(path)["w"][index].view(ag.uint8), codes[index])
    with pytest.raises(ValueError, match="7 values .* do not fill whole bytes"):
        ag.save(path, from_bits(codes[0, 0], dtype))


def version_1_tensors():
    z = ag.asarray([[1 + 2j, -0.5 - 4j]])
    return {
        "double": z,
        "single": ag.astype(z, ag.complex64),
        "half": ag.astype(z, ag.complex32),
        "brain": ag.astype(z[0, 1], ag.bcomplex32),
        "pairs": ag.view_as_real(z),
    }


def test_the_file_of_complex_version_1_loads_and_is_still_what_we_write():
    kept = Path(__file__).parent / "data" / "complex_v1.safetensors"
    expected = version_1_tensors()
    for name, tensor in ag.load(kept).items():
        assert tensor.dtype == expected[name].dtype
        assert_same(ag.astype(tensor, ag.complex128), ag.astype(expected[name], ag.complex128))
    assert ag.open(kept).metadata == {"note": "version 1"}
    assert ag.io.save_bytes(expected, metadata={"note": "version 1"}) == kept.read_bytes()


def test_the_official_reader_sees_complex_tensors_as_pairs(path):
    ag.save(path, version_1_tensors())
    with safetensors.safe_open(path, "np") as file:
        assert_same(file.get_tensor("double"), [[[1, 2], [-0.5, -4]]])
        assert_same(file.get_tensor("half"), np.float16([[[1, 2], [-0.5, -4]]]))
        assert file.get_slice("brain").get_dtype() == "BF16"
        assert json.loads(file.metadata()["argand.complex"]) == {
            "version": 1,
            "tensors": {"brain": "bcomplex32", "double": "complex128", "half": "complex32"},
        }


def test_views_and_tied_tensors_save_their_values(path):
    z = ramp((6, 5, 4))
    x = ag.asarray(z)
    views = {
        "same": (x, z),
        "tied": (x, z),
        "conj": (ag.conj(x), z.conj()),
        "fortran": (ag.permute_dims(x, (2, 1, 0)), z.T),
        "reversed": (x[::-1, 1::2], z[::-1, 1::2]),
        "imag": (ag.imag(x), z.imag),
        "broadcast": (ag.broadcast_to(x[0, 0], (3, 4)), np.broadcast_to(z[0, 0], (3, 4))),
        "numpy": (np.asfortranarray(z).astype(">c8"), z),
    }
    ag.save(path, {name: view for name, (view, _) in views.items()})
    assert_all_same(safetensors.numpy.load_file(path), {k: v for k, (_, v) in views.items()})


def test_queued_work_is_saved_and_loading_works_inside_fuse(path):
    z = ramp((4, 3))
    with ag.fuse():
        ag.save(path, {"z": (ag.asarray(z, copy=True) * 2).mT})
        loaded = ag.load(path, dtype=ag.complex128)["z"] + 1
    assert_same(loaded, (z.T * 2).astype(np.complex128) + 1)


def test_many_tensors_of_mixed_sizes_load_exactly(path):
    sizes = [*np.random.default_rng(0).integers(0, 30_000, 400), 3, 2_500_001, 700_000, 5]
    arrays = {f"{i:03}": random_array(size, "uint8", i) for i, size in enumerate(sizes)}
    safetensors.numpy.save_file(arrays, path)
    before = ag.memory_stats().in_use
    loaded = ag.load(path)
    assert_all_same(loaded, arrays)
    survivor = loaded["200"]
    del loaded
    assert ag.memory_stats().in_use - before < 4.3 * 2**20
    assert_same(survivor, arrays["200"])


@pytest.mark.parametrize("decoy", [{}, {"extra": [{"a": [1]}, "text"]}])
def test_long_headers_are_parsed_exactly_even_where_entries_only_seem_to_end(decoy):
    header = {f"{i}]}},": entry("U8", [1], [i, i + 1], **decoy) for i in range(5000)}
    header |= {"__metadata__": {"k": "v"}}
    data = random_array(5000, "uint8")
    for names in (header, {name.rstrip("]},"): value for name, value in header.items()}):
        text = json.dumps(names, separators=(",", ":")).encode()
        loaded = ag.io.load_bytes(safetensors_bytes(text, data.tobytes()))
        assert [*loaded, "__metadata__"] == list(names)
        assert [tensor.item() for tensor in loaded.values()] == data.tolist()


def test_loaded_tensors_own_their_memory_unless_mapped(path):
    ag.save(path, {"a": np.zeros(4, np.uint8), "b": np.zeros(4, np.uint8)})
    owned, mapped = ag.load(path), ag.load(path, mmap=True)
    with open(path, "r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"\x07")
    assert (owned["b"][3].item(), mapped["b"][3].item()) == (0, 7)
    with pytest.raises(ValueError, match="read-only"):
        mapped["a"][0] = 1
    os.truncate(path, 0)
    owned["a"][...] = 9
    assert_all_same(owned, {"a": np.full(4, 9, np.uint8), "b": np.zeros(4, np.uint8)})


def test_headers_that_other_writers_produce_are_accepted(path):
    header = {
        "later": {"extra": [{"shape": [-1]}], "data_offsets": [3, 11], "shape": [], "dtype": "F64"},
        "nothing": entry("F32", [0, 9], [3, 3]),
        "": entry("BOOL", [3], [0, 3]),
        "__metadata__": None,
    }
    text = b" \n" + json.dumps(header, indent=1).encode() + b"\t"
    path.write_bytes(safetensors_bytes(text, b"\x00\x02\xff" + np.float64(1.5).tobytes()))
    expected = {"later": 1.5, "nothing": np.zeros((0, 9), "f4"), "": [False, True, True]}
    assert_all_same(ag.load(path), expected)
    assert_all_same(ag.load(path, mmap=True), expected)


@pytest.mark.parametrize(
    "tensors,metadata,error,message",
    [
        ({"__metadata__": [1]}, None, ValueError, "may not be named __metadata__"),
        ({"a": [1]}, {"argand.complex": ""}, ValueError, "reserved"),
        ({"a": [1]}, {"epoch": 3}, TypeError, "strings to strings"),
        ({1: [1]}, None, TypeError, "must be a string"),
        ({"a": {"b": [1]}}, None, TypeError, "'a' is not a tensor"),
    ],
)
def test_what_cannot_be_saved_is_refused(tensors, metadata, error, message, path):
    with pytest.raises(error, match=message):
        ag.save(path, tensors, metadata=metadata)
    assert not list(path.parent.iterdir())


def test_the_writer_takes_pieces_of_tensors_in_any_order(path):
    a, b = ramp((4, 3, 2), "complex128"), ramp((5,), "int8")
    layout = {"b": (b.shape, ag.int8), "a": (a.shape, ag.complex128)}
    with ag.io.Writer(path, layout, metadata={"k": "v"}) as writer:
        for name, piece in [("a", a[:2]), ("b", b[:1]), ("a", a[2]), ("b", b[1:]), ("a", a[3, :1])]:
            writer.write(name, piece)
        with pytest.raises(ValueError, match=r"shape \(2, 3\) does not fit"):
            writer.write("a", a[3].T)
        with pytest.raises(ValueError, match="does not fit .* after its first 20 values"):
            writer.write("a", a[3])
        with pytest.raises(TypeError, match="is complex128, but a piece of it is float64"):
            writer.write("a", a[3, 1:].real)
        with pytest.raises(ValueError, match="incomplete: 20 of its 24"):
            writer.commit()
        assert not path.exists()
        writer.write("a", a[3, 1:])
    assert path.read_bytes() == ag.io.save_bytes({"a": a, "b": b}, metadata={"k": "v"})


@pytest.mark.parametrize("max_shard_size", [None, 40])
def test_set_metadata_keeps_the_tensors(max_shard_size, path):
    tensors = {**version_1_tensors(), "four": from_bits(np.uint8([[1, 2, 3]] * 2), "float4_e2m1fn")}
    ag.save(path, tensors, metadata={"old": "1"}, max_shard_size=max_shard_size)
    files = sorted(path.parent.iterdir())
    ag.io.set_metadata(path, {"new": "2" * 100})
    assert ag.open(path).metadata == {"new": "2" * 100}
    assert ag.io.save_bytes(ag.load(path)) == ag.io.save_bytes(tensors)
    assert sorted(path.parent.iterdir()) == files


def test_shards_follow_the_hugging_face_layout(path):
    arrays = {f"w{i}": ramp(size, "float32") for i, size in enumerate([100, 150, 1, 600, 2])}
    ag.save(path, {"stale": [1.0]})
    ag.save(path, {name: np.zeros(300) for name in "abcdefg"}, max_shard_size=1)
    ag.save(path, arrays, metadata={"format": "pt"}, max_shard_size="1kB")

    shards = [f"model-0000{i}-of-00004.safetensors" for i in (1, 1, 2, 3, 4)]
    index = path.with_name("model.safetensors.index.json")
    assert {file.name for file in path.parent.iterdir()} == {index.name, *shards}
    assert json.loads(index.read_text()) == {
        "metadata": {"total_size": 853 * 4},
        "weight_map": dict(zip(arrays, shards)),
    }
    for name, shard in zip(arrays, shards):
        with safetensors.safe_open(path.with_name(shard), "np") as file:
            assert_same(file.get_tensor(name), arrays[name])
            assert file.metadata() == {"format": "pt"}
    for meant in (index, path, path.parent):
        assert_all_same(ag.load(meant), arrays)


def test_shards_may_be_symlinks_but_not_paths_out_of_the_folder(tmp_path):
    (tmp_path / "snapshot").mkdir()
    (tmp_path / "blob").write_bytes(ag.io.save_bytes({"w": [1.0]}))
    (tmp_path / "snapshot" / "shard").symlink_to("../blob")
    index = tmp_path / "snapshot" / "model.safetensors.index.json"

    def load(weight_map):
        index.write_text(json.dumps({"weight_map": weight_map}))
        return ag.load(index)

    assert_all_same(load({"w": "shard"}), {"w": [1.0]})
    for outside in ("../blob", str(tmp_path / "blob")):
        with pytest.raises(ValueError, match="not a file within its folder"):
            load({"w": outside})
    with pytest.raises(ValueError, match='lacks tensor "v"'):
        load({"v": "shard"})
    with pytest.raises(FileNotFoundError, match="absent"):
        load({"w": "absent"})


def test_other_programs_files_load_as_the_official_reader_says(shared_data):
    files = sorted((shared_data / "safetensors").rglob("*.safetensors"))
    assert len(files) >= 12
    for file in files:
        expected = dict(safetensors.deserialize(file.read_bytes()))
        for mmap in (False, True):
            again = ag.io.save_bytes(ag.load(file, mmap=mmap))
            assert dict(safetensors.deserialize(again)) == expected
    sharded = shared_data / "safetensors" / "julia" / "sharded"
    expected = {}
    for shard in sharded.glob("*.safetensors"):
        expected.update(safetensors.deserialize(shard.read_bytes()))
    assert dict(safetensors.deserialize(ag.io.save_bytes(ag.load(sharded)))) == expected


def test_a_published_model_is_saved_again_as_the_official_writer_saves_it(path):
    hub = pytest.importorskip("huggingface_hub")
    try:
        model = hub.hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "model.safetensors")
    except OSError as error:
        pytest.skip(f"the model cannot be downloaded: {error}")
    expected = safetensors.numpy.load_file(model)
    tensors = ag.load(model)
    assert_all_same(tensors, expected)
    ag.save(path, tensors, metadata=ag.open(model).metadata)
    assert path.read_bytes() == safetensors.numpy.save(expected, {"format": "pt"})
