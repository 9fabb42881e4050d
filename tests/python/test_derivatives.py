"""The first and second derivatives of every public function, and their values at hard points."""

import functools
import importlib
import inspect
import zlib

import mpmath
import numpy as np
import pytest

import argand as ag
from layouts import random_array
from op_tables import CHECKS, METHODS, NAMESPACES, NO_DERIVATIVE


def public_names():
    spaces = {f"{name}.": importlib.import_module(f"argand.{name}") for name in NAMESPACES}
    for prefix, space in {"": ag, **spaces}.items():
        for name, value in vars(space).items():
            is_ours = str(getattr(value, "__module__", "")).startswith("argand")
            is_function = callable(value) and not inspect.isclass(value)
            if is_ours and is_function and name[0] != "_" and not isinstance(value, ag.DType):
                yield prefix + name
    yield from (f"Tensor.{name}" for name in vars(ag.Tensor) if name[0] != "_")


def test_every_public_function_is_in_the_table():
    listed = {*CHECKS, *" ".join(NO_DERIVATIVE.values()).split()}
    listed |= {f"Tensor.{name}" for name in METHODS.split()}
    assert sorted(set(public_names()) - listed) == []


@pytest.mark.parametrize("name", CHECKS)
def test_first_and_second_derivatives(name):
    function = functools.reduce(getattr, name.split("."), ag)
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    for check in CHECKS[name]:
        for kinds in check.kinds.split():
            inputs = []
            for shape, kind in zip(check.shapes, kinds * len(check.shapes), strict=False):
                values = random_array(rng, shape, complex if kind == "C" else float)
                inputs.append(np.abs(values) + 0.2 if kind == "P" else values)
            ag.gradcheck(functools.partial(check.call, function), *inputs)


def slope(function, x, dtype):
    """df/dz of a holomorphic function."""
    gradient = ag.grad(lambda z: ag.real(function(z)))(ag.asarray(x, dtype))
    return gradient.item().conjugate()


@pytest.mark.parametrize(
    ("name", "x", "exact"),
    [
        ("tanh", 20 + 1j, lambda z: mpmath.sech(z) ** 2),
        ("tanh", 1e-4 + 1.5707j, lambda z: mpmath.sech(z) ** 2),
        ("tan", 1 + 20j, lambda z: mpmath.sec(z) ** 2),
        ("sigmoid", 40.0, lambda z: mpmath.sech(z / 2) ** 2 / 4),
        ("expm1", -40.0, mpmath.exp),
        ("log_cosh", 500 + 1j, mpmath.tanh),
        ("log", 1e-30 + 1e-30j, lambda z: 1 / z),
        ("log", 1e30 + 1e30j, lambda z: 1 / z),
        ("asinh", 1e30, lambda z: 1 / z),
        ("asinh", 1e30 + 1e30j, lambda z: 1 / z),
        ("acosh", -1e30 + 1e30j, lambda z: 1 / z),
        ("asin", 0.99999, lambda z: 1 / mpmath.sqrt(1 - z * z)),
        ("atan", 1e-6 + 0.99999j, lambda z: 1 / (1 + z * z)),
        *[
            ("sinc", x, lambda z: mpmath.diff(mpmath.sincpi, z))
            for x in (1e-20, 1e-3 + 1e-3j, 0.31, 0.33, 1000.25)
        ],
    ],
)
@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_slopes_keep_their_relative_accuracy(name, x, exact, precision):
    x = np.asarray(x, np.result_type(precision, x))
    with mpmath.workdps(60):
        expected = complex(exact(mpmath.mpmathify(x.item())))
    error = abs(slope(getattr(ag, name), x, x.dtype) - expected)
    assert error <= 16 * np.finfo(precision).eps * abs(expected)


@pytest.mark.parametrize(
    ("function", "x"), [(ag.sqrt, -4), (ag.asin, 2), (ag.acos, -2), (ag.acosh, -2), (ag.acosh, 0.5)]
)
@pytest.mark.parametrize("side", [1, -1])
def test_a_slope_on_a_cut_is_that_of_the_zeros_side(function, x, side):
    on_cut = slope(function, complex(x, side * 0.0), ag.complex128)
    assert on_cut == pytest.approx(slope(function, complex(x, side * 1e-12), ag.complex128))


def test_angle_of_a_tiny_value():
    gradient = ag.grad(ag.angle)(ag.asarray(1e-20 + 1e-20j, ag.complex64))
    assert gradient.item() == pytest.approx(-5e19 + 5e19j, rel=1e-6)


@pytest.mark.parametrize("zero", [0.0, 0j])
@pytest.mark.parametrize(
    "function",
    [ag.abs, ag.angle, ag.sign, ag.sinc, lambda x: x**0, lambda x: x**2.5]
    + [lambda x: ag.hypot(x.real, x.real), lambda x: ag.atan2(x.real, x.real)]
    + [lambda x: x ** ag.asarray(0.0), lambda x: 0.0 ** (x + 2)],
)
def test_the_gradient_at_zero_is_zero_and_the_next_is_finite(function, zero):
    def loss(x):
        return ag.real(function(x))

    assert ag.grad(loss)(zero).item() == 0
    assert ag.isfinite(ag.hvp(loss, (zero,), (1.0,))[0])


@pytest.mark.parametrize(
    ("function", "x", "direction", "expected"),
    [
        (ag.abs2, 0j, 1 + 3j, 2 + 6j),
        (ag.log_cosh, 0.0, 1.0, 1),
        (ag.log_cosh, 1000.0, 1.0, 0),
        (ag.tanh, -1000.0, 1.0, 0),
        (ag.sigmoid, 5000.0, 1.0, 0),
        (ag.sinc, 0.0, 1.0, -(np.pi**2) / 3),
        (lambda x: x ** ag.asarray(2.0), 0.0, 1.0, 2),
    ],
)
def test_second_derivatives_at_hard_points(function, x, direction, expected):
    assert ag.hvp(function, (x,), (direction,))[0].item() == pytest.approx(expected, rel=1e-14)


def test_ties_share_the_gradient():
    x = ag.asarray([[3.0, 1, 3], [0, 0, 0]])
    by_row = ag.grad(lambda x: ag.sum(ag.max(x, axis=1)))(x)
    np.testing.assert_allclose(by_row, [[0.5, 0, 0.5], [1 / 3] * 3])
    assert ag.grad(lambda x: ag.sum(ag.maximum(x, x)))(x).tolist() == [[1] * 3] * 2


def test_a_product_beside_zeros():
    assert ag.grad(ag.prod)(ag.asarray([2.0, 0, 3])).tolist() == [0, 6, 0]


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "complex32", "float32", "complex64"])
def test_a_gradient_has_its_tensors_dtype(dtype):
    x = ag.astype(ag.asarray([0.5, 2.0]), dtype).requires_grad_()
    ag.sum(ag.abs2(ag.square(x) * ag.asarray([1j, 0.25]))).backward()
    assert x.grad.dtype == x.dtype
    assert x.grad.tolist() == [0.5, 2]


@pytest.mark.parametrize("dtype", ["float8_e4m3fn", "float4_e2m1fn"])
def test_gradients_pass_through_small_floats_unrounded(dtype):
    def loss(x):
        codes = ag.astype(x, dtype)
        codes[1:2] = x[0]
        return ag.sum(ag.astype(codes, ag.float32) * ag.asarray([1000, 1, 2.0**-20]))

    assert ag.grad(loss)(ag.ones(3, ag.float32)).tolist() == [1001, 0, 2.0**-20]
