import json
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from PIL import Image

import argand as ag
from argand.cli import main
from argand.io import _pieces
from file_tools import assert_all_same, assert_same, ramp


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder, with pieces so small that every loop repeats."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(_pieces, "PIECE_VALUES", 4)

    def run(line, status=0):
        assert main(line.split()) == status
        out, err = capsys.readouterr()
        if status == 2:
            assert err.startswith("argand: ") and err.count("\n") == 1
        return out + err

    return run


def test_the_module_runs_and_reports_an_error_in_one_line(tmp_path):
    command = [sys.executable, "-m", "argand", "info", tmp_path / "absent.npy"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr == f"argand: {tmp_path}/absent.npy: No such file or directory\n"


@pytest.mark.parametrize(
    "line", ["info x.npy --stats", "convert x.npy y.cfl", "diff x.npy x.npy", "show x.npy", "demo"]
)
def test_commands_start_without_the_slow_imports(line, tmp_path):
    np.save(tmp_path / "x.npy", ramp((2, 3)))
    command = [sys.executable, "-X", "importtime", "-m", "argand", *line.split()]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "argand.cli" in imported and not imported & {"numpy", "tqdm"}


def test_only_a_terminal_gets_a_progress_bar(run, monkeypatch):
    np.save("x.npy", ramp((2, 3)))
    assert "%|" not in run("convert x.npy y.npy")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "%|" in run("convert x.npy y.npy")
    assert run("convert x.npy y.npy --quiet") == ""
    assert "Conjugate gradients" in run("demo")


def test_info_prints_a_table(run):
    tensors = {"kspace": ramp((20, 30)), "w": ag.zeros(6, dtype=ag.float4_e2m1fn)}
    ag.save("x.safetensors", tensors, metadata={"note": "text"})
    assert run("info x.safetensors").splitlines() == [
        "name    dtype          shape       size",
        "kspace  complex64      (20, 30)  4.8 kB",
        "w       float4_e2m1fn  (6,)         3 B",
        "",
        "2 tensors, 606 values, 4.8 kB",
        "",
        "metadata",
        "  note: text",
    ]


def test_info_statistics(run):
    tensors = {
        "real": [1e300, np.nan, -np.inf, 3e300, np.inf, -1e300, 1e300],
        "complex": np.complex64([3 + 4j, 0]),
        "integer": np.int64([2**62 + 1]),
        "empty": np.zeros(0),
    }
    ag.save("x.safetensors", tensors)
    rows = json.loads(run("info x.safetensors --stats --json"))["tensors"]
    found = {r["name"]: [r[k] for k in ("min", "max", "mean", "rms", "nan", "inf")] for r in rows}
    assert found["real"] == pytest.approx([-1e300, 3e300, 1e300, 3**0.5 * 1e300, 1, 2])
    assert found["complex"] == pytest.approx([0, 5, 2.5, 12.5**0.5, 0, 0])
    assert found["integer"][0] == 2**62 + 1
    assert found["empty"] == [None] * 4 + [0, 0]
    assert "1.73205e+300" in run("info x.safetensors --stats")


def test_control_characters_never_reach_the_terminal(run):
    nasty = "a\x1b[2J\r\x07\x7f\x9b\u202e"
    ag.save("x.safetensors", {nasty: [1.0], "b": [2.0]}, metadata={nasty: nasty})
    ag.save("y.safetensors", {"b": [2.0]})
    outputs = [
        run("info x.safetensors"),
        run("info x.safetensors --json"),
        run("diff x.safetensors y.safetensors", 1),
        run("show x.safetensors", 2),
        run("convert x.safetensors x.mat", 2),
    ]
    for output in outputs:
        assert "[2J" in output and output.replace("\n", "").isprintable()


def test_warnings_and_usage_errors_escape_control_characters_too(run, capsys):
    np.savez("x\x1b.npz", a=[1], b="text")
    warning = "argand: x\\x1b.npz: skipped what is not a dense array of numbers: 'b'\n"
    assert run("info x\x1b.npz").endswith(warning)
    with pytest.raises(SystemExit):
        main(["info", "a.npy", "x\x1b.npz"])
    assert capsys.readouterr().err.endswith("arguments: x\\x1b.npz\n")


def test_convert_through_every_format(run):
    z = ramp((3, 2, 5))
    np.save("0.npy", z)
    names = "0.npy 1.cfl 2.h5 3.mat 4.npz 5.safetensors 6.safetensors.index.json 7.npy".split()
    for source, target in zip(names, names[1:]):
        run(f"convert {source} {target}")
        run(f"diff 0.npy {target}")
    assert_same(np.load("7.npy"), z)


def test_convert_changes_one_kind_of_tensor_and_shards(run):
    arrays = {"w": ramp((4, 3), "float32"), "ids": ramp((9,), "int64"), "z": ramp((2,))}
    ag.save("x.safetensors", arrays, metadata={"format": "pt"})
    assert "3 tensors, 1 as float16" in run(
        "convert x.safetensors y.safetensors --dtype float16 --max-shard-size 50B"
    )
    with ag.open("y.safetensors.index.json") as file:
        assert file.metadata == {"format": "pt"}
        assert_all_same(file.read_all(), arrays | {"w": arrays["w"].astype(np.float16)})
    assert "metadata was left out" in run("convert x.safetensors ids.npy -t ids --dtype float32")
    assert_same(np.load("ids.npy"), ramp((9,), "float32"))


def test_convert_in_place_loses_nothing_silently(run):
    np.save("x.npy", np.float32([1, 2, 3, 4, 5e13]))
    np.save("z.npy", ramp((2,)))
    assert "float16" in run("convert x.npy x.npy --dtype float16", 2)
    assert "real" in run("convert z.npy z.npy --dtype float32", 2)
    assert np.load("x.npy").dtype == np.float32
    run("convert x.npy x.npy --dtype float16 --saturate")
    assert_same(np.load("x.npy"), np.float16([1, 2, 3, 4, 65504]))


def test_convert_in_place_keeps_what_is_not_a_tensor(run):
    for name in ("units.h5", "number.h5", "text.h5", "plain.h5"):
        ag.save(name, {"group/a": [1.0]}, metadata={"note": "text"})
    with h5py.File("units.h5", "a") as a, h5py.File("number.h5", "a") as b:
        a["group/a"].attrs["units"] = "mm"
        b.attrs["norm"] = 2.5
    with h5py.File("text.h5", "a") as file:
        file["ismrmrd_header"] = "<xml/>"
    scipy.io.savemat("text.mat", {"a": [1.0], "title": "scan"})
    for name in ("units.h5", "number.h5", "text.h5", "text.mat"):
        before = Path(name).read_bytes()
        assert "in place" in run(f"convert {name} ./{name} --dtype float32", 2)
        assert Path(name).read_bytes() == before
    run("convert plain.h5 plain.h5 --dtype float32")


@pytest.mark.parametrize(
    "a,b,options,status,text",
    [
        ([np.nan, np.inf, 0.0], [np.nan, np.inf, -0.0], "", 0, "equal"),
        ([3.0, 0, 0, 0, 4.5], [3.0, 0, 0, 0, 4], "", 1, "0.5 0.1 differs in 1 of 5 values"),
        ([1.7e308 + 1.7e308j], [1.7e308 + 1.6e308j], "", 1, "differs"),
        ([4.5], [4.0], "--atol 0.5", 0, "within tolerance"),
        ([4.5], [4.0], "--rtol 0.12", 1, "differs"),
        ([4.5], [4.0], "--rtol 0.13", 0, "within tolerance"),
        ([1 + 1j], [1 - 1j], "--atol 1", 1, "2 1.41"),
        ([np.nan], [1.0], "--atol 9", 1, "inf inf"),
        ([1.0], [np.inf], "--rtol 9", 1, "differs"),
        ([2**62 + 1], [2**62], "", 1, "differs"),
        (np.uint64([2**63]), [2**63 - 1], "", 1, "1 1.08e-19 differs"),
        ([2**53 + 1], [2.0**53], "", 1, "differs"),
        ([-1], [-1 - 2.0**-52], "", 1, "differs"),
        ([-(2**63), -1], [-(2.0**63), -1.0], "", 0, "equal"),
        (np.float32([1]), [1.0], "", 0, "equal (float32 and float64)"),
        ([1.0], [[1.0]], "", 1, "shapes differ"),
        ({"a": [1], "b": [1]}, {"a": [1]}, "", 1, "only in a.safetensors"),
    ],
)
def test_diff(a, b, options, status, text, run):
    ag.save("a.safetensors", a)
    ag.save("b.npz", b)
    assert text in " ".join(run(f"diff a.safetensors b.npz {options}", status).split())


@pytest.mark.parametrize(
    "mode,expected",
    [
        ("magnitude", [[255] * 3, [26] * 3, [0] * 3, [0] * 3]),
        ("log", [[255] * 3, [170] * 3, [0] * 3, [0] * 3]),
        ("phase", [[255, 0, 0], [0, 255, 255], [255, 0, 0], [0, 0, 0]]),
        ("domain", [[255, 0, 0], [0, 26, 26], [0, 0, 0], [0, 0, 0]]),
    ],
)
def test_show_modes(mode, expected, run):
    np.save("x.npy", np.complex64([[5e30, -5e29], [0, np.nan]]))
    run(f"show x.npy --mode {mode}")
    pixels = np.asarray(Image.open("x.png").convert("RGB")).reshape(4, 3)
    np.testing.assert_allclose(pixels, expected, atol=3)  # Hue has 256 steps.


def test_show_makes_a_montage_on_one_scale(run):
    stack = np.float32([1, 2, 4]).reshape(3, 1, 1) * np.ones((5, 7), np.float32)
    ag.save("coils_first.npy", stack)
    ag.save("bart.cfl", stack.transpose(1, 2, 0)[None])
    for name in ("coils_first.npy", "bart.cfl"):
        run(f"show {name} -o out.png")
        pixels = np.asarray(Image.open("out.png"))[..., 0]
        assert pixels.shape == (12, 16)
        assert [pixels[0, 0], pixels[0, -1], pixels[-1, 0]] == [64, 128, 255]
    assert "4 x 5 pixels" in run("show coils_first.npy --index 1,:,::2")
    assert "two axes" in run("show coils_first.npy --index 0,0", 2)
