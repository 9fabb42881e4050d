"""Pooling, `interpolate` and `grid_sample`, against NumPy, SciPy and PyTorch."""

import itertools

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import argand as ag
from argand import nn
from argand.nn import functional as F
from convolution_oracle import normal, relative_error

DTYPES = ["float32", "float64", "complex64", "complex128"]
SHAPES = [(3, 3, 11), (1, 5, 40_000), (2, 3, 9, 14), (1, 1, 210, 190), (1, 2, 7, 6, 9)]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_pooling_against_windows(shape, dtype):
    x = normal(np.random.default_rng(0), shape, dtype)
    rank = x.ndim - 2
    windows = sliding_window_view(x, (3,) * rank, range(2, x.ndim))
    windows = windows[:, :, *[slice(None, None, 2)] * rank]
    windows = windows.reshape(*windows.shape[: x.ndim], -1)
    means = getattr(F, f"avg_pool{rank}d")(x, 3, 2)
    assert relative_error(means, windows.mean(-1)) < 4 * np.finfo(dtype).eps

    best = (np.abs(windows.astype(complex)) if x.dtype.kind == "c" else windows).argmax(-1)
    values, indices = getattr(F, f"max_pool{rank}d")(x, 3, 2, return_indices=True)
    expected = np.take_along_axis(windows, best[..., None], -1)[..., 0]
    np.testing.assert_array_equal(values, expected, strict=True)
    flat = [np.reshape(a, (*shape[:2], -1)) for a in (x, np.asarray(indices), expected)]
    np.testing.assert_array_equal(np.take_along_axis(flat[0], flat[1], -1), flat[2])


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_the_largest_modulus_over_the_whole_range(dtype):
    big, small = np.finfo(dtype).max / 4, np.finfo(dtype).smallest_subnormal
    x = np.array([[big, 2j * big, small, -2 * small, 1, np.nan, 1j, -1, 0, 0]], dtype)
    values, indices = F.max_pool1d(x, 2, return_indices=True)
    np.testing.assert_array_equal(indices, [[1, 3, 5, 6, 8]])
    np.testing.assert_array_equal(values, x[:, [1, 3, 5, 6, 8]])


def test_a_long_average_stays_accurate():
    means = F.adaptive_avg_pool1d(np.full((1, 2_000_000), 0.1, "float32"), 2)
    np.testing.assert_allclose(means, 0.1, rtol=2e-6)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("factor", [0.4, 1.7])
def test_linear_interpolation_and_its_adjoint(shape, dtype, factor):
    ndimage = pytest.importorskip("scipy.ndimage")
    rng = np.random.default_rng(0)
    x = normal(rng, shape, dtype)
    size = [int(n * factor) for n in shape[2:]]
    zoom = (1, 1, *np.divide(size, shape[2:]))
    # SciPy drops `grid_mode` for complex input.
    parts = (
        ndimage.zoom(p, zoom, order=1, mode="nearest", grid_mode=True) for p in (x.real, x.imag)
    )
    expected = next(parts) + (1j * next(parts) if x.dtype.kind == "c" else 0)
    leaf = ag.asarray(x, copy=True).requires_grad_()
    y = F.interpolate(leaf, size, mode="linear")
    limit = max(4 * np.finfo(dtype).eps, 1e-11)  # A long axis's positions are rounded.
    assert relative_error(y.detach(), expected) < limit
    y.backward(ag.asarray(expected))
    adjoint = np.vdot(np.asarray(leaf.grad).astype(complex), x)
    np.testing.assert_allclose(adjoint, np.vdot(expected.astype(complex), expected), rtol=limit)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("lengths", [(30,), (9, 13), (4, 5, 6)], ids=str)
@pytest.mark.parametrize(
    ("padding", "mode"),
    [("zeros", "grid-constant"), ("border", "nearest"), ("reflection", "mirror")],
)
def test_grid_sample_against_scipy(dtype, lengths, padding, mode):
    ndimage = pytest.importorskip("scipy.ndimage")
    rng = np.random.default_rng(0)
    x = normal(rng, (1, 5, *lengths), dtype)
    grid = rng.uniform(-1.5, 1.5, (1, *[1] * (len(lengths) - 1), 150, len(lengths)))
    grid = grid.astype(x.real.dtype)
    places = np.moveaxis((grid[0, ..., ::-1] + 1.0) / 2 * np.subtract(lengths, 1), -1, 0)
    expected = np.array([[ndimage.map_coordinates(c, places, order=1, mode=mode) for c in x[0]]])
    y = F.grid_sample(x, grid, padding_mode=padding, align_corners=True)
    assert relative_error(y, expected) < max(lengths) * 4 * np.finfo(dtype).eps


