import contextlib
import threading

import numpy as np
import pytest

import argand as ag
from layouts import assert_same_bits, random_array

UNARY = [ag.negative, ag.conj, ag.abs, ag.abs2, ag.square, ag.copy, ag.real, ag.imag]
BINARY = [ag.add, ag.subtract, ag.multiply, ag.multiply_conj]
DTYPES = [ag.complex64, ag.complex64, ag.float32, ag.complex128, ag.float64, ag.float16]


class RandomProgram:
    """Random ops on a pool of tensors. Its choices depend only on the seed, shapes and dtypes."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        n = int(self.rng.choice([3, 18, 33, 70]))
        self.arrays = [random_array(self.rng, (n, n), "complex64")]
        shapes = [(n, n), (n, n), (n,), (n, 1), (3, n, n)]
        self.pool = [ag.asarray(random_array(self.rng, s, self.pick(DTYPES).name)) for s in shapes]
        self.pool.append(ag.asarray(self.arrays[0]))
        self.seen = []

    def pick(self, items):
        return items[self.rng.integers(len(items))]

    def tensor(self):
        return self.pool[-1] if self.rng.random() < 0.4 else self.pick(self.pool)

    def view(self, x):
        if x.ndim == 0:
            return x[None]
        views = [x.T, x[::-1], x[0], x[None], x[..., :1], x.reshape(x.shape[::-1]), x[...]]
        return self.pick([*views, ag.broadcast_to(x, (2, *x.shape[-2:])[-3:]) if x.ndim < 3 else x])

    def step(self):
        x, y = self.tensor(), self.tensor()
        axes = tuple(axis for axis in range(x.ndim) if self.rng.random() < 0.6)
        actions = {
            "unary": (5, lambda: self.pick(UNARY)(x)),
            "binary": (8, lambda: self.pick(BINARY)(x, y)),
            "number": (3, lambda: x * self.pick([0.5, -0.25j, 1e-3])),
            "where": (1, lambda: ag.where(abs(x) > 1, y, x)),
            "cast": (1, lambda: x.astype(self.pick(DTYPES))),
            "full": (1, lambda: ag.full_like(x, 0.5)),
            "view": (3, lambda: self.view(x)),
            "sum": (3, lambda: self.pick([ag.sum, ag.mean])(x, axis=axes, keepdims=True)),
            "in place": (4, lambda: self.pick([x.__iadd__, x.__imul__])(y)),
            "assign": (2, lambda: x.__setitem__(..., y)),
            "fft": (1.5, lambda: self.pick([ag.fft.fftn, ag.fft.ifftn])(x, axes=axes)),
            "drop": (14, self.drop),
            "read": (0.3, lambda: self.seen.append(np.array(x))),
            "export": (0.3, lambda: self.arrays.append(np.asarray(x))),
            "numpy write": (1, lambda: self.pick(self.arrays).__imul__(0.5).size and None),
        }
        weights = np.array([weight for weight, _ in actions.values()])
        name = self.rng.choice(list(actions), p=weights / weights.sum())
        try:
            result = actions[name][1]()
        except (ValueError, TypeError) as error:
            self.seen.append(np.array(str(error)))
            return
        if isinstance(result, ag.Tensor) and result.size < 50_000 and result.ndim < 5:
            self.pool.append(result)

    def drop(self):
        if len(self.pool) > 3:
            recent = self.rng.random() < 0.7
            del self.pool[-2 if recent else self.rng.integers(len(self.pool))]

    def run(self, scope):
        with np.errstate(all="ignore"), contextlib.suppress(KeyError), scope:
            for _ in range(self.pick([8, 30, 60, 400])):
                self.step()
            if self.rng.random() < 0.3:
                raise KeyError
        return [*self.seen, *self.arrays, *(np.asarray(x.astype(ag.complex128)) for x in self.pool)]


@pytest.mark.parametrize("batch", range(8))
def test_random_programs_give_the_same_results_fused(batch):
    for seed in range(25 * batch, 25 * (batch + 1)):
        eager = RandomProgram(seed).run(contextlib.nullcontext())
        fused = RandomProgram(seed).run(ag.fuse())
        for actual, expected in zip(fused, eager, strict=True):
            assert_same_bits(actual, expected)


def test_rows_written_in_place_leave_the_other_values_alone():
    for length in range(130, 200):
        z, row = ag.ones((3, length), ag.complex128), ag.ones(length, ag.float32)
        with ag.fuse():
            z.real += row
            result = z.real.astype(ag.complex64)
        assert ag.all(result == 2)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_chains_on_rows_of_any_length_match_those_on_contiguous_copies(dtype):
    """Unusual values are repaired one at a time, wherever the kernels have moved them."""
    rng = np.random.default_rng(0)

    def chain(a, row, column):
        z = (a - row) * column
        return ag.where(abs(z) > 1, z / ag.abs2(a), ag.exp(z) * ag.conj(row))

    def update(a, row, column):
        a *= column
        return ag.sum(a * row, axis=1)

    for length in [*range(7, 70, 3), 127, 128, 129, 250, 700]:
        wide = random_array(rng, (3 + 20_000 // length, length + 3), dtype)
        wide[rng.random(wide.shape) < 0.02] = np.inf
        views = [wide[:, 2:-1], wide[0, :length], wide[:, :1]]
        for function in (chain, update):
            dense = [ag.asarray(x.copy()) for x in np.broadcast_arrays(*views)]
            strided = [ag.asarray(wide.copy())[:, 2:-1], *(ag.asarray(x.copy()) for x in views[1:])]
            assert_same_bits(ag.fuse(function)(*strided), function(*dense))
            assert_same_bits(strided[0], dense[0])


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize(
    ("shape", "axes"),
    [((7, 130, 90), (1, 2)), ((301, 500), (1,)), ((50, 4096), (1,)), ((5, 1, 3, 70, 64), (1, 3))],
)
def test_transforms_between_fused_ops_give_the_same_results(shape, axes, dtype):
    rng = np.random.default_rng(0)
    stack, image = (ag.asarray(random_array(rng, s, dtype)) for s in (shape, shape[1:]))

    def job():
        kept = ag.fft.fftn(stack * image, axes=axes, centered=True)
        u = kept
        for _ in range(9):
            u = ag.fft.ifftn(ag.fft.fftn(u * ag.cis(u.real / 99), axes=axes) * 0.5, axes=axes)
        flipped = ag.fft.fftn(u[::-1] + u, axes=axes)
        return kept, ag.sum(flipped * ag.conj(stack), axis=0), ag.fft.fftn(flipped.T)

    for actual, expected in zip(ag.fuse(job)(), job(), strict=True):
        assert_same_bits(actual, expected)


def coil_sums(maps, image):
    """Ends a pipeline with two sums over the stack, and a result that is kept."""
    axes = tuple(range(1, maps.ndim))
    views = ag.fft.ifftn(ag.fft.fftn(maps * image, axes=axes) * image.real, axes=axes)
    terms = views * ag.conj(maps)
    return ag.sum(terms, axis=0), ag.mean(views, axis=0), ag.abs2(terms)


@pytest.mark.parametrize("threads", [1, 2, 3, 4])
@pytest.mark.parametrize(
    "shape", [(2, 70, 64), (8, 130, 90), (15, 64, 48), (37, 48, 50), (24, 6000), (6, 9, 20, 32)]
)
def test_sums_over_a_stack_of_transforms_give_the_same_results(shape, threads):
    rng = np.random.default_rng(0)
    maps, image = (ag.asarray(random_array(rng, s, "complex64")) for s in (shape, shape[1:]))
    expected = coil_sums(maps, image)
    before = ag.num_threads()
    ag.set_num_threads(threads)
    try:
        actual = ag.fuse(lambda: coil_sums(maps * 1, image))()
    finally:
        ag.set_num_threads(before)
    for pair in zip(actual, expected, strict=True):
        assert_same_bits(*pair)


def test_a_sum_over_a_stack_of_transforms_may_overflow_on_its_way():
    signs = ag.asarray([1, 1, 1, -1, -1, -1, 1, -1], dtype="complex64")[:, None, None]

    def total():
        impulses = ag.where(ag.arange(64 * 80).reshape(64, 80) == 0, signs, 0)
        return ag.sum(ag.fft.fft2(impulses) * 2e38, axis=0)

    assert ag.all(ag.abs(total()) < 1e32)
    assert_same_bits(ag.fuse(total)(), total())


def extra_memory(function, *inputs):
    """The peak beyond the inputs and the output, as a fraction of one input."""
    before = ag.memory_stats().in_use
    ag.reset_peak_memory()
    result = function(*inputs)
    return (ag.memory_stats().peak - before - result.nbytes) / inputs[0].nbytes


@pytest.mark.parametrize(
    "chain",
    [
        lambda a, b: ag.abs(b) * a / (ag.abs(a) + 1e-6),
        lambda a, b: ag.mean((ag.abs2(a * ag.conj(b)) - 1) ** 2),
        lambda a, b: (a * b).real - (a + b).imag,
        lambda a, b: (y := a * b + 1) / ag.sum(ag.abs2(y)),
        lambda a, b: a * b * (a - ag.mean(a)),
        lambda a, b: ag.fft.ifft(ag.fft.fft(a * b) * b) + a,
        lambda a, b: ag.sum((a * b)[None] * 2, axis=-1),
    ],
)
def test_a_fused_chain_needs_no_memory_beyond_its_inputs_and_outputs(chain):
    rng = np.random.default_rng(0)
    a, b = (ag.asarray(random_array(rng, (1000, 1000), "complex64")) for _ in range(2))
    assert extra_memory(chain, a, b) > 0.9
    assert extra_memory(ag.fuse(chain), a, b) < 0.1


def test_memory_that_numpy_can_write_is_not_read_late():
    array = np.ones(2000)
    shared, own = ag.asarray(array[::2]), ag.ones(1000)
    with ag.fuse():
        doubled, tripled = shared * 2, own * 3
        array[:] = 0
        np.asarray(own)[:] = 0
        shared += 5
        assert array.tolist() == [5, 0] * 1000
    assert (doubled.tolist(), tripled.tolist()) == ([2] * 1000, [3] * 1000)


def test_control_flow_sees_values_and_the_function_runs_every_time():
    calls = []

    @ag.fuse
    def halvings(x):
        """Its docstring."""
        calls.append(x)
        count = 0
        while ag.max(abs(x)) > 1:
            x, count = x / 2, count + 1
        return count

    assert [halvings(ag.full(1000, n * 1j)) for n in (8, 64)] == [3, 6]
    assert len(calls) == 2
    assert halvings.__doc__ == "Its docstring."


def test_another_thread_sees_and_respects_queued_work():
    x = ag.ones(1000)
    seen = []

    def other(y):
        with ag.fuse():
            x[...] = 7
            seen.append((y + 1).tolist())

    with ag.fuse():
        y = x * 2
        thread = threading.Thread(target=other, args=(y,))
        thread.start()
        thread.join()
        z = y + x
    assert (seen, z.tolist()) == ([[3] * 1000], [9] * 1000)


def test_a_result_that_could_not_be_computed_is_an_error_to_read():
    x = ag.broadcast_to(ag.ones(1), (1 << 55,))
    with pytest.raises(MemoryError), ag.fuse():
        y = x + 1
    with pytest.raises(ValueError, match="has no values"):
        y[0].item()
    assert (x[:2] + 1).tolist() == [2, 2]
