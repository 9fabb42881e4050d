"""Weights saved from PyTorch give its outputs and gradients, and optimisers take its steps."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import argand as ag
from layouts import random_array

torch = pytest.importorskip("torch")
safetensors = pytest.importorskip("safetensors.torch")


def as_torch(values):
    return torch.from_numpy(values.copy())


def assert_agrees(ours, theirs, error=2e-5):
    assert_allclose(np.asarray(ours.detach()), theirs.numpy(force=True), error, error, strict=True)


def through_a_file(folder, theirs, ours):
    for parameter in theirs.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    safetensors.save_file(theirs.state_dict(), folder / "weights.safetensors")
    ours.load_state_dict(ag.load(folder / "weights.safetensors"))
    assert list(ours.state_dict()) == list(theirs.state_dict())


def real_network(nn, xp):
    return nn.Sequential(
        nn.Embedding(9, 6, padding_idx=2),
        nn.Linear(6, 8),
        nn.BatchNorm1d(4, momentum=0.3),
        nn.GELU(),
        nn.LayerNorm([4, 8]),
        nn.LeakyReLU(0.1),
        nn.GroupNorm(2, 4),
        nn.SiLU(),
        nn.BatchNorm1d(4, momentum=None, affine=False),
        nn.RMSNorm(8),
        nn.ELU(),
        nn.Flatten(),
        nn.Softplus(2, 1),
        nn.LogSoftmax(1),
    )


def complex_network(nn, xp):
    return nn.Sequential(
        nn.Embedding(9, 6, dtype=xp.complex64).requires_grad_(False),  # PyTorch cannot train it.
        nn.Linear(6, 8, dtype=xp.complex64),
        nn.Sigmoid(),
        nn.Linear(8, 2, bias=False, dtype=xp.complex64),
    )


@pytest.mark.parametrize("make", [real_network, complex_network])
def test_networks(tmp_path, make):
    torch.manual_seed(0)
    ours, theirs = make(ag.nn, ag), make(torch.nn, torch)
    through_a_file(tmp_path, theirs, ours)
    rng = np.random.default_rng(0)
    for training in (True, True, False):
        x = rng.integers(0, 9, (5, 4))
        y, expected = ours.train(training)(ag.asarray(x)), theirs.train(training)(as_torch(x))
        assert_agrees(y, expected)
        slopes = random_array(rng, y.shape, y.dtype.name) / 10
        y.backward(ag.asarray(slopes))
        expected.backward(as_torch(slopes))
    for mine, other in zip(ours.parameters(), theirs.parameters(), strict=True):
        if other.requires_grad:
            assert_agrees(mine.grad, other.grad, 1e-4)
    for mine, other in zip(ours.buffers(), theirs.buffers(), strict=True):
        assert_agrees(mine, other)


@pytest.mark.parametrize(
    ("options", "queries", "keys", "masks"),
    [
        ({}, (4, 2, 6), (5, 2, 6), {"attn_mask": (4, 5), "key_padding_mask": (2, 5)}),
        ({"batch_first": True, "bias": False}, (2, 4, 6), (2, 5, 6), {"attn_mask": (6, 4, 5)}),
        ({"kdim": 2, "vdim": 2}, (4, 6), (5, 2), {"key_padding_mask": (5,)}),
    ],
)
@pytest.mark.parametrize("kind", [bool, "float32"])
def test_multihead_attention(tmp_path, options, queries, keys, masks, kind):
    torch.manual_seed(0)
    ours, theirs = (nn.MultiheadAttention(6, 3, **options) for nn in (ag.nn, torch.nn))
    through_a_file(tmp_path, theirs, ours)
    rng = np.random.default_rng(0)
    inputs = [random_array(rng, shape, "float32") for shape in (queries, keys, keys)]
    masks = {name: random_array(rng, shape, kind) for name, shape in masks.items()}
    for mask in masks.values():
        mask[..., 0] = 0
    for average in (True, False):
        actual, expected = (
            layer(
                *map(convert, inputs),
                average_attn_weights=average,
                **{name: convert(mask) for name, mask in masks.items()},
            )
            for layer, convert in [(ours, ag.asarray), (theirs, as_torch)]
        )
        for mine, other in zip(actual, expected):
            assert_agrees(mine, other)


@pytest.mark.parametrize("reduction", ["none", "mean", "sum"])
@pytest.mark.parametrize("smoothing", [0, 0.2])
@pytest.mark.parametrize("weighted", [False, True])
def test_cross_entropy(reduction, smoothing, weighted):
    rng = np.random.default_rng(0)
    weight = rng.random(4)
    for shape, target, ignored in [
        ((4,), np.array(3), -100),
        ((3, 4), np.array([1, -100, 3]), -100),
        ((2, 4, 3), np.array([[0, 1, 2], [3, 1, 0]]), 1),
        ((3, 4), rng.random((3, 4)), -100),
    ]:
        x = rng.standard_normal(shape)
        actual, expected = (
            nn.CrossEntropyLoss(
                convert(weight) if weighted else None,
                ignore_index=ignored,
                reduction=reduction,
                label_smoothing=smoothing,
            )(convert(x), convert(target))
            for nn, convert in [(ag.nn, ag.asarray), (torch.nn, as_torch)]
        )
        assert_agrees(actual, expected, 1e-12)


@pytest.mark.parametrize(
    ("name", "options", "dtype"),
    [
        ("SGD", {"weight_decay": 0.1}, complex),
        ("SGD", {"momentum": 0.9, "dampening": 0.2, "maximize": True}, complex),
        ("SGD", {"momentum": 0.9, "dampening": 0.2, "weight_decay": 0.1}, complex),
        ("SGD", {"momentum": 0.9, "nesterov": True}, float),
        ("Adam", {"weight_decay": 0.1}, float),
        ("Adam", {"amsgrad": True, "betas": (0.5, 0.3), "maximize": True}, float),
        ("AdamW", {}, float),
        ("LBFGS", {"max_iter": 3, "max_eval": 9, "history_size": 4}, complex),
    ],
)
def test_optimisers(name, options, dtype):
    rng = np.random.default_rng(0)
    start, a = random_array(rng, 6, dtype), random_array(rng, (9, 6), dtype)

    def descend(xp, p, a):
        optimizer = getattr(xp.optim, name)([p], lr=0.05, **options)

        def closure():
            optimizer.zero_grad()
            loss = (abs(a @ p - 1) ** 3).mean()
            loss.backward()
            return loss

        for _ in range(4):
            optimizer.step(closure)
        return p

    actual = descend(ag, ag.nn.Parameter(start.copy()), ag.asarray(a))
    assert_agrees(actual, descend(torch, as_torch(start).requires_grad_(), as_torch(a)), 1e-10)


def after_another(schedules, optimizer):
    first = schedules.StepLR(optimizer, 1, 0.5)
    optimizer.step()
    first.step()
    return optimizer


@pytest.mark.parametrize(
    "make",
    [
        lambda s, o: [s.StepLR(o, 3, 0.5)],
        lambda s, o: [s.MultiStepLR(o, [2, 5, 5])],
        lambda s, o: [s.CosineAnnealingLR(o, 6, 0.01)],
        lambda s, o: [s.LambdaLR(o, lambda epoch: min(epoch / 4, 1))],
        lambda s, o: [s.ExponentialLR(o, 0.9), s.StepLR(o, 4)],
        lambda s, o: [s.CosineAnnealingLR(after_another(s, o), 12, 0.01)],
        lambda s, o: [s.LambdaLR(after_another(s, o), lambda epoch: 0.9**epoch)],
    ],
)
def test_schedules(make):
    def rates(xp):
        optimizer = xp.optim.SGD([xp.ones(1).requires_grad_()], 0.3)
        schedules = make(xp.optim.lr_scheduler, optimizer)
        for _ in range(10):
            yield optimizer.param_groups[0]["lr"]
            optimizer.step()
            for schedule in schedules:
                schedule.step()

    assert_allclose(list(rates(ag)), list(rates(torch)), 1e-12)
