"""Ctrl-C, refused memory, long runs and very large tensors."""

import os
import struct

import numpy as np
import pytest

import argand as ag
from test_runtime import output

# Its first lines press Ctrl-C as soon as `work` lets go of the GIL.
PRESS_CTRL_C = """
    import signal, sys, threading
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.setswitchinterval(1000)

    def interrupt(work):
        started = threading.Event()
        thread = threading.Thread(
            target=lambda: started.wait() and os.kill(os.getpid(), signal.SIGINT)
        )
        thread.start()
        try:
            started.set()
            work()
            thread.join()
        except KeyboardInterrupt:
            print("interrupted")
        thread.join()

    def spread(*shape, dtype=ag.float32):
        return ag.broadcast_to(ag.ones((), dtype), shape)

    def spin(z, times):
        for _ in range(times):
            z = ag.sin(z) ** z
        return z
"""


@pytest.mark.parametrize(
    "work",
    [
        "ag.sum(spread(1 << 46))",
        "ag.max(spread(1 << 36, 999), axis=0)",
        "ag.fuse(lambda: ag.sum(spin(spread(1 << 40), 40)))()",
        "spread(1 << 12, 1 << 26) @ spread(1 << 26, 16)",
        "(lambda a: a.T @ a)(spread(1 << 20, 1 << 13))",
        "ag.nn.functional.conv2d(*(ag.ones((1, 1, n, n), ag.float32) for n in (3000, 1000)))",
        "ag.signal.convolve(spread(1 << 23), spread(1 << 22), method='direct')",
        "ag.linalg.cg(ag.diag(ag.logspace(0, 30, 999)), ag.ones(999), rtol=0, maxiter=1 << 50)",
    ],
)
def test_ctrl_c_stops_work_that_would_take_hours(work):
    script = f"""
    before = ag.memory_stats().in_use
    interrupt(lambda: {work})
    print(ag.memory_stats().in_use - before)
    print(int(ag.fuse(lambda x: ag.sum(x @ x + 1))(ag.ones((500, 500)))))
    """
    assert output(PRESS_CTRL_C + script) == ["interrupted", "0", str(501 * 500 * 500)]


# Each runs for longer than the half second after which work may stop.
SLOW_WORK = """
    import time
    count, seconds = 1 << 18, 0
    while seconds < 0.4:
        count *= 2
        start = time.monotonic()
        ag.sum(spread(count))
        seconds = time.monotonic() - start
    ones = spread(3, count)
"""


def test_ctrl_c_never_leaves_a_write_half_done():
    script = """
    totals = ag.zeros(3)

    @ag.fuse
    def work():
        totals[...] = ag.sum(ones, axis=1)

    interrupt(work)
    print(bool(ag.all(totals == count)))
    """
    assert output(PRESS_CTRL_C + SLOW_WORK + script) == ["interrupted", "True"]


def test_a_programs_own_handler_runs_after_the_op():
    script = """
    signal.signal(signal.SIGINT, lambda *_: print("handled"))
    totals = []
    interrupt(lambda: totals.append(ag.sum(ones)))
    print(float(totals[0]) == 3 * count)
    """
    assert output(PRESS_CTRL_C + SLOW_WORK + script) == ["handled", "True"]


def test_running_out_of_memory_is_an_error_that_leaks_nothing():
    script = """
        import resource
        x = ag.ones((8, 512, 512), ag.complex64)
        w = ag.ones((8, 8, 3, 3), ag.complex64)
        jobs = [
            ag.fuse(lambda: ag.fft.ifft2(ag.fft.fft2(x) * x)),
            lambda: ag.fft.fft(ag.ravel(x)[:1_000_003]),
            lambda: ag.argsort(ag.ravel(x.real)),
            lambda: ag.concat([x[ag.real(x) > 0]] * 2),
            lambda: ag.nn.functional.conv2d(x[None], w),
            lambda: ag.grad(lambda z: ag.sum(abs(ag.exp(z) * z)))(x),
            lambda: ag.io.load_bytes(ag.io.save_bytes({"x": x}))["x"],
        ]
        _, hard = resource.getrlimit(resource.RLIMIT_AS)
        for job in jobs:
            expected = job()
            before, refusals = ag.memory_stats().in_use, 0
            for room in range(1 << 20, 1 << 30, 3 << 20):
                ag.empty_cache()
                with open("/proc/self/statm") as statm:
                    used = int(statm.read().split()[0]) * resource.getpagesize()
                resource.setrlimit(resource.RLIMIT_AS, (used + room, hard))
                try:
                    result = job()
                    break
                except MemoryError:
                    refusals += 1
                finally:
                    resource.setrlimit(resource.RLIMIT_AS, (hard, hard))
            same = bool(ag.all(result == expected))
            del result
            print(refusals > 0 and same and ag.memory_stats().in_use == before)
    """
    assert output(script) == ["True"] * 7


def test_memory_is_flat_over_many_training_steps():
    script = """
        import gc, sys
        from argand import nn, optim
        gc.disable()  # A cycle that keeps a graph alive is a leak too.
        model = nn.Sequential(
            nn.Conv1d(2, 4, 3, dtype=ag.complex64),
            nn.BatchNorm1d(4, dtype=ag.complex64),
            nn.ModReLU(4),
            nn.Dropout(0.1),
        )
        optimizer = optim.Adam(model.parameters())
        rng = ag.random.default_rng(0)

        @ag.fuse
        def loss(x):
            return ag.mean(abs(ag.fft.fft(model(x)) - 1))

        for _ in range(2):
            for step in range(4000):
                optimizer.zero_grad()
                loss(rng.standard_normal((4, 2, 16 + step % 40), dtype=ag.complex64)).backward()
                optimizer.step()
            with open("/proc/self/statm") as statm:
                resident = int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
            print(ag.memory_stats().in_use, resident, sys.getallocatedblocks())
    """
    early, late = np.array(output(script), int).reshape(2, 3)
    in_use, resident, objects = late - early
    assert in_use == 0
    assert resident < 4000 * 32
    assert objects < 400


def test_a_tensor_of_more_than_2_to_the_31_elements():
    count = (1 << 31) + 77
    x = ag.ones(count, ag.uint8)
    x[-3] = 9
    x += 1
    assert int(ag.argmax(x)) == count - 3
    assert int(ag.sum(x)) == 2 * count + 8
    assert x[ag.asarray([count - 3, -1])].tolist() == [10, 2]
    assert x[::-1][2 :: 1 << 31].tolist() == [10, 2]


@pytest.mark.parametrize("mmap", [False, True])
def test_a_file_of_more_than_4_gb(mmap, tmp_path):
    size = (1 << 32) + 8
    header = (
        b'{"big":{"dtype":"U8","shape":[%d],"data_offsets":[0,%d]},'
        b'"last":{"dtype":"U8","shape":[2],"data_offsets":[%d,%d]}}' % (size, size, size, size + 2)
    )
    with open(tmp_path / "x.safetensors", "wb") as file:
        file.write(struct.pack("<Q", len(header)) + header)
        file.seek(size - 2, os.SEEK_CUR)  # Leaves a hole, which takes no space.
        file.write(bytes([1, 2, 3, 4]))
    with ag.open(tmp_path / "x.safetensors", mmap=mmap) as file:
        assert file.read("last").tolist() == [3, 4]
        assert file["big"][-3:].tolist() == [0, 1, 2]
