"""Each function of `nn.functional`, with its definition in NumPy."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.special

import argand as ag

F = ag.nn.functional


@dataclass(frozen=True)
class Case:
    function: Callable
    oracle: Callable
    shapes: tuple
    kinds: str = "C R"  # One run for each word, with a letter for each input: Complex or Real.


def each_part(function):
    return lambda x: (
        function(x.real) + 1j * function(x.imag) if x.dtype.kind == "c" else function(x)
    )


def standardized(x, axes, eps=1e-5, centers=True):
    x = x - centers * x.mean(axes, keepdims=True)
    return x / np.sqrt(np.mean(abs(x) ** 2, axes, keepdims=True) + eps)


def group_norm(x, groups, weight, bias):
    y = standardized(x.reshape(len(x), groups, -1), -1).reshape(x.shape)
    return (y.T * weight[:, None] + bias[:, None]).T


def as_points(z):
    """For each channel, a 2 x n matrix of the parts."""
    rows = np.moveaxis(z, 1, 0).reshape(z.shape[1], -1)
    return np.stack([rows.real, rows.imag], axis=1)


def whitened(z, weight, bias, mean=None, covariance=None, eps=1e-5):
    points = as_points(z)
    points = points - (points.mean(-1, keepdims=True) if mean is None else as_points(mean[None]))
    if covariance is None:
        covariance = points @ points.mT / points.shape[-1]
    values, vectors = np.linalg.eigh(covariance + eps * np.eye(2))
    points = vectors / np.sqrt(values)[:, None] @ vectors.mT @ points
    if weight.ndim == 3:
        points = weight @ points
    rows = (points[:, 0] + 1j * points[:, 1]) * (weight[:, None] if weight.ndim == 1 else 1)
    return np.moveaxis((rows + bias[:, None]).reshape(np.moveaxis(z, 1, 0).shape), 0, 1)


def batch_norm(x, weight, bias):
    if x.dtype.kind == "c":
        return whitened(x, weight, bias)
    return (standardized(x, (0, *range(2, x.ndim))).T * weight[:, None] + bias[:, None]).T


def log_softmax(x, axis):
    return x - np.log(np.exp(x).sum(axis, keepdims=True))


def attention(q, k, v, mask=0.0):
    scores = (q @ k.conj().mT).real / np.sqrt(q.shape[-1])
    return scipy.special.softmax(scores + mask, -1) @ v


def cross_entropy(x, shares):
    return -(log_softmax(abs(x) if x.dtype.kind == "c" else x, 1) * shares).sum(1).mean()


def modrelu(z, bias):
    return np.maximum(abs(z) + bias, 0) * z / abs(z)


def activation(function, oracle):
    return Case(function, each_part(oracle), [(3, 7)])


def tanh_gelu(x):
    return x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2


def training_batch_norm(x, weight, bias):
    return F.batch_norm(x, None, None, weight, bias, training=True)


LABELS = np.array([4, 0, 2])
ROWS = np.array([[2, 0], [2, 3]])
ALLOWED = np.arange(20).reshape(4, 5) % 3 > 0
QKV = [(2, 4, 3), (2, 5, 3), (2, 5, 6)]
MEAN = np.array([1, -2j, 0.5 + 0.5j])
COVARIANCE = np.array([[[2, 1], [1, 1]], [[1, 0], [0, 3]], [[4, -1], [-1, 0.5]]])
MIXED = "C R CR RC"

CASES = {
    "linear": Case(F.linear, lambda x, w, b: x @ w.T + b, [(2, 3, 5), (4, 5), (4,)], MIXED),
    "linear of a vector": Case(F.linear, lambda x, w: w @ x, [(5,), (4, 5)]),
    "embedding": Case(lambda w: F.embedding(ag.asarray(ROWS), w), lambda w: w[ROWS], [(4, 3)]),
    "relu": activation(F.relu, lambda x: np.maximum(x, 0)),
    "crelu": activation(F.crelu, lambda x: np.maximum(x, 0)),
    "leaky_relu": activation(lambda x: F.leaky_relu(x, 0.2), lambda x: np.maximum(x, 0.2 * x)),
    "elu": activation(lambda x: F.elu(x, 2), lambda x: np.where(x > 0, x, 2 * np.expm1(x))),
    "gelu": activation(F.gelu, lambda x: x * scipy.special.ndtr(x)),
    "gelu by tanh": activation(lambda x: F.gelu(x, "tanh"), tanh_gelu),
    "silu": activation(F.silu, lambda x: x * scipy.special.expit(x)),
    "softplus": activation(lambda x: F.softplus(x, 2), lambda x: np.log1p(np.exp(2 * x)) / 2),
    "zrelu": Case(F.zrelu, lambda z: z * (z.real >= 0) * (z.imag >= 0), [(3, 7)]),
    "cardioid": Case(F.cardioid, lambda z: z * (1 + np.cos(np.angle(z))) / 2, [(3, 7)]),
    "modrelu": Case(F.modrelu, modrelu, [(3, 37), (37,)], "CR R"),
    "modrelu with one bias": Case(lambda z: F.modrelu(z, -0.7), lambda z: modrelu(z, -0.7), [(9,)]),
    "modrelu with a scattered bias": Case(F.modrelu, modrelu, [(2, 3, 4), (2, 1, 4)], "CR"),
    "modrelu of channels": Case(
        lambda z, b: F.modrelu(z, b, 1),
        lambda z, b: modrelu(z, b[:, None]),
        [(2, 3, 19), (3,)],
        "CR R",
    ),
    "softmax": Case(F.softmax, lambda x: np.exp(log_softmax(x, -1)), [(3, 37)]),
    "softmax down": Case(lambda x: F.softmax(x, 0), lambda x: np.exp(log_softmax(x, 0)), [(3, 7)]),
    "log_softmax": Case(F.log_softmax, lambda x: log_softmax(x, -1), [(3, 37)]),
    "log_softmax down": Case(lambda x: F.log_softmax(x, 0), lambda x: log_softmax(x, 0), [(3, 7)]),
    "layer_norm": Case(
        lambda x, w, b: F.layer_norm(x, (3, 7), w, b),
        lambda x, w, b: standardized(x, (1, 2)) * w + b,
        [(19, 3, 7), (3, 7), (3, 7)],
        MIXED,
    ),
    "layer_norm with only a bias": Case(
        lambda x, b: F.layer_norm(x, 7, None, b),
        lambda x, b: standardized(x, 1) + b,
        [(3, 7), (7,)],
    ),
    "rms_norm": Case(
        lambda x, w: F.rms_norm(x, 21, w, 0.1),
        lambda x, w: standardized(x, 1, 0.1, centers=False) * w,
        [(3, 21), (21,)],
        MIXED,
    ),
    **{
        f"group_norm {shape}": Case(
            lambda x, w, b: F.group_norm(x, 2, w, b),
            lambda x, w, b: group_norm(x, 2, w, b),
            [shape, (6,), (6,)],
            MIXED,
        )
        for shape in [(2, 6, 5, 2), (3, 6)]
    },
    "batch_norm": Case(training_batch_norm, batch_norm, [(4, 3, 5, 2), (3,), (3,)], MIXED),
    "batch_norm of rows": Case(training_batch_norm, batch_norm, [(9, 3), (3,), (3,)]),
    "batch_norm with matrices": Case(
        training_batch_norm, whitened, [(4, 3, 5), (3, 2, 2), (3,)], "CRC"
    ),
    "batch_norm by running statistics": Case(
        lambda x, w, b: F.batch_norm(x, ag.asarray(MEAN), ag.asarray(COVARIANCE), w, b),
        lambda x, w, b: whitened(x, w, b, MEAN, COVARIANCE),
        [(4, 3, 5), (3, 2, 2), (3,)],
        "CRC R",
    ),
    "attention": Case(F.scaled_dot_product_attention, attention, QKV, MIXED),
    "attention with a mask": Case(
        lambda *qkv: F.scaled_dot_product_attention(*qkv, ag.asarray(ALLOWED)),
        lambda *qkv: attention(*qkv, np.where(ALLOWED, 0, -np.inf)),
        QKV,
    ),
    "attention with a bias": Case(
        F.scaled_dot_product_attention, attention, [*QKV, (4, 5)], "CCCR R"
    ),
    "causal attention": Case(
        lambda *qkv: F.scaled_dot_product_attention(*qkv, is_causal=True),
        lambda *qkv: attention(*qkv, np.where(np.tri(4, 5), 0, -np.inf)),
        QKV,
    ),
    "mse_loss": Case(F.mse_loss, lambda x, y: np.mean(abs(x - y) ** 2), [(3, 7), (3, 7)], MIXED),
    "l1_loss": Case(
        lambda x, y: F.l1_loss(x, y, reduction="sum"), lambda x, y: abs(x - y).sum(), [(3, 7), (7,)]
    ),
    "cross_entropy": Case(
        lambda x: F.cross_entropy(x, ag.asarray(LABELS)),
        lambda x: cross_entropy(x, np.eye(5)[LABELS]),
        [(3, 5)],
    ),
    "cross_entropy of shares": Case(F.cross_entropy, cross_entropy, [(3, 5, 2), (3, 5, 2)], "CR R"),
    "nll_loss": Case(
        lambda x: F.nll_loss(x, ag.asarray(LABELS), reduction="none"),
        lambda x: -x[range(3), LABELS],
        [(3, 5)],
        "R",
    ),
}
