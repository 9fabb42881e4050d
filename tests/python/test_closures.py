"""Derivatives that run the user's function again must notice a change to what it closes over."""

import numpy as np
import pytest

import argand as ag

# At x = 0 each gives zeros whatever `gain()` is, so only the derivative depends on it.
USES = {
    "checkpoint": lambda gain, x: ag.checkpoint(lambda t: t * gain())(x),
    "cg": lambda gain, x: ag.linalg.cg(lambda t: t / gain(), x),
    "custom_vjp": lambda gain, x: ag.custom_vjp(lambda g, y, t: g * gain())(lambda t: t * gain())(
        x
    ),
}


def scale(k):
    k *= 3


def scale_through_numpy(k):
    np.asarray(k)[...] *= 3


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("size", [3, 5000])
@pytest.mark.parametrize("write", [None, np.asarray, scale, scale_through_numpy])
@pytest.mark.parametrize("make", [np.full, ag.full, lambda *args: ag.asarray(np.full(*args))])
def test_a_write_to_a_closed_over_value_is_an_error(use, size, write, make):
    k, x = make(size, 2.0), ag.zeros(size).requires_grad_()
    loss = ag.sum(USES[use](lambda: k, x))
    _held = write and write(k)
    if write in (scale, scale_through_numpy):
        with pytest.raises(RuntimeError, match=f"{use}: .* closes over was changed"):
            loss.backward()
    else:
        loss.backward()
        np.testing.assert_allclose(x.grad, 2)


@pytest.mark.parametrize("use", ["checkpoint", "cg"])
@pytest.mark.parametrize("xp", [np, ag])
def test_a_value_that_is_only_read_to_compute_another(use, xp):
    k, x = xp.ones(3), ag.zeros(3).requires_grad_()
    loss = ag.sum(USES[use](lambda: k + 1, x))
    scale(k)
    with pytest.raises(RuntimeError, match="closes over"):
        loss.backward()


@pytest.mark.parametrize("xp", [np, ag])
def test_a_function_may_keep_state_of_its_own(xp):
    calls, x = ag.asarray(xp.zeros(1)), ag.ones(3).requires_grad_()

    @ag.checkpoint
    def double(t):
        calls[...] = calls + 1
        return 2 * t

    y = double(double(x))
    y += 1
    ag.sum(y).backward()
    assert (x.grad.tolist(), calls.item()) == ([4] * 3, 4)


GAIN = 2.0


class Scaling(ag.nn.Module):
    def __init__(self):
        self.gain = 2.0

    def forward(self, _=None):
        return self.gain


def by_name(value):
    def rebind(new):
        nonlocal value
        value = new

    return lambda: value, rebind


def by_global(value):
    globals()["GAIN"] = value
    return lambda: GAIN, lambda new: globals().update(GAIN=new)


def by_module(value):
    module = Scaling()
    module.gain = value
    return module, lambda new: setattr(module, "gain", new)


def by_item(value):
    options = {"gains": [0, value]}
    return ag.fuse(lambda: options["gains"][1]), lambda new: options.update(gains=[0, new])


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("hold", [by_name, by_global, by_module, by_item])
@pytest.mark.parametrize("make", [float, lambda k: np.full(3, k), lambda k: ag.full(3, k)])
@pytest.mark.parametrize("later", [2.0, 3.0])
def test_rebinding_to_another_value_is_an_error(use, hold, make, later):
    gain, rebind = hold(make(2.0))
    x = ag.zeros(3).requires_grad_()
    loss = ag.sum(USES[use](gain, x))
    rebind(make(later))
    if later == 2:
        loss.backward()
        np.testing.assert_allclose(x.grad, 2)
    else:
        with pytest.raises(RuntimeError, match=f"{use}: .*closes over"):
            loss.backward()


@pytest.mark.parametrize("use", USES)
def test_a_loop_variable_that_is_a_row_of_one_tensor(use):
    x = ag.zeros(3).requires_grad_()
    for k in ag.reshape(ag.arange(1.0, 7), (2, 3)):
        x = USES[use](lambda: k, x)  # noqa: B023
    with pytest.raises(RuntimeError, match="`gain.k`"):
        ag.sum(x).backward()


def test_an_attribute_of_an_argument():
    module, x = Scaling(), ag.zeros(3).requires_grad_()
    y = ag.checkpoint(lambda layer, t: t * layer.gain)(module, x)
    module.gain = 3.0
    with pytest.raises(RuntimeError, match="`argument 0.gain`"):
        ag.sum(y).backward()


def test_a_rebound_tensor_may_lend_its_shape_and_a_function_may_count_its_calls():
    calls = 0

    def double(t):
        nonlocal calls
        calls += 1
        return 2 * t + ag.zeros_like(y)

    y = x = ag.ones(3).requires_grad_()
    for _ in range(3):
        y = ag.checkpoint(double)(y)
    ag.sum(y).backward()
    assert (x.grad.tolist(), calls) == ([8] * 3, 6)


def test_what_only_a_rule_reads_may_change():
    strength, x = 1, ag.ones(3).requires_grad_()
    y = ag.custom_vjp(lambda g, y, t: -strength * g)(ag.copy)(x)
    strength = 5
    ag.sum(y).backward()
    assert x.grad.tolist() == [-5] * 3


@pytest.mark.parametrize("use", ["checkpoint", "cg", "custom_vjp"])
def test_a_function_sees_the_numbers_that_it_names_as_they_were(use):
    y = x = ag.zeros(3).requires_grad_()
    for k in 2.0, 3.0:
        globals()["GAIN"] = k + 2

        def times(t, *_):
            return t * k * GAIN  # noqa: B023

        if use == "cg":
            y = ag.linalg.cg(lambda t: t / k / GAIN, y)  # noqa: B023
        else:
            y = (ag.checkpoint if use == "checkpoint" else ag.custom_vjp(times))(times)(y)
    ag.sum(y).backward()
    np.testing.assert_allclose(x.grad, 2 * 4 * 3 * 5)
