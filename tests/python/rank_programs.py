"""What each rank runs for test_distributed.py: `mpiexec -n 3 python rank_programs.py NAME...`."""

import itertools
import os
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from mpi4py import MPI

import argand as ag
import argand.distributed as dist
from argand.distributed import _checkpoint, _messages

RANK, SIZE = dist.rank(), dist.size()
RANKS = range(SIZE)
LAST = SIZE - 1


def random(shape, seed, dtype=ag.complex128):
    parts = np.random.default_rng(seed).standard_normal((2, *shape))
    return ag.astype(parts[0] + 1j * parts[1] if dtype.is_complex else parts[0], dtype)


def bits(shape, dtype, seed):
    top = 2 if dtype == ag.bool else 1 << min(dtype.bits, 8)
    codes = np.random.default_rng(seed).integers(0, top, (*shape, dtype.itemsize), np.uint8)
    return ag.asarray(codes, copy=True).view(dtype)[..., 0]


def assert_same_bits(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert ag.array_equal(*(ag.ravel(x).copy().view(ag.uint8) for x in (actual, expected)))


def assert_close(actual, expected):
    np.testing.assert_allclose(actual.detach(), expected.detach(), rtol=1e-9, atol=1e-12)


def moves_every_dtype():
    for dtype in ag.dtypes:
        parts = [bits((3, 2 * i), dtype, i).T[::-1] for i in RANKS]
        whole = ag.concat(parts)
        assert_same_bits(dist.all_gather(parts[RANK]), whole)
        assert_same_bits(dist.gather(parts[RANK], LAST), whole if RANK == LAST else whole[:0])
        given = whole if RANK == LAST else None
        assert_same_bits(dist.broadcast(given, LAST), whole)
        assert_same_bits(dist.scatter(given, LAST, lengths=list(map(len, parts))), parts[RANK])
    for rows in (0, 1, 7):
        whole = ag.arange(rows)
        assert_same_bits(dist.scatter(whole), ag.array_split(whole, SIZE)[RANK])
    assert dist.broadcast(RANK + 5j).item() == 5j


def reduces_every_dtype():
    for dtype, op in itertools.product(ag.dtypes, ["sum", "mean", "prod", "min", "max"]):
        is_exact = ag.isdtype(dtype, ("bool", "integral"))
        if (op == "mean" and is_exact) or (op in ("min", "max") and dtype.is_complex):
            with pytest.raises(TypeError, match=f"{dtype.name} values have no {op}"):
                dist.all_reduce(ag.ones(2, dtype), op)
            continue
        if is_exact:
            values = bits((SIZE, 9), dtype, 0)
            expected = getattr(np, op)(np.asarray(values), axis=0).astype(dtype.name)
        else:
            choices = [1, 2j, -1 + 1j] if dtype.is_complex else [0.5, 1, 1.5]
            values = ag.astype(np.random.default_rng(0).choice(choices, (SIZE, 9)), dtype)
            wide = ag.astype(values, ag.complex128 if dtype.is_complex else ag.float64)
            expected = getattr(np, op)(np.asarray(wide), axis=0)
        actual = dist.all_reduce(values[RANK, ::-1], op)
        assert actual.dtype == dtype
        ours, theirs = (ag.astype(x, dtype)[...].tolist() for x in (actual[::-1], expected))
        assert ours == pytest.approx(theirs, rel=0 if is_exact else 2e-7, abs=0), (dtype, op)
    # In float16 this sum would overflow, and in bfloat16 each 1 would be lost.
    assert dist.all_reduce(ag.full((), 60000, ag.float16), "mean").item() == 60000
    assert dist.all_reduce(ag.full((), 1 if RANK else 256, ag.bfloat16)).item() == 255 + SIZE
    for op in ("min", "max"):
        assert ag.all(ag.isnan(dist.all_reduce(ag.where(ag.arange(SIZE) == RANK, ag.nan, 1), op)))
    assert dist.all_reduce(ag.ones((0, 3))).shape == (0, 3)


def works_in_pieces():
    with mock.patch.object(_messages, "PIECE_BYTES", 80):
        parts = [random((4 + 3 * i, 2), i) for i in RANKS]
        whole = ag.concat(parts)
        assert_same_bits(dist.all_gather(parts[RANK]), whole)
        assert_same_bits(dist.broadcast(dist.gather(parts[RANK], 1), 1), whole)
        assert_same_bits(dist.scatter(whole, 1, lengths=list(map(len, parts))), parts[RANK])
        assert_close(dist.all_reduce(whole), SIZE * whole)


def passes_two_gibibytes():
    count = 2**31 + 8
    whole = dist.gather(
        ag.broadcast_to(ag.full((), 3 + RANK, ag.uint8), (8 if RANK else count,)), 1
    )
    if RANK == 1:
        assert whole.shape == (count + 8,) and ag.min(whole[:count]) == 3
        assert whole[-9:].tolist() == [3] + 8 * [4]


def differentiates():
    """Each against one process that holds every rank's input and adds up their losses."""
    cases = [
        *(
            (lambda x, op=op: dist.all_reduce(x, op), lambda xs, i, op=op: reduced(op, xs))
            for op in ("sum", "mean", "prod")
        ),
        (lambda x: dist.all_reduce(x.real, "max"), lambda xs, i: ag.max(xs.real, axis=0)),
        (lambda x: dist.broadcast(x, 1), lambda xs, i: xs[1]),
        (lambda x: dist.all_gather(x[RANK:]), lambda xs, i: joined(xs)),
        (lambda x: dist.gather(x[RANK:], 1), lambda xs, i: joined(xs)[: None if i == 1 else 0]),
        (lambda x: dist.scatter(x, 1), lambda xs, i: ag.array_split(xs[1], SIZE)[i]),
    ]

    def reduced(op, xs):
        return getattr(ag, op)(xs, axis=0)

    def joined(xs):
        return ag.concat([xs[i, i:] for i in RANKS])

    def loss(y, rank):
        return ag.sum(ag.abs2(y + random(y.shape, rank)) ** 2)

    xs, vs = random((SIZE, 4, 2), 10), random((SIZE, 4, 2), 11)
    for collective, single in cases:

        def ours(x, collective=collective):
            return loss(collective(x), RANK)

        def total(xs, single=single):
            return sum(loss(single(xs, i), i) for i in RANKS)

        assert_close(ag.grad(ours)(xs[RANK]), ag.grad(total)(xs)[RANK])
        assert_close(ag.hvp(ours, [xs[RANK]], [vs[RANK]])[0], ag.hvp(total, [xs], [vs])[0][RANK])


def averages_in_buckets():
    def tree(seed):
        return {
            "a": random((3, 5), seed).T,
            "b": [random((), seed, ag.float64), random((9,), seed)],
        }

    for bucket_bytes, messages in [(1, 3), (1000, 2)]:
        with mock.patch.object(
            _messages, "reduce_in_place", wraps=_messages.reduce_in_place
        ) as spy:
            mean = dist.average(tree(RANK), bucket_bytes=bucket_bytes)
        assert spy.call_count == messages
        assert_close(mean["a"], sum(tree(i)["a"] for i in RANKS) / SIZE)
        for k in range(2):
            assert_close(mean["b"][k], sum(tree(i)["b"][k] for i in RANKS) / SIZE)

    unused, partly_used = (ag.ones(2).requires_grad_() for _ in range(2))
    if RANK == 1:
        ag.sum(SIZE * partly_used).backward()
    dist.average_gradients([unused, partly_used])
    assert unused.grad is None and partly_used.grad.tolist() == [1, 1]

    for given in (partly_used, {"name": partly_used}):
        partly_used.grad = ag.full(2, 2.0 * RANK)
        dist.average_gradients(given)
        assert partly_used.grad.tolist() == [SIZE - 1] * 2


def trains_as_one_process():
    def train(seed, x, y, in_parallel):
        shapes = [(5, 8), (8,), (8, 2)]
        parameters = [ag.nn.Parameter(random(shape, seed) / 3) for shape in shapes]
        if in_parallel:
            dist.broadcast_parameters(parameters)
        optimiser = ag.optim.Adam(parameters, lr=0.01)
        w, b, v = parameters
        for _ in range(10):
            optimiser.zero_grad()
            ag.mean(ag.abs2(ag.sin(x @ w + b) @ v - y)).backward()
            if in_parallel:
                dist.average_gradients(parameters, bucket_bytes=700)
            optimiser.step()
        return ag.concat([ag.ravel(p) for p in parameters])

    x, y = random((4 * SIZE, 5), 20), random((4 * SIZE, 2), 21)
    ours = train(RANK, dist.scatter(x), dist.scatter(y), True)
    assert_close(ours, train(0, x, y, False))
    assert_same_bits(ours.detach(), dist.broadcast(ours.detach()))


def reconstructs_as_one_process():
    @ag.fuse
    def sense(kspace, maps, combine):
        def adjoint(y):
            return combine(ag.sum(ag.multiply_conj(ag.fft.ifft2(y, norm="ortho"), maps), axis=0))

        def normal(x):
            return adjoint(mask * ag.fft.fft2(maps * x, norm="ortho"))

        return ag.linalg.cg(normal, adjoint(kspace), rtol=1e-13)

    image, maps = random((24, 20), 30), random((8, 24, 20), 31)
    mask = ag.arange(20) % 2 == 0
    kspace = mask * ag.fft.fft2(maps * image, norm="ortho")
    ours = sense(dist.scatter(kspace), dist.scatter(maps), dist.all_reduce)
    assert_close(ours, sense(kspace, maps, lambda x: x))
    assert_close(ours, image)


def refuses_disagreement():
    x, odd = ag.ones((2, 3)), RANK == LAST
    tracked = ag.ones((2, 3)).requires_grad_(odd)
    order = sorted("ab", reverse=odd)
    for message, call in {
        r"shape is \[2, 3\] on rank 0, but \[3, 2\] on rank 2": lambda: dist.all_reduce(
            x.T if odd else x
        ),
        "dtype is float64 on rank 0, but int8": lambda: dist.gather(x.astype("int8") if odd else x),
        "a row's shape": lambda: dist.all_gather(x.T if odd else x),
        "operation is broadcast on rank 0, but barrier": dist.barrier if odd else dist.broadcast,
        "root is 0 on rank 0, but 1": lambda: dist.broadcast(x, RANK),
        "root is 7, but": lambda: dist.gather(x, 7),
        "passed no tensor": lambda: dist.scatter(x if odd else None),
        "do not cut 2 rows": lambda: dist.scatter(x, lengths=[1] * SIZE),
        "no axis": lambda: dist.gather(1.0),
        "op must be one of": lambda: dist.all_reduce(x, "median"),
        "requires_grad is False on rank 0": lambda: dist.all_reduce(tracked),
        "number of tensors": lambda: dist.average_gradients([x] * RANK),
        r"tensor 0 is \['a'\]": lambda: dist.average(dict.fromkeys(order, x)),
    }.items():
        with pytest.raises(ValueError, match=message):
            call()
    assert dist.all_reduce(1).item() == SIZE


def works_in_groups():
    group = dist.Group(MPI.COMM_WORLD.Split(RANK % 2))
    assert dist.all_gather([RANK], group=group).tolist() == list(RANKS[RANK % 2 :: 2])
    assert ag.num_threads() <= max(1, len(os.sched_getaffinity(0)) // SIZE)


def saves_shards():
    def state(rank, step):
        return {"w": random((rank, 2), step), "h": ag.full(2, step, ag.bcomplex32)} if rank else {}

    def assert_holds(step):
        ours, whole = dist.load("run"), ag.load("run")
        assert ours.keys() == state(RANK, step).keys() and len(whole) == 2 * LAST
        for name, x in ours.items():
            assert_same_bits(x, state(RANK, step)[name])
        assert_same_bits(whole[f"rank{LAST}/w"], state(LAST, step)["w"])
        dist.barrier()
        assert len(os.listdir("run")) == SIZE + 1
        dist.barrier()

    for step in (1, 2):
        dist.save("run", state(RANK, step), metadata={"step": str(step)})
        assert_holds(step)
    assert ag.open("run").metadata == {"step": "2"}

    with pytest.raises(TypeError if RANK == 1 else RuntimeError):
        dist.save("run", {"w": None} if RANK == 1 else state(RANK, 3))
    assert_holds(2)

    with pytest.raises(ValueError, match=f"saved by {SIZE} ranks, not 1"):
        dist.load("run", group=dist.Group(MPI.COMM_SELF))
    with mock.patch.object(_checkpoint, "staged", side_effect=OSError("the disk is full")):
        with pytest.raises((OSError, RuntimeError), match="the disk is full"):
            dist.save("run", state(RANK, 4))
    assert ag.load("run")["rank1/h"].tolist() == [2, 2]

    Path(f"machine{RANK}").mkdir()
    os.chdir(f"machine{RANK}")
    with pytest.raises((FileNotFoundError, RuntimeError), match="must share it"):
        dist.save("run", state(RANK, 5))
    os.chdir("..")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        globals()[name]()
        dist.barrier()
        if RANK == 0:
            print(name, "passed", flush=True)
