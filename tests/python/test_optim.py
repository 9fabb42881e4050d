"""Optimisers, clipping and schedules. test_nn_torch.py compares them with PyTorch's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import argand as ag
from argand import nn, optim
from layouts import random_array, scrambled


def with_gradient(values, gradient):
    parameter = nn.Parameter(ag.asarray(values))
    parameter.grad = ag.asarray(gradient, parameter.dtype)
    return parameter


def test_adams_first_step_follows_the_gradient():
    p = with_gradient(0j, 1 + 0.01j)
    optim.Adam([p], 0.1).step()
    assert_allclose(p.item(), -0.099995 - 0.001j, 0, 1e-7)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("kind", [optim.Adam, optim.AdamW])
@pytest.mark.parametrize("shape", [(), (3, 7), (101, 300)])
def test_adam_against_its_definition(kind, dtype, shape):
    rng = np.random.default_rng(0)
    p = random_array(rng, shape, dtype)
    parameters = [
        nn.Parameter(ag.asarray(p, copy=True)),
        nn.Parameter(ag.zeros((*shape, 2), dtype)[..., 0]),
    ]
    parameters[1].data[...] = p
    optimizer = kind(parameters, 0.1, (0.8, 0.9), 0.01, 0.3)
    m = v = 0
    for step in (1, 2, 3):
        g = random_array(rng, shape, dtype)
        for parameter in parameters:
            parameter.grad = scrambled(rng, g) if shape else ag.asarray(g)
        optimizer.step()
        p, g = (p * (1 - 0.1 * 0.3), g) if kind is optim.AdamW else (p, g + 0.3 * p)
        m, v = 0.8 * m + 0.2 * g, 0.9 * v + 0.1 * abs(g) ** 2
        p = p - 0.1 * m / (1 - 0.8**step) / (np.sqrt(v / (1 - 0.9**step)) + 0.01)
    for parameter in parameters:
        assert_allclose(parameter.data, p, 0, 30 * np.finfo(dtype).eps)


@pytest.mark.parametrize("amsgrad", [False, True])
@pytest.mark.parametrize(
    ("dtype", "reach"), [("float32", 37), ("complex64", 37), ("float64", 300), ("complex128", 300)]
)
def test_adams_steps_do_not_depend_on_the_scale_of_the_gradients(dtype, reach, amsgrad):
    scales = 10.0 ** np.r_[0, np.linspace(-reach + 4, reach, 40)]
    p = nn.Parameter(ag.zeros(len(scales), dtype))
    optimizer = optim.Adam([p], 1, eps=0, amsgrad=amsgrad)
    for g in (-6 + 8j, 9 + 1j, 1 - 2j):
        p.grad = ag.asarray((g if p.is_complex() else g.real) * scales, dtype)
        optimizer.step()
    assert abs(p[0]) > 0.5
    assert_allclose(p.data, p[0].item(), 0, 8 * np.finfo(dtype).eps)


def test_narrow_parameters_have_single_precision_moments():
    p = with_gradient(ag.zeros(1, "complex32"), [1e-4j])
    optimizer = optim.Adam([p], 0.5)
    optimizer.step()
    assert p.tolist() == [-0.5j] and optimizer.state[p]["exp_rms"].dtype == ag.float32


def test_groups_have_their_own_options_and_no_gradient_means_no_step():
    a, b, idle = with_gradient(0j, 1j), with_gradient(0.0, 1), nn.Parameter(1.0)
    optimizer = optim.SGD([{"params": [a, idle]}, {"params": b, "lr": 2}], 0.5, weight_decay=1)
    optimizer.step()
    assert [p.item() for p in (a, b, idle)] == [-0.5j, -2, 1]
    optimizer.zero_grad(set_to_none=False)
    assert a.grad.item() == 0 and idle.grad is None


def test_a_step_invalidates_a_graph_that_needs_the_old_values():
    p = with_gradient([1.0, 2.0], [1, 1])
    loss = ag.sum(p * p)
    optim.Adam([p]).step()
    with pytest.raises(RuntimeError, match="changed in place"):
        loss.backward()


def minimised(loss, parameters, **options):
    optimizer = optim.LBFGS(parameters, tolerance_change=0, tolerance_grad=1e-10, **options)

    def closure():
        optimizer.zero_grad()
        value = loss(*parameters)
        value.backward()
        return value

    optimizer.step(closure)
    return [p.data for p in parameters]


@pytest.mark.parametrize("search", [None, "strong_wolfe"])
def test_lbfgs_solves_for_real_and_complex_unknowns_together(search):
    rng = np.random.default_rng(0)
    a, z = ag.asarray(random_array(rng, (12, 5), complex)), random_array(rng, 5, complex)
    b = a @ z + 3
    unknowns = [nn.Parameter(ag.zeros(5, "complex128")), nn.Parameter(ag.zeros(()))]
    found = minimised(
        lambda z, x: ag.abs2(a @ z + x - b).sum(), unknowns, max_iter=60, line_search_fn=search
    )
    assert_allclose(found[0], z, 1e-7)
    assert_allclose(found[1], 3, 1e-7)


@pytest.mark.parametrize(
    ("loss", "start", "least"),
    [
        (lambda z: 100 * (z.imag - z.real**2) ** 2 + (1 - z.real) ** 2, -1.2 + 1j, 1 + 1j),
        (lambda x: 100 * x - ag.log(x), 0.9, 0.01),  # Long steps give NaN.
        (lambda x: ag.log_cosh(x - 500), 0.0, 500),  # Flat for a long way.
    ],
)
def test_the_line_search_on_hard_losses(loss, start, least):
    (found,) = minimised(loss, [nn.Parameter(start)], max_iter=60, line_search_fn="strong_wolfe")
    assert_allclose(found, least, 1e-6)


@pytest.mark.parametrize("search", [None, "strong_wolfe"])
def test_lbfgs_with_gradients_whose_squares_overflow(search):
    a = ag.asarray(5e13 * random_array(np.random.default_rng(0), (20, 4), complex), "complex64")
    b, start = a.sum(1), nn.Parameter(ag.zeros(4, "complex64"))
    (found,) = minimised(lambda z: ag.abs2(a @ z - b).mean(), [start], line_search_fn=search)
    assert_allclose(found, 1, 1e-5)


def test_clipping_gradients_whose_norm_overflows():
    p = with_gradient(ag.zeros(4, "complex64"), [3e38j] * 4)
    assert_allclose(nn.utils.clip_grad_norm_(p, 1e-3), 6e38, 1e-6)
    assert_allclose(p.grad, 5e-4j, 1e-6)


def test_pytorchs_hints_and_named_parameters_are_accepted():
    p = with_gradient(0j, 1j)
    optim.SGD([("p", p)], 1, foreach=True, fused=False).step()
    assert p.item() == -1j


def test_clipping_keeps_phases():
    a, b = with_gradient([0j], [3e20 + 4e20j]), with_gradient(ag.zeros(1, "float32"), [12e20])
    assert_allclose(nn.utils.clip_grad_norm_([a, b, nn.Parameter(1.0)], 13), 13e20, 1e-6)
    assert_allclose([a.grad, b.grad], [[3 + 4j], [12]], 1e-6)
    assert_allclose(nn.utils.clip_grad_norm_([a, b], 100, "inf"), 12, 1e-6)
    nn.utils.clip_grad_value_([a, b], 10)
    assert_allclose([a.grad, b.grad], [[3 + 4j], [10]], 1e-6)
    nn.utils.clip_grad_value_(a, 1)
    assert_allclose(a.grad, [0.6 + 0.8j])
    with pytest.raises(RuntimeError, match="norm of the gradients is inf"):
        nn.utils.clip_grad_norm_(with_gradient(0.0, np.inf), 1, error_if_nonfinite=True)


def test_a_saved_state_names_its_faults():
    p = with_gradient([0j, 0j], [1, 1j])
    optimizer = optim.Adam([p], amsgrad=True)
    optimizer.step()
    state, fresh = optimizer.state_dict(), optim.Adam([p], 5)
    with pytest.raises(ValueError, match="'state.0.exp_avg' is missing"):
        fresh.load_state_dict({k: v for k, v in state.items() if k != "state.0.exp_avg"})
    with pytest.raises(ValueError, match=r"'state.0.exp_rms' has shape \(3,\)"):
        fresh.load_state_dict(state | {"state.0.exp_rms": ag.ones(3)})
    with pytest.raises(ValueError, match="'param_groups.0.momentum' is missing"):
        optim.SGD([p]).load_state_dict(state)
    assert fresh.param_groups[0]["lr"] == 5 and not fresh.state
    fresh.load_state_dict(state)
    assert fresh.param_groups[0]["amsgrad"] and fresh.state[p]["step"].item() == 1


@pytest.mark.parametrize(
    ("name", "options", "dtype"),
    [
        ("SGD", {"momentum": 0.9, "dampening": 0.2}, "complex128"),
        ("SGD", {}, "float32"),
        ("Adam", {"amsgrad": True, "betas": (0.8, 0.9)}, "float64"),
        ("AdamW", {"weight_decay": 0.3}, "float32"),
    ],
)
def test_a_run_goes_on_from_pytorchs_state(name, options, dtype):
    torch = pytest.importorskip("torch")
    gradients = np.random.default_rng(0).standard_normal((4, 2, 3)).astype(dtype)
    theirs = [torch.from_numpy(np.ones(3, dtype)) for _ in range(2)]
    peer = getattr(torch.optim, name)([{"params": [p]} for p in theirs], 0.1, **options)
    for gradient in gradients[:3]:  # The second parameter has no state yet.
        theirs[0].grad = torch.from_numpy(gradient[0])
        peer.step()
    ours = [with_gradient(p.numpy().copy(), g) for p, g in zip(theirs, gradients[3])]
    optimizer = getattr(optim, name)([{"params": [p]} for p in ours])
    optimizer.load_state_dict(peer.state_dict())
    for p, gradient in zip(theirs, gradients[3]):
        p.grad = torch.from_numpy(gradient)
    peer.step()
    optimizer.step()
    for p, expected in zip(ours, theirs):
        np.testing.assert_allclose(p.detach(), expected, 8 * np.finfo(dtype).eps)
    with pytest.raises(ValueError, match=r"groups of \[1, 1\] parameters do not fit \[2\]"):
        getattr(optim, name)(ours).load_state_dict(peer.state_dict())


def test_pytorchs_complex_moments_become_those_of_the_modulus():
    torch = pytest.importorskip("torch")
    theirs = torch.zeros(1, dtype=torch.complex64)
    theirs.grad = torch.tensor([3 + 4j])
    peer = torch.optim.Adam([theirs], betas=(0.9, 0.75))
    peer.step()
    p = nn.Parameter(np.zeros(1, "complex64"))
    optimizer = optim.Adam([p])
    optimizer.load_state_dict(peer.state_dict())
    assert optimizer.state[p]["exp_rms"].item() == 2.5


P = nn.Parameter(1.0)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: optim.SGD([]), "no parameters"),
        (lambda: optim.SGD([P, P]), "parameter 1 is given twice"),
        (lambda: optim.SGD([2 * P]), "computed from other tensors"),
        (lambda: optim.SGD([P], -1), "lr must be at least 0"),
        (lambda: optim.SGD([P], nesterov=True), "needs some momentum"),
        (lambda: optim.Adam([P], betas=(0.9, 1)), "less than 1"),
        (lambda: optim.Adam([P], np.nan), "nan"),
        (lambda: optim.LBFGS([P], history_size=0), "must be positive"),
        (lambda: optim.LBFGS([P], line_search_fn="exact"), "'exact'"),
        (lambda: optim.LBFGS([P]).step(lambda: 1j), "real scalar"),
        (lambda: optim.lr_scheduler.StepLR(optim.SGD([P]), 0), "must be positive"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ValueError, match=message):
        make()
