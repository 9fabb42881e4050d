"""Products and contractions against NumPy, over shapes that reach every kernel."""

import itertools
import string

import numpy as np
import pytest

import argand as ag
from layouts import assert_same_bits, random_array, scrambled

FLOATS = ["float32", "float64", "complex64", "complex128"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def wide(x):
    return x.astype(np.result_type(x, np.float64)) if x.dtype.kind in "fc" else x


def assert_product(actual, function, *arrays):
    """Floats are held to a few epsilon of the sum of the terms' moduli."""
    actual = np.asarray(actual)
    expected = np.asarray(function(*map(wide, arrays)))
    assert (actual.dtype, actual.shape) == (np.result_type(*arrays), expected.shape)
    if actual.dtype.kind in "fc":
        bound = 16 * np.finfo(actual.dtype).eps * function(*(abs(wide(x)) for x in arrays))
        assert np.all(abs(actual - expected) <= bound)
    else:
        np.testing.assert_array_equal(actual, expected)


def layouts(rng, x):
    yield ag.asarray(x, copy=True)
    yield ag.asarray(np.ascontiguousarray(x.mT), copy=True).mT
    yield scrambled(rng, x)


SIZES = [(1, 1, 1), (2, 2, 2), (3, 3, 3), (4, 4, 4), (5, 7, 3), (8, 8, 8), (16, 16, 16), (16, 9, 1)]
SIZES += [(1, 37, 1), (1, 40, 70), (70, 40, 1), (3, 300, 2), (17, 19, 23), (700, 3, 3), (3, 3, 700)]
SIZES += [
    (1, 600, 90),
    (90, 600, 1),
    (50, 13, 1100),
    (130, 140, 150),
    (30, 270, 150),
    (2, 17000, 3),
    (20, 17000, 20),
]


@pytest.mark.parametrize("dtype", [*FLOATS, "int32", "int64"])
@pytest.mark.parametrize(("m", "k", "n"), SIZES)
def test_every_kernel_on_every_layout(rng, dtype, m, k, n):
    batch = (19,) if m * k * n < 10_000 else ()
    a, b = random_array(rng, (*batch, m, k), dtype), random_array(rng, (*batch, k, n), dtype)
    for x, y in itertools.product(layouts(rng, a), list(layouts(rng, b))):
        assert_product(x @ y, np.matmul, a, b)


@pytest.mark.parametrize(
    "dtypes", [("complex64",) * 2, ("float64", "complex64"), ("complex64", "float32")]
)
@pytest.mark.parametrize(("m", "k", "n"), SIZES[:-1])
def test_queued_conjugates_and_mixed_operands(rng, dtypes, m, k, n):
    a, b = random_array(rng, (3, m, k), dtypes[0]), random_array(rng, (3, k, n), dtypes[1])
    for x, y in itertools.product(list(layouts(rng, a))[:2], list(layouts(rng, b))[:2]):
        with ag.fuse():
            results = [x.conj() @ y, x @ y.conj(), x.conj() @ y.conj()]
        for result, pair in zip(
            results, [(a.conj(), b), (a, b.conj()), (a.conj(), b.conj())], strict=True
        ):
            assert_product(result, np.matmul, *pair)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(5, 6, 200), (150, 170), (3, 70, 600), (18, 16500)])
def test_a_matrix_times_its_own_adjoint(rng, dtype, shape):
    a = random_array(rng, shape, dtype)
    for x in layouts(rng, a):
        with ag.fuse():
            gram, conjugated = x @ x.conj().mT, x.conj() @ x.mT
        assert_product(gram, np.matmul, a, a.conj().mT)
        assert_product(conjugated, np.matmul, a.conj(), a.mT)
        assert_product(x @ x.mT, np.matmul, a, a.mT)


def test_only_some_matrices_of_a_batch_meet_their_own_transpose(rng):
    a = random_array(rng, (2, 90, 600), "float64")
    x = ag.asarray(a)
    assert_product(x[:, None] @ x.mT, np.matmul, a[:, None], a.mT)


