"""`argand.torch.wrap`, against the same functions written in PyTorch."""

import gc
import subprocess
import sys
import weakref

import numpy as np
import pytest

import argand as ag

torch = pytest.importorskip("torch")
from argand.torch import wrap  # noqa: E402

assert_close = torch.testing.assert_close


def random(*shape, dtype=torch.complex128, seed=0):
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(seed))


def propagate(xp, field, phase):
    far = xp.fft.fft2(field * xp.exp(1j * phase))
    return xp.exp(far / 9), xp.sum(xp.abs(far) ** 3)


def inputs():
    phase = random(3, 4, dtype=torch.float64, seed=1)
    return random(2, 3, 4).requires_grad_(), phase.requires_grad_()


wrapped = wrap(lambda field, phase: propagate(ag, field, phase))

VIEWS = {
    "plain": lambda z: z,
    "conjugated": lambda z: z.conj(),
    "negated": lambda z: z.conj().imag,
    "both": lambda z: torch._neg_view(z.conj()),
    "transposed": lambda z: z.mH,
    "sliced": lambda z: z[1::2, ::3],
    "expanded": lambda z: z[:1].expand(z.shape),
    "scalar": lambda z: z[2, 3],
    "empty": lambda z: z[:0],
}


@pytest.mark.parametrize("cotangent", VIEWS)
@pytest.mark.parametrize("argument", VIEWS)
def test_values_and_gradients_for_every_view(argument, cotangent):
    g = VIEWS[cotangent](random(20, 20, seed=1))

    def run(xp, convert):
        def function(x):
            y = xp.sin(xp.sum(xp.exp(x)) * xp.ones(tuple(g.shape), dtype=xp.float64) / 400)
            return xp.exp(x), y + 0j if g.is_complex() else xp.real(y)

        z = random(20, 20).requires_grad_()
        power, y = convert(function)(VIEWS[argument](z))
        return power, y, torch.autograd.grad([y, power.abs().sum()], z, [g, None])

    assert_close(run(ag, wrap), run(torch, lambda function: function))


def test_gradcheck_and_gradgradcheck():
    assert_close(wrapped(*inputs()), propagate(torch, *inputs()))
    assert torch.autograd.gradcheck(wrapped, inputs())
    assert torch.autograd.gradgradcheck(wrapped, inputs())

    def with_lazy_signs(field, phase):
        return wrapped(field.conj(), phase * field[0].conj().imag)[0].conj()

    assert torch.autograd.gradgradcheck(with_lazy_signs, inputs(), fast_mode=True)


@pytest.mark.parametrize("size", [5, 100_000])
def test_higher_orders_differentiate_the_one_call(size):
    calls = []

    def fourth_derivative(function):
        x = random(size, dtype=torch.float64).requires_grad_()
        y = function(x)
        for _ in range(3):
            (y,) = torch.autograd.grad((y * y).sum(), x, create_graph=True)
        y.sum().backward()
        return x.grad

    ours = wrap(lambda x: calls.append(1) or ag.exp(ag.sin(x) / 4) / 3)
    assert_close(fourth_derivative(ours), fourth_derivative(lambda x: (x.sin() / 4).exp() / 3))
    assert len(calls) == 1


def test_nested_arguments_and_results():
    @wrap
    def function(pair, *, options):
        x, index = pair
        return {"picked": options["scale"] * x[index], "more": [ag.argmax(x), "text", None]}

    x = torch.tensor([1.0, 5.0, 3.0], requires_grad=True)
    result = function((x, torch.tensor([2, 2, 0])), options={"scale": 2})
    assert result["more"] == [1, "text", None]
    result["picked"].sum().backward()
    assert x.grad.tolist() == [2, 0, 4]
    assert wrap(lambda: ag.ones(2))().tolist() == [1, 1]


def test_what_has_no_gradient():
    a, b = (random(3, seed=i).requires_grad_() for i in range(2))
    used, constant = wrap(lambda a, b: (2 * a, b.detach() + 1))(a, b)
    assert not constant.requires_grad
    used.real.sum().backward()
    assert b.grad is None
    with torch.no_grad():
        assert wrap(lambda a: a.requires_grad)(a) is False
    with ag.no_grad():
        assert wrap(ag.sin)(a).requires_grad


def test_zeros_that_have_no_memory():
    x = random(500, dtype=torch.float64).requires_grad_()
    torch.sgn(wrap(ag.sin)(x)).sum().backward()
    assert x.grad.count_nonzero() == 0


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32, torch.complex64])
def test_dtypes(dtype):
    x = torch.tensor([1, 2]).to(dtype).requires_grad_()
    y = wrap(lambda x: x * x)(x)
    y.backward(torch.ones_like(y))
    assert (y.dtype, y.tolist(), x.grad.tolist()) == (dtype, [1, 4], [2, 4])


@pytest.mark.parametrize("view", ["plain", "conjugated", "both"])
def test_nothing_is_copied_and_no_temporary_stored(view):
    a, b = (random(1 << 18, seed=i).requires_grad_() for i in range(2))
    function = wrap(lambda a, b: ag.exp(a * b + a))
    before = ag.memory_stats().in_use
    ag.reset_peak_memory()
    y = function(VIEWS[view](a), b)
    assert ag.memory_stats().peak - before < 1.5 * y.nbytes
    y.backward(y.detach())
    assert ag.memory_stats().peak - before < 3.5 * y.nbytes


