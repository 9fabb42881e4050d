"""Loading and saving safetensors from a warm page cache, beside the official package."""

import os

import numpy as np

from harness import Group

loading = Group("Loading into owned memory", mean=3, worst=3, peers=("numpy",))
mapping = Group("Mapped loading", mean=1, worst=1, peers=("torch",))
saving = Group("Saving, with fsync", mean=1, worst=1, peers=("numpy",))

# The number of float32 tensors, and the length of each.
MODELS = {"model": [(30, 1 << 22), (20_000, 64), (20_000, 1024)]}


def weights(model):
    count, length = model
    values = np.random.default_rng(0).random(length, np.float32)
    return {f"model.layers.{i}.weight": values + i for i in range(count)}


def official_file(lib, model):
    from safetensors.numpy import save_file

    path = lib.folder / "model.safetensors"
    save_file(weights(model), path)
    return path


def first_and_last(tensors):
    return [tensors[f"model.layers.{i}.weight"] for i in (0, len(tensors) - 1)]


@loading.case(**MODELS)
def load(lib, model):
    from safetensors.numpy import load_file

    path = official_file(lib, model)

    def load_into_fresh_memory():
        lib.xp.empty_cache()  # A program's first load has no freed blocks to reuse.
        return lib.xp.load(path)

    function = load_into_fresh_memory if lib.name == "argand" else lambda: load_file(path)
    return lambda: first_and_last(function())


@mapping.case(**MODELS)
def load_mapped(lib, model):
    path = official_file(lib, model)
    if lib.name == "argand":
        return lambda: first_and_last(lib.xp.load(path, mmap=True))
    from safetensors.torch import load_file

    return lambda: first_and_last(load_file(path))


@saving.case(**MODELS)
def save(lib, model):
    from safetensors.numpy import save_file

    path = lib.folder / "model.safetensors"
    tensors = {name: lib.asarray(values) for name, values in weights(model).items()}

    def save_officially(path, tensors):
        save_file(tensors, path)
        with open(path, "rb") as file:
            os.fsync(file.fileno())

    def save_and_measure():
        (lib.xp.save if lib.name == "argand" else save_officially)(path, tensors)
        return np.float64(path.stat().st_size)

    return save_and_measure
