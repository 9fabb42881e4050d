"""Block-scaled formats, against a plain NumPy model and MLX's files."""

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

import argand as ag

ELEMENTS = {
    "mxfp8_e4m3": "float8_e4m3fn",
    "mxfp8_e5m2": "float8_e5m2",
    "mxfp6_e2m3": "float6_e2m3fn",
    "mxfp6_e3m2": "float6_e3m2fn",
    "mxfp4": "float4_e2m1fn",
    "nvfp4": "float4_e2m1fn",
}
FP4 = np.float32([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])


def weights(shape, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=shape) * 2.0 ** rng.integers(-6, 6, (*shape[:-1], 1))).astype("f")


def round_trip(values, name, **options):
    return np.asarray(ag.dequantize(ag.quantize(ag.asarray(values), name, **options)))


def model(values, name, rule):
    """Quantises and dequantises float32 values."""
    block = 16 if name == "nvfp4" else 32
    length = values.shape[-1]
    padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, -length % block)])
    blocks = padded.reshape(*values.shape[:-1], -1, block)
    amax = np.abs(blocks).max(-1, keepdims=True)
    largest = np.float32(ml_dtypes.finfo(ELEMENTS[name]).max)
    factor = np.float32(1)
    if name == "nvfp4":
        factor = amax.max() / np.float32(448 * 6)
        exact = np.minimum(amax / largest / factor, 448)
        choices = np.arange(127, dtype=np.uint8).view("float8_e4m3fn").astype("f")
        nearest = exact.astype("float8_e4m3fn").astype("f")
        scale = choices[np.searchsorted(choices, exact)] if rule == "ceil" else nearest
    elif rule == "ceil":
        scale = np.float32(2 ** np.ceil(np.log2(amax.astype("d") / largest)))
    else:
        scale = np.float32(2 ** (np.floor(np.log2(amax.astype("d"))) - np.floor(np.log2(largest))))
    scaled = blocks / (np.where(scale == 0, 1, scale) * factor)
    elements = np.clip(scaled, -largest, largest).astype(ELEMENTS[name]).astype("f")
    return (elements * scale * factor).reshape(padded.shape)[..., :length]


@pytest.mark.parametrize("shape", [(1,), (5, 33), (2, 3, 64), (3, 2100), (70, 1024)])
@pytest.mark.parametrize("rule", ["standard", "ceil"])
@pytest.mark.parametrize("name", ELEMENTS)
def test_matches_the_model(name, rule, shape):
    values = weights(shape)
    np.testing.assert_array_equal(
        round_trip(values, name, scale_rule=rule), model(values, name, rule)
    )


@pytest.mark.parametrize("name", ELEMENTS)
def test_complex_parts_alternate_in_a_block(name):
    values = weights((4, 82))
    actual = round_trip(values.view(np.complex64), name)
    assert actual.dtype == np.complex64
    np.testing.assert_array_equal(actual.view("f"), model(values, name, "standard"))


@pytest.mark.parametrize("dtype", ["float64", "float16", "bfloat16"])
def test_strided_input_keeps_its_dtype(dtype):
    values = weights((40, 6)).astype(dtype).T[::-1]
    actual = round_trip(values, "mxfp6")
    assert actual.dtype == values.dtype
    expected = model(values.astype("f"), "mxfp6_e2m3", "standard").astype(dtype)
    np.testing.assert_array_equal(actual.astype("d"), expected.astype("d"))


def test_float64_is_rounded_once():
    assert round_trip(np.array([4, 2.5 + 2**-40, 2.5]), "mxfp4").tolist() == [4, 3, 2]


def test_data_is_packed():
    q = ag.quantize(ag.asarray([0.5, 1, 1.5, -6]), "mxfp6")
    assert np.asarray(q.data).tobytes() == bytes.fromhex("04c2f0")
    assert ag.quantize(ag.zeros((10, 64)), "mxfp4").nbytes == 10 * (32 + 2)


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("name", ELEMENTS)
def test_a_special_value_spoils_only_its_block(name, bad):
    values = np.full(96, 1.5, np.float32)
    values[33] = bad
    values[64:] = 0
    expected = values.copy()
    expected[32 : 48 if name == "nvfp4" else 64] = np.nan
    np.testing.assert_allclose(round_trip(values, name), expected, rtol=2**-23)


@pytest.mark.parametrize("value", [2.0**-128, 2.0**-126, 2.0**127])
@pytest.mark.parametrize("name", ELEMENTS)
def test_extreme_magnitudes(name, value):
    values = np.full(32, value, np.float32)
    np.testing.assert_allclose(round_trip(values, name), values, rtol=0.07 * (name == "nvfp4"))


def test_the_largest_values_are_clipped_rather_than_made_infinite():
    assert round_trip(np.float32([3.3e38]), "mxfp4", scale_rule="ceil") == 6 * 2.0**125


@pytest.mark.parametrize("shape", [(0,), (0, 40), (3, 0)])
def test_empty(shape):
    assert round_trip(np.zeros(shape), "nvfp4").shape == shape


@pytest.mark.parametrize("length", [64, 45])
def test_rows_alone(length):
    q = ag.quantize(ag.asarray(weights((2, 5, length))), "mxfp6")
    whole = np.asarray(ag.dequantize(q)).reshape(10, length)
    np.testing.assert_array_equal(np.asarray(ag.dequantize_rows(q, 3, 8)), whole[3:8])
    assert ag.dequantize_rows(q, 10, 10, dtype=ag.float16).dtype == ag.float16
    with pytest.raises(IndexError, match="rows 3 to 11"):
        ag.dequantize_rows(q, 3, 11)


