"""Convolutions, forward and backward, and pooling and resampling."""

import importlib

import numpy as np

from harness import Group

complex_layers = Group("Complex convolution", mean=2, worst=2, peers=("torch",))
real_layers = Group("Real convolution", mean=1, worst=1, peers=("torch",))
resampling = Group("Pooling and resampling", mean=1, worst=1, peers=("torch",))

# The input's shape, the output's channels, the kernel's size, the stride and the groups.
LAYERS = {
    "1d-2ch-k9": ((16, 2, 8192), 2, 9, 1, 1),
    "1d-32ch-k5": ((16, 32, 1024), 32, 5, 1, 1),
    "1d-128ch-k3": ((8, 128, 512), 128, 3, 1, 1),
    "2d-2ch-k3": ((8, 2, 128, 128), 2, 3, 1, 1),
    "2d-8ch-k3": ((8, 8, 64, 64), 8, 3, 1, 1),
    "2d-16ch-k7": ((4, 16, 64, 64), 16, 7, 1, 1),
    "2d-32ch-k3": ((8, 32, 48, 48), 32, 3, 1, 1),
    "2d-128ch-k3": ((4, 128, 28, 28), 128, 3, 1, 1),
    "2d-64ch-k1": ((8, 64, 32, 32), 64, 1, 1, 1),
    "2d-32ch-stride2": ((8, 32, 48, 48), 64, 3, 2, 1),
    "2d-depthwise": ((8, 32, 56, 56), 32, 3, 1, 32),
    "3d-16ch-k3": ((2, 16, 16, 24, 24), 16, 3, 1, 1),
}


def functional(lib):
    return importlib.import_module(f"{lib.name}.nn.functional")


def forward_or_both(lib, function, operands, passes):
    """What to time: the output alone, or with the gradients of all operands."""
    if passes == "forward":
        return lib.call(function, *operands)
    output = function(*operands)
    cotangent = lib.random(tuple(output.shape), str(output.dtype).rpartition(".")[2])

    def run():
        leaves = [x.detach().requires_grad_() for x in operands]
        function(*leaves).backward(cotangent)
        return [leaf.grad for leaf in leaves]

    return run


def convolution(lib, layer, passes, dtype):
    shape, outputs, taps, stride, groups = LAYERS[layer]
    rank = len(shape) - 2
    conv = getattr(functional(lib), f"conv{rank}d")
    shapes = shape, (outputs, shape[1] // groups, *[taps] * rank), outputs
    operands = [lib.random(each, dtype) for each in shapes]
    return forward_or_both(lib, lambda *a: conv(*a, stride, taps // 2, 1, groups), operands, passes)


@complex_layers.case(layer=LAYERS, passes=["forward", "both"])
def complex_conv(lib, layer, passes):
    return convolution(lib, layer, passes, "complex64")


@real_layers.case(layer=LAYERS, passes=["forward", "both"])
def real_conv(lib, layer, passes):
    return convolution(lib, layer, passes, "float32")


def by_parts(lib, function):
    """PyTorch takes no complex input here, so its users make two real calls."""

    def call(x, *others):
        if lib.name == "argand" or not x.is_complex():
            return function(x, *others)
        return lib.xp.complex(function(x.real, *others), function(x.imag, *others))

    return call


RESAMPLINGS = {
    "average": lambda nn, x: nn.avg_pool2d(x, 2),
    "adaptive": lambda nn, x: nn.adaptive_avg_pool2d(x, 7),
    "nearest": lambda nn, x: nn.interpolate(x, scale_factor=2),
    "bilinear": lambda nn, x: nn.interpolate(x, (90, 100), mode="bilinear"),
}
BOTH_WAYS = {"dtype": ["float32", "complex64"], "passes": ["forward", "both"]}


@resampling.case(kind=RESAMPLINGS, **BOTH_WAYS)
def resample(lib, kind, dtype, passes):
    nn = functional(lib)
    function = by_parts(lib, lambda x: RESAMPLINGS[kind](nn, x))
    return forward_or_both(lib, function, [lib.random((8, 16, 64, 64), dtype)], passes)


@resampling.case(**BOTH_WAYS)
def max_pool(lib, dtype, passes):
    nn = functional(lib)

    def pool(x):
        if lib.name == "argand" or not x.is_complex():
            return nn.max_pool2d(x, 2)
        _, indices = nn.max_pool2d(x.real**2 + x.imag**2, 2, return_indices=True)
        return x.flatten(2).gather(2, indices.flatten(2)).view_as(indices)

    return forward_or_both(lib, pool, [lib.random((8, 16, 64, 64), dtype)], passes)


@resampling.case(channels=[1, 16], **BOTH_WAYS, tolerance=1e-2)
def grid_sample(lib, channels, dtype, passes):
    """The tolerance is for the grid's gradient, which jumps where a point crosses a sample."""
    sample = functional(lib).grid_sample
    rows, columns = np.meshgrid(*[np.linspace(-1, 1, 128, dtype="float32")] * 2, indexing="ij")
    turned = np.stack([0.9 * columns + 0.3 * rows, 0.9 * rows - 0.3 * columns], -1)
    operands = [lib.random((4, channels, 128, 128), dtype), lib.asarray(np.stack([turned] * 4))]
    function = by_parts(lib, lambda x, grid: sample(x, grid, align_corners=False))
    return forward_or_both(lib, function, operands, passes)
