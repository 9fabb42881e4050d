"""Layers, activations and losses as functions: values, derivatives, hard points and refusals."""

import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose

import argand as ag
from layouts import assert_same_bits, random_array, scrambled
from nn_oracles import (
    CASES,
    F,
    as_points,
    attention,
    batch_norm,
    group_norm,
    log_softmax,
    modrelu,
    standardized,
    training_batch_norm,
    whitened,
)


def runs(name):
    """The inputs of each run of a case, in double precision."""
    case, rng = CASES[name], np.random.default_rng(zlib.crc32(name.encode()))
    for kinds in case.kinds.split():
        letters = kinds.ljust(len(case.shapes), kinds[-1])
        yield [
            random_array(rng, shape, complex if letter == "C" else float)
            for shape, letter in zip(case.shapes, letters)
        ]


def in_precision(arrays, real, complex):
    return [ag.asarray(x).astype(complex if x.dtype.kind == "c" else real) for x in arrays]


@pytest.mark.parametrize("name", CASES)
def test_values_in_every_precision_and_layout(name):
    case, rng = CASES[name], np.random.default_rng(0)
    for arrays in runs(name):
        expected = case.oracle(*arrays)
        for inputs in (map(ag.asarray, arrays), [scrambled(rng, x) for x in arrays]):
            actual = np.asarray(case.function(*inputs))
            assert_allclose(actual, expected, 1e-11, 1e-13, strict=True)
        for *dtypes, error in [("float32", "complex64", 2e-5), ("float16", "complex32", 3e-2)]:
            actual = case.function(*in_precision(arrays, *dtypes))
            assert actual.dtype.name == dtypes[expected.dtype.kind == "c"]
            assert_allclose(actual.astype("complex128"), expected, error, error)


@pytest.mark.parametrize("name", CASES)
def test_first_and_second_derivatives(name):
    for arrays in runs(name):
        assert ag.gradcheck(CASES[name].function, *map(ag.asarray, arrays))


@pytest.mark.parametrize("name", CASES)
def test_lower_precisions_have_the_same_gradients(name):
    def gradients(inputs):
        output, pullback = ag.vjp(CASES[name].function, *inputs)
        slopes = ag.cos(ag.arange(output.size)).reshape(output.shape).astype(output.dtype)
        return [g.astype("complex128") for g in pullback(slopes)]

    for arrays in runs(name):
        narrow = in_precision(arrays, "float16", "complex32")
        expected = gradients(
            in_precision(
                [np.asarray(1.0 * x.astype(a.dtype)) for x, a in zip(narrow, arrays)],
                "float64",
                "complex128",
            )
        )
        single = [x.astype("complex64" if x.is_complex() else "float32") for x in narrow]
        for inputs, error in [(single, 1e-4), (narrow, 3e-2)]:
            for actual, wanted in zip(gradients(inputs), expected):
                assert_allclose(actual, wanted, error, error)


@pytest.mark.parametrize("name", CASES)
def test_fusion_changes_nothing(name):
    for arrays in runs(name):
        inputs = in_precision(arrays, "float32", "complex64")
        assert_same_bits(ag.fuse(CASES[name].function)(*inputs), CASES[name].function(*inputs))


@pytest.mark.parametrize("length", [1, 2, 7, 8, 9, 15, 16, 17, 31, 33, 64, 513, 1100])
def test_rows_of_any_length(length):
    rng = np.random.default_rng(length)
    x, z = random_array(rng, (3, length), "float32"), random_array(rng, (3, length), "complex64")
    assert_allclose(F.log_softmax(ag.asarray(x)), log_softmax(x, 1), 1e-5, 1e-6)
    assert_allclose(F.modrelu(ag.asarray(z), ag.asarray(x[0])), modrelu(z, x[0]), 1e-5, 1e-6)
    for values in (x, z):
        assert_allclose(F.layer_norm(ag.asarray(values), length), standardized(values, 1), 0, 1e-5)


