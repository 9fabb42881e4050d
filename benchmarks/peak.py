"""Prints this machine's peak rates, and the share of them that each family of kernels reaches.

Bytes are those of the inputs and the result, once each. A multiply-add is two flops, and a complex
one eight. Flops are the textbook's count, so a kernel that saves multiplications can pass 100%.
"""

import functools
import math
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import argand as ag
from harness.options import limit_threads, matching, new_parser
from harness.report import print_table
from harness.worker import best_seconds

COLUMNS = 1000


class Stream(NamedTuple):
    """A call on matrices x and y, or on a file that holds x. It is set against the bandwidth."""

    family: str
    call: str
    dtype: str

    @property
    def name(self) -> str:
        return f"{self.family}: `{self.call}`, {self.dtype}"


class Arithmetic(NamedTuple):
    """A call on x and y of given shapes. It is set against the multiply-add peak."""

    family: str
    call: str
    dtype: str
    shapes: list[tuple[int, ...]]
    flops: float

    @property
    def name(self) -> str:
        return f"{self.family}: `{self.call}`, {self.dtype} {'x'.join(map(str, self.shapes[0]))}"


def fft_flops(count: int) -> float:
    return 5 * count * math.log2(count)


def fft(call: str, dtype: str, batch: int, *lengths: int) -> Arithmetic:
    flops = batch * fft_flops(math.prod(lengths))
    return Arithmetic("FFT", call, dtype, [(batch, *lengths)], flops)


def multiply_adds(dtype: str, count: float) -> float:
    return count * (8 if "complex" in dtype else 2)


def matmul(family: str, dtype: str, batch: int, n: int) -> Arithmetic:
    shape = (batch, n, n)
    return Arithmetic(family, "x @ y", dtype, [shape, shape], multiply_adds(dtype, batch * n**3))


def solve(family: str, dtype: str, batch: int, n: int) -> Arithmetic:
    flops = multiply_adds(dtype, batch * (n**3 / 3 + n**2))
    return Arithmetic(family, "linalg.solve(x, y)", dtype, [(batch, n, n), (batch, n, 1)], flops)


def convolution(dtype: str, channels: int, side: int) -> Arithmetic:
    shapes = [(8, channels, side, side), (channels, channels, 3, 3)]
    flops = multiply_adds(dtype, 8 * channels**2 * 9 * (side - 2) ** 2)
    return Arithmetic("Convolution", "conv2d(x, y)", dtype, shapes, flops)


def nufft(coils: int, side: int, points: int) -> Arithmetic:
    """An FFT of twice the sides, and at each point the 6x6 real taps that give five digits."""
    flops = coils * (fft_flops(4 * side**2) + points * 36 * 4)
    shapes = [(coils, side, side), (points, 2)]
    return Arithmetic("NUFFT", "plan.forward(x)", "complex64", shapes, flops)


