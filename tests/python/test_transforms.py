"""Derivatives of functions, user-defined rules and checkpoints."""

from collections import namedtuple

import numpy as np
import pytest
from numpy.testing import assert_allclose

import argand as ag
from layouts import random_array

RNG = np.random.default_rng(1)
Z, V = random_array(RNG, (2, 3), complex)
A = random_array(RNG, (3, 3), complex)


def test_gradients_have_the_form_of_their_arguments():
    Pair = namedtuple("Pair", "used unused")

    def loss(scale, tree, *, shift):
        return scale * ag.sum(ag.abs2(tree["z"][0] - shift)) + tree["pair"].used ** 2

    tree = {"z": [Z], "pair": Pair(3.0, np.ones(2, np.float32)), "nothing": None}
    value, (of_scale, of_tree) = ag.value_and_grad(loss, (0, 1))(2.0, tree, shift=1j)
    assert_allclose([value, of_scale], [2 * sum(abs(Z - 1j) ** 2) + 9, sum(abs(Z - 1j) ** 2)])
    assert_allclose(of_tree["z"][0], 4 * (Z - 1j))
    assert (of_tree["pair"].used.item(), of_tree["nothing"]) == (6, None)
    np.testing.assert_array_equal(of_tree["pair"].unused, np.zeros(2, np.float32), strict=True)
    assert not value.requires_grad and not of_scale.requires_grad


def test_auxiliary_results_pass_through():
    gradient, aux = ag.grad(lambda x: (x * x, {"x": x + 1, "note": "text"}), has_aux=True)(3.0)
    assert (gradient.item(), aux["x"].item(), aux["note"]) == (6, 4, "text")
    assert not aux["x"].requires_grad


def test_one_tensor_given_twice_is_two_arguments():
    x = ag.asarray(3.0).requires_grad_()
    assert [g.item() for g in ag.grad(lambda a, b: a * b * b * x, (0, 1))(x, x)] == [27, 54]
    assert x.grad is None


def test_transforms_nest():
    function = ag.sin
    for _ in range(5):
        function = ag.grad(function)
    assert function(0.3).item() == pytest.approx(np.cos(0.3))
    assert not function(0.3).requires_grad
    assert ag.grad(lambda x: x * ag.grad(lambda y: x + y)(x))(2.0).item() == 1
    assert ag.grad(lambda x: ag.grad(lambda y: x * x * y)(1.0))(3.0).item() == 6
    assert ag.grad(lambda x: ag.jvp(ag.sin, (x,), (x,))[1])(0.0).item() == 1


def test_a_gradient_penalty_reaches_a_parameter():
    w = ag.asarray(3.0).requires_grad_()
    ag.square(ag.grad(lambda x: w * x * x)(2.0)).backward()
    assert w.grad.item() == 96
    with ag.no_grad():
        assert not ag.grad(lambda x: w * x)(2.0).requires_grad


def mixed(z):
    return ag.asarray(A) @ z + ag.conj(z) ** 2


def test_vjp_jvp_and_wirtinger_of_a_function_that_is_not_holomorphic():
    dz_conj = np.diag(2 * Z.conj())
    assert_allclose(ag.wirtinger(mixed)(Z), [A, dz_conj], atol=1e-14)
    value, rate = ag.jvp(mixed, (Z,), (V,))
    assert_allclose([value, rate], [A @ Z + Z.conj() ** 2, A @ V + dz_conj @ V.conj()])
    pullback = ag.vjp(mixed, Z)[1]
    for v in (V, Z):
        assert_allclose(pullback(v)[0], A.conj().T @ v + dz_conj.T @ v.conj())
    assert_allclose(ag.wirtinger(ag.abs2)(1 + 2j), [1 - 2j, 1 + 2j])


def test_jacobians():
    assert_allclose(ag.jacobian(lambda z: ag.asarray(A) @ ag.exp(z))(Z), A * np.exp(Z))
    assert_allclose(ag.jacobian(ag.cis)(Z.real), np.diag(1j * np.exp(1j * Z.real)))
    assert_allclose(ag.jacobian(ag.abs2)(Z), np.diag(2 * Z))
    hessian = ag.jacobian(ag.grad(lambda x: ag.abs2(ag.view_as_complex(x))))(np.zeros(2))
    assert hessian.tolist() == [[2, 0], [0, 2]]
    blocks = ag.jacobian(lambda a, b: {"y": a * b}, (0, 1))(np.ones((2, 3)), 2.0)
    assert [block.shape for block in blocks["y"]] == [(2, 3, 2, 3), (2, 3)]
    with pytest.raises(ValueError, match="not holomorphic.*wirtinger"):
        ag.jacobian(mixed)(Z)


def test_hessian_vector_product():
    (product,) = ag.hvp(lambda z: ag.sum(ag.abs2(z) ** 2), (Z,), (V,))
    assert_allclose(product, 8 * abs(Z) ** 2 * V + 4 * Z**2 * V.conj())