@pytest.mark.parametrize("shape", [(901, 38), (5, 6, 1203), (40_000, 1)])
@pytest.mark.parametrize("name", ["batch_norm", "group_norm"])
def test_norms_of_many_values(name, shape):
    rng, groups = np.random.default_rng(0), min(shape[1], 2)
    arrays = [rng.standard_normal(s) for s in (shape, shape[1], shape[1])]
    function, expected = {
        "batch_norm": (training_batch_norm, batch_norm(*arrays)),
        "group_norm": (
            lambda x, w, b: F.group_norm(x, groups, w, b),
            group_norm(arrays[0], groups, *arrays[1:]),
        ),
    }[name]
    assert_allclose(function(*map(ag.asarray, arrays)), expected, 0, 1e-11)
    assert ag.gradcheck(function, *map(ag.asarray, arrays), order=1)


@pytest.mark.parametrize("keys", [200, 450])
def test_attention_by_blocks_of_queries(keys):
    rng = np.random.default_rng(0)
    qkv = [random_array(rng, (length, 3), complex) for length in (401, keys, keys)]
    bias = rng.standard_normal(keys)

    def function(q, k, v, bias):
        return F.scaled_dot_product_attention(q, k, v, bias, is_causal=True)

    inputs = [ag.asarray(x) for x in (*qkv, bias)]
    expected = attention(*qkv, np.where(np.tri(401, keys), bias, -np.inf))
    assert_allclose(function(*inputs), expected, 0, 1e-12)
    assert ag.gradcheck(function, *inputs, order=1)


@pytest.mark.parametrize("shape", [(1500, 1), (30, 50, 7)])
def test_softmax_of_many_short_rows(shape):
    x = np.random.default_rng(0).standard_normal(shape)
    assert_allclose(F.log_softmax(ag.asarray(x)), log_softmax(x, -1), 0, 1e-14, strict=True)
    assert ag.gradcheck(F.softmax, ag.asarray(x), order=1)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_an_activation_keeps_the_order_of_its_input(dtype):
    rng = np.random.default_rng(0)
    x, g = (ag.asarray(random_array(rng, shape, dtype)) for shape in ((3, 4, 5), (4, 5, 3)))
    turned = ag.permute_dims(x, (1, 2, 0))
    y, pullback = ag.vjp(F.leaky_relu, turned)
    expected, expected_pullback = ag.vjp(F.leaky_relu, ag.ascontiguousarray(turned))
    assert np.asarray(F.leaky_relu(turned)).strides == np.asarray(turned).strides
    assert_same_bits(y, expected)
    assert_same_bits(pullback(g)[0], expected_pullback(g)[0])


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize("queries", [6, 2000])
@pytest.mark.parametrize("dtype", ["float32", "complex64", "float64"])
def test_attention_whose_scores_overflow(dtype, queries, causal):
    rng = np.random.default_rng(0)
    q, k, v = (rng.standard_normal((n, 4)).astype(dtype) for n in (queries, 6, 6))
    k[:, 0] = np.abs(k[:, 0])
    q[1] = [-1, 0, 0, 0]  # Every score is negative, so all overflow to what means hidden.
    allowed = rng.random((queries, 6)) < 0.8
    allowed[:, 0], allowed[3] = True, False
    seen = allowed & np.tri(queries, 6, dtype=bool) if causal else allowed
    expected = v[np.where(seen, (q @ k.T).real, -np.inf).argmax(1)]
    expected[3] = 0
    large = 2.0 ** (np.finfo(dtype).maxexp - 4)
    huge = q * large, k * large
    huge[0][4] = q[4] / large  # This one's scores are ordinary.
    expected[4] = attention(q[4:5], k, v, np.where(seen[4], 0, -np.inf))[0]
    for mask in (allowed, np.where(allowed, 0, -np.inf).astype("float32")):
        y, pullback = ag.vjp(
            lambda q, mask=mask: F.scaled_dot_product_attention(q, huge[1], v, mask, 0, causal),
            ag.asarray(huge[0]),
        )
        np.testing.assert_allclose(y, expected, atol=1e-5)
        assert not np.delete(np.asarray(pullback(ag.ones_like(y))[0]), 4, 0).any()


@pytest.mark.parametrize("causal", [False, True])
def test_attention_by_pieces_of_the_batch(causal):
    rng = np.random.default_rng(0)
    shapes = (1, 3, 5, 200, 2), (3, 1, 1800, 2), (2, 1, 5, 1800, 1)
    q, k, v = (ag.asarray(random_array(rng, shape, "float32")) for shape in shapes)
    mask = ag.asarray(rng.random((5, 1, 1800)) < 0.7)
    y = F.scaled_dot_product_attention(q, k, v[:, None], mask, is_causal=causal)
    for i, j in np.ndindex(3, 5):
        alone = F.scaled_dot_product_attention(q[0, i, j], k[i, 0], v[:, 0, j], mask[j], 0, causal)
        assert_allclose(y[:, 0, i, j], alone, 0, 1e-5)


