"""A transform computes the product that it reads. The result must not show it."""

import numpy as np
import pytest

import argand as ag
from layouts import assert_same_bits, random_array


def one_image(stack):
    return stack[0] if stack.ndim > 1 else stack


SHAPES = [
    ((8192,), (0,)),
    ((3, 4000), (1,)),
    ((203, 67), (1,)),
    ((4, 128, 90), (1, 2)),
    ((3, 130, 320), (1, 2)),
    ((150, 17, 19), (1, 2)),
    ((2, 6, 32, 46), (1, 2, 3)),
    ((160, 96), (0,)),
]
PRODUCTS = {
    "broadcast": lambda z, w: z * one_image(w),
    "broadcast first": lambda z, w: one_image(w) * z,
    "conjugate": ag.multiply_conj,
    "real first": lambda z, w: ag.asarray(w.real, copy=True) * z,
    "conjugate of a real": lambda z, w: ag.multiply_conj(ag.asarray(w.real, copy=True), z),
    "strided real": lambda z, w: z * w.real,
    "reversed": lambda z, w: z[::-1] * w,
    "over a spent input": lambda z, w: w * ag.fft.fft(z),
    "square": lambda z, w: (u := ag.fft.fft(z)) * u,
}


def assert_fusion_does_not_show(product, z, w, axes):
    def job():
        return ag.fft.ifftn(product(z, w), axes=axes, centered=True)

    assert_same_bits(ag.fuse(job)(), job())


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize(("shape", "axes"), SHAPES)
def test_each_kind_of_product(shape, axes, dtype):
    rng = np.random.default_rng(0)
    z, w = (ag.asarray(random_array(rng, shape, dtype), copy=True) for _ in range(2))
    for product in PRODUCTS.values():
        assert_fusion_does_not_show(product, z, w, axes)


@pytest.mark.parametrize("product", [ag.multiply, ag.multiply_conj])
@pytest.mark.parametrize("shape", [(8192,), (64, 90)])
def test_a_product_that_overflows_only_on_its_way(shape, product):
    z, w = ag.zeros(shape, dtype="complex64"), ag.ones(shape, dtype="complex64")
    corner = (0,) * len(shape)
    z[corner] = 0.75e19 + 1.9e19j
    w[corner] = 0.75e19 + (1.9e19j if product is ag.multiply else -1.9e19j)
    spectrum = ag.fuse(lambda: ag.fft.fft(product(z, w)))()
    np.testing.assert_allclose(spectrum[corner].item(), (0.75e19 + 1.9e19j) ** 2, rtol=1e-6)
    assert_same_bits(spectrum, ag.fft.fft(product(z, w)))


def test_a_product_that_is_also_wanted_is_stored():
    z = ag.asarray(random_array(np.random.default_rng(0), (64, 128), "complex64"), copy=True)

    def job():
        kept, reused = z * z, ag.fft.ifft(z) * z
        return kept, ag.fft.fft(kept), ag.fft.fft(reused) + reused

    for pair in zip(ag.fuse(job)(), job(), strict=True):
        assert_same_bits(*pair)