STREAMS = [
    Stream("Cheap elementwise", "x + y", "float32"),
    Stream("Cheap elementwise", "x * y", "complex64"),
    Stream("Casts", "astype(x, complex64)", "complex128"),
    Stream("Casts", "astype(x, bfloat16)", "float32"),
    Stream("Casts", "astype(x, float8_e4m3fn)", "float32"),
    Stream("Reductions", "sum(x)", "complex64"),
    Stream("Reductions", "sum(x, axis=0)", "float32"),
    Stream("Reductions", "max(x, axis=1)", "float32"),
    Stream("Copies", "copy(x)", "complex64"),
    Stream("Transposes", "ascontiguousarray(x.T)", "float32"),
    Stream("Transposes", "ascontiguousarray(x.T)", "complex64"),
    Stream("Transcendentals", "exp(x)", "float32"),
    Stream("Transcendentals", "exp(x)", "complex64"),
    Stream("Transcendentals", "log(x)", "complex128"),
    Stream("Sorting", "sort(x)", "float32"),
    Stream("Loading", "load(file)", "complex64"),
]
ARITHMETIC = [
    fft("fft.fft(x)", "complex64", 64, 1024),
    fft("fft.fft(x)", "complex128", 64, 1000),
    fft("fft.fft2(x)", "complex64", 8, 256, 256),
    fft("fft.fft(x)", "complex64", 1, 1 << 22),
    *(matmul("Large matrices", d, 1, 1000) for d in ("float32", "float64", "complex64")),
    solve("Large matrices", "complex128", 1, 1000),
    *(matmul("Small matrices", "complex64", 2**16 // n**2, n) for n in (4, 16)),
    *(solve("Small matrices", "complex64", 2**16 // n**2, n) for n in (4, 16)),
    convolution("float32", 64, 50),
    convolution("complex64", 64, 50),
    convolution("complex64", 8, 130),
    nufft(8, 256, 100_000),
]


def working_sets(threads: int) -> dict[str, int]:
    """Bytes that fit well inside each level of cache, and that do not fit in any."""
    sizes = {}
    for cache in sorted(Path("/sys/devices/system/cpu/cpu0/cache").glob("index*")):
        kind, level, size = ((cache / n).read_text().strip() for n in ("type", "level", "size"))
        if kind != "Instruction":
            sizes[f"L{level}"] = 1024 * int(size.removesuffix("K"))
    *own, shared = sizes
    sets = {level: threads * sizes[level] // 2 for level in own}
    sets[shared] = 2 * sets[own[-1]] + sizes[shared] // 4
    return sets | {"Memory": max(4 * sizes[shared], 256 << 20)}


@functools.lru_cache(maxsize=2)
def normal(shape: tuple[int, ...], dtype: str, seed: int) -> ag.Tensor:
    return ag.random.default_rng(seed).standard_normal(shape, dtype=getattr(ag, dtype))


def prepare(
    row: Stream | Arithmetic, shapes: list[tuple[int, ...]], folder: str
) -> tuple[Callable[[], ag.Tensor], int]:
    """What to time, and the bytes of its inputs and its result."""
    tensors = [normal(shape, row.dtype, seed) for seed, shape in enumerate(shapes)]
    names = vars(ag) | vars(ag.nn.functional) | dict(zip("xy", tensors))
    if "plan" in row.call:
        names["plan"] = ag.fft.NufftPlan(tensors[1].real, shapes[0][1:])
    if "file" in row.call:
        names["file"] = f"{folder}/x.npy"
        ag.save(names["file"], tensors[0])
    function = eval(f"lambda: {row.call}", names)
    return function, sum(tensor.nbytes for tensor in (*tensors, function()))


def bytes_per_second(row: Stream, size: int, folder: str) -> float:
    operands = 2 if "y" in compile(row.call, "", "eval").co_names else 1
    _, per_square = prepare(row, [(COLUMNS, COLUMNS)] * operands, folder)
    rows = round(COLUMNS * size / per_square)
    function, moved = prepare(row, [(rows, COLUMNS)] * operands, folder)
    return moved / best_seconds(function)


def flops_per_second(row: Arithmetic, folder: str) -> float:
    function, _ = prepare(row, row.shapes, folder)
    return row.flops / best_seconds(function)


def rate_text(rate: float, peak: float) -> str:
    return f"{rate / 1e9:.1f} ({rate / peak:.0%})"


def main() -> None:
    parser = new_parser(__doc__, peers=False)
    parser.add_argument("--cpp", required=True, metavar="PROGRAM", help="the built cpp/peak.cpp")
    arguments = parser.parse_args()
    chosen = matching([*STREAMS, *ARITHMETIC], arguments.patterns)
    threads = limit_threads(arguments.threads)
    ag.set_num_threads(threads)
    sets = working_sets(threads)
    _, *levels = sets  # On what fits in L1, the call takes longer than the kernel.

    def peaks() -> np.ndarray:
        command = [arguments.cpp, *map(str, (threads, *sets.values()))]
        return np.loadtxt(subprocess.check_output(command, text=True).splitlines())

    before = peaks()
    with tempfile.TemporaryDirectory() as folder:
        streams = {
            row.name: {level: bytes_per_second(row, sets[level], folder) for level in levels}
            for row in STREAMS
            if row in chosen
        }
        arithmetic = [(row, flops_per_second(row, folder)) for row in ARITHMETIC if row in chosen]
    # What a shared machine has to give varies from second to second.
    (single, double), *rest = np.maximum(before, peaks())
    bandwidths = dict(zip(sets, rest, strict=True))

    print(f"Threads: {threads}. Peak GFLOP/s: {single / 1e9:.0f} single, {double / 1e9:.0f} double")
    rows = [
        [level, f"{sets[level] // 1024:,}", *(f"{rate / 1e9:.0f}" for rate in rates)]
        for level, rates in bandwidths.items()
    ]
    print_table("Peak GB/s", ["Level", "Working set, KiB", "Reading", "Copying"], rows)
    rows = [
        [name, *(rate_text(rates[level], max(bandwidths[level])) for level in levels)]
        for name, rates in streams.items()
    ]
    print_table("GB/s, and the share of the level's higher peak", ["Call", *levels], rows)
    rows = [
        [row.name, rate_text(rate, single if row.dtype in ("float32", "complex64") else double)]
        for row, rate in arithmetic
    ]
    print_table("GFLOP/s, and the share of the peak", ["Call", "Rate"], rows)


if __name__ == "__main__":
    main()