def test_grid_points_that_are_not_finite():
    x = np.array([[[np.inf, 2.0, 3.0]]])
    grid = np.array([[[np.nan], [np.inf], [-1e30], [1e300]]])
    np.testing.assert_array_equal(F.grid_sample(x, grid), [[[np.nan, 0, 0, 0]]])
    for mode, padding in itertools.product(["nearest", "bicubic"], ["border", "reflection"]):
        assert np.isnan(np.asarray(F.grid_sample(x, grid, mode, padding))[0, 0, 0])


def pooling_calls(rank):
    for kernel, stride, padding, ceil in itertools.product(
        [2, 3], [None, 2], [0, 1], [False, True]
    ):
        yield f"avg_pool{rank}d", (kernel, stride or kernel, padding, ceil, ceil), {}
        yield f"avg_pool{rank}d", (kernel, stride or kernel, padding, ceil, not ceil), {}
        yield f"max_pool{rank}d", (kernel, stride, padding, 1 + padding, ceil), {}
    if rank > 1:
        yield f"avg_pool{rank}d", (2,), {"divisor_override": 3}
    for size in (1, 4, 13, (3, None, 2)[:rank]):
        yield f"adaptive_avg_pool{rank}d", (size,), {}
        yield f"adaptive_max_pool{rank}d", (size,), {}


def interpolation_calls(rank):
    smooth = [["linear"], ["bilinear", "bicubic"], ["trilinear"]][rank - 1]
    modes = [{"mode": mode} for mode in ("nearest", "nearest-exact", "area")]
    for mode, align, antialias in itertools.product(smooth, [False, True], {False, rank == 2}):
        modes.append({"mode": mode, "align_corners": align, "antialias": antialias})
    sizes = [{"size": size} for size in (3, 23, (5, 14, 2)[:rank])]
    sizes += [{"scale_factor": factor} for factor in (2, 0.6, 1.45)]
    sizes.append({"scale_factor": 1.45, "recompute_scale_factor": True})
    for mode, size in itertools.product(modes, sizes):
        yield "interpolate", (), mode | size


def compare_with_torch(torch, name, arrays, arguments, options):
    theirs = [torch.asarray(a).requires_grad_() for a in arrays]
    ours = [ag.asarray(a, copy=True).requires_grad_() for a in arrays]
    expected = getattr(torch.nn.functional, name)(*theirs, *arguments, **options)
    y = getattr(F, name)(*ours, *arguments, **options)
    label = name, arguments, options
    limit = 100 * np.finfo(arrays[0].dtype).eps
    assert relative_error(y.detach(), expected.numpy(force=True)) < limit, label
    g = normal(np.random.default_rng(1), y.shape, arrays[0].dtype)
    expected.backward(torch.asarray(g))
    y.backward(ag.asarray(g))
    for mine, reference in zip(ours, theirs, strict=True):
        assert relative_error(mine.grad, reference.grad.numpy()) < limit, label


@pytest.mark.parametrize("calls", [pooling_calls, interpolation_calls])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_values_and_gradients_match_pytorch(calls, rank):
    torch = pytest.importorskip("torch")
    x = normal(np.random.default_rng(0), (2, 3, *(10, 7, 9)[:rank]), "float32")
    for name, arguments, options in calls(rank):
        compare_with_torch(torch, name, [x], arguments, options)


