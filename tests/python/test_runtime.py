"""Threads, fork, the end of the interpreter, the allocator and the environment's settings."""

import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import argand as ag
from layouts import assert_same_bits, random_array

MIB = 1 << 20


def run(script, **environment):
    """Runs a script in a new interpreter, which has imported `os` and `argand`."""
    return subprocess.run(
        [sys.executable, "-c", "import os, argand as ag\n" + textwrap.dedent(script)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def output(script, **environment):
    result = run(script, **environment)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def test_the_environment_sets_the_threads_and_the_instruction_set():
    narrowest = ag.available_isas()[0]
    script = "print(ag.num_threads(), ag.isa())"
    assert output(script, ARGAND_NUM_THREADS="3", ARGAND_ISA=narrowest) == ["3", narrowest]


@pytest.mark.parametrize(("name", "value"), [("ARGAND_ISA", "mmx"), ("ARGAND_NUM_THREADS", "many")])
def test_a_bad_setting_fails_the_import_by_name(name, value):
    result = run("", **{name: value})
    assert result.returncode == 1
    assert name in result.stderr.splitlines()[-1]
    assert value in result.stderr.splitlines()[-1]


def test_bad_limits_are_refused():
    with pytest.raises(ValueError, match="thread count"):
        ag.set_num_threads(0)
    with pytest.raises(ValueError, match="negative"):
        ag.set_cache_limit(-1)


def test_python_threads_share_the_pool_and_their_inputs():
    x = ag.asarray(random_array(np.random.default_rng(0), (8, 128, 128), "complex64"), copy=True)

    def job(scale):
        return ag.sum(ag.fft.fft2(ag.exp(x * scale)) * x, axis=0)

    scales = [k / 40 for k in range(40)]
    with ThreadPoolExecutor(4) as threads:
        results = list(threads.map(lambda k: (ag.fuse(job) if k < 0.7 else job)(k), scales))
    for scale, result in zip(scales, results, strict=True):
        assert_same_bits(result, job(scale))


def test_long_work_lets_other_python_threads_run():
    script = """
        import sys, threading
        sys.setswitchinterval(1000)  # So the thread stops only where it lets go of the GIL.
        x, seen = ag.ones(1 << 20, ag.complex64), threading.Event()

        def work():
            print(any(ag.exp(x).size and seen.is_set() for _ in range(2000)))

        thread = threading.Thread(target=work)
        thread.start()
        seen.set()
        thread.join()
    """
    assert output(script) == ["True"]


def test_a_child_forked_beside_a_busy_thread_computes():
    script = """
        import signal, threading
        x = ag.ones(1 << 20, ag.complex64)
        started, done = threading.Event(), threading.Event()

        def work():
            while not done.is_set():
                with ag.fuse():
                    started.set()
                    y = ag.exp(x) * 2

        thread = threading.Thread(target=work)
        thread.start()
        for _ in range(4):
            started.clear()
            started.wait()
            if (child := os.fork()) == 0:
                signal.alarm(20)
                ag.exp(x)
                x += 1
                os._exit(0 if ag.mean(x) == 2 else 1)
            print(os.waitpid(child, 0)[1])
        done.set()
        thread.join()
    """
    assert output(script, ARGAND_NUM_THREADS="3") == ["0"] * 4


def test_the_interpreter_exits_cleanly_under_busy_daemon_threads():
    script = """
        import sys, threading, time, types
        x = ag.ones(1 << 20, ag.complex64)

        def work(function):
            while True:
                function(x)

        class SlowToGo:
            def __del__(self, sleep=time.sleep):
                sleep(0.2)

        for function in (ag.exp, ag.var, ag.fft.fft, ag.fuse(lambda z: ag.exp(z) * 2)):
            threading.Thread(target=work, args=(function,), daemon=True).start()
        time.sleep(0.05)
        sys.modules["slow"] = types.ModuleType("slow")
        sys.modules["slow"].value = SlowToGo()
        print("finished")
    """
    assert output(script) == ["finished"]


def test_freed_memory_is_reused_and_can_be_returned():
    def address_of_a_temporary():
        return np.asarray(ag.empty(3 * MIB, ag.uint8)).ctypes.data

    ag.empty_cache()
    first = address_of_a_temporary()
    assert ag.memory_stats().cached >= 3 * MIB
    assert address_of_a_temporary() == first
    assert first % 64 == 0
    ag.empty_cache()
    assert ag.memory_stats().cached == 0


def test_the_cache_keeps_within_its_limit():
    script = """
        ag.set_cache_limit(10 << 20)
        tensors = [ag.empty(size << 20, ag.uint8) for size in range(1, 13)]
        while tensors:
            tensors.pop()
            print(ag.memory_stats().cached)
        print(ag.memory_stats().in_use)
    """
    *cached, in_use = map(int, output(script))
    assert 5 * MIB < max(cached) <= 10 * MIB
    assert in_use == 0


def test_absurd_sizes_are_errors():
    with pytest.raises(MemoryError, match="refused"):
        ag.zeros(1 << 55)
    with pytest.raises(ValueError, match="larger than the limit"):
        ag.zeros((1 << 40, 1 << 40))
    huge = ag.broadcast_to(ag.ones(1), (1 << 40,))
    with pytest.raises(ValueError, match="larger than the limit"):
        huge[:, None] + huge
