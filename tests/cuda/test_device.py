"""Tensors on the GPU: moving, showing, saving and sharing them, and what is refused."""

import multiprocessing
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import argand as ag
from layouts import random_array

VALUES = random_array(np.random.default_rng(0), (6, 5), "complex64")


def to_gpu(array):
    return ag.asarray(array, device="cuda")


def assert_holds(tensor, expected):
    assert tensor.device == "cuda"
    np.testing.assert_array_equal(np.asarray(tensor.to_device("cpu")), expected, strict=True)


def test_round_trips():
    assert ag.devices() == ["cpu", "cuda"]
    for array in (VALUES, VALUES.T, VALUES[::-2, 1:], VALUES[:0], VALUES[1, 2, ...]):
        assert_holds(to_gpu(array), array)
    x = to_gpu(VALUES)
    assert x.to_device("cuda") is x
    assert x[2, 3].item() == VALUES[2, 3]
    assert x[1:3].tolist() == VALUES[1:3].tolist()
    with pytest.raises(ValueError, match="copy=False"):
        ag.asarray(VALUES, device="cuda", copy=False)


def test_an_upload_may_be_larger_than_the_pinned_buffers():
    values = np.arange(5_000_001)
    x = to_gpu(values)
    values[:] = 0
    assert_holds(x, np.arange(5_000_001))


def test_gradients_cross_devices():
    z = ag.asarray(VALUES, copy=True).requires_grad_()
    z.to_device("cuda").backward(to_gpu(2 * VALUES))
    assert z.grad.device == "cpu"
    np.testing.assert_array_equal(np.asarray(z.grad), 2 * VALUES)


@pytest.mark.parametrize("count", [0, 7, 4097, 20_000])
def test_ranges(count):
    assert_holds(ag.arange(count, device="cuda"), np.arange(count))


def test_printing():
    for shape in [(), (2, 3), (50, 60)]:
        x = (
            ag.asarray(np.arange(np.prod(shape), dtype=float).reshape(shape)).mT
            if shape
            else ag.ones(())
        )
        shown = "".join(repr(x.to_device("cuda")).split())
        assert shown == "".join(repr(x).split())[:-1] + ",device='cuda')"


@pytest.mark.parametrize("name", ["x.npy", "x.safetensors", "x.npz", "x.cfl"])
def test_files(name, tmp_path):
    values = random_array(np.random.default_rng(1), (900, 700), "complex64")
    values = np.asfortranarray(values) if name == "x.cfl" else values
    ag.save(tmp_path / name, to_gpu(values))
    with ag.open(tmp_path / name, device="cuda") as reader:
        (stored,) = reader.values()
        assert_holds(stored[...], values)
        assert_holds(stored[10:20, 3:9], values[10:20, 3:9])


def test_a_checkpoint_loads_onto_the_models_device(tmp_path):
    saved, loaded = (ag.nn.Linear(3, 2, device="cuda") for _ in range(2))
    ag.nn.utils.save_checkpoint(tmp_path / "run.safetensors", model=saved)
    ag.nn.utils.load_checkpoint(tmp_path / "run.safetensors", model=loaded)
    assert loaded.weight.device == "cuda"
    assert loaded.weight.tolist() == saved.weight.tolist()


def test_nothing_reaches_the_host_silently():
    x = to_gpu(VALUES)
    with pytest.raises(TypeError, match="to_device"):
        np.asarray(x)
    with pytest.raises(BufferError, match="to_device"):
        memoryview(x)


@pytest.mark.parametrize(
    "mix",
    [
        lambda a, b: a + b,
        lambda a, b: a.__iadd__(b),
        lambda a, b: a.__setitem__(..., b),
        ag.fuse(lambda a, b: a.__imul__(b * b)),
        lambda a, b: a @ b.T,
        lambda a, b: ag.concat([a, b]),
        lambda a, b: ag.linalg.solve(a[:5], b[:5]),
    ],
)
def test_mixed_devices_are_refused(mix):
    here, there = ag.asarray(VALUES, copy=True), to_gpu(VALUES)
    for pair in [(here, there), (there, here)]:
        with pytest.raises(ValueError, match="to_device"):
            mix(*pair)


def test_a_cpu_tensor_with_no_axes_goes_with_any_device():
    x, gain = to_gpu(VALUES), ag.asarray(np.float32(2)).requires_grad_()
    x += np.float32(1)
    x[0] = np.complex64(3)
    expected = VALUES + 1
    expected[0] = 3
    scaled = x * gain
    assert_holds(scaled.detach(), 2 * expected)
    scaled.backward(ag.ones_like(scaled))
    assert gain.grad.device == "cpu"
    assert gain.grad.item() == pytest.approx(expected.real.sum())


def test_options_go_to_their_tensors_device():
    values = np.arange(5.0)
    assert_holds(ag.polyint(to_gpu(values)), np.polyint(values))
    assert_holds(ag.percentile(to_gpu(values), 50), np.array(2.0))
    assert_holds(ag.quantile(to_gpu(values), [0.25, 1]), np.array([1.0, 4.0]))
    assert_holds(ag.histogram(to_gpu(values), [0, 2, 9])[0], np.array([2, 3]))


