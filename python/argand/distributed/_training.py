"""Keeping the copies of a model in step."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import argand as ag
from argand._tree import flatten
from argand.distributed import _messages
from argand.distributed._collectives import broadcast
from argand.distributed._group import Group, world

_BUCKET_BYTES = 4 << 20


def average(tree: Any, *, bucket_bytes: int = _BUCKET_BYTES, group: Group = world) -> Any:
    """The mean over the ranks of each tensor in nested lists, tuples and dicts.

    Tensors travel together, in buckets of about `bucket_bytes`. The results have no gradient.
    """
    leaves, form = flatten(tree)
    tensors = [ag.asarray(leaf) for leaf in leaves]
    names = dict(zip(_paths(tree), tensors, strict=True))
    _agree_on("average", names, group, bucket_bytes=bucket_bytes)
    return form.fill(_means("average", tensors, bucket_bytes, group))


def average_gradients(
    parameters: Iterable[ag.Tensor], *, bucket_bytes: int = _BUCKET_BYTES, group: Group = world
) -> None:
    """Replaces each parameter's `grad` with its mean over the ranks, as `average` finds it.

    A `grad` of None counts as zero, and stays None if it is None on every rank.
    """
    op, listed = "average_gradients", _listed(parameters)
    present = [i for i, parameter in enumerate(listed) if parameter.grad is not None]
    anywhere = _agree_on(op, _numbered(listed), group, present, bucket_bytes=bucket_bytes)
    used = [listed[i] for i in sorted(set().union(*anywhere))]
    gradients = [ag.zeros_like(p) if p.grad is None else p.grad for p in used]
    for parameter, mean in zip(used, _means(op, gradients, bucket_bytes, group), strict=True):
        parameter.grad = mean


def broadcast_parameters(
    parameters: Iterable[ag.Tensor], root: int = 0, *, group: Group = world
) -> None:
    """Overwrites each tensor with the root's, so that all ranks start alike."""
    listed = _listed(parameters)
    _agree_on("broadcast_parameters", _numbered(listed), group)
    with ag.no_grad():
        for parameter in listed:
            parameter[...] = broadcast(parameter, root, group=group)


def _listed(parameters: Iterable[ag.Tensor]) -> list[ag.Tensor]:
    """Iterating would give a lone tensor's rows, which have no `grad`, and a dict's keys."""
    if isinstance(parameters, ag.Tensor):
        return [parameters]
    return list(parameters.values() if isinstance(parameters, Mapping) else parameters)


def _numbered(tensors: Sequence[ag.Tensor]) -> dict[str, ag.Tensor]:
    return {f"[{i}]": tensor for i, tensor in enumerate(tensors)}


def _paths(tree: Any, path: str = "") -> Iterator[str]:
    """Names for the leaves, which show dicts whose keys are in another order on another rank."""
    if isinstance(tree, dict | list | tuple):
        for key, item in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from _paths(item, f"{path}[{key!r}]")
    elif tree is not None:
        yield path


def _agree_on(
    op: str, tensors: dict[str, ag.Tensor], group: Group, own: Any = None, **terms: Any
) -> list[Any]:
    terms["the number of tensors"] = len(tensors)
    for i, (name, x) in enumerate(tensors.items()):
        terms[f"tensor {i}"] = f"{name} {x.dtype.name} of shape {x.shape}"
    return group._agree(op, terms, own)


def _buckets(tensors: Sequence[ag.Tensor], bucket_bytes: int) -> Iterator[list[int]]:
    """The numbers of the tensors that travel together, which are of one dtype."""
    filling: dict[ag.DType, tuple[list[int], int]] = {}
    for i, x in enumerate(tensors):
        members, size = filling.get(x.dtype, ([], 0))
        if members and size + x.nbytes > bucket_bytes:
            yield members
            members, size = [], 0
        members.append(i)
        filling[x.dtype] = members, size + x.nbytes
    yield from (members for members, _ in filling.values())


def _means(
    op: str, tensors: Sequence[ag.Tensor], bucket_bytes: int, group: Group
) -> list[ag.Tensor]:
    for x in tensors:
        if not ag.isdtype(x.dtype, ("real floating", "complex floating")):
            raise TypeError(f"{op}: {x.dtype} values have no mean of their own dtype")
    means = list(tensors)
    for members in _buckets(tensors, bucket_bytes):
        dtype = tensors[members[0]].dtype
        joined = ag.concat([ag.ravel(tensors[i].detach().to_device("cpu")) for i in members])
        bucket = ag.astype(joined, _messages.accumulator_type(dtype), copy=False)
        _messages.reduce_in_place(group, bucket, "mean")
        bucket, start = ag.astype(bucket, dtype, copy=False), 0
        for i in members:
            x = tensors[i]
            means[i] = ag.reshape(bucket[start : start + x.size], x.shape).to_device(x.device)
            start += x.size
    return means
