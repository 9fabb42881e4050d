"""No op in the table of derivatives mixes devices, or touches the GPU's memory from the host.

It would take minutes to compile them all, so test_cuda.py runs this with kernels that do nothing.
Values are then arbitrary, and an op that looks at them may refuse them.
"""

import functools

import numpy as np
import pytest

import argand as ag
import on_device

on_device.install("cuda")

from layouts import random_array  # noqa: E402
from op_tables import CHECKS  # noqa: E402


@pytest.mark.parametrize("name", CHECKS)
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
            for result in [results] if isinstance(results, ag.Tensor) else results:
                assert result.device == "cuda"
                if result.requires_grad:
                    result.backward(ag.ones_like(result), retain_graph=True)
        except (ValueError, IndexError, MemoryError, np.linalg.LinAlgError) as error:
            if "not implemented on device" in str(error):
                pytest.skip(str(error))
            assert "device" not in str(error)
        assert all(x.grad is None or x.grad.device == "cuda" for x in inputs)
