"""Single cheap ops and reductions, whose time goes to the call, the loop order and memory."""

from harness import Group

cheap = Group("Single cheap ops and reductions", mean=1.5, worst=0.9)
tiny = Group("Calls on tiny tensors", mean=1, worst=1, peers=("numpy",))
DTYPES = ["float32", "complex64"]

OPS = {
    "add": lambda xp: lambda a, b: a + b,
    "multiply": lambda xp: lambda a, b: a * b,
    "scale": lambda xp: lambda a, b: a * 0.5,
    "negative": lambda xp: lambda a, b: -a,
    "abs": lambda xp: lambda a, b: xp.abs(a),
    "equal": lambda xp: lambda a, b: a == b,
    "sum": lambda xp: lambda a, b: xp.sum(a),
}


@tiny.case(op=list(OPS), dtype=["float64", "complex64"])
def ten_values(lib, op, dtype):
    return lib.call(OPS[op](lib.xp), lib.random(10, dtype), lib.random(10, dtype))


@cheap.case(
    op=["add", "multiply", "scale", "equal", "sum"], size=[1000, 90_000, 10_000_000], dtype=DTYPES
)
def contiguous(lib, op, size, dtype):
    return lib.call(OPS[op](lib.xp), lib.random(size, dtype), lib.random(size, dtype))


@cheap.case(side=[190, 1700], dtype=DTYPES)
def transposed(lib, side, dtype):
    shape = (side, side)
    return lib.call(lambda a, b: a + b.T, lib.random(shape, dtype), lib.random(shape, dtype))


@cheap.case(shape=[(60_000, 4), (600, 250), (1300, 2500)], along=["rows", "columns"], dtype=DTYPES)
def broadcast(lib, shape, along, dtype):
    other = (1, shape[1]) if along == "rows" else (shape[0], 1)
    return lib.call(lambda a, b: a * b, lib.random(shape, dtype), lib.random(other, dtype))


@cheap.case(shape=[(30_000, 7), (800, 1300)], dtype=DTYPES)
def sliced(lib, shape, dtype):
    return lib.call(lambda a: a[:, 1:] - a[:, :-1], lib.random(shape, dtype))


@cheap.case(shape=[(80_000, 5), (12, 30_000), (4000, 56), (2200, 2900)], axis=[0, 1], dtype=DTYPES)
def sum_of_axis(lib, shape, axis, dtype):
    return lib.call(lambda a: lib.xp.sum(a, axis=axis), lib.random(shape, dtype))


@cheap.case(shape=[(20_000, 12), (900, 1500)], axis=[0, 1])
def maximum_of_axis(lib, shape, axis):
    largest = lib.xp.amax if lib.name == "torch" else lib.xp.max
    return lib.call(lambda a: largest(a, axis=axis), lib.random(shape, "float32"))
