"""Every public function: how to check its derivatives, or why it has none.

A check is the shapes of its inputs, and a function of `f`, the public function, and of them.
It runs on complex and on real inputs unless it says otherwise.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

import argand as ag


@dataclass
class Check:
    shapes: tuple
    call: Any
    kinds: str  # One run for each word, with a letter for each input: Complex, Real or Positive.


CHECKS = defaultdict(list)
NAMESPACES = ["fft", "linalg"]  # Besides the top level, those whose every function must be listed.


def add(names, shapes, call=lambda f, *inputs: f(*inputs), kinds="C R"):
    for name in names.split():
        CHECKS[name].append(Check(shapes, call, kinds))


def exempt(names, reason):
    NO_DERIVATIVE[reason] = f"{NO_DERIVATIVE.get(reason, '')} {names}"


def hermitian(a):
    return a + a.mH


def positive_definite(a):
    return a @ a.mH + ag.eye(a.shape[-1])


def written(write):
    """A check of a function that writes to its first argument."""

    def call(f, x, *others):
        target = ag.copy(x)
        write(f, target, *others)
        return target

    return call


V, M, T, SQUARE = (5,), (3, 4), (2, 3, 4), (2, 3, 3)
PICKS = ag.asarray([2, 0, 2])
PLACES = ag.asarray([[1, 0], [3, 3], [2, 0]])
DISTINCT = ag.asarray([[1, 0], [3, 2], [2, 0]])
MASK = ag.asarray(np.arange(12).reshape(M) % 3 == 0)

# Elementwise.
add(
    "negative positive conj conjugate abs absolute abs2 angle sign square reciprocal exp expm1 sin "
    "cos tan atan arctan sinh cosh tanh asinh arcsinh sigmoid sinc log_cosh round around rint",
    [M],
)
add("sinc", [M], lambda f, x: f(0.1 * x))
add("sqrt log log1p log2 log10", [M], kinds="C P")
add("asin arcsin acos arccos atanh arctanh", [M], lambda f, x: f(x / (1 + abs(x))))
add("asin acos atanh acosh", [M], kinds="C")
add("acosh arccosh", [M], lambda f, x: f(1 + x), kinds="C P")
add("exp2", [M])
add("cis erf floor ceil trunc fix fabs deg2rad rad2deg radians degrees", [M], kinds="R")
ARITHMETIC = "add subtract multiply multiply_conj divide true_divide"
add(ARITHMETIC, [(3, 1), (2, 1, 4)], kinds="CC RR CR RC")
add(ARITHMETIC, [M], lambda f, x: (f(x, 2 - 1j), f(2 - 1j, x), f(x, x), f(x, PICKS[:, None] + 1)))
add("pow power", [M, (4,)], kinds="CC PR CR RC")
add("pow", [M], lambda f, x: [f(x, n) for n in (0, 1, 2, 3, 4, 5, -1, -3, 0.5, 1.5, 1j)], "C P")
add("pow", [M], lambda f, x: (f(2, x), f(1j, x), f(x, PICKS[:, None])))
REAL_PAIRS = "complex polar atan2 arctan2 hypot logaddexp copysign maximum minimum remainder mod"
add(REAL_PAIRS + " floor_divide", [M, (4,)], kinds="R")
add(REAL_PAIRS, [M], lambda f, x: (f(x, 0.7), f(0.7, x)), kinds="R")
add("nextafter", [M], lambda f, x: f(x, 9.0), kinds="R")
add("where", [M, (4,)], lambda f, x, y: (f(MASK, x, y), f(MASK, 1, y)), kinds="CC RR CR")
add("clip", [M, (4,)], lambda f, x, y: (f(x, -0.5, 0.5), f(x, y)), kinds="R")
add("lerp", [M, M, (4,)], kinds="CCR R")
add("nan_to_num", [M])
add("full", [()], lambda f, x: f(V, x))
add("full_like", [V, ()])
add("linspace", [(), ()], lambda f, start, stop: f(start, stop, 4))

# Copies and views.
add("copy ascontiguousarray asarray array ravel transpose matrix_transpose flip flipud fliplr", [T])
add("real imag atleast_1d atleast_2d unstack squeeze diagonal tril triu diag", [M])
add("diag", [V], lambda f, x: f(x, k=1))
add("astype", [M], lambda f, x: f(x, ag.complex128))
add("reshape", [T], lambda f, x: (f(x, (4, -1)), f(x.mT, (-1,))))
add("expand_dims", [M], lambda f, x: f(x, axis=1))
add("permute_dims", [T], lambda f, x: f(x, (2, 0, 1)))
add("moveaxis swapaxes", [T], lambda f, x: f(x, 0, 2))
add("diagonal", [T], lambda f, x: f(x, offset=-1, axis1=2, axis2=1))
add("broadcast_to", [(3, 1)], lambda f, x: f(x, T))
add("broadcast_arrays", [(3, 1), (4,)])
add("meshgrid", [(3,), (4,)])
add("view_as_real", [M], lambda f, x: (f(x), f(x.mT)), kinds="C")
add("view_as_complex", [(3, 2)], kinds="R")
add("concat concatenate stack vstack hstack column_stack", [M, M], lambda f, *x: f(x), "CC RR CR")
add("append", [M, V])
add("split array_split repeat", [(4, 3)], lambda f, x: f(x, 2))
add("tile", [M], lambda f, x: f(x, (2, 1, 2)))
add("roll", [M], lambda f, x: (f(x, 5), f(x, (1, -1), axis=(0, 1))))
add("pad", [M], lambda f, x: [f(x, 2, mode=m) for m in ("constant", "edge", "reflect", "wrap")])

# Indexing.
KEYS = [1, (..., slice(None, None, -2)), None, (slice(1, 3), None, 2), PICKS, (PICKS, PICKS), MASK]
add("Tensor.__getitem__", [M], lambda f, x: [f(x, key) for key in KEYS])
for key in (1, (..., slice(None, None, -2)), ..., MASK, DISTINCT[0]):
    add("Tensor.__setitem__", [M, ()], written(lambda f, x, y, k=key: f(x, k, y)), "CC RR CR")
add("Tensor.fill", [M], written(lambda f, x: f(x[0], 2)))
add("take", [M], lambda f, x: f(x, PICKS, axis=1))
add("take_along_axis", [M], lambda f, x: f(x, PLACES, axis=1))
add("gather", [M], lambda f, x: f(x, 1, PLACES))
add("scatter_add", [M, (3, 2)], lambda f, x, y: f(x, 1, PLACES, y))
add("put_along_axis", [M, (3, 2)], written(lambda f, x, y: f(x, DISTINCT, y, axis=1)))
add("index_add", [M, M], written(lambda f, x, y: f(x, PICKS, y)))
add("sort unique unique_values unwrap", [V], kinds="R")
add("unique_all unique_counts unique_inverse", [V], lambda f, x: f(x).values, kinds="R")

# Reductions and scans.
for axes in ({}, {"axis": 1}, {"axis": (0, 2), "keepdims": True}):
    add("sum mean prod var std logsumexp", [T], lambda f, x, axes=axes: f(x, **axes))
    add("max min amax amin median", [T], lambda f, x, axes=axes: f(x, **axes), kinds="R")
add("ptp", [M], kinds="R")
add("sum prod", [(0, 2)], lambda f, x: f(x, axis=0))
add("cumsum cumprod cumulative_sum cumulative_prod diff", [T], lambda f, x: f(x, axis=1))

# Fourier transforms, of odd and even lengths, cut, padded and centred.
for rank, suffix in ((1, ""), (2, "2"), (2, "n")):
    for options in (
        {},
        {"norm": "ortho", "centered": True},
        {"norm": "forward", **({"n": 7} if rank == 1 else {"s": (2, 7), "axes": (0, 1)})},
    ):
        for shape in ((4, 5), (3, 6)):
            for names, kinds in (("fft ifft irfft hfft", "C R"), ("rfft ihfft", "R")):
                names = " ".join(f"fft.{name}{suffix}" for name in names.split())
                add(names, [shape], lambda f, x, options=options: f(x, **options), kinds)
add("fft.fftshift fft.ifftshift", [M])

# Products.
MIXED = "CC RR CR RC"
add("matmul linalg.matmul", [T, (4, 2)], kinds=MIXED)
add("matmul", [(3,), T], kinds=MIXED)
add("matmul dot", [M, (4,)], kinds=MIXED)
add("inner vdot vecdot linalg.vecdot kron", [M, M], kinds=MIXED)
add("outer linalg.outer", [V, (3,)], kinds=MIXED)
add("tensordot linalg.tensordot", [T, (3, 4, 2)])
add("einsum", [T, M, (4, 4)], lambda f, *x: (f("bij,ik,kk->jb", *x), f("ii", x[2])))
add("cross linalg.cross", [(2, 3), (3,)])
add("linalg.multi_dot", [M, (4, 2), (2, 3)], lambda f, *x: f(x))


# Matrix functions. A vector's phase is arbitrary, so only what is free of it is checked.
def weighted(left, values, right):
    return values, left * ag.arange(1, values.shape[-1] + 1) @ right


def of_eig(f, a):
    values, vectors = f(a + 4 * ag.diag(ag.arange(3.0)))
    return vectors * ag.exp(0.1 * values)[..., None, :] @ vectors.mH, ag.sum(values**3)


add("linalg.inv linalg.det linalg.slogdet linalg.trace trace linalg.diagonal", [SQUARE])
add("linalg.matrix_transpose linalg.expm linalg.cond", [SQUARE])
add("linalg.matrix_power", [SQUARE], lambda f, a: (f(a, 3), f(a, -2)))
add("linalg.solve", [SQUARE, (3, 2)], kinds=MIXED)
add("linalg.solve", [SQUARE, (3,)])
add(
    "linalg.solve_triangular", [SQUARE, (3, 2)], lambda f, a, b: f(a + 4 * ag.eye(3), b, upper=True)
)
add("linalg.cholesky", [SQUARE], lambda f, a: f(positive_definite(a)))
add("linalg.cg", [(3, 3), (3,)], lambda f, a, b: f(positive_definite(a), b, rtol=1e-14), MIXED)
add("linalg.eigvalsh", [SQUARE], lambda f, a: f(hermitian(a)))
add("linalg.eigh", [SQUARE], lambda f, a: weighted((r := f(hermitian(a)))[1], r[0], r[1].mH))
add("linalg.eigvals", [SQUARE], lambda f, a: ag.sum(ag.exp(f(a)), axis=-1))
add("linalg.eig", [SQUARE], of_eig)
for shape in (SQUARE, (2, 4, 2), (2, 4)):
    add("linalg.qr linalg.svdvals linalg.pinv", [shape])
    add("linalg.svd", [shape], lambda f, a: weighted(*f(a, full_matrices=False)))
    add("linalg.lstsq", [shape[-2:], (shape[-2], 2)], lambda f, a, b: f(a, b)[0])
for order in (2, 1, 3, np.inf):
    add("linalg.norm linalg.vector_norm", [M], lambda f, x, p=order: f(x, ord=p, axis=1))
for order in ("fro", "nuc", 1, 2, -np.inf):
    add("linalg.norm linalg.matrix_norm", [M], lambda f, x, p=order: f(x, ord=p))

# Methods and operators that are the functions above under another name.
METHODS = """
    H T mH mT astype clip conj conjugate copy cumprod cumsum diagonal dot flatten imag max mean min
    prod ravel real repeat reshape round sort squeeze std sum swapaxes take transpose var to_device
    put trace
