"""The CUDA back end, checked with no GPU. The tests in tests/cuda each need a process of their own,
in which the loader finds the mocks."""

import ctypes
import importlib.util
import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

import argand as ag

REPOSITORY = Path(__file__).resolve().parents[2]
FOLDER = REPOSITORY / "tests" / "cuda"
TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
NVRTC = ["libnvrtc.so.13", "libnvrtc.so.12"]

needs_mocks = pytest.mark.skipif(
    (platform.system(), platform.machine()) != ("Linux", "x86_64"),
    reason="the mock driver switches stacks on x86-64 Linux",
)


def loads(library):
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def run_mocked(*arguments, compile_for=None, **variables):
    spec = importlib.util.spec_from_file_location("emulate", FOLDER / "emulate.py")
    emulate = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(emulate)
    environment = emulate.environment(compile_for) | variables
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def assert_passes(run):
    assert run.returncode == 0, run.stdout + run.stderr
    assert " passed" in run.stdout


@needs_mocks
@pytest.mark.parametrize("path", sorted(FOLDER.glob("test_*.py")), ids=lambda path: path.stem)
def test_emulated(path):
    assert_passes(run_mocked("-m", "pytest", "-q", path))


@needs_mocks
def test_every_op_and_gradient_stays_on_the_device():
    idle = {"MOCK_NVRTC_IDLE": "1", "ARGAND_CACHE_DIR": ""}
    assert_passes(run_mocked("-m", "pytest", "-q", FOLDER / "placement.py", **idle))


@needs_mocks
@pytest.mark.skipif(not any(map(loads, NVRTC)), reason="needs NVRTC")
@pytest.mark.parametrize("architecture", [80, 90])
def test_nvrtc_compiles_every_op_codec_and_loop(architecture):
    run = run_mocked("-m", "pytest", "-q", FOLDER / "test_programs.py", compile_for=architecture)
    assert_passes(run)


@pytest.mark.skipif(not (TOOLKIT / "include" / "nvrtc.h").exists(), reason="needs CUDA's headers")
def test_our_declarations_match_the_toolkits():
    folders = [REPOSITORY / "src", REPOSITORY / "include", TOOLKIT / "include"]
    command = ["c++", "-std=c++20", "-fsyntax-only", *(f"-I{folder}" for folder in folders)]
    run = subprocess.run([*command, FOLDER / "signatures.cpp"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.skipif(loads("libcuda.so.1"), reason="there is a driver")
def test_a_missing_driver_is_named(tmp_path):
    assert ag.devices() == ["cpu"]
    ag.save(tmp_path / "x.npy", ag.ones(3))
    for ask in (
        lambda: ag.zeros(3, device="cuda"),
        lambda: ag.ones(3).to_device("cuda"),
        lambda: ag.load(tmp_path / "x.npy", device="cuda"),
    ):
        with pytest.raises(ag.DeviceError, match=r"NVIDIA driver is not installed.*libcuda\.so\.1"):
            ask()


@needs_mocks
def test_a_missing_gpu_is_named():
    script = "import argand as ag; print(ag.devices()); ag.ones(3, device='cuda')"
    run = run_mocked("-c", script, MOCK_CUDA_ARCHITECTURE="0")
    assert run.stdout == "['cpu']\n"
    assert "DeviceError: cuda: the driver found no GPU" in run.stderr


def test_an_unknown_device_is_refused():
    with pytest.raises(ValueError, match='"tpu" is not one of "cpu", "cuda"'):
        ag.ones(3, device="tpu")
