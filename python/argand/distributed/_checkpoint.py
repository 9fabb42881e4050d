"""Checkpoints: a safetensors file for each rank, and the index that makes them one whole."""

import json
import re
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path

import argand as ag
from argand.distributed._group import Group, world
from argand.io._arguments import FilePath
from argand.io._staging import staged

# The name that `argand.load` looks for in a folder.
_INDEX = "model.safetensors.index.json"
_SHARD = re.compile(r"rank-\d{5,}-of-\d{5,}\.[0-9a-f]{32}\.safetensors")


def save(
    folder: FilePath,
    tensors: Mapping[str, object],
    *,
    metadata: Mapping[str, str] | None = None,
    group: Group = world,
) -> None:
    """Saves each rank's tensors in a file of its own, in a folder that all ranks can reach.

    Whatever interrupts it, the folder loads as wholly old or wholly new. If one rank fails, all
    raise. `argand.load(folder)` gives every rank's tensors, named as in "rank3/weights".
    """
    path = Path(folder)
    saving = group._agree("save", {"the folder": str(path)}, uuid.uuid4().hex)[0]
    files = [f"rank-{i:05}-of-{group.size:05}.{saving}.safetensors" for i in range(group.size)]

    def write_shard() -> list[str]:
        if not isinstance(tensors, Mapping) or not all(isinstance(key, str) for key in tensors):
            raise TypeError("save: it takes a mapping from names to tensors")
        if (path / "model.safetensors").exists():
            raise FileExistsError(f"{path}: its model.safetensors would load instead of this save")
        named = {f"rank{group.rank}/{name}": x for name, x in tensors.items()}
        path.mkdir(parents=True, exist_ok=True)
        ag.save(path / files[group.rank], named, metadata=metadata)
        return list(named)

    def check_shards() -> None:
        if missing := [file for file in files if not (path / file).exists()]:
            raise FileNotFoundError(f"{path}: {missing[0]} is not here; the ranks must share it")

    def write_index() -> None:
        weight_map = {name: files[i] for i, own in enumerate(names) for name in own}
        with staged(path / _INDEX) as stream:
            index = {"metadata": {"ranks": files}, "weight_map": weight_map}
            stream.write(json.dumps(index, indent=2).encode())
        for old in path.iterdir():
            if _SHARD.fullmatch(old.name) and old.name not in files:
                old.unlink()

    try:
        names = _together("save", group, write_shard)
        _together("save", group, check_shards if group.rank == 0 else list)
    except Exception:
        if (own := path / files[group.rank]).exists():
            own.unlink()
        raise
    _together("save", group, write_index if group.rank == 0 else list)


def load(
    folder: FilePath,
    *,
    dtype: ag.DType | str | None = None,
    device: str | None = None,
    group: Group = world,
) -> dict[str, ag.Tensor]:
    """The tensors that this rank saved. If one rank fails, all raise."""
    path = Path(folder)
    tensors: dict[str, ag.Tensor] = {}

    def read_shard() -> None:
        files = _rank_files(path / _INDEX)
        if len(files) != group.size:
            raise ValueError(
                f"{path}: it was saved by {len(files)} ranks, not {group.size}; argand.open reads "
                "any rank's tensors, or slices of them"
            )
        for name, x in ag.load(path / files[group.rank], dtype=dtype, device=device).items():
            tensors[name.removeprefix(f"rank{group.rank}/")] = x

    _together("load", group, read_shard)
    return tensors


def _rank_files(index: Path) -> list[str]:
    try:
        files: list[str] = json.loads(index.read_bytes())["metadata"]["ranks"]
        if all(map(_SHARD.fullmatch, files)):
            return files
    except (KeyError, RecursionError, TypeError, ValueError):
        pass
    raise ValueError(f"{index}: it is not an index that argand.distributed.save wrote")


def _together(op: str, group: Group, step: Callable[[], list[str] | None]) -> list[list[str]]:
    """Each rank's result of `step`, unless it failed on one, which then is an error on all."""
    try:
        result = step()
    except Exception as error:
        group._agree(op, {}, {"error": f"{type(error).__name__}: {error}"})
        raise
    outcomes = group._agree(op, {}, {"result": result})
    for rank, outcome in enumerate(outcomes):
        if "error" in outcome:
            raise RuntimeError(f"{op}: rank {rank} failed with {outcome['error']}")
    return [outcome["result"] for outcome in outcomes]