def test_tangents_are_matched_by_key():
    _, rate = ag.jvp(lambda p: p["a"] * 10 + p["b"], ({"a": 1.0, "b": 1.0},), ({"b": 1, "a": 2},))
    assert rate.item() == 21


@pytest.mark.parametrize(
    ("act", "error", "message"),
    [
        (lambda: ag.grad(ag.exp)(1j), TypeError, "only a real loss"),
        (lambda: ag.grad(ag.exp)(np.ones(2)), ValueError, "only a scalar loss"),
        (lambda: ag.grad(ag.exp)(1), TypeError, "int64"),
        (lambda: ag.grad(lambda x: (x, x))(1.0), TypeError, "has_aux"),
        (lambda: ag.grad(lambda x: x.item())(1.0), TypeError, "not a float"),
        (lambda: ag.grad(ag.exp, 1)(1.0), ValueError, "argnums"),
        (lambda: ag.jvp(ag.exp, (1.0,), (1j,)), ValueError, "complex128 tangent"),
        (lambda: ag.jvp(ag.exp, (1.0,), (1.0, 1.0)), ValueError, "length 1"),
        (lambda: ag.jvp(ag.exp, Z, V), TypeError, "tuples"),
    ],
)
def test_misuse_is_explained(act, error, message):
    with pytest.raises(error, match=message):
        act()
    assert ag.is_grad_enabled()


def exp_by_numpy(rule):
    return ag.custom_vjp(rule)(lambda z, rate: ag.asarray(np.exp(rate * np.asarray(z))))


def test_a_custom_rule_in_tensor_ops_has_higher_orders():
    function = exp_by_numpy(lambda g, y, z, rate: (rate * g * ag.conj(y), None))
    assert ag.gradcheck(lambda z: function(z, 0.5), Z, order=3)


@pytest.mark.parametrize(
    ("rule", "error", "message"),
    [
        (lambda g, y, z, _: (g * y, None), RuntimeError, "order 1"),
        (lambda g, y, z, _: (g * ag.conj(y.detach()), None), RuntimeError, "order 2"),
        (
            lambda g, y, z, _: (np.asarray(g) * np.conj(y.detach()), None),
            RuntimeError,
            "no derivative",
        ),
        (lambda g, y, z, _: (g[:2], None), ValueError, r"shape \(2,\)"),
        (lambda g, y, z, _: g, ValueError, "length 2"),
    ],
)
def test_a_wrong_rule_is_caught(rule, error, message):
    with pytest.raises(error, match=message):
        ag.gradcheck(lambda z: exp_by_numpy(rule)(z, 1), Z)


def test_a_custom_function_may_not_hide_a_parameter():
    w = ag.ones(()).requires_grad_()
    with pytest.raises(ValueError, match="closes over"):
        ag.custom_vjp(lambda g, y, x: g)(lambda x: x * w)(ag.ones(()))


def test_a_checkpoint_has_the_derivatives_of_its_function():
    def unrolled(z, w):
        gain = ag.exp(0.1 * w)
        inner = ag.checkpoint(lambda z: ag.sin(z * gain))
        step = ag.checkpoint(lambda z, count, *, by: {"z": inner(z) * count + by * w[0], "by": by})
        return step(step(z[::-1], 2, by=z)["z"], 0.5, by=w)

    assert ag.gradcheck(unrolled, 0.3 * Z, V)


def test_checkpoints_bound_the_memory_of_an_unrolled_solver():
    def peak(wrap):
        def loss(phase):
            @wrap
            def ten_steps(z):
                for _ in range(10):
                    z = ag.fft.fft(z * ag.cis(phase), norm="ortho")
                return z

            z = ag.cis(ag.arange(8192.0))
            for _ in range(10):
                z = ten_steps(z)
            return ag.sum(ag.abs(z))

        ag.reset_peak_memory()
        before = ag.memory_stats().in_use
        return np.array(ag.grad(loss)(ag.linspace(0, 9, 8192))), ag.memory_stats().peak - before

    (expected, whole), (actual, checkpointed) = peak(lambda f: f), peak(ag.checkpoint)
    assert_allclose(actual, expected, atol=1e-9)
    assert checkpointed < 0.4 * whole


@pytest.mark.parametrize("change", ["random", "written", "rebound"])
def test_a_checkpoint_that_would_replay_differently_is_refused(change):
    x, factor = ag.ones(50).requires_grad_(), ag.ones(50)
    y = ag.checkpoint(lambda x: x * (RNG.random(50) if change == "random" else factor))(x)
    if change == "written":
        factor[3] = 2
    elif change == "rebound":
        factor = ag.ones(50).requires_grad_()
    with pytest.raises(RuntimeError, match="called it again"):
        ag.sum(y).backward()