def test_long_rows_keep_their_accuracy():
    x = np.full(2_000_000, 0.1, "float32")
    x[0] = 1
    assert_allclose(F.log_softmax(ag.asarray(x)), log_softmax(x.astype(float), 0), 3e-7)
    exact = standardized(x.astype(float), 0, 0, centers=False)
    assert_allclose(F.rms_norm(ag.asarray(x), x.size, eps=0), exact, 6e-7)


def test_results_do_not_depend_on_the_threads():
    rng = np.random.default_rng(0)
    z, w = (
        ag.asarray(random_array(rng, (301, 211), "complex64")),
        ag.linspace(-1, 1, 211).astype("float32"),
    )

    def loss(z, w):
        return ag.sum(F.softmax(F.layer_norm(ag.abs(F.modrelu(z, w)), 211, w, w)) * w)

    before, results = ag.num_threads(), []
    for threads in (1, 3):
        ag.set_num_threads(threads)
        results.append(ag.grad(loss, (0, 1))(z, w))
    ag.set_num_threads(before)
    for one, several in zip(*results):
        assert_same_bits(one, several)


def test_rms_norm_takes_moduli():
    assert_allclose(F.rms_norm(ag.asarray([1, 1j], "complex64"), 2), [1, 1j], 1e-6)


@pytest.mark.parametrize("scale", [1e-30, 5e13, 1e30])
@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize(
    "norm",
    [
        lambda x: F.layer_norm(x, 5, eps=0),
        lambda x: F.rms_norm(x, 5, eps=0),
        lambda x: F.group_norm(x, 2, eps=0),
        lambda x: F.batch_norm(x, None, None, training=True, eps=0),
    ],
)
def test_norms_and_their_gradients_at_any_scale(norm, dtype, scale):
    rng = np.random.default_rng(0)
    x, slopes = (ag.asarray(random_array(rng, (3, 4, 5), dtype)) for _ in range(2))
    (expected, pull_plain), (actual, pull_scaled) = ag.vjp(norm, x), ag.vjp(norm, scale * x)
    assert_allclose(actual, expected, 0, 1e-5)
    assert_allclose(scale * pull_scaled(slopes)[0], pull_plain(slopes)[0], 0, 1e-5)


def test_batch_norm_whitens_and_tracks_the_covariance():
    rng = np.random.default_rng(0)
    z = random_array(rng, (50, 3, 8), complex)
    z = (3 * z.real + 0.5j * z.imag) * np.exp(0.4j) + 2 - 1j
    mean, covariance = ag.zeros(3, "complex128"), ag.ones((3, 2, 2))
    points = as_points(np.asarray(F.batch_norm(ag.asarray(z), mean, covariance, training=True)))
    assert_allclose(points @ points.mT / 400, [np.eye(2)] * 3, 0, 1e-4)
    assert_allclose(mean, 0.1 * z.mean((0, 2)))
    assert_allclose(covariance, [0.9 + 0.1 * np.cov(channel) for channel in as_points(z)])


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("direction", [0, 1, 1j, 0.6 + 0.8j, 6e3 + 8e3j, 3e13 + 4e13j])
def test_whitening_values_on_a_line(direction, dtype):
    line = np.random.default_rng(0).standard_normal((64, 2))
    z, unit = ag.asarray(line * direction, dtype), np.exp(1j * np.angle(direction))
    running = ag.zeros(2, dtype), ag.zeros((2, 2, 2), z.real.dtype)
    y, pullback = ag.vjp(lambda z: F.batch_norm(z, *running, training=True, momentum=1), z)
    assert np.isfinite(pullback(y)[0]).all()
    # Across the line there is only the input's rounding, which may be whitened too.
    along = (line - line.mean(0)) / line.std(0) * (direction != 0)
    assert_allclose((y / unit).real, along, 0, 1e-4)
    assert abs(y).max() < 6
    if abs(direction) <= 1:
        assert_allclose(y, whitened(np.asarray(z, complex), np.ones(2), np.zeros(2)), 0, 1e-3)
    assert_allclose(F.batch_norm(z, *running), along * unit, 0, 0.03)


