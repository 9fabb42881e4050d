"""The transforms' values and accuracy, against SciPy in long double."""

import os
from concurrent.futures import ThreadPoolExecutor

import mpmath
import numpy as np
import pytest
import scipy.fft

import argand as ag
from layouts import assert_same_bits, random_array, scrambled

FAMILIES = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
REAL_INPUT = ("rfft", "ihfft")
REAL_OUTPUT = ("irfft", "hfft")
PRECISIONS = ["float32", "float64"]


def input_for(rng, family, samples, precision, last_axis=-1):
    """Random input to a transform whose whole signal has the shape `samples`."""
    shape = list(samples)
    if family in REAL_OUTPUT:
        shape[last_axis] = shape[last_axis] // 2 + 1
    dtype = precision if family in REAL_INPUT else np.result_type(precision, 1j)
    return random_array(rng, shape, dtype)


def reference(family, x, s, axes, norm=None, centered=False):
    """SciPy's result, in the precision of `x`."""
    if centered:
        shifted = axes[:-1] if family in REAL_OUTPUT else axes
        x = np.roll(x, [-(x.shape[axis] // 2) for axis in shifted], shifted) if shifted else x
    y = getattr(scipy.fft, family + "n")(x, s, axes, norm)
    if centered:
        shifted = axes[:-1] if family in REAL_INPUT else axes
        y = np.fft.fftshift(y, shifted) if shifted else y
    return y


def error(actual, exact):
    """The relative L2 error, in epsilons."""
    difference = np.linalg.norm((actual - exact).ravel()) / np.linalg.norm(exact.ravel())
    return float(difference / np.finfo(actual.dtype).eps)


def check(family, x, tensor, s, axes, **options):
    """Returns our error and SciPy's."""
    exact = reference(family, x.astype(np.result_type(x, np.longdouble)), s, axes, **options)
    theirs = reference(family, x, s, axes, **options)
    ours = np.asarray(getattr(ag.fft, family + "n")(tensor, s, axes, **options))
    case = (family, x.shape, tensor.strides, s, axes, options)
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), case
    assert error(ours, exact) < 4, case
    np.testing.assert_array_equal(np.asarray(tensor), x, err_msg="the input changed")
    return error(ours, exact), error(theirs, exact)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("family", FAMILIES)
def test_every_short_length_in_rows_and_in_columns(family, precision):
    rng = np.random.default_rng(1)
    errors = []
    for n in [*range(1, 140), 180, 230, 256, 257, 262, 289, 368, 400, 509, 512, 640, 900]:
        axis = int(rng.integers(2))
        x = input_for(rng, family, (19, n) if axis else (n, 19), precision, axis)
        errors.append(check(family, x, ag.asarray(x), [n], [axis], centered=rng.random() < 0.5))
    ours, theirs = np.mean(errors, axis=0)
    assert ours < 1.1 * theirs


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("family", FAMILIES)
def test_single_lines(family, precision):
    rng = np.random.default_rng(2)
    errors = []
    smooth = [64, 100, 256, 368, 736, 1000, 1024, 1250, 2187, 4096, 6006, 20250, 1 << 17]
    rough = [251, 1009, 2018, 4099, 131 * 137, 16 * 1009]
    for n in smooth + rough:
        for centered in (False, True) if n < 10_000 else (rng.random() < 0.5,):
            x = input_for(rng, family, (n,), precision)
            tensor = scrambled(rng, x) if rng.random() < 0.5 else ag.asarray(x)
            errors.append(check(family, x, tensor, [n], [0], centered=centered))
    ours, theirs = np.mean(errors, axis=0)
    assert ours < 1.1 * theirs


@pytest.mark.parametrize("family", FAMILIES)
def test_random_axes_strides_lengths_and_norms(family):
    rng = np.random.default_rng(3)
    for _ in range(60):
        ndim = int(rng.integers(1, 5))
        shape = rng.integers(1, [2000, 200, 40, 15][ndim - 1], ndim).tolist()
        axes = rng.permutation(ndim)[: rng.integers(1, ndim + 1)].tolist()
        x = input_for(rng, family, shape, str(rng.choice(PRECISIONS)), axes[-1])
        resize = rng.random() < 0.4
        s = [int(rng.integers(1, 2 * shape[axis] + 1)) if resize else shape[axis] for axis in axes]
        norm = str(rng.choice(["backward", "ortho", "forward"]))
        check(family, x, scrambled(rng, x), s, axes, norm=norm, centered=rng.random() < 0.5)


@pytest.mark.parametrize("family", ["fft", "rfft", "irfft"])
@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((3, 230, 180), [1, 2]),
        ((70, 24, 20), [1, 2]),
        ((2, 3, 96, 100), [2, 3]),
        ((9, 100, 96), [0, 1, 2]),
        ((9, 100, 96), [2, 1, 0]),
        ((3, 20_000), [1]),
        ((5, 48_000), [1]),
        ((6000, 3), [0]),
    ],
)
def test_stacks_that_are_shared_among_threads(family, shape, axes):
    x = input_for(np.random.default_rng(4), family, shape, "float32", axes[-1])
    s = [shape[axis] for axis in axes]
    check(family, x, ag.asarray(x), s, axes, centered=True)
    results, threads = [], ag.num_threads()
    try:
        for count in (1, 2, 5):
            ag.set_num_threads(count)
            results.append(getattr(ag.fft, family + "n")(x, s, axes))
    finally:
        ag.set_num_threads(threads)
    assert_same_bits(results[1], results[0])
    assert_same_bits(results[2], results[0])


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("n", [5, 48, 101, 230, 1024])
@pytest.mark.parametrize("family", ["fft", "rfft", "irfft"])
def test_a_line_gives_the_same_bits_at_any_position(family, n, axis):
    line = input_for(np.random.default_rng(5), family, (n,), "float32")
    lines = np.tile(line, (37, 1))
    lines[20] = np.nan
    x = np.ascontiguousarray(np.moveaxis(lines, 1, axis))
    y = np.moveaxis(np.asarray(getattr(ag.fft, family)(x, n, axis)), axis, 1)
    assert np.isfinite(y[0]).all()
    assert_same_bits(np.delete(y, 20, 0), np.tile(y[0], (36, 1)))


