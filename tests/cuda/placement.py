"""The ops in the table of derivatives do not mix devices, or touch the GPU's memory on the host.

It would take minutes to compile them all, so test_cuda.py runs this with kernels that do nothing.
Values are then arbitrary, and an op that looks at them may refuse them. Factorisations are left
out, because their mocks follow pointers that a kernel should have written.
"""

import functools

import numpy as np
import pytest

import argand as ag
import on_device

on_device.install("cuda")

from layouts import random_array  # noqa: E402
from op_tables import CHECKS  # noqa: E402

NAMES = [name for name in CHECKS if not name.startswith("linalg.")]


def tensors_in(results):
    if isinstance(results, ag.Tensor):
        return [results]
    return [tensor for item in results for tensor in tensors_in(item)]


@pytest.mark.parametrize("name", NAMES)
def test_results_and_gradients_are_on_the_gpu(name):
    function = functools.reduce(getattr, name.split("."), ag)
    rng = np.random.default_rng(0)
    for check in CHECKS[name]:
        kinds = check.kinds.split()[0] * len(check.shapes)
        inputs = [
            ag.asarray(random_array(rng, shape, complex if kind == "C" else float)).requires_grad_()
            for shape, kind in zip(check.shapes, kinds)
        ]
        try:
            results = check.call(function, *inputs)
            for result in tensors_in(results):
                assert result.device == "cuda"
                if result.requires_grad:
                    result.backward(ag.ones_like(result), retain_graph=True)
        except (ValueError, IndexError, MemoryError, np.linalg.LinAlgError) as error:
            if "not implemented on device" in str(error):
                pytest.skip(str(error))
            assert "device" not in str(error)
        assert all(x.grad is None or x.grad.device == "cuda" for x in inputs)