def test_whitening_values_near_a_line():
    rng = np.random.default_rng(0)
    z = 5e13 * np.exp(0.7j) * (rng.standard_normal((64, 2, 2)) @ [1, 1e-4j])
    z = z.astype("complex64")
    y = F.batch_norm(ag.asarray(z), None, None, training=True)
    assert_allclose(y, whitened(z.astype(complex), np.ones(2), np.zeros(2)), 0, 1e-6)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_gelu_over_its_whole_bend(dtype):
    special = pytest.importorskip("scipy.special")
    x = np.linspace(-10, 10, 20001, dtype=dtype)
    y, pullback = ag.vjp(F.gelu, ag.asarray(x))
    x, eps = x.astype(float), np.finfo(dtype).eps
    assert (abs(y - x * special.ndtr(x)) <= 2 * eps * abs(x)).all()
    slope = special.ndtr(x) + x * np.exp(-x * x / 2) / np.sqrt(2 * np.pi)
    assert_allclose(pullback(ag.ones_like(y))[0], slope, 0, 2 * eps)


@pytest.mark.parametrize("dtype", ["float16", "float32", "complex32", "complex64"])
@pytest.mark.parametrize(("bias", "slope"), [(-1, 0), (0, 1), (1, 0)])
def test_modrelu_at_zero(dtype, bias, slope):
    y, pullback = ag.vjp(lambda z: F.modrelu(z, bias), ag.zeros(2, dtype))
    assert y.tolist() == [0, 0] and pullback(ag.ones(2, dtype))[0].tolist() == [slope] * 2


def test_activations_at_the_ends_of_the_range():
    z = np.array([3e30 + 4e30j, 3e-30 - 4e-30j], "complex64")
    assert_allclose(F.modrelu(ag.asarray(z), 0), z, 1e-6)
    assert_allclose(F.cardioid(ag.asarray(z)), 0.8 * z, 1e-6)
    assert_allclose(F.log_cosh(ag.asarray(1e4 + 1j, "complex64")), 1e4 - np.log(2) + 1j, 1e-6)
    x = ag.asarray([-1e30, 1e30], "float32")
    for function in (F.relu, F.gelu, lambda x: F.gelu(x, "tanh"), F.silu, F.softplus):
        y, pullback = ag.vjp(function, x)
        assert y.tolist() == [0, x[1].item()] and pullback(ag.ones_like(x))[0].tolist() == [0, 1]
    for function in (F.relu, F.zrelu, F.cardioid, F.elu, F.gelu, lambda z: F.modrelu(z, -1)):
        assert ag.isnan(function(ag.asarray(complex(np.nan, 1)))).item()
    assert ag.grad(F.relu)(0.0) == 0


@pytest.mark.parametrize("axis", [0, 1])
def test_softmax_of_extreme_values(axis):
    rows = [[1e30, 0, -1e30], [-np.inf, 1000, 1000], [np.nan, 0, 0], [-np.inf] * 3]
    x = ag.moveaxis(ag.asarray(rows, "float32"), 1, axis)
    expected = [[1, 0, 0], [0, 0.5, 0.5], [np.nan] * 3, [np.nan] * 3]
    assert_allclose(ag.moveaxis(F.softmax(x, axis), axis, 1), expected)


def test_softmax_keeps_subnormal_shares():
    assert_allclose(F.softmax(ag.asarray([0, -90], "float32")), [1, np.exp(-90)], 1e-5)


def test_a_query_that_sees_nothing_gives_zero_but_nan_stays():
    q = ag.ones((2, 3), "complex64")
    mask = ag.asarray([[False, False], [True, False]])
    y, pullback = ag.vjp(lambda q: F.scaled_dot_product_attention(q, q, q, mask), q)
    assert y.tolist() == [[0] * 3, [1] * 3] and np.isfinite(pullback(q)[0]).all()
    assert np.isnan(F.scaled_dot_product_attention(q * np.nan, q, q)).all()


