"""Casts between dtypes. ml_dtypes gives NumPy the narrow ones."""

import ml_dtypes  # noqa: F401
import numpy as np

from harness import Group

beside_ml_dtypes = Group("Small-float casts beside ml_dtypes", mean=10, worst=10, peers=("numpy",))
beside_pytorch = Group("Small-float casts beside PyTorch", mean=2, worst=2, peers=("torch",))
others = Group("Other casts", mean=1, worst=0.9, peers=("torch", "numpy"))

SIZES = [100_000, 10_000_000]
FLOAT8 = ["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e8m0fnu"]


def converter(lib, name):
    if lib.name == "torch":
        return lambda x: x.to(getattr(lib.xp, name))
    dtype = np.dtype(name) if lib.xp is np else getattr(lib.xp, name)
    return lambda x: x.astype(dtype)


def timed_cast(lib, source, target, size):
    in_every_range = np.random.default_rng(0).uniform(0.25, 6, size).astype(np.float32)
    return lib.call(converter(lib, target), converter(lib, source)(lib.asarray(in_every_range)))


def both_ways(names):
    return [cast for name in names for cast in (f"float32>{name}", f"{name}>float32")]


def as_complex(result):
    return np.asarray(result).astype(np.complex64)


@beside_ml_dtypes.case(
    cast=both_ways([*FLOAT8, "float6_e2m3fn", "float4_e2m1fn"]), size=SIZES, compare=as_complex
)
def small(lib, cast, size):
    return timed_cast(lib, *cast.split(">"), size)


@beside_pytorch.case(cast=both_ways(FLOAT8), size=SIZES, compare=as_complex)
def float8(lib, cast, size):
    return timed_cast(lib, *cast.split(">"), size)


@others.case(
    cast=both_ways(["bfloat16", "float16", "float64", "int32", "uint8"]),
    size=SIZES,
    compare=as_complex,
)
def other(lib, cast, size):
    return timed_cast(lib, *cast.split(">"), size)
