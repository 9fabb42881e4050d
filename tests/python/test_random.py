"""Random numbers: the stream itself, the distributions, and the state."""

import copy
import pickle

import numpy as np
import pytest
from scipy import stats

import argand as ag

COUNT = 100_000
UNLIKELY = 1e-4  # The seeds are fixed, so a test that passes once always does.


def philox(key, counter):
    """Philox4x32-10 from its definition, as two 64-bit words."""
    mask = 2**32 - 1
    x = [counter >> 32 * i & mask for i in range(4)]
    k = [key & mask, key >> 32]
    for _ in range(10):
        a, b = 0xD2511F53 * x[0], 0xCD9E8D57 * x[2]
        x = [b >> 32 ^ x[1] ^ k[0], b & mask, a >> 32 ^ x[3] ^ k[1], a & mask]
        k = [(k[0] + 0x9E3779B9) & mask, (k[1] + 0xBB67AE85) & mask]
    return [x[0] | x[1] << 32, x[2] | x[3] << 32]


def test_the_stream_is_philox():
    assert philox(0, 0) == [0xE169C58D_6627E8D5, 0x9B00DBD8_BC57AC4C]  # Its authors' known answer.
    generator = ag.random.Generator()
    seed, start = 0x299F31D0_A4093822, 2**32 - 100
    generator.state = (seed, start)
    words = generator.integers(0, 2**64, 1200, ag.uint64).tolist()
    assert words == [word for i in range(600) for word in philox(seed, start + i)]
    assert generator.state == (seed, start + 600)


DRAWS = [
    lambda g: g.random(COUNT + 1, ag.float32),
    lambda g: g.standard_normal(COUNT + 3),
    lambda g: g.standard_normal((331, 97), ag.complex64),
    lambda g: g.integers(0, 3 * 2**62, COUNT, ag.uint64),
    lambda g: g.permutation(COUNT),
]


@pytest.mark.parametrize("draw", DRAWS)
def test_draws_depend_on_the_state_and_not_the_threads(draw):
    generator = ag.random.default_rng(7)
    draw(generator)
    twins = [copy.deepcopy(generator), pickle.loads(pickle.dumps(generator))]
    expected = draw(generator)
    assert not ag.array_equal(draw(generator), expected)
    threads = ag.num_threads()
    try:
        for count, twin in zip([1, 5], twins, strict=True):
            ag.set_num_threads(count)
            assert ag.array_equal(draw(twin), expected)
    finally:
        ag.set_num_threads(threads)


def test_the_default_generator():
    ag.random.seed(3)
    assert ag.random.randn(2, 3).tolist() == ag.random.Generator(3).standard_normal((2, 3)).tolist()
    assert ag.random.Generator().state != ag.random.Generator().state


def assert_follows(values, distribution):
    values = np.asarray(values, "float64")
    assert stats.kstest(values, distribution.cdf).pvalue > UNLIKELY
    assert stats.pearsonr(values[1:], values[:-1]).pvalue > UNLIKELY


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_real_distributions(dtype):
    generator = ag.random.default_rng(0)
    assert_follows(generator.random(COUNT, dtype), stats.uniform())
    assert_follows(generator.uniform(-2, 3, COUNT, dtype), stats.uniform(-2, 5))
    assert_follows(generator.normal(1, 3, COUNT, dtype), stats.norm(1, 3))
    pair = ag.asarray([1, 3], dtype)
    assert_follows(generator.uniform(*pair, COUNT), stats.uniform(1, 2))
    assert_follows(generator.normal(*pair, COUNT), stats.norm(1, 3))
    tail = ag.count_nonzero(abs(generator.standard_normal(20 * COUNT, dtype)) > 4).item()
    assert stats.binomtest(tail, 20 * COUNT, 2 * stats.norm.sf(4)).pvalue > UNLIKELY


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_complex_distributions(dtype):
    generator = ag.random.default_rng(1)
    z = generator.standard_normal(COUNT, dtype)
    assert_follows(ag.abs2(z), stats.expon())
    assert_follows(ag.angle(z), stats.uniform(-np.pi, 2 * np.pi))
    assert stats.pearsonr(np.asarray(abs(z)), np.asarray(ag.angle(z))).pvalue > UNLIKELY
    assert_follows(generator.normal(5, 2, COUNT, dtype).imag, stats.norm(0, 2**0.5))
    box = generator.uniform(1 - 2j, 2 + 2j, COUNT, dtype)
    assert_follows(box.real, stats.uniform(1, 1))
    assert_follows(box.imag, stats.uniform(-2, 4))


