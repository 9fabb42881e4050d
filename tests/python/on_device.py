"""What `pytest --device cuda` does: it sends the tests' data to the device, and fetches results.

The tests are written for the CPU, where NumPy's arrays and tensors mix freely. So functions and
modules that take a `device` get a new default, an array that is given to any function goes to the
device first, and `np.asarray` of a tensor there gives a read-only copy. A test that writes to such
a copy, or counts the host's memory, is skipped.
"""

import functools
import inspect
import sys
from types import ModuleType

import numpy as np
import pytest

import argand as ag

# These are about the host's memory, threads or other processes.
HOST_ONLY = """
    beamforming_example cli cuda damaged_files demo distributed docs ecosystem examples interop
    layers printing runtime safe_saving scipy_backend torch_bridge
""".split()
OPERATORS = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift".split()
NUMPY_REFUSALS = ["assignment destination is read-only", "output array is read-only"]
COMPARISONS = "eq ne lt le gt ge getitem setitem".split()


def takes_device(function):
    signatures = getattr(function, "__nb_signature__", None)
    if signatures:
        return "device: str | None" in signatures[0][0]
    return "device" in inspect.signature(function).parameters


def sent(value, device):
    if type(value) in (list, tuple):
        return type(value)(sent(item, device) for item in value)
    return ag._core.asarray(value).to_device(device) if type(value) is np.ndarray else value


def wrapped(function, device):
    defaults = {"device": device} if takes_device(function) else {}
    converts = function is not ag._core.asarray

    @functools.wraps(function)
    def call(*arguments, **options):
        caller = sys._getframe(1).f_globals.get("__name__", "")
        # The dispatch only passes on a test's own `array + tensor`.
        if caller.startswith("argand") and caller != "argand._numpy_dispatch":
            return function(*arguments, **options)  # Argand's own code must need no help.
        if converts:
            arguments = sent(arguments, device)
            options = {name: sent(value, device) for name, value in options.items()}
        return function(*arguments, **defaults | options)

    return call


def namespaces(module):
    yield module
    for name, value in list(vars(module).items()):
        is_child = isinstance(value, ModuleType) and value.__name__ == f"{module.__name__}.{name}"
        if is_child and name[0] != "_":
            yield from namespaces(value)


def is_function(value):
    bound = ("nb_func", "nb_method", "nb_bound_method")
    return inspect.isfunction(value) or type(value).__name__ in bound


def module_classes(base):
    for child in base.__subclasses__():
        yield child
        yield from module_classes(child)


def writes_through_numpy(error):
    return isinstance(error, ValueError) and str(error) in NUMPY_REFUSALS


def install(device):
    ag.empty(0, device=device)
    methods = [f"__{side}{name}__" for name in OPERATORS for side in ("", "r", "i")]
    methods += [f"__{name}__" for name in COMPARISONS]
    places = [(ag.Tensor, name) for name in methods if name in vars(ag.Tensor)]
    for space in (*namespaces(ag), ag.random.Generator):
        places += [(space, name) for name in vars(space) if name[0] != "_"]
    places += [
        (kind, "__init__") for kind in module_classes(ag.nn.Module) if "__init__" in vars(kind)
    ]
    for space, name in places:
        value = vars(space)[name]
        if is_function(value) and name != "astype":
            setattr(space, name, wrapped(value, device))

    memory_stats = ag.memory_stats
    ag.memory_stats = lambda device="cpu": (
        pytest.skip("it counts the host's memory") if device == "cpu" else memory_stats(device)
    )
    on_host = ag.Tensor.__array__

    def fetched(tensor, dtype=None, copy=None):
        array = on_host(tensor.detach().to_device("cpu"), dtype, copy)
        if tensor.device != "cpu" and not copy:
            array.flags.writeable = False  # A write would not reach the tensor.
        return array

    ag.Tensor.__array__ = fetched
