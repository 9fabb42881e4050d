"""Layers, activations, losses and optimiser steps, against PyTorch.

Where PyTorch refuses complex input, it runs what its users write instead.
"""

import math

import numpy as np

from cases.chains import abs2
from harness import Group

functions = Group("Layers and losses", mean=1, worst=1, peers=("torch",))
steps = Group("Optimiser steps", mean=2, worst=1, peers=("torch",))

PASSES = ["forward", "both"]
DTYPES = ["float32", "complex64"]


def timed(lib, function, inputs, passes):
    """The function's value or, for both passes, the gradients of its inputs."""
    if passes == "forward":
        return lib.call(function, *inputs)
    result = function(*inputs)
    cotangent = lib.random(tuple(result.shape), str(result.dtype).rpartition(".")[2])
    leaves = [x.requires_grad_() for x in inputs]

    def run():
        for leaf in leaves:
            leaf.grad = None
        function(*leaves).backward(cotangent)
        return [leaf.grad for leaf in leaves]

    return run


def needs_composing(lib, dtype):
    return lib.name == "torch" and dtype == "complex64"


def standardized(xp, z, centers=True):
    z = z - z.mean(-1, keepdim=True) if centers else z
    return z * xp.rsqrt(abs2(xp, z).mean(-1, keepdim=True) + 1e-5)


@functions.case(
    name=["relu", "leaky_relu", "elu", "gelu", "silu", "softplus"],
    size=[1000, 500_000],
    passes=PASSES,
)
def activation(lib, name, size, passes):
    return timed(lib, getattr(lib.xp.nn.functional, name), [lib.random(size, "float32")], passes)


@functions.case(name=["modrelu", "cardioid"], shape=[(500, 300)], passes=PASSES)
def complex_activation(lib, name, shape, passes):
    xp = lib.xp
    composed = {
        "modrelu": lambda z, bias: xp.sgn(z) * xp.relu(z.abs() + bias),
        "cardioid": lambda z: z * (0.5 + 0.5 * xp.sgn(z).real),
    }
    inputs = [lib.random(shape)] + [lib.random(shape[1], "float32")] * (name == "modrelu")
    return timed(lib, getattr(xp.nn.functional, name, composed[name]), inputs, passes)


@functions.case(shape=[(32, 10), (20000, 10), (500, 1000), (8, 21, 4000)], passes=PASSES)
def softmax(lib, shape, passes):
    inputs = [lib.random(shape, "float32")]
    return timed(lib, lambda x: lib.xp.nn.functional.softmax(x, 1), inputs, passes)


@functions.case(shape=[(32, 10), (20000, 10), (500, 1000)], passes=PASSES)
def cross_entropy(lib, shape, passes):
    labels = lib.asarray(np.random.default_rng(0).integers(0, shape[1], shape[0]))
    inputs = [lib.random(shape, "float32")]
    return timed(lib, lambda x: lib.xp.nn.functional.cross_entropy(x, labels), inputs, passes)


@functions.case(size=[1000, 500_000], passes=PASSES)
def mse_loss(lib, size, passes):
    x, target = lib.random(size, "float32"), lib.random(size, "float32")
    return timed(lib, lambda x: lib.xp.nn.functional.mse_loss(x, target), [x], passes)


@functions.case(shape=[(16, 64), (10000, 48), (700, 768)], dtype=DTYPES, passes=PASSES)
def layer_norm(lib, shape, dtype, passes):
    def function(x, weight, bias):
        if needs_composing(lib, dtype):
            return standardized(lib.xp, x) * weight + bias
        return lib.xp.nn.functional.layer_norm(x, shape[1:], weight, bias)

    inputs = [lib.random(s, dtype) for s in (shape, shape[1], shape[1])]
    return timed(lib, function, inputs, passes)


