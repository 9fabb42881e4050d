"""Single transcendental functions, complex and real."""

import numpy as np

from harness import Group

complex_functions = Group("Complex transcendental functions", mean=10, worst=3)
real_functions = Group("Real transcendental functions", mean=1.5, worst=1)

SIZES = [10_000, 300_000, 10_000_000]
FUNCTIONS = "exp expm1 log log1p sqrt sin tanh asin atanh".split()


@complex_functions.case(function=FUNCTIONS, size=SIZES, dtype=["complex64", "complex128"])
def of_complex(lib, function, size, dtype):
    return lib.call(getattr(lib.xp, function), lib.random(size, dtype))


@complex_functions.case(size=SIZES, dtype=["complex64", "complex128"])
def complex_power(lib, size, dtype):
    return lib.call(lib.xp.pow, lib.random(size, dtype), lib.random(size, dtype))


@real_functions.case(function=[*FUNCTIONS, "atan"], size=SIZES[:2], dtype=["float32", "float64"])
def of_real(lib, function, size, dtype):
    within_every_domain = np.random.default_rng(0).uniform(0.01, 0.99, size).astype(dtype)
    return lib.call(getattr(lib.xp, function), lib.asarray(within_every_domain))