def test_the_backward_pass_frees_the_graph():
    x = random(1 << 16).requires_grad_()
    before = ag.memory_stats().in_use
    loss = wrap(lambda x: ag.sum(ag.abs2(ag.fft.fft(x))))(x)
    loss.backward(retain_graph=True)
    once = x.grad.clone()
    loss.backward()
    assert_close(x.grad, 2 * once)
    x.grad = None
    assert ag.memory_stats().in_use - before < x.nbytes / 2
    with pytest.raises(RuntimeError, match="a second time"):
        loss.backward()


def test_a_dropped_graph_needs_no_garbage_collector():
    gc.disable()
    try:
        y = wrap(ag.exp)(random(1000).requires_grad_())
        node, y = weakref.ref(y.grad_fn), None
        assert node() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("changed", ["argument", "constant", "result"])
@pytest.mark.parametrize("order", [1, 2])
def test_changes_in_place_are_refused(changed, order):
    x = random(1000, dtype=torch.float64).requires_grad_()
    tensors = {"argument": x, "constant": torch.ones_like(x)}
    y = tensors["result"] = wrap(lambda x, c: ag.exp(x * x * c))(x, tensors["constant"])
    if order == 2:
        (y,) = torch.autograd.grad(y.sum(), x, create_graph=True)
    with torch.no_grad():
        tensors[changed] += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_a_result_that_the_derivative_does_not_read_may_change():
    x = torch.tensor([-1.0, 2.0], requires_grad=True)
    wrap(lambda x: 3 * x)(x).relu_().sum().backward()
    assert x.grad.tolist() == [0, 3]


def test_results_share_memory_with_nothing():
    constant = ag.ones(400)

    def function(x):
        y = x + 1
        return x, x[:], constant, y, y, ag.flip(x + 1), ag.broadcast_to(ag.ones(()), (400,))

    x = torch.zeros(400, dtype=torch.float64)
    results = wrap(function)(x)
    for result in results:
        result += 1
    assert [result.unique().item() for result in results] == [1, 1, 2, 2, 2, 2, 2]
    assert x.sum() == 0 and ag.sum(constant) == 400


def test_the_loan_ends_with_the_call():
    x, kept = torch.ones(1000), []
    with ag.fuse():
        wrap(lambda x: kept.extend([x, 2 * x]))(x)
        after = 3 * kept[0]
        x += 1
    assert [np.unique(y).item() for y in (kept[1], after)] == [2, 3]


def test_mistakes_are_errors():
    x = random(3).requires_grad_()
    with pytest.raises(ValueError, match="read-only"):
        wrap(lambda x: x.fill(0))(x.detach())
    weight = ag.ones(3).requires_grad_()
    with pytest.raises(ValueError, match="closes over an Argand tensor"):
        wrap(lambda x: x * weight)(x)
    with pytest.raises(BufferError, match="require gradient"):
        wrap(lambda y: ag.multiply(y, ag.asarray(x)))(x)
    with torch.autograd.forward_ad.dual_level(), pytest.raises(RuntimeError, match="jvp"):
        wrap(ag.sin)(torch.autograd.forward_ad.make_dual(x.detach(), x.detach()))


def test_no_closure_loses_its_gradient():
    x = torch.ones(3, requires_grad=True)
    weight = ag.ones(3).requires_grad_()
    for function in (wrap(lambda y: y * weight), wrap(lambda y: y * ag.asarray(x.exp()))):
        for y in (x, x.detach()):
            with pytest.raises((BufferError, ValueError), match="gradient"):
                function(y)
        with torch.no_grad():
            assert not function(x).requires_grad
    _, passed_through = wrap(lambda y: (y, 3 * x))(x)
    assert torch.autograd.grad(passed_through.sum(), x)[0].tolist() == [3, 3, 3]


def test_a_compiled_model_can_call_it():
    def loss(x, sin):
        return (sin(2 * x) * x).sum()

    x = random(9, dtype=torch.float64).requires_grad_()
    compiled = torch.compile(loss, backend="eager")(x, wrap(ag.sin))
    assert_close(torch.autograd.grad(compiled, x), torch.autograd.grad(loss(x, torch.sin), x))


THREADS = """
import os, signal, torch, argand as ag
from argand.torch import wrap

ag.set_num_threads(3)
torch.set_num_threads(2)
assert wrap(ag.num_threads)() == 2 and ag.num_threads() == 3

x = torch.linspace(0, 1, 1 << 18, requires_grad=True)
x.sin().sum().backward()
before = len(os.listdir("/proc/self/task"))
wrap(ag.sin)(x).sum().backward()
assert len(os.listdir("/proc/self/task")) == before, "a second pool started"

square = torch.randn(300, 300, dtype=torch.float64)
torch.testing.assert_close(wrap(ag.matmul)(square, square), square @ square)

if os.fork() == 0:
    signal.alarm(60)
    os._exit(int(wrap(ag.max)(x).item() != 1))
assert os.wait()[1] == 0
"""


def test_it_runs_on_the_threads_of_pytorch():
    run = subprocess.run([sys.executable, "-c", THREADS], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