@pytest.mark.parametrize("name", ELEMENTS)
def test_survives_a_file(name, tmp_path):
    q = ag.quantize(ag.asarray(weights((3, 38)).astype("d").view("D")), name)
    ag.save(tmp_path / "q.safetensors", q.to_dict("w"))
    back = ag.QuantizedTensor.from_dict(ag.load(tmp_path / "q.safetensors"), "w")
    assert (back.format, back.shape, back.dtype) == (name, (3, 19), ag.complex128)
    np.testing.assert_array_equal(np.asarray(ag.dequantize(back)), np.asarray(ag.dequantize(q)))


def read(**tensors):
    q = ag.QuantizedTensor.from_dict({k: ag.asarray(v) for k, v in tensors.items()}, "w")
    return np.asarray(ag.dequantize(q))


def random_bytes(shape, low=0, high=256):
    return np.random.default_rng(high).integers(low, high, shape, dtype=np.uint8)


def unpack_fp4(data):
    return FP4[np.stack([data & 15, data >> 4], -1)].reshape(*data.shape[:-1], -1)


def test_gpt_oss_checkpoint():
    blocks, scales = random_bytes((2, 3, 4, 16)), random_bytes((2, 3, 4), 110, 140)
    expected = np.ldexp(unpack_fp4(blocks), scales.astype("i")[..., None] - 127)
    np.testing.assert_array_equal(
        read(w_blocks=blocks, w_scales=scales), expected.reshape(2, 3, -1)
    )


def test_nvfp4_checkpoints():
    data, scales = random_bytes((50, 40)), random_bytes((50, 5), 0, 127).view("float8_e4m3fn")
    scaled = unpack_fp4(data) * scales.astype("f").repeat(16, -1)
    factor = np.float32([0.0137])
    np.testing.assert_array_equal(read(w=data, w_scale=scales, w_scale_2=factor), scaled * factor)
    actual = read(w_packed=data, w_scale=scales, w_global_scale=factor)
    np.testing.assert_array_equal(actual, scaled / factor)


@pytest.mark.parametrize("shape", [(130, 300), (256, 128), (2, 130, 2200)])
def test_deepseek_checkpoint(shape):
    data = weights(shape).clip(-448, 448).astype("float8_e4m3fn")
    scales = weights((*shape[:-2], -(-shape[-2] // 128), -(-shape[-1] // 128)), seed=1)
    spread = scales.repeat(128, -2).repeat(128, -1)[..., : shape[-2], : shape[-1]]
    np.testing.assert_array_equal(read(w=data, w_scale_inv=scales), data.astype("f") * spread)


@pytest.mark.parametrize("name", ["mxfp4", "mxfp8", "nvfp4"])
def test_decodes_as_mlx_does(name, shared_data):
    tensors = safetensors.numpy.load_file(shared_data / "safetensors/mlx/quantized.safetensors")
    data, scales = (ag.asarray(tensors[f"{name}.{part}"]) for part in ("weight", "scales"))
    actual = ag.dequantize(ag.QuantizedTensor(name, data, scales))
    np.testing.assert_array_equal(np.asarray(actual), tensors[f"{name}.dequantized"])


def test_errors():
    x = ag.ones((2, 32))
    q = ag.quantize(x, "mxfp4")
    for error, message, call in [
        (ValueError, "mxfp5.*nvfp4", lambda: ag.quantize(x, "mxfp5")),
        (ValueError, "scale_rule", lambda: ag.quantize(x, "mxfp4", scale_rule="up")),
        (ValueError, "no axis", lambda: ag.quantize(x[0, 0], "mxfp4")),
        (ValueError, "global", lambda: ag.quantize(x, "mxfp4", global_scale=2)),
        (ValueError, "positive", lambda: ag.quantize(x, "nvfp4", global_scale=0)),
        (TypeError, "int8", lambda: ag.quantize(ag.astype(x, ag.int8), "mxfp4")),
        (TypeError, "int8", lambda: ag.dequantize(q, dtype=ag.int8)),
        (ValueError, r"\(2, 1\)", lambda: ag.QuantizedTensor("mxfp4", q.data, q.scales[:1])),
        (ValueError, "33", lambda: ag.QuantizedTensor("mxfp4", q.data, q.scales, length=33)),
        (TypeError, "scales", lambda: ag.QuantizedTensor("nvfp4", q.data, q.scales)),
        (ValueError, "'w_scales' is missing", lambda: read(w_blocks=random_bytes((1, 16)))),
        (ValueError, "_scale_inv", lambda: read(w=random_bytes((1, 16)))),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.parametrize("name", ["mxfp8_e4m3", "mxfp8_e5m2", "mxfp6", "mxfp4", "nvfp4"])
def test_the_greatest_float16_comes_back_finite(name):
    x = ag.asarray([65504, -65504] * 16, ag.float16)
    assert ag.dequantize(ag.quantize(x, name, scale_rule="ceil")).tolist() == x.tolist()
    beyond = ag.quantize(4 * x.astype(ag.float32), name)
    assert ag.isinf(ag.dequantize(beyond, dtype=ag.float16)).all()
