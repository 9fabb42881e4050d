"""Plain, transposed and spectral convolutions, against NumPy and PyTorch."""

import numpy as np
import pytest

import argand as ag
from argand import nn
from argand.nn import functional as F
from convolution_oracle import convolve, normal, relative_error

DTYPES = ["float32", "float64", "complex64", "complex128"]


def function(stem, rank):
    return getattr(F, f"{stem}{rank}d")


def tolerance(dtype):
    return 8 * np.finfo(dtype).eps


def results(x, w, b, g, options):
    """The output, and the gradients of all three operands."""
    leaves = [ag.asarray(a, copy=True).requires_grad_() for a in (x, w, b)]
    y = function("conv", w.ndim - 2)(*leaves, *options)
    y.backward(ag.asarray(g))
    return [np.asarray(a) for a in (y.detach(), *(leaf.grad for leaf in leaves))]


def check(rng, dtype, shape, outputs, taps, stride, padding, dilation, groups):
    options = stride, padding, dilation, groups
    x = normal(rng, shape, dtype)
    w = normal(rng, (outputs, shape[1] // groups, *taps), dtype)
    b = normal(rng, outputs, dtype)
    y = convolve(x, w, *options) + b.reshape(-1, *[1] * len(taps))
    g = normal(rng, y.shape, dtype)
    dx, dw = convolve(x, w, *options, cotangent=g)
    actual = results(x, w, b, g, options)
    for name, got, expected in zip("yxw", actual, (y, dx, dw), strict=False):
        assert got.dtype == dtype
        assert relative_error(got, expected) < tolerance(dtype), (name, shape, w.shape, options)

    # The transposed convolution is the input's gradient, but for a conjugate and a bias.
    spanned = (np.array(y.shape[2:]) - 1) * stride + np.multiply(dilation, np.subtract(taps, 1)) + 1
    extra = (shape[2:] + 2 * np.array(padding) - spanned).tolist()
    b = normal(rng, shape[1], dtype)
    transposed = function("conv_transpose", len(taps))
    got = transposed(g, w.conj(), b, stride, padding, extra, groups, dilation)
    assert relative_error(got, dx + b.reshape(-1, *[1] * len(taps))) < tolerance(dtype)


def random_case(rng, rank, channels, longest):
    def draw(low, high):
        return rng.integers(low, high + 1, rank).tolist()

    taps, padding = draw(1, [9, 5, 3][rank - 1]), draw(0, 3)
    stride, dilation = (draw(1, 3) if rng.random() < 0.4 else [1] * rank for _ in range(2))
    shortest = np.multiply(dilation, np.subtract(taps, 1)) + 1 - 2 * np.array(padding)
    lengths = np.maximum(shortest, draw(1, longest)).tolist()
    groups = int(rng.choice([1, 1, 2, 3]))
    inputs, outputs = (groups * rng.integers(*channels, 2)).tolist()
    shape = (int(rng.integers(1, 4)), inputs, *lengths)
    return shape, outputs, taps, stride, padding, dilation, groups


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(("rank", "longest"), [(1, 1500), (2, 50), (3, 12)])
def test_random_geometries(dtype, rank, longest):
    rng = np.random.default_rng(rank)
    for _ in range(20):
        check(rng, dtype, *random_case(rng, rank, (1, 8), longest))


TILED = [
    ((2, 16, 900), 24, [9], [1], [4], [1], 1),
    ((3, 13, 700), 15, [70], [1], [11], [1], 1),
    ((2, 16, 1100), 16, [16], [4], [6], [1], 1),
    ((2, 32, 600), 32, [5], [1], [8], [4], 1),
    ((3, 32, 29, 35), 30, [3, 3], [1, 1], [1, 1], [1, 1], 1),
    ((2, 28, 33, 31), 32, [5, 4], [1, 1], [0, 2], [1, 1], 2),
    ((3, 16, 41, 44), 16, [6, 7], [2, 2], [2, 3], [1, 1], 1),
    ((3, 16, 37, 40), 16, [3, 5], [1, 1], [2, 3], [2, 3], 1),
    ((3, 16, 40, 40), 16, [5, 1], [1, 1], [2, 0], [1, 1], 1),
    ((9, 16, 60, 3), 16, [7, 3], [1, 1], [3, 1], [1, 1], 1),
    ((2, 16, 11, 14, 13), 16, [3, 3, 3], [1, 1, 1], [1, 1, 1], [1, 1, 1], 1),
]


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("case", TILED, ids=str)
def test_geometries_that_suit_tiles(dtype, case):
    check(np.random.default_rng(0), dtype, *case)


@pytest.mark.parametrize(
    "case",
    [
        ((2, 3, 3000), 4, [3], [1], [1200], [1200], 1),
        ((1, 2, 9, 1300), 2, [3, 3], [1, 1], [1, 1], [1, 1], 1),
        ((70, 5, 3, 3), 9, [3, 3], [1, 1], [1, 1], [1, 1], 1),
        ((2, 12, 40, 40), 12, [3, 3], [1, 1], [1, 1], [1, 1], 12),
        ((2, 9, 5, 30, 21), 7, [1, 1, 1], [1, 1, 1], [0, 0, 0], [1, 1, 1], 1),
        ((2, 3, 32, 32), 5, [8, 8], [8, 8], [0, 0], [1, 1], 1),
        ((1, 2, 1, 2), 3, [1, 2], [7, 5], [4, 9], [1, 1], 1),
    ],
    ids=str,
)
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_unusual_geometries(dtype, case):
    check(np.random.default_rng(0), dtype, *case)


def many_channels(taps=3):
    rng = np.random.default_rng(1)
    shapes = (4, 32, 32, 32), (32, 32, taps, taps), 32, (4, 32, 32, 32)
    return [normal(rng, shape, "complex64") for shape in shapes]


def through_real_sums(x, w, **options):
    """The direct sum, which is how real input is always convolved."""
    rows = np.concatenate([w.real, -w.imag], 1), np.concatenate([w.imag, w.real], 1)
    planes = np.concatenate([x.real, x.imag], 1)
    re, im = (np.asarray(F.conv2d(planes, row, **options)) for row in rows)
    return re + 1j * im


@pytest.mark.parametrize("taps", [3, 5, 7])
def test_tiles_round_less_than_the_direct_sum(taps):
    x, w, _, _ = many_channels(taps)
    exact = convolve(x, w, [1, 1], [1, 1], [1, 1], 1)
    tiled = np.asarray(F.conv2d(x, w, padding=1))
    direct = through_real_sums(x, w, padding=1)
    assert relative_error(tiled, exact) < 0.7 * relative_error(direct, exact)
    assert np.abs(tiled - exact).max() < np.abs(direct - exact).max()


@pytest.mark.parametrize("spike", [1e2, 1e6, 1e30, np.inf, np.nan])
def test_a_spike_spoils_only_the_outputs_that_read_it(spike):
    x, w, _, _ = many_channels()
    exact = convolve(x, w, [1, 1], [1, 1], [1, 1], 1)
    x[2, :, 13, 20] = spike
    y = np.array(F.conv2d(x, w, padding=1))
    y[2, :, 12:15, 19:22] = exact[2, :, 12:15, 19:22]
    assert np.abs(y - exact).max() < 2e-6 * np.abs(exact).max()


@pytest.mark.parametrize("transposed", [False, True])
def test_a_spike_in_a_small_channel_with_large_weights(transposed):
    x, w, _, _ = many_channels()
    exact = convolve(x, w, [1, 1], [1, 1], [1, 1], 1)
    x[2, 5, 13, 20] = 1e6
    x[:, 5] *= 2.0**-27
    w[:, 5] *= 2.0**27
    if transposed:
        y = np.array(F.conv_transpose2d(x, np.flip(w, (2, 3)).swapaxes(0, 1), padding=1))
    else:
        y = np.array(F.conv2d(x, w, padding=1))
    y[2, :, 12:15, 19:22] = exact[2, :, 12:15, 19:22]
    assert np.abs(y - exact).max() < 2e-6 * np.abs(exact).max()


def test_a_spike_in_the_only_channel_that_an_output_reads():
    x, w, _, _ = many_channels()
    w[3, 1:] = 0
    exact = convolve(x, w, [1, 1], [1, 1], [1, 1], 1)[:, 3]
    x[2, 0, 13, 20] = 1e6
    x[:, 1:] *= 1e6
    y = np.array(F.conv2d(x, w, padding=1))[:, 3]
    y[2, 12:15, 19:22] = exact[2, 12:15, 19:22]
    assert np.abs(y - exact).max() < 2e-6 * np.abs(exact).max()


def test_a_spike_that_the_loss_ignores_stays_out_of_the_gradient():
    x, w, b, g = many_channels()
    g[2, :, 12:15, 19:22] = 0
    x[:, 5] *= 2.0**-27
    plain = results(x, w, b, g, (1, 1))[2]
    x[2, 5, 13, 20] *= 1e6
    assert relative_error(results(x, w, b, g, (1, 1))[2][:, 5], plain[:, 5]) < 2e-6


def test_a_spike_among_values_whose_squares_underflow():
    x, w, _, _ = many_channels()
    x[2, :, 13, 20] = 1e6
    plain, tiny = (np.asarray(F.conv2d(x * scale, w)) / scale for scale in (1.0, 2.0**-110))
    np.testing.assert_allclose(tiny, plain, 1e-5, 1e-4)


def test_a_large_cotangent_spoils_only_the_taps_that_meet_it():
    x, w, _, _ = many_channels()
    y, pullback = ag.vjp(lambda w: F.conv2d(x, w, padding=1), ag.asarray(w))
    cotangent = ag.ones_like(y)
    (plain,) = pullback(cotangent)
    cotangent[..., 0, 0] = 1e8  # Where the first row of taps reads the padding.
    assert relative_error(pullback(cotangent)[0][:, :, 0], np.asarray(plain)[:, :, 0]) < 1e-5


def test_a_masked_region_gives_exact_zeros():
    x, w, _, _ = many_channels()
    x[:, :, 5:11] = 0
    assert not np.asarray(F.conv2d(x, w, padding=1))[:, :, 6:10].any()


@pytest.mark.parametrize("real", [False, True])
def test_results_do_not_depend_on_the_thread_count(real):
    operands = [np.ascontiguousarray(a.real) if real else a for a in many_channels()]
    before = ag.num_threads()
    try:
        runs = []
        for threads in (1, 2, 7):
            ag.set_num_threads(threads)
            runs.append(results(*operands, (1, 1)))
    finally:
        ag.set_num_threads(before)
    for run in runs[1:]:
        for a, b in zip(run, runs[0], strict=True):
            np.testing.assert_array_equal(a, b)


@pytest.mark.parametrize("kinds", ["rrr", "ccc", "rcr", "crr", "rrc"])
@pytest.mark.parametrize("stem", ["conv", "conv_transpose"])
def test_derivatives(stem, kinds):
    rng = np.random.default_rng(0)
    shapes = (1, 2, 3, 4), (2, 1, 2, 2), 2
    dtypes = [{"r": "float64", "c": "complex128"}[kind] for kind in kinds]
    operands = [ag.asarray(normal(rng, *pair)) for pair in zip(shapes, dtypes, strict=True)]
    options = {"stride": (1, 2), "padding": (1, 0), "dilation": (2, 1), "groups": 2}
    assert ag.gradcheck(lambda *a: function(stem, 2)(*a, **options), *operands, order=3)


@pytest.mark.parametrize(
    ("mode", "numpy_mode"),
    [("zeros", "constant"), ("reflect", "reflect"), ("replicate", "edge"), ("circular", "wrap")],
)
def test_same_padding_in_each_mode(mode, numpy_mode):
    rng = np.random.default_rng(0)
    x, w = normal(rng, (2, 3, 7, 8), "complex128"), normal(rng, (4, 3, 3, 4), "float64")
    padded = np.pad(x, [(0, 0), (0, 0), (2, 2), (1, 2)], numpy_mode)
    expected = convolve(padded, w, [1, 1], [0, 0], [2, 1], 1)
    y = F.conv2d(x, w, padding="same", dilation=(2, 1), padding_mode=mode)
    assert relative_error(y, expected) < 1e-15


def test_layouts_dtypes_and_empty_operands():
    rng = np.random.default_rng(0)
    x, w = normal(rng, (2, 3, 20), "float32"), normal(rng, (4, 3, 3), "float32")
    reversed_view = ag.asarray(x[..., ::-1].copy())[..., ::-1]
    expected = np.asarray(F.conv1d(x, w, padding="valid"))
    np.testing.assert_array_equal(F.conv1d(reversed_view, w), expected)
    np.testing.assert_array_equal(F.conv1d(x[0], w), expected[0])

    x, w = x.astype("float16"), w.astype("float16")
    widened = np.asarray(F.conv1d(x.astype("float32"), w.astype("float32")))
    np.testing.assert_array_equal(F.conv1d(x, w), widened.astype("float16"), strict=True)

    weight = ag.ones((4, 3, 3)).requires_grad_()
    y = F.conv1d(ag.ones((0, 3, 20)), weight)
    ag.sum(y).backward()
    assert y.shape == (0, 4, 18)
    assert not np.asarray(weight.grad).any()
    no_inputs = F.conv1d(ag.ones((1, 0, 4)), ag.ones((2, 0, 3)), [1.0, 2.0])
    np.testing.assert_array_equal(no_inputs, [[[1, 1], [2, 2]]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x, w: F.conv2d(x[0, 0], w), "must have 4 axes, or 3"),
        (lambda x, w: F.conv2d(x, w[0]), "the weight must have 4 axes"),
        (lambda x, w: F.conv2d(x[:, :3], w), "takes 4 channels"),
        (lambda x, w: F.conv2d(x, w, groups=4), "does not divide"),
        (lambda x, w: F.conv2d(x, w, groups=0), "does not divide"),
        (lambda x, w: F.conv2d(x, w, ag.ones(5)), r"bias must have shape \(6,\)"),
        (lambda x, w: F.conv2d(x, w, stride=0), "stride must be from 1"),
        (lambda x, w: F.conv2d(x, w, stride=(1, 1, 1)), "one for each of 2 axes"),
        (lambda x, w: F.conv2d(x, w, padding=2**62), "padding must be from 0"),
        (lambda x, w: F.conv2d(x, w, padding="full"), "'full' is not one of"),
        (lambda x, w: F.conv2d(x, w, padding="same", stride=2), "needs a stride of 1"),
        (lambda x, w: F.conv2d(x, w, dilation=3), "spans 7 samples"),
        (lambda x, w: F.conv_transpose2d(x, w[:4], output_padding=1), "must be under the stride"),
        (lambda x, w: F.conv_transpose2d(x, w[:4], padding=4), "leaves none"),
        (lambda x, w: F.spectral_conv2d(x[..., :3], w[:4]), "room for 1 to 2 modes"),
        (lambda x, w: F.spectral_conv2d(x, w), "the first for the 4 channels"),
    ],
)
def test_errors(call, message):
    with pytest.raises(ValueError, match=message):
        call(ag.ones((2, 4, 5, 5)), ag.ones((6, 4, 3, 3)))


def spectral(x, w):
    axes = tuple(range(2, x.ndim))
    real = not np.iscomplexobj(x)
    spectrum = np.fft.rfftn(x, axes=axes) if real else np.fft.fftn(x, axes=axes)
    modes = [np.rint(np.fft.fftfreq(m) * m).astype(int) for m in w.shape[2:]]
    if real:
        modes[-1] = np.arange(w.shape[-1])
    kept = (..., *np.ix_(*modes))
    mixed = np.zeros((len(x), w.shape[1], *spectrum.shape[2:]), complex)
    mixed[kept] = np.einsum("bi...,io...->bo...", spectrum[kept], w)
    return np.fft.irfftn(mixed, x.shape[2:], axes) if real else np.fft.ifftn(mixed, axes=axes)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("lengths", "modes"),
    [
        ((16,), (9,)),
        ((1025,), (7,)),
        ((9, 15), (9, 8)),
        ((20, 24), (6, 5)),
        ((50, 80), (37, 41)),
        ((6, 7, 8), (4, 3, 1)),
    ],
)
def test_spectral_convolution(dtype, lengths, modes):
    rng = np.random.default_rng(0)
    x = normal(rng, (2, 3, *lengths), dtype)
    w = normal(rng, (3, 4, *modes), np.result_type(dtype, 1j))
    y = np.asarray(function("spectral_conv", len(modes))(x, w))
    assert y.dtype == dtype
    assert relative_error(y, spectral(x.astype(np.result_type(x, "f8")), w)) < tolerance(dtype)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize(("lengths", "modes"), [((64, 64), (4, 4)), ((80, 600), (40, 4))])