@functions.case(shape=[(4, 8, 6, 6), (16, 32, 30, 30)], passes=PASSES)
def group_norm(lib, shape, passes):
    inputs = [lib.random(s, "float32") for s in (shape, shape[1], shape[1])]
    norm = lib.xp.nn.functional.group_norm
    return timed(lib, lambda x, weight, bias: norm(x, 4, weight, bias), inputs, passes)


def whitened(xp, z, weight, bias):
    axes, column = (0, *range(2, z.ndim)), (-1,) + (1,) * (z.ndim - 2)
    z = z - z.mean(axes, keepdim=True)
    x, y = z.real, z.imag
    xx, yy, xy = (product.mean(axes, keepdim=True) for product in (x * x, y * y, x * y))
    xx, yy = xx + 1e-5, yy + 1e-5
    root = xp.sqrt(xx * yy - xy * xy)
    scale = weight.reshape(column) / (root * xp.sqrt(xx + yy + 2 * root))
    white = xp.complex((yy + root) * x - xy * y, (xx + root) * y - xy * x)
    return white * scale + bias.reshape(column)


@functions.case(shape=[(32, 64), (1000, 300), (16, 32, 30, 30)], dtype=DTYPES, passes=PASSES)
def batch_norm(lib, shape, dtype, passes):
    def function(x, weight, bias):
        if needs_composing(lib, dtype):
            return whitened(lib.xp, x, weight, bias)
        return lib.xp.nn.functional.batch_norm(x, None, None, weight, bias, training=True)

    inputs = [lib.random(s, dtype) for s in (shape, shape[1], shape[1])]
    return timed(lib, function, inputs, passes)


@functions.case(
    shape=[(2, 2, 16, 16), (8, 4, 100, 32), (1, 4, 600, 64)], dtype=DTYPES, passes=PASSES
)
def attention(lib, shape, dtype, passes):
    xp = lib.xp

    def function(*qkv):
        attend = xp.nn.functional.scaled_dot_product_attention
        if not needs_composing(lib, dtype):
            return attend(*qkv)
        parts = (xp.view_as_real(x).flatten(-2) for x in qkv)
        output = attend(*parts, scale=1 / math.sqrt(shape[-1]))
        return xp.view_as_complex(output.unflatten(-1, (-1, 2)))

    return timed(lib, function, [lib.random(shape, dtype) for _ in range(3)], passes)


@functions.case(shape=[(2, 4, 1500, 64)], causal=[False, True])
def long_attention(lib, shape, causal):
    attend = lib.xp.nn.functional.scaled_dot_product_attention
    inputs = [lib.random(shape, "float32") for _ in range(3)]
    return lib.call(lambda *qkv: attend(*qkv, is_causal=causal), *inputs)


@functions.case(size=[1000, 500_000], compare=lambda y: np.array(np.mean(y == 0) < 0.5, float))
def dropout(lib, size):
    return lib.call(lib.xp.nn.functional.dropout, lib.random(size, "float32"), 0.25)


@functions.case(count=[30, 5000], passes=PASSES)
def embedding(lib, count, passes):
    indices = lib.asarray(np.random.default_rng(0).integers(0, 2000, count))
    inputs = [lib.random((2000, 96), "float32")]
    return timed(lib, lambda w: lib.xp.nn.functional.embedding(indices, w), inputs, passes)


@steps.case(name=["SGD", "AdamW"], size=[1000, 200_000], dtype=DTYPES)
def optimizer(lib, name, size, dtype):
    """Six parameters. The gradients are real, where PyTorch's complex Adam agrees with Argand's."""
    parameters = [lib.random(size, dtype).requires_grad_() for _ in range(6)]
    for parameter in parameters:
        parameter.grad = lib.asarray(lib.to_numpy(lib.random(size, "float32")).astype(dtype))
    options = {"momentum": 0.9} if name == "SGD" else {"weight_decay": 1e-4}
    if lib.name == "torch" and dtype == "float32":
        options["fused"] = True
    step = getattr(lib.xp.optim, name)(parameters, **options).step

    def run():
        step()
        return parameters[0].detach()

    return run
