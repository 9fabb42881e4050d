"""A save never harms the old file. tests/cpp/interrupted_save_test.cpp kills it at every step."""

import concurrent.futures
import contextlib
import errno
import os
import resource
import signal
import stat
import subprocess
import sys

import numpy as np
import pytest

import argand as ag
from file_tools import assert_same, ramp

NAMES = ["x.safetensors", "x.safetensors.index.json", "x.npy", "x.cfl", "x.npz", "x.h5", "x.mat"]
OLD, NEW = ramp((2, 3)), ramp((300, 400))


@pytest.fixture(params=NAMES)
def path(request, tmp_path):
    return tmp_path / request.param


def snapshot(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@contextlib.contextmanager
def file_size_limit(size):
    """Writes past `size` fail, as on a full disk. Python ignores the signal that comes with it."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("room", [0, 100_000, NEW.nbytes - 1])
def test_a_failed_write_changes_nothing(path, room):
    ag.save(path, OLD)
    before = snapshot(path.parent)
    with pytest.raises(OSError, match="/x[.-]") as caught, file_size_limit(room):
        ag.save(path, NEW)
    assert caught.value.errno == errno.EFBIG
    assert snapshot(path.parent) == before
    ag.save(path, NEW)
    assert_same(ag.open(path)["data"], NEW)


def test_a_kill_in_mid_write_changes_nothing(tmp_path):
    paths = [tmp_path / name for name in NAMES]
    for path in paths:
        ag.save(path, OLD)
    before = snapshot(tmp_path)
    script = """if True:
        import os, resource, signal, sys, h5py, scipy.io, argand as ag
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        for path in sys.argv[1:]:
            if os.fork() == 0:
                resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
                ag.save(path, ag.ones((300, 400), dtype=ag.complex64))
                os._exit(0)
            print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
    """
    result = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, check=True)
    assert result.stdout.split() == [b"%d" % -signal.SIGXFSZ] * len(paths)
    assert {k: v for k, v in snapshot(tmp_path).items() if not k.startswith(".")} == before
    for path in paths:
        ag.save(path, NEW)
        assert_same(ag.open(path)["data"], NEW)


def test_a_writer_that_fails_or_is_abandoned_changes_nothing(tmp_path):
    path = tmp_path / "x.npy"
    ag.save(path, OLD)
    before = snapshot(tmp_path)
    with (
        pytest.raises(RuntimeError),
        ag.io.Writer(path, {"z": (NEW.shape, ag.complex64)}) as writer,
    ):
        writer.write("z", NEW)
        raise RuntimeError
    writer = ag.io.Writer(path, {"z": (NEW.shape, ag.complex64)})
    with pytest.raises(OSError), file_size_limit(1000):
        writer.write("z", NEW)
    with pytest.raises(ValueError, match="earlier write failed"):
        writer.commit()
    writer.discard()
    assert snapshot(tmp_path) == before


def test_a_new_file_takes_the_umask_and_an_old_one_keeps_its_mode(path):
    def modes():
        return {stat.S_IMODE(file.stat().st_mode) for file in path.parent.iterdir()}

    umask = os.umask(0o027)
    try:
        ag.save(path, OLD)
        assert modes() == {0o640}
        for file in path.parent.iterdir():
            file.chmod(0o606)
        ag.save(path, NEW)
        assert modes() == {0o606}
    finally:
        os.umask(umask)


def test_new_shards_are_as_private_as_what_they_replace(tmp_path):
    path, tensors = tmp_path / "x.safetensors", {"a": [1], "b": [2]}
    ag.save(path, tensors)
    path.chmod(0o600)
    for size, count in ((16, 2), (8, 3)):
        ag.save(path, tensors, max_shard_size=size)
        assert [file.stat().st_mode & 0o777 for file in tmp_path.iterdir()] == [0o600] * count


def test_symlinks_are_written_through(path):
    ag.save(path, OLD)
    links = list(path.parent.iterdir())
    (path.parent / "blobs").mkdir()
    for number, link in enumerate(links):
        link.rename(path.parent / "blobs" / str(number))
        link.symlink_to(f"blobs/{number}")
    ag.save(path, NEW)
    assert all(link.is_symlink() for link in links)
    assert len(list(path.parent.rglob("*"))) == 2 * len(links) + 1
    assert_same(ag.open(path)["data"], NEW)


def test_a_pipe_is_neither_replaced_nor_waited_for(path):
    os.mkfifo(path)
    with pytest.raises(ValueError, match="not a regular file"):
        ag.save(path, OLD)
    assert path.is_fifo()


def test_concurrent_saves_and_loads_never_see_a_mixture(tmp_path):
    path = tmp_path / "x.safetensors.index.json"

    def save_and_load(number):
        ag.save(path, {name: np.full(4, number) for name in "abc"}, max_shard_size=1)
        return [{int(t[0]) for t in ag.load(path).values()} for _ in range(20)]

    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        assert all(len(seen) == 1 for run in pool.map(save_and_load, range(18)) for seen in run)
    assert len(list(tmp_path.iterdir())) == 4
