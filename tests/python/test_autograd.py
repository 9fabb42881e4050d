"""The graph: `backward`, writes, saved values, memory and threads."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest

import argand as ag
from layouts import random_array, scrambled

LARGE = 1 << 14  # Enough for values to be recomputed.


def leaf(values):
    return ag.asarray(values, copy=True).requires_grad_()


def in_use():
    return ag.memory_stats().in_use


def test_stepping_against_the_gradient_descends():
    z = leaf([3 + 4j, -1j])
    for _ in range(60):
        z.grad = None
        ag.sum(ag.abs2(z - 1j)).backward()
        with ag.no_grad():
            z -= 0.25 * z.grad
    np.testing.assert_allclose(z.detach(), [1j, 1j])
    assert z.requires_grad


def test_gradients_accumulate_and_share_no_memory():
    a, b = leaf([1.0, 2]), leaf([3.0, 4])
    cotangent = ag.ones(2)
    (a + b).backward(cotangent)
    a.grad *= 5
    assert (b.grad.tolist(), cotangent.tolist()) == ([1, 1], [1, 1])
    ag.sum(a).backward()
    assert a.grad.tolist() == [6, 6]


def test_detach_and_no_grad_stop_gradients():
    x = leaf(3.0)
    with ag.no_grad():
        constant, view = 2 * x, x[None]
        with ag.enable_grad():
            assert (2 * x).requires_grad
    assert not view.requires_grad
    (x * x.detach() * constant).backward()
    assert x.grad.item() == 18


@pytest.mark.parametrize(
    ("act", "error", "advice"),
    [
        (lambda: (2 * leaf(1j)).backward(), TypeError, "abs2.*cotangent"),
        (lambda: (2 * leaf([1.0, 2])).backward(), ValueError, "sum or mean.*cotangent"),
        (lambda: leaf([1.0, 2]).backward(ag.ones(3)), ValueError, r"shape \(3,\)"),
        (lambda: leaf(1.0).backward(1j), TypeError, "cotangent is complex128"),
        (lambda: ag.ones(()).backward(), RuntimeError, "requires_grad_"),
        (lambda: leaf([1, 2]), TypeError, "int64"),
        (lambda: (2 * leaf(1.0)).requires_grad_(False), ValueError, "detach"),
        (lambda: setattr(leaf(1.0), "grad", ag.ones(2)), ValueError, "shape"),
        (lambda: leaf([1.0]).__iadd__(1), RuntimeError, "no_grad"),
        (lambda: leaf([1.0]).__setitem__(0, 1), RuntimeError, "no_grad"),
    ],
)
def test_misuse_says_what_to_do(act, error, advice):
    with pytest.raises(error, match=advice):
        act()


def test_a_second_pass_needs_a_retained_graph():
    x = leaf(3.0)
    y = x * x
    y.backward(retain_graph=True)
    y.backward()
    with pytest.raises(RuntimeError, match="retain_graph"):
        y.backward()
    assert x.grad.item() == 12


def test_a_view_of_a_parameter_serves_many_steps():
    x = leaf([1.0, 2])
    first = x[0]
    for expected in (2, 4):
        x.grad = None
        (first * first).backward()
        assert x.grad.tolist() == [expected, 0]
        with ag.no_grad():
            x += 1


def fill_rows(x, w):
    out = ag.zeros((3, 4), ag.complex128)
    earlier_view = out.mT[1]
    out[0] = w * 2
    out[2, ::-1] += x[1]
    return out, earlier_view


def scale_parts(x, w):
    y = x + 0
    y.real *= w.imag
    y.imag[1] = y.real[0]
    ag.view_as_real(y)[2, :, 1] /= 2 + abs(w)
    return y


def update_whole(x, w):
    y = x + 0
    spread = ag.broadcast_to(y[:, :1], (2, 3, 4))
    y *= y
    y -= w
    y /= w
    y **= 2
    return y, spread


def overlap(x, w):
    y = x.mT * 1
    y[1:] += y[:-1]
    y[:3] *= y[:3].mT
    ag.diagonal(y)[...] = w[:3]
    y[0] = 7
    return y


def complex_view_of_real(x, w):
    pairs = ag.stack([x.real, x.imag], axis=-1)
    z = ag.view_as_complex(pairs)
    z[1] *= w
    return pairs, z


@pytest.mark.parametrize(
    "function", [fill_rows, scale_parts, update_whole, overlap, complex_view_of_real]
)
def test_writes_have_the_right_gradient(function):
    rng = np.random.default_rng(0)
    x = scrambled(rng, random_array(rng, (3, 4), complex))
    ag.gradcheck(function, x, random_array(rng, (4,), complex))


def test_a_write_into_a_strided_buffer():
    buffer = ag.asarray(np.zeros((4, 6))[::-2, 1::2])
    w = leaf([1.0, 2, 3])
    buffer[1] = w * w
    ag.sum(buffer * ag.asarray([[1.0], [10]])).backward()
    assert w.grad.tolist() == [20, 40, 60]


@pytest.mark.parametrize("scope", [nullcontext, ag.fuse])
@pytest.mark.parametrize("size", [2, LARGE])
def test_changing_a_saved_tensor_is_detected(scope, size):
    x, factor = leaf(np.ones(size)), ag.ones(size)
    with scope():
        loss = ag.sum(x * factor) + ag.sum(x)
        factor[1:] += 1
    with pytest.raises(RuntimeError, match="multiply saved.*changed in place"):
        loss.backward()
    assert x.grad is None


def test_an_unrecorded_write_to_a_result_is_detected():
    y = leaf([1.0, 2]) + 1
    y.detach()[0] = 5
    with pytest.raises(RuntimeError, match="result of add.*changed in place"):
        ag.sum(y).backward()


@pytest.mark.parametrize("scope", [nullcontext, ag.fuse])
@pytest.mark.parametrize("size", [2, LARGE])
@pytest.mark.parametrize("route", ["imported", "exported before", "exported after", "dlpack"])
def test_a_write_through_numpy_cannot_corrupt_a_gradient(scope, size, route):
    array = np.full(size, 3.0)
    x = ag.asarray(array, copy=route != "imported").requires_grad_()
    if route == "exported before":
        array = np.asarray(x.detach())
    with scope():
        loss = ag.sum(ag.square(2 * x) + x * x)
        if route in ("exported after", "dlpack"):
            array = (np.from_dlpack if route == "dlpack" else np.asarray)(x.detach())
        array[...] = 100
    loss.backward()
    np.testing.assert_array_equal(x.grad, 30)


def test_a_shared_array_is_copied_once_for_each_value_that_it_has():
    array, x = np.ones(LARGE), leaf(1.0)
    before = in_use()
    loss = 0
    for step in range(20):
        array[-1] = 1 + step // 10
        loss = loss + ag.sum(x * array)
    assert in_use() - before < 3 * array.nbytes
    loss.backward()
    assert x.grad.item() == 20 * LARGE + 10


@pytest.mark.parametrize("scope", [nullcontext, ag.fuse])
@pytest.mark.parametrize("before_saving", [True, False])
def test_recomputing_survives_a_write_to_what_it_reads(scope, before_saving):
    x, noise = leaf(np.ones(LARGE)), ag.ones(LARGE)
    with scope():
        y = x + noise
        if before_saving:
            noise += 5
        loss = ag.sum(y * y)
        noise += 5
    loss.backward()
    np.testing.assert_array_equal(x.grad, 4)


@pytest.mark.parametrize("scope", [nullcontext, ag.fuse])
def test_cheap_values_are_recomputed_and_not_kept(scope):
    values = np.linspace(0, 1, LARGE)
    x = leaf(values)
    before = in_use()
    with scope():
        loss = ag.sum(ag.square(ag.sin(ag.exp(2 * x) + 1)))
    assert in_use() - before < x.nbytes / 2
    loss.backward()
    inner = np.exp(2 * values)
    np.testing.assert_allclose(x.grad, np.sin(2 * inner + 2) * 2 * inner, atol=1e-13)


def test_saved_tensors_are_released_as_backward_proceeds():
    seen = []

    def look(g, y, x):
        g[0].item()  # Runs the queued work, which needs the saved tensors until then.
        seen.append(in_use())
        return g

    @ag.custom_vjp(look)
    def probe(x):
        return x

    x = leaf(np.ones(LARGE, complex))
    before = in_use()
    y = probe(x)
    for _ in range(20):
        y = ag.sin(ag.fft.fft(y, norm="forward"))
    loss = ag.sum(ag.abs2(y))
    del y
    assert in_use() - before >= 20 * x.nbytes
    loss.backward()
    assert seen[0] - before < 4 * x.nbytes
    assert in_use() - before < 2 * x.nbytes


def test_a_million_ops_neither_overflow_the_stack_nor_leak():
    script = """
import argand as ag
x = ag.ones(()).requires_grad_()
before = ag.memory_stats().in_use
y = x
for _ in range(900_000):
    y = y + x
for _ in range(100_000):
    y = y * x
y.backward(retain_graph=True)
assert x.grad.item() == 900_001 * 100_001
y = x.grad = None
assert ag.memory_stats().in_use == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_threads_run_their_own_graphs_and_share_a_leaf():
    shared = leaf(np.ones(4 * LARGE))

    def work(k):
        own = leaf(float(k))
        for _ in range(20):
            with ag.no_grad() if k == 0 else nullcontext():
                loss = ag.sum(ag.square(shared * own))
            if k > 0:
                loss.backward()
        return loss.requires_grad and own.grad.item()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [40 * k * shared.size for k in range(4)]
    np.testing.assert_array_equal(shared.grad, 40 * (1 + 4 + 9))
