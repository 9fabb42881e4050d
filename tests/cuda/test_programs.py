"""Generated kernels against the CPU's. Many ops are fused, so that there are few to compile."""

import os
import re
from pathlib import Path

import numpy as np
import pytest

import argand as ag
from layouts import assert_same_bits, random_array
from test_accuracy import complex_families, real_families

RUNS = os.environ.get("MOCK_CUDA") != "compile"
# A GPU's libm rounds otherwise in the careful formulas, and the baseline CPU has no FMA.
IS_EXACT = "MOCK_CUDA" in os.environ and ag.isa() != "baseline"

TABLE = (Path(__file__).resolve().parents[2] / "include/argand/elementwise_table.hpp").read_text()
UNARY, BINARY = (re.findall(r"X\((\w+), +(\w+),", part) for part in TABLE.split("BINARY_OPS"))
INTEGERS = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
INEXACT = ["float32", "float64", "complex64", "complex128"]
NARROW = [dtype for dtype in ag.dtypes if dtype.name not in ["bool", *INTEGERS, *INEXACT]]
WITHOUT_NAN = [dtype for dtype in NARROW if dtype.bits < 8]
SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0, 0.5, 2.0]


def to_numpy(tensor):
    tensor = tensor.detach().to_device("cpu")
    if tensor.dtype in NARROW:
        tensor = ag.astype(tensor, "complex64" if tensor.is_complex() else "float32")
    return np.asarray(tensor)


def on_both(function, *arrays):
    """Pairs of the function's results on the GPU and on the CPU, by name."""
    outcomes = []
    for device in ("cuda", "cpu"):
        tensors = [ag.asarray(array, copy=True).to_device(device) for array in arrays]
        with ag.fuse():
            outcomes.append(function(*tensors))
    for name, actual in outcomes[0].items():
        expected = outcomes[1][name]
        assert (actual.device, actual.dtype) == ("cuda", expected.dtype), name
        if RUNS:
            yield name, to_numpy(actual), to_numpy(expected)


def assert_agree(function, *arrays, exact=True, signed=...):
    """`signed` says where the signs of zeros must agree too."""
    for name, actual, expected in on_both(function, *arrays):
        try:
            if exact or actual.dtype.kind not in "fc":
                np.testing.assert_array_equal(actual, expected, strict=True)
                assert_same_bits(actual[signed], expected[signed])
            else:
                info = np.finfo(actual.dtype)
                np.testing.assert_allclose(actual, expected, 16 * info.eps, 16 * info.tiny)
        except AssertionError as error:
            error.add_note(f"in {name}")
            raise


def hard_values(dtype, seed):
    """The accuracy tests' families, and every pair of special values with seeds 0 and 1."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return random_array(rng, 301, dtype)
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        special = np.array([0, 1, 2, info.max, info.min, info.bits], dtype)
        special = np.append(special, ~special[:2])
        ordinary = [rng.integers(info.min, info.max, 150, dtype), random_array(rng, 151, dtype)]
    elif dtype.kind == "f":
        special, ordinary = np.array(SPECIAL, dtype), real_families(rng, dtype).values()
    else:
        special = np.array([complex(a, b) for a in SPECIAL[:6] for b in SPECIAL[:6]], dtype)
        ordinary = complex_families(rng, dtype).values()
    return np.concatenate([np.meshgrid(special, special)[seed].ravel(), *ordinary])


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, *INEXACT])
def test_every_op(dtype):
    letter = np.dtype(dtype).kind.upper().replace("U", "I")

    def every_op(x, y, condition, real):
        results = {name: getattr(ag, name)(x) for name, kinds in UNARY if letter in kinds}
        for name, kinds in BINARY:
            if (name, letter) == ("pow", "I"):
                # A tensor of exponents is searched for negative ones, which needs kernels that run.
                results[name] = ag.pow(x, y & 63 if RUNS else 5)
            elif letter in kinds:
                results[name] = getattr(ag, name)(x, y)
            if letter == "C" and "M" in kinds:
                results[f"{name}, real first"] = getattr(ag, name)(real, y)
                results[f"{name}, real second"] = getattr(ag, name)(x, real)
        results["where"] = ag.where(condition, x, y)
        if letter in "FC":
            results |= {"add_scaled": x + real * y, "subtract_scaled": y - real * x}
            results |= {"lerp": ag.lerp(x, y, 0.25), "nan_to_num": ag.nan_to_num(x, nan=2)}
        if letter != "C":
            results["clip"] = ag.clip(x, y, real)
        return results

    x, y = hard_values(dtype, 0), hard_values(dtype, 1)
    real = y.real[::-1].copy()
    # A zero may take its sign from a NaN's, which the compiler is free to choose.
    signed = ~(np.isnan(x) | np.isnan(y) | np.isnan(real))
    assert_agree(every_op, x, y, np.arange(len(x)) % 3 == 0, real, exact=IS_EXACT, signed=signed)


def test_every_code_decodes():
    codes = np.arange(2**16, dtype=np.uint16)

    def decoded(*bits):
        by_size = {tensor.itemsize: tensor for tensor in bits}
        return {
            dtype: ag.astype(
                by_size[(dtype.bits + 7) // 8].view(dtype),
                "complex128" if dtype.is_complex else "float64",
            )
            for dtype in NARROW
        }

    assert_agree(decoded, codes.astype(np.uint8), codes, codes.astype(np.uint32) * 40503)


def near_ties(dtype):
    """Every 16-bit float's value, which includes the ties of the 8-bit ones, and its neighbours."""
    codes = np.arange(0, 2**16, 16, dtype=np.uint16)
    values = np.concatenate([codes.view(np.float16), (codes.astype(np.uint32) << 16).view("f4")])
    with np.errstate(all="ignore"):
        values = values.astype(dtype)
        ties = values * np.array(1 + 2**-11, dtype)
        return np.concatenate([values, np.nextafter(values, 0), ties, np.nextafter(ties, np.inf)])


