"""Derivatives that run the user's function again must notice a write to what it closes over."""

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