@pytest.mark.parametrize("dtype", [ag.float4_e2m1fn, ag.float8_e4m3fn, ag.bfloat16, ag.complex32])
def test_narrow_uniforms_stay_below_one(dtype):
    values = ag.random.default_rng(2).random(COUNT, dtype)
    assert values.dtype == dtype
    assert 0 == values.real.min() < values.real.max() < 1


def test_integers_are_unbiased():
    generator = ag.random.default_rng(3)
    # Without rejection, multiples of 3 would come twice as often as the others.
    wide = np.asarray(generator.integers(0, 3 * 2**62, COUNT, ag.uint64))
    assert stats.chisquare(np.bincount((wide % 3).astype(int))).pvalue > UNLIKELY
    values, counts = ag.unique_counts(generator.integers(-128, 127, COUNT, ag.int8, endpoint=True))
    assert values.tolist() == list(range(-128, 128))
    assert stats.chisquare(counts.tolist()).pvalue > UNLIKELY


def test_permutations_are_uniform():
    generator = ag.random.default_rng(4)
    orders = [generator.permutation(4).tolist() for _ in range(6000)]
    counts = np.unique(orders, axis=0, return_counts=True)[1]
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > UNLIKELY
    x = ag.arange(COUNT)
    generator.shuffle(x)
    assert ag.array_equal(ag.sort(x), ag.arange(COUNT))
    assert stats.pearsonr(np.asarray(x), np.arange(COUNT)).pvalue > UNLIKELY


def test_choice_follows_the_weights():
    generator = ag.random.default_rng(5)
    weights = np.asarray([0, 0.1, 0.6, 0, 0.3])
    firsts = [generator.choice(5, 3, replace=False, p=weights)[0].item() for _ in range(1000)]
    for picks in [firsts, generator.choice(ag.arange(5), COUNT, p=weights).tolist()]:
        values, counts = np.unique(picks, return_counts=True)
        assert values.tolist() == [1, 2, 4]
        assert stats.chisquare(counts, weights[values] * len(picks)).pvalue > UNLIKELY
    assert sorted(generator.choice(6, 6, replace=False).tolist()) == list(range(6))


@pytest.mark.parametrize(
    ("draw", "error", "message"),
    [
        (lambda g: g.random(2, ag.int32), TypeError, "use integers"),
        (lambda g: g.random(-1), ValueError, "negative"),
        (lambda g: g.normal(0, -1), ValueError, "negative"),
        (lambda g: g.normal(1j, 1, 2, ag.float32), TypeError, "imaginary"),
        (lambda g: g.normal(ag.zeros((2, 3)), 1, 3), ValueError, "do not broadcast"),
        (lambda g: g.integers(3, 3), ValueError, "no integer"),
        (lambda g: g.integers(0, 257, 1, ag.uint8), ValueError, "does not fit uint8"),
        (lambda g: g.integers(1.5), TypeError, "must be an integer"),
        (lambda g: g.choice(3, 4, replace=False), ValueError, "4 distinct values"),
        (lambda g: g.choice(2, p=[1, -1]), ValueError, "negative"),
    ],
)
def test_bad_arguments(draw, error, message):
    with pytest.raises(error, match=message):
        draw(ag.random.default_rng(0))


@pytest.mark.parametrize("dtype", ["float64", "float32", "float16", "bfloat16", "complex64"])
@pytest.mark.parametrize("wrap", [float, ag.asarray])
@pytest.mark.parametrize("sign", [1, -1])
def test_uniform_never_rounds_to_its_open_end(dtype, wrap, sign):
    step = sign * ag.finfo(dtype).eps
    draws = ag.random.default_rng(0).uniform(wrap(1.5), wrap(1.5 + 2 * step), 500, dtype=dtype)
    parts = ag.view_as_real(draws) if draws.is_complex() else draws
    assert set(parts.ravel().tolist()) == {1.5, 1.5 + step}