def test_an_adjoint_product_stores_no_conjugate(rng):
    x = ag.asarray(random_array(rng, (4000, 40), "complex64"), copy=True)
    before = ag.memory_stats().in_use
    ag.reset_peak_memory()
    with ag.fuse():
        x.conj().mT @ x
    assert ag.memory_stats().peak - before < x.nbytes / 4


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((3,), (3,)),
        ((3,), (5, 3, 2)),
        ((5, 2, 3), (3,)),
        ((7, 1, 2, 3), (5, 3, 4)),
        ((70, 30, 20), (20, 40)),
        ((40, 20), (7, 20, 30)),
        ((90, 1, 3), (3, 3)),
        ((0, 2, 3), (3, 4)),
        ((2, 0), (0, 4)),
        ((0,), (0,)),
    ],
)
@pytest.mark.parametrize("dtype", ["complex64", "float64", "int8", "uint16", "uint64", "bool"])
def test_vectors_broadcasting_and_empty_operands(rng, left, right, dtype):
    a, b = random_array(rng, left, dtype), random_array(rng, right, dtype)
    assert_product(ag.matmul(ag.asarray(a), scrambled(rng, b)), np.matmul, a, b)
    assert_product(ag.dot(scrambled(rng, a), ag.asarray(b)), np.dot, a, b)


def test_broadcast_views(rng):
    a, b = random_array(rng, (1, 90), "float32"), random_array(rng, (90, 1), "float32")
    x, y = ag.broadcast_to(ag.asarray(a), (200, 90)), ag.broadcast_to(ag.asarray(b), (90, 300))
    assert_product(x @ y, np.matmul, np.asarray(x), np.asarray(y))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("n", [2, 3, 5, 8, 16])
def test_a_product_does_not_depend_on_its_place_in_the_batch(rng, dtype, n):
    a, b = (ag.asarray(random_array(rng, (37, n, n), dtype)) for _ in range(2))
    whole = np.asarray(a @ b)
    assert_same_bits(a[5:] @ b[5:], whole[5:])
    assert_same_bits(a[36] @ b[36], whole[36])


def test_narrow_dtypes_accumulate_in_float32():
    x = ag.ones((1, 5000), ag.float16)
    assert (x @ x.mT).dtype == ag.float16
    assert (x @ x.mT).item() == 5000
    assert ag.einsum("ij,ij,ij", x, x, x).item() == 5000


def test_a_long_sum_is_pairwise():
    x = ag.full((3_000_000,), 0.1, ag.float32)
    assert abs((x @ x).item() / (3e6 * float(np.float32(0.1)) ** 2) - 1) < 2e-6


@pytest.mark.parametrize("dtype", FLOATS)
def test_dots_of_any_length_and_stride(rng, dtype):
    for count in [1, 2, 3, 7, 17, 511, 513, 2048, 2049, 100_003]:
        a, b = random_array(rng, (2, count), dtype)
        contiguous = ag.vdot(a, b)
        assert_product(contiguous, np.vdot, a, b)
        assert_product(ag.inner(a, scrambled(rng, b)), np.inner, a, b)
        assert ag.vdot(scrambled(rng, a), scrambled(rng, b)) == contiguous


def test_in_place_and_reflected(rng):
    a, b = random_array(rng, (3, 3), "float64"), random_array(rng, (3, 3), "float64")
    x = alias = ag.asarray(a, copy=True)
    x @= ag.asarray(b)
    assert x is alias
    assert_product(x, np.matmul, a, b)
    assert_product(a.tolist() @ ag.asarray(b), np.matmul, a, b)
    with pytest.raises(ValueError, match="cannot replace"):
        x @= ag.ones((3, 1))
    with pytest.raises(TypeError):
        x @= ag.ones((3, 3), ag.complex128)


@pytest.mark.parametrize("dtype", ["complex64", "float64", "int16"])
@pytest.mark.parametrize(
    ("left", "right", "axis"),
    [
        ((5,), (5,), -1),
        ((40, 3), (3,), -1),
        ((9, 70), (9, 70), -1),
        ((6, 1, 4), (6, 5, 1), -3),
        ((1, 0), (3, 0), -1),
    ],
)
def test_vecdot(rng, dtype, left, right, axis):
    a, b = random_array(rng, left, dtype), random_array(rng, right, dtype)
    for x in (ag.asarray(a), scrambled(rng, a)):
        assert_product(
            ag.vecdot(x, ag.asarray(b), axis=axis), lambda p, q: np.vecdot(p, q, axis=axis), a, b
        )


@pytest.mark.parametrize("axes", [0, 1, 2, ([1, 0], [0, 2]), ([-1], [1]), (0, 2), ([], [])])
def test_tensordot(rng, axes):
    a, b = random_array(rng, (3, 4, 4), "complex64"), random_array(rng, (4, 4, 3), "float32")
    result = ag.tensordot(scrambled(rng, a), ag.asarray(b), axes=axes)
    assert_product(result, lambda p, q: np.tensordot(p, q, axes), a, b)


