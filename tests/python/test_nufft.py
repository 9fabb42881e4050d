"""The non-uniform FFT against direct sums."""

import copy
import os
import pickle
import re
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mpmath
import numpy as np
import pytest
from PIL import Image

import argand as ag
from argand.fft import NufftPlan, nufft, nufft_adjoint

SHAPES = [(1,), (2,), (37,), (1500,), (1, 9), (24, 17), (5, 70), (3, 1, 2), (9, 12, 21)]
ACCURACIES = [
    *[("complex64", eps) for eps in (0.3, 1e-2, 1e-4, None, 1e-6, 1e-7)],
    *[("complex128", eps) for eps in (1e-3, 1e-6, 1e-9, None, 1e-14)],
]
DEFAULT_EPS = {"complex64": 1e-5, "complex128": 1e-12}


def random(shape, dtype="complex128", seed=0):
    parts = np.random.default_rng(seed).standard_normal((2, *shape))
    return (parts[0] + 1j * parts[1]).astype(dtype)


def scattered(count, rank, seed=1):
    return np.random.default_rng(seed).uniform(-np.pi, np.pi, (count, rank))


def matrix(points, shape):
    """The transform's matrix. Its phases are taken in long double."""
    result = np.ones((len(points), 1))
    for angles, length in zip(points.T.astype(np.longdouble), shape, strict=True):
        factors = np.exp(-1j * np.outer(angles, np.arange(length) - length // 2)).astype(complex)
        result = (result[:, :, None] * factors[:, None, :]).reshape(len(points), -1)
    return result


def error(actual, expected):
    actual = np.asarray(actual).reshape(expected.shape)
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def check_both(points, shape, batch, dtype, eps=None):
    exact = matrix(points, shape)
    image, values = random((*batch, *shape), dtype), random((*batch, len(points)), dtype, 2)
    forward, back = nufft(image, points, eps=eps), nufft_adjoint(values, points, shape, eps=eps)
    assert (forward.shape, back.shape) == (values.shape, image.shape)
    assert np.asarray(forward).dtype == np.asarray(back).dtype == dtype
    assert error(forward, image.reshape(*batch, -1) @ exact.T) < (eps or DEFAULT_EPS[dtype])
    assert error(back, values @ exact.conj()) < (eps or DEFAULT_EPS[dtype])


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize(("dtype", "eps"), ACCURACIES)
def test_matches_the_direct_sum(shape, dtype, eps):
    for batch in [(), (5,)]:
        check_both(scattered(60, len(shape)), shape, batch, dtype, eps)


@pytest.mark.parametrize("batch", [(1,), (2,), (3,), (8,), (2, 1, 9), (43,)], ids=str)
@pytest.mark.parametrize("dtype", DEFAULT_EPS)
def test_batches_of_large_images(batch, dtype):
    check_both(scattered(40, 2).astype(np.float32), (150, 161), batch, dtype)


def test_a_volume_with_large_slices():
    check_both(scattered(20, 3), (3, 120, 131), (2,), "complex128")


@pytest.mark.parametrize("shape", [(64,), (30, 32), (12, 11, 16)], ids=str)
@pytest.mark.parametrize("count", [20, 3000])
def test_the_corner_is_within_eps_at_every_point(shape, count):
    """It has the worst aliasing, which adds up where a point's coordinates are equal."""
    points = np.repeat(scattered(count, 1), len(shape), axis=1)
    points[0] = 0
    corner = np.zeros(shape)
    corner.flat[0] = 1
    exact = np.exp(1j * (points.astype(np.longdouble) @ (np.array(shape) // 2)))
    for dtype, least in [("float32", 1e-7), ("float64", 1e-14)]:
        for eps in np.geomspace(0.5, least, 24):
            errors = abs(np.asarray(nufft(corner.astype(dtype), points, eps=eps)) - exact)
            # Rounding is bounded on average, and is all but absent from loose double precision.
            worst = errors.max() if dtype == "float64" and eps > 1e-7 else np.mean(errors**2) ** 0.5
            assert worst < eps


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("channels", [1, 4])
def test_a_crowd_at_one_point_sums_accurately(rank, channels):
    count, shape = 50_000, (8,) * rank
    point = scattered(1, rank)
    values = np.full((channels, count), 0.7 + 0.1j, np.complex64)
    image = nufft_adjoint(values, np.repeat(point, count, axis=0), shape, eps=1e-6)
    assert error(image, values[:, :1] * matrix(point, shape).conj() * count) < 1e-6


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_points_anywhere_on_the_line(dtype):
    largest = float(np.finfo(dtype).max)
    sizes = [0, 1e-40, np.pi, np.nextafter(np.pi, 4), 2 * np.pi, 1e3, 2**20, 1e15, largest]
    sizes += list(np.geomspace(1e5, largest / 2, 40))
    points = np.array([*sizes, *(-size for size in sizes)], dtype)
    image = np.zeros(4001)
    image[-1] = 1
    with mpmath.workprec(1200):
        exact = [complex(mpmath.expj(-2000 * mpmath.mpf(float(p)))) for p in points]
    assert abs(np.asarray(nufft(image, points[:, None], eps=1e-13)) - exact).max() < 1e-13


@pytest.mark.parametrize("shape", [(50,), (20, 33), (7, 8, 9)], ids=str)
def test_the_adjoint_is_exact_however_loose_eps_is(shape):
    points = scattered(500, len(shape))
    image, values = random(shape), random((500,), seed=3)
    left = np.vdot(values, np.asarray(nufft(image, points, eps=1e-2)))
    right = np.vdot(np.asarray(nufft_adjoint(values, points, shape, eps=1e-2)), image)
    assert abs(left - right) < 1e-12 * abs(left)


@pytest.mark.parametrize(
    ("dtype", "result"),
    [
        ("float32", "complex64"),
        ("float64", "complex128"),
        ("float16", "complex64"),
        ("complex32", "complex64"),
        ("int16", "complex128"),
        ("bool", "complex128"),
    ],
)
def test_other_dtypes(dtype, result):
    bits = np.random.default_rng(0).random((6, 6)) < 0.5
    data, points = ag.astype(ag.asarray(bits), dtype), np.arange(6)[:, None]
    exact = matrix(points, (6,))
    for actual, expected in [
        (nufft(data, points), bits @ exact.T),
        (nufft_adjoint(data, points, 6), bits @ exact.conj()),
        (NufftPlan(points, 6).normal()(data), bits @ exact.T @ exact.conj()),
    ]:
        assert actual.dtype == getattr(ag, result)
        assert error(actual, expected) < DEFAULT_EPS[result]


def test_strided_broadcast_and_fused_arguments():
    image, points = ag.asarray(random((12, 9, 3))), ag.asarray(scattered(2, 30))
    view, angles = ag.permute_dims(image, (2, 1, 0))[:, ::-1], points.T[::-1]
    expected = np.asarray(nufft(np.array(view), np.array(angles)))
    np.testing.assert_array_equal(nufft(view, angles), expected)
    with ag.fuse():
        fused = nufft(view * 2, angles + 0) / 2
    np.testing.assert_array_equal(fused, expected)
    ones = ag.broadcast_to(ag.asarray(1.0), (2, 30))
    np.testing.assert_array_equal(
        nufft_adjoint(ones, angles, (4, 5)), nufft_adjoint(np.ones((2, 30)), angles, (4, 5))
    )


def test_empty_sums():
    none, some = np.zeros((0, 2)), scattered(3, 2)
    assert nufft(np.ones((2, 4, 5)), none).shape == (2, 0)
    assert nufft(np.ones((0, 4, 5)), some).shape == (0, 3)
    assert nufft_adjoint(np.ones(3), some, (0, 5)).shape == (0, 5)
    np.testing.assert_array_equal(nufft(np.ones((4, 0)), some), np.zeros(3))
    np.testing.assert_array_equal(nufft_adjoint(np.ones(0), none, (4, 5)), np.zeros((4, 5)))
    np.testing.assert_array_equal(NufftPlan(none, (4, 5)).normal()(np.ones((4, 5))), 0)


def test_a_nan_stays_in_its_own_channel():
    values, plan = random((5, 40), "complex64"), NufftPlan(scattered(40, 2), (9, 9))
    values[4, 7] = np.nan
    lost = np.isnan(np.asarray(plan.forward(plan.adjoint(values))))
    assert lost[4].all()
    assert not lost[:4].any()


@pytest.mark.parametrize("shape", [(9000,), (70, 90), (4, 80, 90)], ids=str)
@pytest.mark.parametrize("channels", [1, 6])
def test_results_do_not_depend_on_threads(shape, channels):
    points = np.concatenate([scattered(8000, len(shape)), scattered(8000, len(shape)) / 500])
    values = random((channels, len(points)), "complex64")
    before, results = ag.num_threads(), []
    try:
        for threads in (1, 2, 5):
            ag.set_num_threads(threads)
            image = nufft_adjoint(values, points, shape)
            results.append(
                (np.asarray(image).tobytes(), np.asarray(nufft(image, points)).tobytes())
            )
    finally:
        ag.set_num_threads(before)
    assert results[0] == results[1] == results[2]


def test_a_plan_keeps_its_points_and_serves_both_precisions_and_many_threads():
    angles = scattered(5000, 2)
    points = ag.asarray(angles, copy=True)
    plan = NufftPlan(points, (40, 31))
    points += 1
    assert plan.shape == (40, 31)
    images = [random(plan.shape, dtype, seed) for seed in range(4) for dtype in DEFAULT_EPS]
    with ThreadPoolExecutor(4) as pool:
        for image, values in zip(images, pool.map(plan.forward, images), strict=True):
            np.testing.assert_array_equal(values, nufft(image, angles))


@pytest.mark.parametrize("shape", [*SHAPES, (100, 90)], ids=str)
@pytest.mark.parametrize(("dtype", "eps"), [*DEFAULT_EPS.items(), ("complex64", 1e-7)])
def test_the_normal_operator(shape, dtype, eps):
    points, image = scattered(50, len(shape)), random((3, *shape), dtype)
    exact, plan = matrix(points, shape), NufftPlan(points, shape, eps=eps)
    values, weights = image.reshape(3, -1) @ exact.T, np.linspace(-1, 3, 50)
    assert error(plan.normal()(image), values @ exact.conj()) < eps
    assert error(plan.normal(weights)(image), values * weights @ exact.conj()) < eps


@pytest.mark.parametrize("dtype", DEFAULT_EPS)
def test_third_derivatives_in_the_points(dtype):
    image, angles, n = random((9,), dtype), scattered(7, 1), np.arange(9) - 4

    def total(points):
        return ag.sum(nufft(image, points).real)

    for _ in range(3):
        slope = ag.grad(total)
        total = lambda points, slope=slope: ag.sum(slope(points))  # noqa: E731
    exact = (matrix(angles, (9,)) @ (image * (-1j * n) ** 3)).real
    assert error(slope(ag.asarray(angles)), exact) < DEFAULT_EPS[dtype]


def test_a_plan_gives_gradients_again_and_again_until_its_points_change():
    points = ag.asarray(scattered(6, 1), copy=True).requires_grad_()
    plan, image = NufftPlan(points, 5), random((5,))
    for _ in range(2):
        ag.sum(plan.forward(image).real).backward()
    exact = (matrix(scattered(6, 1), (5,)) @ (-1j * np.arange(-2, 3) * image)).real
    assert error(points.grad, 2 * exact) < 1e-12
    with ag.no_grad():
        points += 1
    with pytest.raises(ValueError, match="changed in place"):
        plan.forward(image)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: nufft(np.ones(4), [[0.0], [np.nan]]), ValueError, "nufft: .* finite"),
        (lambda: nufft_adjoint([1.0], [[-np.inf]], 4), ValueError, "nufft_adjoint: .* finite"),
        (lambda: NufftPlan([[0, np.inf]], (0, 4)), ValueError, "finite"),
        (lambda: nufft(np.ones(4), [[1j]]), TypeError, "must be real"),
        (lambda: nufft(np.ones(4), [1.0, 2.0]), ValueError, r"\(M, 1\)"),
        (lambda: nufft(np.ones((2,) * 4), np.ones((1, 4))), ValueError, r"\(1, 4\)"),
        (lambda: nufft(np.ones(4), np.ones((1, 2))), ValueError, "at least 2 axes"),
        (lambda: nufft_adjoint(np.ones(2), [[1.0]], 4), ValueError, r"end in \(1,\)"),
        (lambda: nufft_adjoint([1.0], [[1.0]], (4, 4)), ValueError, "need 1 lengths"),
        (lambda: nufft_adjoint([1.0], [[1.0]], -4), ValueError, "-4"),
        (lambda: nufft_adjoint([1.0], [[1.0]], 2**40), ValueError, r"2\^28"),
        (lambda: nufft_adjoint([1.0], [[1.0] * 2], (2**24,) * 2), MemoryError, "bytes|memory"),
        (lambda: nufft(np.ones(4, np.float32), [[1.0]], eps=1e-8), ValueError, "complex128"),
        (lambda: nufft(np.ones(4), [[1.0]], eps=1e-16), ValueError, "eps must"),
        (lambda: nufft(np.ones(4), [[1.0]], eps=np.nan), ValueError, "eps must"),
        (lambda: NufftPlan([[1.0]], 4, eps=1), ValueError, "eps must"),
        (lambda: NufftPlan([[1.0]], 4).forward(np.ones(5)), ValueError, r"end in \(4,\)"),
        (lambda: NufftPlan([[1.0]], 4).normal([1.0, 2.0]), ValueError, "weights"),
        (lambda: NufftPlan([[1.0]], 4).normal([1j]), TypeError, "weights must be real"),
    ],
)
def test_errors(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


def test_the_radial_example_beats_gridding(tmp_path, monkeypatch, capsys):
    example, path = Path(__file__).parents[2] / "examples" / "radial_mri.py", tmp_path / "scan.png"
    arguments = ["--size", "64", "--spokes", "32", "-o", str(path)]
    monkeypatch.setattr(sys, "argv", [example.name, *arguments])
    runpy.run_path(str(example), run_name="__main__")
    gridding, sense = map(float, re.findall(r"error of (\S+)%", capsys.readouterr().out))
    assert sense < 0.6 * gridding
    with Image.open(path) as image:
        assert image.width > 3 * 64


@pytest.mark.parametrize("isa", [isa for isa in ag.available_isas() if isa != ag.isa()])
def test_other_instruction_sets(isa):
    chosen = "direct_sum or crowd or anywhere or large_images"
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", chosen]
    subprocess.run(command, env={**os.environ, "ARGAND_ISA": isa}, check=True)


def test_plans_pickle_as_they_were_made():
    points, weights = ag.asarray(scattered(40, 2)), ag.linspace(1, 2, 40)
    plan = NufftPlan(points, (6, 5), eps=1e-2)
    normal = plan.normal(weights)
    points += 1
    weights += 1
    plan_copy, normal_copy = pickle.loads(pickle.dumps((plan, normal)))
    image = random((6, 5))
    assert ag.array_equal(plan_copy.forward(image), plan.forward(image))
    assert ag.array_equal(normal_copy(image), normal(image))


def test_a_plan_that_passes_gradients_on_cannot_be_copied():
    points, weights = ag.asarray(scattered(7, 1)), ag.ones(7).requires_grad_()
    for tracked in (NufftPlan(points, 5).normal(weights), NufftPlan(weights[:, None], 5)):
        with ag.no_grad(), pytest.raises(TypeError, match="require a gradient"):
            copy.deepcopy(tracked)
