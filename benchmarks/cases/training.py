"""Whole training steps: the forward pass, the backward pass and Adam."""

import importlib
import math

from cases.chains import abs2
from harness import Group

steps = Group("Training steps", mean=2, worst=2, peers=("torch", "jax"))

RATE = 1e-4


class Layers:
    """Each library's own layers, or what its users write where it has none."""

    def __init__(self, lib):
        self.lib, self.xp = lib, lib.xp
        self.nn = importlib.import_module(
            "jax.nn" if lib.name == "jax" else f"{lib.name}.nn.functional"
        )

    def parameters(self, shape, dtype="complex64"):
        """A weight and its bias."""
        scale = (2 * math.prod(shape[1:])) ** -0.5
        return [scale * self.lib.random(each, dtype) for each in (shape, shape[0])]

    def linear(self, x, weight, bias):
        return x @ weight.T + bias if self.lib.name == "jax" else self.nn.linear(x, weight, bias)

    def conv(self, x, weight, bias):
        if self.lib.name != "jax":
            return self.nn.conv2d(x, weight, bias, padding=weight.shape[-1] // 2)
        from jax import lax

        return lax.conv(x, weight, (1, 1), "SAME") + bias[:, None, None]

    def crelu(self, z):
        if self.lib.name == "argand":
            return self.nn.crelu(z)
        join = (
            self.xp.complex
            if self.lib.name == "torch"
            else importlib.import_module("jax.lax").complex
        )
        return join(self.nn.relu(z.real), self.nn.relu(z.imag))

    def gelu(self, x):
        return self.nn.gelu(x, approximate=False) if self.lib.name == "jax" else self.nn.gelu(x)

    def pool(self, z):
        if self.lib.name == "argand":
            return self.nn.avg_pool2d(z, 2)
        if self.lib.name == "torch":
            return self.xp.complex(self.nn.avg_pool2d(z.real, 2), self.nn.avg_pool2d(z.imag, 2))
        return z.reshape(*z.shape[:2], z.shape[2] // 2, 2, -1, 2).mean((3, 5))

    def spectral(self, x, weight):
        if self.lib.name == "argand":
            return self.nn.spectral_conv2d(x, weight)
        xp = self.xp
        half, width = weight.shape[2] // 2, weight.shape[3]
        spectrum = xp.fft.rfft2(x)[..., :width]
        kept = xp.concatenate([spectrum[:, :, :half], spectrum[:, :, -half:]], axis=2)
        mixed = xp.einsum("bixy,ioxy->boxy", kept, weight)
        gap = xp.zeros((*mixed.shape[:2], x.shape[2] - 2 * half, width), dtype=mixed.dtype)
        padded = xp.concatenate([mixed[:, :, :half], gap, mixed[:, :, half:]], axis=2)
        return xp.fft.irfft2(padded, s=x.shape[2:])

    def squared_error(self, prediction, target):
        if self.lib.name == "argand":
            return self.nn.mse_loss(prediction, target)
        error = prediction - target
        return self.xp.mean(abs2(self.xp, error) if "complex" in str(error.dtype) else error**2)


def jax_step(loss, parameters, data):
    import jax

    def step(count, values, means, squares, *data):
        value, gradients = jax.value_and_grad(loss)(values, *data)
        count += 1
        means = [0.9 * m + 0.1 * g.conj() for m, g in zip(means, gradients, strict=True)]
        squares = [
            0.999 * s + 0.001 * (g * g.conj()).real for s, g in zip(squares, gradients, strict=True)
        ]
        values = [
            p - RATE / (1 - 0.9**count) * m / (jax.numpy.sqrt(s / (1 - 0.999**count)) + 1e-8)
            for p, m, s in zip(values, means, squares, strict=True)
        ]
        return value, [count, values, means, squares]

    compiled = jax.jit(step, donate_argnums=(1, 2, 3))
    state = [
        jax.numpy.float32(0),
        parameters,
        [0 * p for p in parameters],
        [0 * p.real for p in parameters],
    ]

    def run():
        value, state[:] = jax.block_until_ready(compiled(*state, *data))
        return value

    return run


def training(lib, loss, parameters, *data):
    """What to time. It returns the first loss, since the libraries take unequally many steps."""
    if lib.name == "jax":
        step = jax_step(loss, parameters, data)
    else:
        optimizer = lib.xp.optim.Adam([p.requires_grad_() for p in parameters], RATE)
        forward = lib.fused(loss, parameters, *data)

        def step():
            optimizer.zero_grad()
            value = forward()
            value.backward()
            optimizer.step()
            return value.detach()

    first = step()
    return lambda: (step(), first)[1]


@steps.case(batch=[24], width=[10, 28])
def cnn(lib, batch, width):
    """Three complex convolutions with pooling, and a linear layer."""
    layers = Layers(lib)

    def loss(p, z, target):
        for i in (0, 2, 4):
            z = layers.pool(layers.crelu(layers.conv(z, *p[i : i + 2])))
        return layers.squared_error(layers.linear(lib.xp.reshape(z, (batch, -1)), *p[6:]), target)

    shapes = (
        (width, 2, 3, 3),
        (2 * width, width, 3, 3),
        (2 * width, 2 * width, 3, 3),
        (10, 32 * width),
    )
    parameters = [p for shape in shapes for p in layers.parameters(shape)]
    return training(lib, loss, parameters, lib.random((batch, 2, 32, 32)), lib.random((batch, 10)))


@steps.case(batch=[192], width=[80, 224])
def mlp(lib, batch, width):
    layers = Layers(lib)

    def loss(p, z, target):
        for i in (0, 2, 4):
            z = layers.crelu(layers.linear(z, *p[i : i + 2]))
        return layers.squared_error(layers.linear(z, *p[6:]), target)

    shapes = (width, 32), (width, width), (width, width), (8, width)
    parameters = [p for shape in shapes for p in layers.parameters(shape)]
    return training(lib, loss, parameters, lib.random((batch, 32)), lib.random((batch, 8)))


@steps.case(shape=[(6, 72, 72)], width=[24], modes=[12])
def fourier_operator(lib, shape, width, modes):
    """Four Fourier layers on a real field, between pointwise ones."""
    layers = Layers(lib)

    def loss(p, x, target):
        x = layers.conv(x, *p[:2])
        for i in range(2, 14, 3):
            x = layers.gelu(layers.spectral(x, p[i]) + layers.conv(x, *p[i + 1 : i + 3]))
        return layers.squared_error(layers.conv(x, *p[14:]), target)

    parameters = layers.parameters((width, 3, 1, 1), "float32")
    for _ in range(4):
        parameters.append(lib.random((width, width, 2 * modes, modes)) / width)
        parameters += layers.parameters((width, width, 1, 1), "float32")
    parameters += layers.parameters((1, width, 1, 1), "float32")
    x, target = (lib.random((shape[0], channels, *shape[1:]), "float32") for channels in (3, 1))
    return training(lib, loss, parameters, x, target)