def check_einsum(equation, arrays, convert=ag.asarray):
    result = ag.einsum(equation, *map(convert, arrays))
    assert_product(result, lambda *xs: np.einsum(equation, *xs), *arrays)
    return result


@pytest.mark.parametrize("seed", range(8))
def test_random_equations(seed):
    rng = np.random.default_rng(seed)
    for _ in range(60):
        lengths = dict(zip("abcdeF", rng.choice([0, 1, *[2, 3, 4] * 8], 6), strict=True))
        terms = [
            "".join(rng.choice(list(lengths), rng.integers(0, 5)))
            for _ in range(rng.choice([1, 2, 2, 3, 5, 11]))
        ]
        used = sorted(set("".join(terms)))
        output = "".join(rng.permutation(used)[: rng.integers(0, len(used) + 1)])
        equation = ",".join(terms) + ("" if rng.random() < 0.2 else "->" + output)
        kinds = [FLOATS, ["complex64"], ["int8"], ["bool"], ["int32", "float32"]][rng.integers(5)]
        arrays = [
            random_array(rng, [lengths[c] for c in term], rng.choice(kinds)) for term in terms
        ]
        check_einsum(equation, arrays, lambda x: scrambled(rng, x) if x.ndim else ag.asarray(x))


@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("...ij,...jk->...ik", [(5, 1, 2, 3), (4, 3, 2)]),
        ("i...,i...", [(3, 2, 1), (3, 4)]),
        ("...ii->...i", [(2, 3, 3)]),
        ("i...i", [(3, 2, 3)]),
        (" i j , j k -> k i ", [(2, 1), (3, 4)]),
        ("aibj,akbl->ijkl", [(9, 2, 200, 3), (9, 2, 200, 2)]),
        ("aib,ajb->ij", [(9, 2, 200), (9, 3, 200)]),
        ("xy,ayb->axb", [(20, 30), (3, 30, 200)]),
        ("xy,ayb->axb", [(3, 3), (500, 3, 3)]),
        ("xy,ayb->axb", [(5, 3), (7, 3, 333)]),
        ("xy,ayb->axb", [(4, 4), (600, 4, 2)]),
        ("xy,ay->ax", [(2, 8), (600, 8)]),
    ],
)
def test_equations(rng, equation, shapes):
    for dtype in FLOATS:
        check_einsum(equation, [random_array(rng, shape, dtype) for shape in shapes])


@pytest.mark.parametrize("dtypes", [*zip(FLOATS, FLOATS, strict=True), ("float32", "complex64")])
def test_gates_on_any_qubits_keep_the_layout(rng, dtypes):
    qubits = string.ascii_lowercase[:12]
    state = random_array(rng, (2,) * 12, dtypes[1])
    pairs = itertools.permutations([0, 7, 8, 9, 10, 11], 2)
    for targets in [*([q] for q in range(12)), *pairs, (11, 3, 9), (8, 9, 10, 11)]:
        old = "".join(qubits[q] for q in targets)
        new = "".join(c.upper() if c in old else c for c in qubits)
        gate = random_array(rng, (2,) * (2 * len(targets)), dtypes[0])
        equation = f"{old.upper()}{old},{qubits}->{new}"
        assert np.asarray(check_einsum(equation, [gate, state])).flags.c_contiguous
    tensors = [ag.asarray(x, copy=True) for x in (gate, state)]
    with ag.fuse():
        result = ag.einsum(equation, *map(ag.conj, tensors))
    assert_product(result, lambda *xs: np.einsum(equation, *xs), gate.conj(), state.conj())


@pytest.mark.parametrize("count", [4, 9, 400])
def test_a_chain_is_contracted_from_its_thin_end(count):
    n = 300
    flip = ag.asarray(np.eye(n)[::-1], copy=True)
    operands = [(flip, [i, i + 1]) for i in range(count - 1)]
    operands.append((ag.arange(0.0, n), [count - 1]))
    before = ag.memory_stats().in_use
    ag.reset_peak_memory()
    result = ag.einsum(*itertools.chain(*operands), [0])
    assert ag.memory_stats().peak - before < n * n
    np.testing.assert_array_equal(result, np.arange(n)[:: (-1) ** (count - 1)])


def test_other_labels():
    x = ag.reshape(ag.arange(0, 24), (2, 3, 4))
    np.testing.assert_array_equal(ag.einsum("日é...->...é", x), np.asarray(x).sum(0).T)
    np.testing.assert_array_equal(ag.einsum(x, [900, 5, ...], [..., 5]), np.asarray(x).sum(0).T)