def test_spectral_convolution_near_overflow(dtype, lengths, modes):
    rng = np.random.default_rng(0)
    x = (normal(rng, (1, 2, *lengths), dtype) + 4) * 1e37
    w = normal(rng, (2, 2, *modes), "complex64") / 2
    y = np.asarray(F.spectral_conv2d(x, w)).astype(np.result_type(x, "f8"))
    assert relative_error(y, spectral(x.astype(y.dtype), w)) < tolerance(dtype)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_spectral_derivatives(dtype):
    rng = np.random.default_rng(0)
    x, w = normal(rng, (1, 2, 3, 4), dtype), normal(rng, (2, 1, 2, 3), "complex128")
    assert ag.gradcheck(F.spectral_conv2d, ag.asarray(x), ag.asarray(w))


def test_modules():
    layer = nn.SpectralConv2d(3, 5, (4, 3), dtype="float64")
    assert (layer.weight.shape, layer.weight.dtype) == ((3, 5, 4, 3), ag.complex128)
    assert layer(ag.ones((3, 8, 8))).shape == (5, 8, 8)
    up = nn.ConvTranspose1d(2, 4, 3, stride=2, padding=1)
    assert up(ag.ones((1, 2, 5)), output_size=[1, 4, 10]).shape == (1, 4, 10)
    with pytest.raises(ValueError, match="from 9 to 10"):
        up(ag.ones((1, 2, 5)), output_size=[11])
    with pytest.raises(ValueError, match="do not divide"):
        nn.Conv1d(3, 4, 3, groups=2)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Conv1d", (4, 6, 3, 2, 2, 2, 2, True, "circular")),
        ("Conv2d", (4, 4, (3, 5), 1, "same", 1, 4, False, "reflect")),
        ("Conv3d", (4, 3, 2, (1, 2, 1), 1)),
        ("ConvTranspose1d", (4, 6, 4, 3, 1, 2, 2)),
        ("ConvTranspose2d", (4, 2, 3, (2, 1), 1, 1, 1, True, 2)),
        ("ConvTranspose3d", (4, 5, 2, 2)),
    ],
)
def test_pytorch_weights_give_the_same_outputs_and_gradients(name, arguments, dtype):
    torch = pytest.importorskip("torch")
    theirs = getattr(torch.nn, name)(*arguments, dtype=getattr(torch, dtype))
    ours = getattr(nn, name)(*arguments, dtype=dtype)
    ours.load_state_dict({key: value.numpy() for key, value in theirs.state_dict().items()})
    x = normal(np.random.default_rng(0), (2, 4, *(7, 6, 5)[: int(name[-2])]), dtype)
    expected, y = theirs(torch.asarray(x)), ours(ag.asarray(x))
    assert relative_error(y.detach(), expected.numpy(force=True)) < 1e-14
    expected.abs().sum().backward()
    ag.sum(ag.abs(y)).backward()
    for mine, reference in zip(ours.parameters(), theirs.parameters(), strict=True):
        assert relative_error(mine.grad, reference.grad.numpy(force=True)) < 1e-13
