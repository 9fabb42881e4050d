"""Comparing results that were computed in different processes."""

from collections.abc import Callable
from typing import Any

import numpy as np

SAMPLES = 512

# Per array: its shape, its default tolerance, and the parts of its norm and of seeded samples.
Digest = list[dict[str, Any]]


def map_arrays(function: Callable[[Any], Any], result: Any) -> Any:
    """Applies `function` to every array in nested lists, tuples and dicts."""
    if isinstance(result, dict):
        return {key: map_arrays(function, result[key]) for key in sorted(result)}
    if isinstance(result, list | tuple):
        return [map_arrays(function, item) for item in result]
    return None if result is None else function(result)


def digest(result: Any) -> Digest:
    arrays: list[np.ndarray] = []
    map_arrays(lambda array: arrays.append(np.asarray(array)), result)
    return [_digest_array(array) for array in arrays[:: 1 + len(arrays) // 64]]


def _digest_array(array: np.ndarray) -> dict[str, Any]:
    values = array.ravel()
    values = np.nan_to_num(values.astype(complex), nan=-1e30, posinf=1e31, neginf=-1e31)
    norm = np.sqrt(np.sum(values.real**2 + values.imag**2))
    if values.size > SAMPLES:
        values = values[np.random.default_rng(0).integers(values.size, size=SAMPLES)]
    return {
        "shape": list(array.shape),
        "tolerance": 1e-10 if array.dtype in (np.float64, np.complex128) else 1e-4,
        "norm": [float(norm)],
        "samples": values.view(float).tolist(),
    }


def disagreement(ours: Digest, theirs: Digest, tolerance: float | None) -> str | None:
    """How two results differ, if they do."""
    shapes = [[array["shape"] for array in side] for side in (ours, theirs)]
    if shapes[0] != shapes[1]:
        return f"shapes {shapes[0]} against {shapes[1]}"
    for a, b in zip(ours, theirs, strict=True):
        allowed = b["tolerance"] if tolerance is None else tolerance
        for key in ("norm", "samples"):
            error, size = np.linalg.norm(np.subtract(a[key], b[key])), np.linalg.norm(b[key])
            if error > allowed * size:
                return f"an error of {error:.2g} in {key} of size {size:.2g}"
    return None
