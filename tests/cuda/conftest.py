"""These tests need a GPU, or the mocks that emulate.py provides."""

import ctypes
import os
import sys
from pathlib import Path

import pytest

import argand as ag

sys.path.append(str(Path(__file__).resolve().parents[1] / "python"))


@pytest.fixture(autouse=True, scope="session")
def gpu():
    try:
        ag.empty(0, device="cuda")
    except ag.DeviceError as error:
        if "MOCK_CUDA" in os.environ:
            raise
        pytest.skip(str(error))


@pytest.fixture
def driver_calls():
    """A function that gives the calls to the mock driver since it was last called."""
    if "MOCK_CUDA" not in os.environ:
        pytest.skip("needs the mock driver's log")
    take = ctypes.CDLL("libcuda.so.1").mock_take_log
    take.restype = ctypes.c_char_p
    take()
    return lambda: take().decode().splitlines()