"""

NO_DERIVATIVE = {
    "gives integers or truth values": """
        all allclose any argmax argmin argsort argwhere array_equal bitwise_and bitwise_invert
        bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor count_nonzero
        equal flatnonzero greater greater_equal invert isclose isfinite isin isinf isnan left_shift
        less less_equal logical_and logical_not logical_or logical_xor nonzero not_equal right_shift
        searchsorted signbit linalg.matrix_rank Tensor.all Tensor.any Tensor.argmax Tensor.argmin
        Tensor.argsort Tensor.nonzero Tensor.searchsorted
    """,
    "makes a tensor from no other's values": """
        arange empty empty_like eye identity logspace ones ones_like zeros zeros_like
        fft.fftfreq fft.rfftfreq
    """,
    "leaves the graph on purpose": """
        view from_dlpack load open save show quantize dequantize dequantize_rows Tensor.view
        Tensor.detach Tensor.item Tensor.tolist
    """,
    "is not about values": """
        available_isas broadcast_shapes can_cast empty_cache finfo fuse iinfo is_complex isa isdtype
        iscomplexobj memory_stats ndim num_threads reset_peak_memory result_type set_cache_limit
        set_num_threads shape size fft.next_fast_len Tensor.device Tensor.dtype Tensor.is_complex
        Tensor.is_contiguous Tensor.is_writable Tensor.itemsize Tensor.nbytes Tensor.ndim
        Tensor.shape Tensor.size Tensor.strides default_generator isscalar
    """,
    "is the machinery of gradients": " ".join(ag.autograd.__all__)
    + " is_grad_enabled Tensor.backward Tensor.grad Tensor.requires_grad Tensor.requires_grad_",
}