def test_very_many_operands():
    assert ag.einsum(",".join("i" * 20_000) + "->", *[ag.ones(3)] * 20_000).item() == 3


@pytest.mark.parametrize(
    ("equation", "shapes", "message"),
    [
        ("ij,jk", [(2, 3), (4, 5)], r'label "j" has length 4 .* but 3'),
        ("ii", [(1, 3)], r'label "i" has length 3 .* but 1'),
        ("ij", [(2,)], r'shape \(2,\), but its labels are "ij"'),
        ("i,j", [(2,)], "for 2 operands"),
        ("i->j", [(2,)], '"j" is on no operand'),
        ("i->ii", [(2,)], "repeats"),
        ("i.->i", [(2,)], "not a label"),
        ("i->i->i", [(2,)], "not a label"),
        ("......", [(2,)], "more than one ellipsis"),
        ("...i->i", [(2, 2)], "output needs"),
        pytest.param("i" * 10**6, [(2,)], "more than 64", id="long"),
        ("a,b,c,d", [(10**5,)] * 4, "einsum|allocate"),
    ],
)
def test_bad_equations(equation, shapes, message):
    with pytest.raises((ValueError, MemoryError), match=message):
        ag.einsum(equation, *map(ag.ones, shapes))


@pytest.mark.parametrize(
    ("function", "left", "right"),
    [
        (ag.matmul, (2, 3), (4, 2)),
        (ag.matmul, (), (2,)),
        (ag.matmul, (2, 2, 2), (3, 2, 2)),
        (ag.vecdot, (3,), (1,)),
        (ag.tensordot, (2, 3), (3, 2)),
        (ag.dot, (2, 3), (2, 3)),
    ],
)
def test_shapes_that_do_not_match(function, left, right):
    with pytest.raises(ValueError, match=f"^{function.__name__}: .*shape"):
        function(ag.ones(left), ag.ones(right))


@pytest.mark.parametrize(
    "dtypes", [("float32", "float32"), ("complex64", "float32"), ("float32", "complex128")]
)
@pytest.mark.parametrize(
    ("shape", "batch"), [((700, 256), ()), ((3, 1, 40, 64), (2,)), ((0, 32), ())]
)
def test_quantised_weights(rng, dtypes, shape, batch):
    weights = ag.quantize(ag.asarray(random_array(rng, shape, dtypes[0])), "mxfp4")
    w = np.asarray(ag.dequantize(weights))
    rows, columns = (random_array(rng, (*batch, 5, length), dtypes[1]) for length in shape[-2:])
    assert_product(ag.asarray(rows) @ weights, np.matmul, rows, w)
    assert_product(ag.matmul(columns, weights, transpose=True), np.matmul, columns, w.mT)
    assert_product(weights @ ag.asarray(columns).mT, np.matmul, w, columns.mT)
    vector = random_array(rng, shape[-1:], dtypes[1])
    assert_product(ag.matmul(weights, vector), np.matmul, w, vector)
    with pytest.raises(ValueError, match="do not match"):
        ag.matmul(ag.ones(7), weights)


def test_quantised_weights_are_not_expanded_whole():
    weights = ag.quantize(ag.ones((2048, 1024), ag.float32), "mxfp8")
    before = ag.memory_stats().in_use
    ag.reset_peak_memory()
    weights @ ag.ones(1024, ag.float32)
    assert ag.memory_stats().peak - before < weights.nbytes


def test_damaged_einsum_strings_are_refused_or_mean_what_they_do_in_numpy():
    rng = np.random.default_rng(0)
    arrays = [rng.integers(-3, 4, (2, 2, 2)).astype(float) for _ in range(2)]
    tensors = [ag.asarray(array) for array in arrays]
    compared = 0
    for _ in range(3000):
        text = list(rng.choice(["ijk,jkl->il", "...i,i...->...", "iij,abc", "a...b,b...c->c...a"]))
        for _ in range(rng.integers(1, 4)):
            at = rng.integers(len(text) + 1)
            text[at : at + rng.integers(2)] = rng.choice(["", *"ijkZ.,-> 0é", "...", "->"])
        subscripts = "".join(text)
        try:
            actual = ag.einsum(subscripts, *tensors)
        except ValueError as error:
            assert "einsum" in str(error)
            continue
        try:
            expected = np.einsum(subscripts, *arrays)
        except ValueError:
            continue  # NumPy is stricter about spaces, and will not sum over an ellipsis.
        np.testing.assert_array_equal(actual.tolist(), expected, err_msg=subscripts)
        compared += 1
    assert compared > 100