@pytest.mark.parametrize("source", ["float32", "float64", "int64", "uint8"])
def test_casts_to_every_dtype(source):
    def casts(x):
        targets = [dtype for dtype in ag.dtypes if dtype not in WITHOUT_NAN]
        results = {dtype: ag.astype(x, dtype) for dtype in targets}
        if source == "float32":
            results |= {(d, "saturated"): ag.astype(x, d, saturate=True) for d in NARROW[3:]}
        return results

    ties = [near_ties(source)] if source in INEXACT else []
    assert_agree(casts, np.concatenate([hard_values(source, 0), *ties]))


@pytest.mark.parametrize("dtype", WITHOUT_NAN, ids=str)
def test_dtypes_without_nan(dtype):
    values = near_ties("float32")
    assert_agree(lambda x: {dtype: ag.astype(x, dtype)}, values[~np.isnan(values)])
    if RUNS:
        with pytest.raises(ValueError, match=f"NaN.*{dtype.name}|{dtype.name}.*NaN"):
            ag.astype(ag.asarray(values).to_device("cuda"), dtype)


def test_a_bool_may_be_any_byte():
    bytes_ = np.arange(300).astype(np.uint8)
    assert_agree(lambda x: {"int": ag.astype(x.view(ag.bool), ag.int8) + 1}, bytes_)


def test_layouts():
    """The lengths leave short packs, and strips that do not divide."""

    def layouts(z, w, row):
        unaligned = ag.view_as_complex(ag.view_as_real(z).reshape(-1)[1:-1].reshape(-1, 2))
        z[::2, 1::3] *= w[::2, :1]
        return {
            "offset": z.reshape(-1)[1:] * w.reshape(-1)[:-1],
            "aligned as parts": unaligned * w.reshape(-1)[1:],
            "broadcast": z * row,
            "aligned rows": z[::2, :50] * row[:50],
            "reversed": z[::-1, ::-1] * w[:-1:100],
            "transposed": ag.copy(z.T),
            "transposed, in whole strips": ag.copy(z[:64].T),
            "one element": z[3, 4] * w[5, 6],
            "written in place": z,
        }

    rng = np.random.default_rng(0)
    arrays = (random_array(rng, shape, "complex64") for shape in [(70, 51), (70, 51), 51])
    assert_agree(layouts, *arrays, exact=IS_EXACT)


