"""Prints this machine's peak rates, and the share of them that each family of kernels reaches.

Bytes are those of the inputs and the result, once each. A multiply-add is two flops, and a complex
one eight. Flops are the textbook's count, so a kernel that saves multiplications can pass 100%.
"""

import functools
import math
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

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


def fft(call: str, dtype: str, batch: int, *lengths: int) -> Arithmetic:
    count = math.prod(lengths)
    return Arithmetic("FFT", call, dtype, [(batch, *lengths)], batch * 5 * count * math.log2(count))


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
    flops = fft("", "", coils, 2 * side, 2 * side).flops + coils * points * 36 * 4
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


def stream_cell(row: Stream, size: int, bandwidth: float, folder: str) -> str:
    operands = 2 if "y" in compile(row.call, "", "eval").co_names else 1
    _, per_square = prepare(row, [(COLUMNS, COLUMNS)] * operands, folder)
    rows = round(COLUMNS * size / per_square)
    function, moved = prepare(row, [(rows, COLUMNS)] * operands, folder)
    return rate_text(moved / best_seconds(function), bandwidth)


def rate_text(rate: float, peak: float) -> str:
    return f"{rate / 1e9:.1f} ({rate / peak:.0%})"


def main() -> None:
    parser = new_parser(__doc__, peers=False)
    parser.add_argument("--cpp", required=True, metavar="PROGRAM", help="the built cpp/peak.cpp")
    arguments = parser.parse_args()
    chosen = matching([*STREAMS, *ARITHMETIC], arguments.patterns)
    threads = limit_threads(arguments.threads)

    sets = working_sets(threads)
    command = [os.path.abspath(arguments.cpp), *map(str, (threads, *sets.values()))]
    lines = subprocess.check_output(command, text=True).splitlines()
    (single, double), *bandwidths = ([float(rate) for rate in line.split()] for line in lines)
    print(f"Threads: {threads}. Peak GFLOP/s: {single / 1e9:.0f} single, {double / 1e9:.0f} double")
    rows = [
        [level, f"{size // 1024:,}", *(f"{rate / 1e9:.0f}" for rate in rates)]
        for (level, size), rates in zip(sets.items(), bandwidths, strict=True)
    ]
    print_table("Peak GB/s", ["Level", "Working set, KiB", "Reading", "Copying"], rows)

    # On what fits in L1, the call takes longer than the kernel.
    _, *levels = zip(sets.values(), map(max, bandwidths), strict=True)
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            [row.name, *(stream_cell(row, *level, folder) for level in levels)]
            for row in chosen
            if isinstance(row, Stream)
        ]
        print_table("GB/s, and the share of the level's higher peak", ["Call", *[*sets][1:]], rows)

        rows = []
        for row in (row for row in chosen if isinstance(row, Arithmetic)):
            seconds = best_seconds(prepare(row, row.shapes, folder)[0])
            peak = single if row.dtype in ("float32", "complex64") else double
            rows.append([row.name, rate_text(row.flops / seconds, peak)])
        print_table("GFLOP/s, and the share of the peak", ["Call", "Rate"], rows)


if __name__ == "__main__":
    main()
