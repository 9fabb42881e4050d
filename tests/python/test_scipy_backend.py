"""`argand.scipy_fft`, against SciPy's own back end and SciPy's own tests."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
import scipy.fft
import scipy.signal
from hypothesis import given, settings
from hypothesis import strategies as st

import argand as ag
from argand import scipy_fft

ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
DTYPES = ["?", "i1", "u8", "f2", "f4", "f8", ">f4", "c8", "c16", ">c16", "g", "G", "O"]


def random(shape, dtype):
    parts = np.random.default_rng(0).uniform(0, 9, (2, *shape))
    return np.asarray(parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0], dtype)


def outcome(function, *args, **kwargs):
    try:
        return function(*args, **kwargs)
    except Exception as error:
        return type(error), str(error)


def assert_same_outcome(function, x, *args, **kwargs):
    expected = outcome(function, x, *args, **kwargs)
    with scipy.fft.set_backend(scipy_fft, only=True):
        actual = outcome(function, x, *args, **kwargs)
    if isinstance(expected, tuple):
        assert actual == expected
        return
    assert (type(actual), actual.dtype) == (type(expected), expected.dtype)
    assert actual.shape == expected.shape
    if expected.dtype.kind in "fc":
        error = np.linalg.norm((actual - expected).ravel())
        assert error <= 8 * np.finfo(expected.dtype).eps * np.linalg.norm(expected.ravel())
    assert actual.flags.writeable and actual.flags.c_contiguous >= expected.flags.c_contiguous


@settings(max_examples=600)
@given(st.data())
def test_results_and_errors_are_scipys(data):
    def draw(*choices):
        return data.draw(st.sampled_from(choices))

    x = random(draw((6,), (5, 4), (3, 1, 8), (2, 7, 1), (0, 3), ()), draw(*DTYPES))
    x = draw(x, x.T, np.flip(x), x.tolist())
    suffix = draw("", "2", "n")
    if suffix:
        lengths = draw(None, None, None, (4, 9), [3], 5, (-1, -1), (0, 2), (), (2.0, 2))
        axes = draw((), (None,), ((0, 1),), ([-1, 0],), (0,), ((),), ((1, 1),), ((5,),))
    else:
        lengths = draw(None, None, None, 1, 4, np.int32(9), 0, -1, 2.0)
        axes = draw((), (0,), (-2,), (7,), (None,))
    options = draw(
        *({"norm": norm} for norm in (None, "ortho", "forward", "backward", "other")),
        *({"workers": workers} for workers in (2, -1, 0, -9999, 1.5)),
        {"plan": 1},
        {"centered": True},
    )
    assert_same_outcome(getattr(scipy.fft, draw(*ONE_AXIS) + suffix), x, lengths, *axes, **options)


@pytest.mark.parametrize("name", [name + end for name in ONE_AXIS for end in ("", "2", "n")])
@pytest.mark.parametrize("overwrite_x", [False, True])
def test_argand_does_the_work_and_leaves_the_input(name, overwrite_x):
    x = random((4, 30, 20), "f4")
    with scipy.fft.set_backend(scipy_fft), scipy.fft.skip_backend("scipy"):
        result = getattr(scipy.fft, name)(x=x, overwrite_x=overwrite_x)
    assert np.array_equal(result, getattr(ag.fft, name)(x))
    assert np.array_equal(x, random((4, 30, 20), "f4"))


def test_workers_bound_the_threads_of_this_call_alone():
    def threads(**options):
        seen = []

        def transform(x, *_):
            seen.append((ag.num_threads(), other.submit(ag.num_threads).result()))
            return x

        adapter, _ = scipy_fft._TRANSFORMS["fft"]
        with mock.patch.dict(scipy_fft._TRANSFORMS, fft=(adapter, transform)):
            scipy.fft.fft(np.ones(4), **options)
        return seen[0]

    before = ag.num_threads()
    ag.set_num_threads(3)
    try:
        with scipy.fft.set_backend(scipy_fft), ThreadPoolExecutor(1) as other:
            assert [threads(), threads(workers=2), threads(workers=9)] == [(1, 3), (2, 3), (3, 3)]
            assert threads(workers=-os.cpu_count()) == (1, 3)
            with scipy.fft.set_workers(2):
                assert threads() == (2, 3)
        assert ag.num_threads() == 3
    finally:
        ag.set_num_threads(before)


def test_the_rest_of_scipy_still_works():
    x = random((40, 30), "f8")
    assert_same_outcome(scipy.fft.dctn, x)
    assert_same_outcome(scipy.signal.fftconvolve, x, x[:5, :5])


BACKEND = "import scipy.fft, argand.scipy_fft; scipy.fft.set_global_backend(argand.scipy_fft)"
SCIPYS_TESTS = """
import multiprocessing, sys, pytest
import argand as ag
import backend

multiprocessing.set_forkserver_preload(["backend"])  # One test compares with worker processes.
modules = [f"scipy.fft.tests.test_{name}" for name in ("basic", "multithreading", "fftlog")]
status = pytest.main(["-q", "-p", "no:cacheprovider", "-m", "not slow", "--pyargs", *modules])
assert ag.memory_stats().peak > 0, "Argand ran nothing"
sys.exit(status)
"""


def test_scipys_own_tests_pass(tmp_path):
    (tmp_path / "backend.py").write_text(BACKEND)
    command = [sys.executable, "-c", SCIPYS_TESTS]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-5000:] + run.stderr