def test_dropout_drops_both_parts_together():
    ag.random.seed(0)
    z = ag.full((100, 40, 5), 1 + 2j, "complex64")
    y, pullback = ag.vjp(lambda z: F.dropout(z, 0.75), z)
    assert set(np.unique(y)) == {0, 4 + 8j} and abs(np.mean(np.asarray(y) == 0) - 0.75) < 0.01
    assert_same_bits(pullback(z)[0], y)
    channels = np.asarray(F.dropout1d(z))
    assert (channels == channels[..., :1]).all() and set(np.unique(channels)) == {0, 2 + 4j}
    assert_same_bits(F.dropout(z, training=False), z)
    assert not F.dropout(z, 1).any()


def test_the_padding_row_gets_no_gradient():
    gradient = ag.grad(lambda w: F.embedding(ag.asarray([2, 0, 2, 0]), w, -1).real.sum())
    assert gradient(ag.ones((3, 1), "complex64")).tolist() == [[2], [0], [0]]


@pytest.mark.parametrize("function", [F.relu, F.elu, F.silu, F.leaky_relu])
def test_in_place_activations(function):
    x = ag.asarray([-1 + 2j, 3 - 4j])
    assert ag.gradcheck(lambda x: function(2 * x, inplace=True), x)
    expected = function(x)
    assert function(x, inplace=True) is x
    assert_same_bits(x, expected)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize(
    "function",
    [
        lambda x: F.linear(x, ag.ones((4, 4), x.dtype), ag.ones(4, x.dtype)),
        lambda x: F.layer_norm(x, 4, ag.ones(4, x.dtype)),
        lambda x: F.group_norm(x, 2),
        lambda x: F.batch_norm(x, None, None, training=True),
        lambda x: F.scaled_dot_product_attention(x, x, x, is_causal=True),
        lambda x: F.modrelu(x, 1),
        F.softmax,
        F.dropout,
        F.gelu,
    ],
)
def test_an_empty_batch(function, dtype):
    y, pullback = ag.vjp(function, ag.zeros((0, 4), dtype))
    assert y.shape == pullback(y)[0].shape == (0, 4) and y.dtype.name == dtype


X, Z = ag.ones((2, 3)), ag.ones((2, 3), "complex128")


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: F.linear(X, X.T), ValueError, r"linear: .*\(2, 3\).*\(3, 2\)"),
        (lambda: F.linear(X, X, X[0]), ValueError, "the bias has shape"),
        (lambda: F.embedding(ag.asarray([-1]), X), IndexError, "-1 is negative"),
        (lambda: F.embedding(ag.asarray([2]), X), IndexError, "2"),
        (lambda: F.dropout(X, 1.5), ValueError, "1.5"),
        (lambda: F.dropout2d(X), ValueError, "no axis of channels"),
        (lambda: F.modrelu(Z, 1j), TypeError, "must be real"),
        (lambda: F.modrelu(Z, X[0], 0), ValueError, "does not lie along axis 0"),
        (lambda: F.gelu(X, "fast"), ValueError, "'fast' is not one of"),
        (lambda: F.layer_norm(X, 2), ValueError, "does not end in"),
        (lambda: F.layer_norm(X, 3, X), ValueError, "the weight must have shape"),
        (lambda: F.rms_norm(X, 3, eps=-1), ValueError, "eps"),
        (lambda: F.group_norm(X, 2), ValueError, "2 groups"),
        (lambda: F.batch_norm(X, None, None), ValueError, "needs both"),
        (lambda: F.batch_norm(X[:1], None, None, training=True), ValueError, "more than one"),
        (lambda: F.batch_norm(Z, Z[0], X[0], training=True), ValueError, r"\(3, 2, 2\)"),
        (lambda: F.scaled_dot_product_attention(X, X.T, X), ValueError, "attention: shapes"),
        (lambda: F.scaled_dot_product_attention(X, X, X, X), ValueError, "does not fit"),
        (lambda: F.mse_loss(X[0, :, None], X[0]), ValueError, r"\(3, 1\).*\(3,\)"),
        (lambda: F.mse_loss(X, X, reduction="max"), ValueError, "'max'"),
        (lambda: F.cross_entropy(X, ag.asarray([0, 3])), IndexError, "no class 3 among 3"),
        (lambda: F.cross_entropy(X, ag.asarray([0, -1])), IndexError, "no class -1"),
        (lambda: F.cross_entropy(X, ag.asarray([0])), ValueError, r"needs shape \(2,\)"),
        (lambda: F.cross_entropy(X, Z), TypeError, "imaginary"),
        (lambda: F.nll_loss(Z, ag.asarray([0, 1])), TypeError, "are real"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()