@pytest.mark.parametrize("n", [360, 4096, 100_000])
def test_an_impulse_gives_accurate_roots_of_unity(n):
    x = np.zeros(n, complex)
    x[1] = 1
    y = np.asarray(ag.fft.fft(x))
    with mpmath.workprec(100):
        for k in np.random.default_rng(6).integers(n, size=40).tolist():
            assert abs(mpmath.mpc(y[k]) - mpmath.expjpi(mpmath.mpf(-2 * k) / n)) < 3 * 2.0**-52


@pytest.mark.parametrize("shape", [(40, 50), (3, 1024), (40_000,), (4099,)])
def test_real_input_to_a_complex_transform_which_then_runs_in_place(shape):
    x = random_array(np.random.default_rng(10), shape, "float32")
    check("fft", x, ag.asarray(x), None, list(range(x.ndim)))


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("family", ["fft", "rfft", "irfft"])
@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((9, 60), [1]),
        ((60, 9), [0]),
        ((9, 211), [1]),
        ((48, 50), [0, 1]),
        ((4096,), [0]),
        ((4099,), [0]),
        ((100_000,), [0]),
    ],
)
def test_a_normalised_transform_of_huge_values_does_not_overflow(family, shape, axes, precision):
    x = input_for(np.random.default_rng(11), family, shape, precision, axes[-1])
    x = 1 + x / (4 * abs(x).max())
    huge = 2.0 ** (np.finfo(precision).maxexp - 3)
    transform = getattr(ag.fft, family + "n")
    options = ([shape[axis] for axis in axes], axes, "backward" if family == "irfft" else "forward")
    expected = np.asarray(transform(x, *options)) * huge
    assert np.isfinite(expected).all()
    np.testing.assert_array_equal(np.asarray(transform(x * huge, *options)), expected)


def test_broadcast_input():
    x = np.broadcast_to(
        random_array(np.random.default_rng(7), (1, 24, 1), "complex64"), (9, 24, 20)
    )
    for axes in ([0], [1], [2], [0, 1, 2]):
        check("fft", x, ag.asarray(x), None, axes)


@pytest.mark.parametrize("n", [16, 17, 4096, 4097])
def test_a_real_result_ignores_the_imaginary_parts_that_symmetry_forbids(n):
    x = input_for(np.random.default_rng(8), "irfft", (n,), "float64")
    changed = x.copy()
    changed.imag[[0, -1] if n % 2 == 0 else 0] = np.inf
    assert_same_bits(ag.fft.irfft(changed, n), ag.fft.irfft(x, n))


def test_many_plans_from_many_threads():
    """More lengths than the plan cache holds."""

    def round_trip(n):
        x = np.arange(n) + 1j
        np.testing.assert_allclose(np.asarray(ag.fft.ifft(ag.fft.fft(x))), x, atol=1e-9)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(round_trip, [*range(1, 300), *range(1, 50)]))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_transform():
    x = random_array(np.random.default_rng(9), (4, 128, 126), "complex64")
    expected = np.asarray(ag.fft.fft2(x))
    if (child := os.fork()) == 0:
        try:
            os._exit(0 if np.array_equal(np.asarray(ag.fft.fft2(x)), expected) else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