@pytest.mark.parametrize("seed", range(6))
def test_random_fused_programs(seed):
    shape = (5, 7, 12)
    dtypes = ["complex64", "float32", "complex32", "bfloat16", "int16", "complex128", "float8_e5m2"]
    unary = [ag.conj, ag.abs2, ag.negative, ag.square, lambda x: x * 0.75, lambda x: x + 0.5j]
    binary = [ag.add, ag.subtract, ag.multiply, lambda a, b: ag.where(ag.abs2(a) > 1, a, b)]

    def program(*inputs):
        rng = np.random.default_rng(seed)
        values = []
        for x in inputs:
            key = tuple(rng.choice([slice(None), slice(None, None, -1), slice(1)]) for _ in shape)
            dtype = str(rng.choice(dtypes))
            values.append(ag.astype((x if "complex" in dtype else x.real)[key], dtype))
        values = [ag.broadcast_to(value, shape) for value in values]
        for _ in range(10):
            a, b = (values[i] for i in rng.integers(len(values), size=2))
            values.append(rng.choice(unary)(a) if rng.random() < 0.4 else rng.choice(binary)(a, b))
        return dict(enumerate(values[-3:]))

    inputs = random_array(np.random.default_rng(seed), (3, *shape), "complex64")
    assert_agree(program, *inputs, exact=IS_EXACT)


# Short and long, along rows and along columns; one pass and two.
REDUCTIONS = [
    ((1,), 0),
    ((3,), 0),
    ((40_001,), 0),
    ((37, 5), 1),
    ((9, 1000), 1),
    ((3, 20_000), 1),
    ((5, 1003), 0),
    ((700, 68), 0),
    ((9000, 3), 0),
    ((6, 300, 8), 1),
    ((30, 5, 600), (0, 2)),
]


@pytest.mark.parametrize(("shape", "axes"), REDUCTIONS, ids=str)
def test_reductions(shape, axes):
    """Small whole numbers add exactly in any order."""
    whole = np.random.default_rng(0).integers(-9, 10, shape).astype(np.float32)
    whole.flat[-1] = 11

    def reductions(x):
        return {name: getattr(ag, name)(x, axis=axes) for name in ("sum", "mean", "max", "min")}

    assert_agree(reductions, whole)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "complex128"])
def test_reductions_of_other_dtypes(dtype):
    names = {"bool": ["any", "all"], "complex128": ["sum", "mean"]}.get(dtype, ["max", "min"])
    names += ["sum"] if dtype == "int8" else []
    values = np.round(random_array(np.random.default_rng(0), (3, 40_000), dtype) * 3).astype(dtype)
    values[0], values[1] = 1, -1 if dtype == "int8" else 0
    assert_agree(lambda x: {name: getattr(ag, name)(x, axis=1) for name in names}, values)


def test_reductions_of_special_values():
    big = np.finfo(np.float32).max
    rows = [[big, big, -big, -big / 2], [big] * 4, [1, np.nan, 2, 3], [np.inf, 1, 2, 3], [-0.0] * 4]
    values = np.tile(np.array(rows, np.float32), (20, 1))
    assert_agree(lambda x: {f: f(x, axis=1) for f in (ag.sum, ag.mean, ag.max, ag.min)}, values)


def test_sums_are_accurate_and_fusion_does_not_change_them():
    values = np.random.default_rng(0).uniform(1, 2, (400, 1001)).astype(np.float32)
    x = ag.asarray(values).to_device("cuda")
    eager = ag.sum(x[:, :-2] * 0.1)
    with ag.fuse():
        terms = x[:, :-2] * 0.1
        fused = ag.sum(terms)
    if RUNS:
        assert fused.item() == eager.item()
        exact = to_numpy(terms).sum(dtype=float)
        assert abs(fused.item() - exact) <= np.finfo(np.float32).eps * exact


def test_offsets_past_32_bits():
    try:
        memory = ag.empty(2**32 + 2**20, "uint8", device="cuda")
    except MemoryError:
        pytest.skip("needs 4 GB on the GPU")
    values = np.arange(17, dtype=np.uint8)
    spread = memory[:: 2**28]
    spread[...] = ag.asarray(values).to_device("cuda")
    backwards, total = ag.copy(spread[::-1]), ag.sum(spread)
    if RUNS:
        assert (memory[2**31].item(), memory[2**32].item()) == (8, 16)
        assert (backwards.tolist(), total.item()) == (values[::-1].tolist(), values.sum())


def test_gradients():
    def gradients(z, w):
        loss = ag.value_and_grad(lambda z: ag.mean(ag.abs2(z * ag.exp(1j * w) - 1)))
        return dict(enumerate(loss(z)))

    rng = np.random.default_rng(0)
    z, w = random_array(rng, (20, 30), "complex64"), random_array(rng, 30, "float32")
    for _, actual, expected in on_both(gradients, z, w):
        np.testing.assert_allclose(actual, expected, rtol=1e-5)