@pytest.mark.parametrize("replace", [False, True])
def test_a_choice_is_made_where_its_weights_are(replace):
    weights = np.array([0, 0.1, 0.6, 0, 0.3])
    expected = ag.random.default_rng(5).choice(5, 3, replace, weights)
    assert_holds(
        ag.random.default_rng(5).choice(5, 3, replace, to_gpu(weights)), np.asarray(expected)
    )


def test_memory_is_counted_kept_and_returned():
    ag.empty_cache()
    before = ag.memory_stats("cuda").in_use
    x = ag.empty(2**26, "uint8", device="cuda")
    assert ag.memory_stats("cuda").in_use == before + 2**26
    del x
    ag.synchronize("cuda")
    assert ag.memory_stats("cuda").in_use == before
    assert ag.memory_stats("cuda").cached >= 2**26
    ag.empty_cache()
    assert ag.memory_stats("cuda").cached < 2**26


def test_running_out_of_memory_is_survived():
    with pytest.raises(MemoryError, match=f"GPU is out of memory: {2**45} bytes"):
        ag.empty(2**45, "uint8", device="cuda")
    assert_holds(to_gpu(VALUES), VALUES)


def test_any_thread_may_use_the_gpu():
    results = {}

    def work(i):
        results[i] = (to_gpu(VALUES) + i).to_device("cpu")

    threads = [threading.Thread(target=work, args=(i,)) for i in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for i in range(4):
        np.testing.assert_array_equal(np.asarray(results[i]), VALUES + i)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_is_refused():
    tensors = [to_gpu(VALUES)]

    def child():
        with pytest.raises(ag.DeviceError, match=r"forked.*spawn"):
            tensors[0] + 1
        tensors.clear()
        ag.empty_cache()
        assert (ag.ones(3) + 1).tolist() == [2, 2, 2]

    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    process.join()
    assert process.exitcode == 0
    assert_holds(tensors[0], VALUES)


def test_ops_neither_wait_nor_recompile(driver_calls):
    to_gpu(VALUES) + 1j
    x = to_gpu(np.ones(1001, np.complex64))
    driver_calls()
    with ag.fuse():
        y = x[1:] + 2.5j
    assert driver_calls() == ["cuMemAllocFromPoolAsync", "cuLaunchKernel"]
    assert_holds(y, np.full(1000, 1 + 2.5j, np.complex64))


def test_the_disk_cache_is_shared_and_survives_damage(tmp_path):
    script = "import argand as ag; print(ag.full(2, 7, device='cuda').tolist())"

    def run(processes, folder=tmp_path):
        environment = os.environ | {"ARGAND_CACHE_DIR": str(folder)}
        command = [sys.executable, "-c", script]
        started = [
            subprocess.Popen(command, env=environment, stdout=subprocess.PIPE)
            for _ in range(processes)
        ]
        assert [process.communicate()[0] for process in started] == [b"[7, 7]\n"] * processes

    run(2)
    (entry,) = tmp_path.iterdir()
    written = entry.stat().st_ino
    run(1)
    assert entry.stat().st_ino == written
    entry.write_bytes(entry.read_bytes()[:-100] + b"?" * 100)
    run(1)
    assert not entry.read_bytes().endswith(b"?")
    run(1, entry / "not a folder")


class Producer:
    """Another library's array."""

    def __init__(self, tensor):
        self.tensor = tensor
        self.__dlpack_device__ = tensor.__dlpack_device__

    def __dlpack__(self, **options):
        self.options = options
        return self.tensor.__dlpack__(**options)


def test_dlpack_shares_memory():
    x = to_gpu(VALUES)
    assert x.__dlpack_device__() == (2, 0)
    producer = Producer(x)
    shared = ag.from_dlpack(producer)
    assert producer.options["stream"] == 1
    shared += 1
    assert_holds(x, VALUES + 1)
    np.testing.assert_array_equal(np.from_dlpack(x, device="cpu"), VALUES + 1)
    assert ag.from_dlpack(producer, device="cpu").device == "cpu"
    assert_holds(ag.from_dlpack(VALUES, device="cuda"), VALUES)
    with pytest.raises(BufferError, match="copy=False"):
        x.__dlpack__(dl_device=(1, 0), copy=False)
    with pytest.raises(BufferError, match="not a CUDA stream"):
        x.__dlpack__(stream=0)


def test_dlpack_orders_streams(driver_calls):
    x = to_gpu(np.ones(1000, np.complex64))
    x + 1
    driver_calls()
    for ours in (None, 1):
        x.__dlpack__(stream=ours)
    assert driver_calls() == []

    with ag.fuse():
        y = x + 1
        capsule = y.__dlpack__(stream=4096)
    assert driver_calls()[-3:] == ["cuLaunchKernel", "cuEventRecord", "cuStreamWaitEvent 4096"]
    del y, capsule
    assert driver_calls() == ["cuCtxSynchronize", "cuMemFreeAsync"]

    borrowed = ag.from_dlpack(Producer(to_gpu(VALUES)))
    driver_calls()
    del borrowed
    assert driver_calls() == ["cuStreamSynchronize", "cuMemFreeAsync"]


def test_pytorch_on_a_stream_of_its_own():
    if "MOCK_CUDA" in os.environ:
        pytest.skip("needs a real GPU")
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("needs PyTorch for CUDA")
    with torch.cuda.stream(torch.cuda.Stream()):
        doubled = ag.from_dlpack(torch.ones(2**26, device="cuda") + 1) * 2
        assert torch.from_dlpack(doubled).eq(4).all().item()
