"""Programs whose gradient must be right, NaN or an error, but never finite and wrong."""

import copy

import numpy as np
import pytest

import argand as ag


def test_checkpoint_notices_a_replay_that_only_permutes():
    shift = [1]
    y = ag.checkpoint(lambda t: ag.roll(t, shift[0]))(ag.arange(1.0, 301).requires_grad_())
    shift[0] = 3
    with pytest.raises(RuntimeError, match="other results"):
        y[10].backward()


def from_svd(a):
    u, s, vh = ag.linalg.svd(a, full_matrices=False)
    return ag.sum((u * s) @ vh)


def from_eigh(a):
    w, v = ag.linalg.eigh(a)
    return ag.sum((v * w) @ v.T)


@pytest.mark.parametrize(
    ("loss", "matrix"),
    [
        (from_svd, np.diag([1.0, 0, 0])),
        (from_svd, np.eye(3, 2) * [1, 0]),
        (from_eigh, np.diag([1.0, 0, 0])),
    ],
)
def test_repeated_zero_values_are_not_quietly_dropped(loss, matrix):
    gradient = np.asarray(ag.grad(loss)(ag.asarray(matrix)))
    assert np.all(np.isnan(gradient) | np.isclose(gradient, 1))


def test_a_gradient_flows_through_a_view_of_the_parts():
    as_real = ag.grad(lambda z: ag.sum(z.view(ag.float64) ** 2))(ag.asarray([3 + 1j]))
    as_complex = ag.grad(lambda x: ag.sum(ag.abs2(x.view(ag.complex128))))(ag.asarray([3.0, 1.0]))
    assert (as_real.tolist(), as_complex.tolist()) == ([6 + 2j], [6, 2])


def test_numpy_cannot_write_behind_the_graph():
    y = ag.ones(3).requires_grad_() * 2
    with pytest.raises(ValueError, match="has a gradient"):
        np.multiply(y, 3, out=y)


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy])
def test_a_gradient_flows_through_pythons_copies(clone):
    assert ag.grad(lambda x: ag.sum(clone(x) * x))(ag.ones(1)).tolist() == [2]
    w = ag.ones(2).requires_grad_()
    ag.sum(clone(w * 3) + clone(w[::-1]) + copy.copy(w)).backward()
    assert w.grad.tolist() == [5, 5]


def test_a_deep_copy_of_a_parameter_is_a_parameter_even_under_no_grad():
    w = ag.ones(2).requires_grad_()
    with ag.no_grad():
        twin = copy.deepcopy(w)
    ag.sum(twin * 2).backward()
    assert (twin.grad.tolist(), w.grad) == ([2, 2], None)


def test_numpys_functions_keep_a_gradient_or_refuse():
    assert ag.grad(lambda x: np.sin(x) * np.multiply(x, 2))(1.0) == pytest.approx(
        2 * (np.sin(1) + np.cos(1))
    )
    w, array = ag.ones(3).requires_grad_(), np.ones(3)
    for drop in (np.sum, np.fft.fft, np.add.reduce, array.__iadd__, lambda x: np.stack([x, x])):
        with pytest.raises(TypeError, match="would drop the gradient"):
            drop(w)
    assert np.allclose(w, array) and np.argmax(w) == 0 and np.zeros_like(w).shape == (3,)
    with ag.no_grad():
        assert np.sum(w) == 3


def test_quantize_refuses_a_gradient_only_when_one_comes_back():
    w = ag.ones(32, ag.float32).requires_grad_()
    values = ag.dequantize(ag.quantize(w, "mxfp8"))
    assert values.tolist() == [1] * 32
    with pytest.raises(RuntimeError, match="quantize: it has no derivative"):
        ag.sum(values * w).backward()
    with pytest.raises(RuntimeError, match="quantize: it has no derivative"):
        ag.sum(ag.matmul(w.detach(), ag.quantize(w[:, None], "mxfp8"))).backward()
    ag.sum(ag.dequantize(ag.quantize(w.detach(), "mxfp8")) * w).backward()


@pytest.mark.parametrize("dtype", ["float64", "bfloat16"])
def test_an_array_of_a_computed_tensor_is_read_only(dtype):
    w = ag.ones(3, dtype).requires_grad_()
    for computed in (w * 2, (w * 2)[1:]):
        with pytest.raises(ValueError, match="read-only"):
            np.asarray(computed)[...] = 0
    np.asarray(w)[...] = 0
    assert w.tolist() == [0] * 3


@pytest.mark.parametrize(
    "function",
    [
        lambda number: ag.signal.windows.gaussian(5, number),
        lambda number: ag.fft.fftfreq(4, d=number),
        lambda number: ag.linalg.vector_norm(ag.ones(3), ord=number),
        lambda number: ag.nn.functional.leaky_relu(-ag.ones(3), number),
    ],
)
def test_an_option_that_is_a_number_drops_no_gradient(function):
    tracked = ag.asarray(1.5).requires_grad_()
    for refused in (tracked, np.complex128(1.5 + 1j)):
        with pytest.raises(TypeError):
            function(refused)
    with ag.no_grad():
        assert ag.array_equal(function(tracked), function(1.5))
