"""Runs a function on the GPU and on the CPU."""

import numpy as np

import argand as ag


def sent(array, device="cuda"):
    return ag.asarray(np.array(array, order="C")).to_device(device)


def fetched(tensor):
    return np.asarray(tensor.detach().to_device("cpu"))


def results_on(device, function, *arrays):
    results = function(*(sent(array, device) for array in arrays))
    results = [results] if isinstance(results, ag.Tensor) else list(results)
    assert {result.device for result in results} == {device}
    return [fetched(result) for result in results]


def assert_agrees(function, *arrays, epsilons=0):
    """Exactly, signs of zeros included, or to some epsilons of the largest finite value."""
    outcomes = (results_on(device, function, *arrays) for device in ("cuda", "cpu"))
    for found, expected in zip(*outcomes, strict=True):
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        if epsilons == 0:
            np.testing.assert_array_equal(found, expected)
            zeros = expected.real == 0
            np.testing.assert_array_equal(*(np.signbit(x.real)[zeros] for x in (found, expected)))
        else:
            largest = np.abs(expected[np.isfinite(expected)]).max(initial=0)
            tolerance = epsilons * np.finfo(expected.dtype).eps * largest
            np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)