@pytest.mark.parametrize("rank", [2, 3])
def test_grid_sample_matches_pytorch(rank):
    torch = pytest.importorskip("torch")
    rng = np.random.default_rng(0)
    x = normal(rng, (2, 5, *(6, 7, 1)[:rank]), "float64")
    grid = rng.uniform(-3.5, 3.5, (2, *(9, 11, 2)[:rank], rank))
    modes = ["bilinear", "nearest", "bicubic"][: 5 - rank]
    for arguments in itertools.product(modes, ["zeros", "border", "reflection"], [False, True]):
        compare_with_torch(torch, "grid_sample", [x, grid], arguments, {})


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(
    "layer",
    [
        nn.AvgPool2d(3, 2, 1, count_include_pad=False),
        nn.MaxPool2d(2, 1),
        nn.AdaptiveAvgPool2d((3, None)),
        nn.AdaptiveMaxPool2d(2),
        nn.Upsample(scale_factor=1.5, mode="bicubic"),
        nn.Upsample((2, 7)),
    ],
    ids=repr,
)
def test_derivatives(layer, dtype):
    assert ag.gradcheck(layer, ag.asarray(normal(np.random.default_rng(0), (1, 2, 4, 5), dtype)))


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
def test_grid_derivatives(mode, padding):
    rng = np.random.default_rng(0)
    x, grid = normal(rng, (1, 2, 3, 4), "complex128"), rng.uniform(-1.4, 1.4, (1, 2, 3, 2))
    operands = ag.asarray(x), ag.asarray(grid)
    assert ag.gradcheck(lambda *a: F.grid_sample(*a, mode, padding), *operands, order=3)


def test_layouts_dtypes_and_empty_batches():
    x = ag.asarray(np.arange(24, dtype="uint8").reshape(1, 1, 4, 6))
    assert F.max_pool2d(x, 2).dtype == F.interpolate(x, 3).dtype == ag.uint8
    np.testing.assert_array_equal(F.avg_pool2d(x[0].mT[:, ::-1], (6, 2)), [[[5.5, 17.5]]])
    assert F.avg_pool2d(ag.astype(x, "bfloat16"), 2).dtype == ag.bfloat16
    for layer in (nn.AvgPool2d(2), nn.MaxPool2d(2), nn.Upsample((2, 3))):
        empty = ag.ones((0, 3, 4, 6)).requires_grad_()
        y = layer(empty)
        ag.sum(y).backward()
        assert (y.shape, empty.grad.shape) == ((0, 3, 2, 3), empty.shape)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: F.avg_pool2d(x, 0), "kernel_size must be from 1"),
        (lambda x: F.avg_pool2d(x, 2, padding=2), "more than half"),
        (lambda x: F.avg_pool2d(x, 2, divisor_override=0), "must not be 0"),
        (lambda x: F.max_pool2d(x, 6), "spans 6 samples"),
        (lambda x: F.max_pool2d(x, 2, padding=1, dilation=6), "misses the input"),
        (lambda x: F.max_pool1d(x, 2), "must have 3 axes"),
        (lambda x: F.adaptive_avg_pool2d(x[:, :, :0], 2), "is empty"),
        (lambda x: F.interpolate(x), "either size or scale_factor"),
        (lambda x: F.interpolate(x, scale_factor=np.nan), "turns 5 samples into nan"),
        (lambda x: F.interpolate(x, 3, align_corners=True), "only for the linear and cubic"),
        (lambda x: F.interpolate(x, 3, mode="sinc"), "'sinc' is not one of"),
        (lambda x: F.grid_sample(x, ag.ones((2, 3, 3, 3))), "needs a grid of shape"),
        (lambda x: F.grid_sample(x, ag.ones((2, 3, 3, 2)), "area"), "nearest, linear or cubic"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call(ag.ones((2, 4, 5, 5)))


def test_an_absurd_size_is_refused_before_any_work():
    with pytest.raises(MemoryError):
        F.interpolate(ag.ones((1, 1, 2, 2)), 2**28)


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact", "bilinear", "bicubic"])
@pytest.mark.parametrize("width", [13, 30])
def test_a_factor_too_small_to_change_a_length(mode, width):
    torch = pytest.importorskip("torch")
    x = np.random.default_rng(0).standard_normal((1, 1, 13, width))
    expected = torch.nn.functional.interpolate(torch.tensor(x), None, 1.05, mode)
    np.testing.assert_allclose(F.interpolate(x, None, 1.05, mode), expected.numpy(), 0, 1e-12)


@pytest.mark.parametrize("options", [(2,), (3, 2), (4, 1, 0, 2), (3, 3, 0, 1, True)])
def test_max_pooling_gives_the_same_values_without_indices(options):
    x = np.random.default_rng(0).standard_normal((2, 3, 20))
    x[0, 1, 7] = np.nan
    values, _ = F.max_pool1d(x, *options, return_indices=True)
    np.testing.assert_array_equal(F.max_pool1d(x, *options), values)
