"""Operations in which every rank takes part.

Each derivative is another of them, so a backward pass gives each rank the gradient of the sum of
all ranks' losses.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import argand as ag
from argand.distributed import _messages
from argand.distributed._group import Group, world
from argand.distributed._messages import bytes_of

_Map = Callable[[ag.Tensor], ag.Tensor]


def all_reduce(x: ag.Tensor, op: str = "sum", *, group: Group = world) -> ag.Tensor:
    """The elementwise "sum", "mean", "prod", "min" or "max" over the ranks, in the dtype of `x`."""
    x = ag.asarray(x)
    group._agree("all_reduce", {"op": op, "the shape": x.shape, **_kind(x)})
    if op not in _messages.OPS:
        raise ValueError(f"all_reduce: op must be one of {', '.join(_messages.OPS)}, not {op!r}")
    is_inexact = ag.isdtype(x.dtype, ("real floating", "complex floating"))
    if (op == "mean" and not is_inexact) or (op in ("min", "max") and x.is_complex()):
        raise TypeError(f"all_reduce: {x.dtype} values have no {op} of their own dtype")
    if op in ("prod", "min", "max") and _is_tracked(x):
        result: ag.Tensor = getattr(ag, op)(all_gather(x[None], group=group), axis=0)
        return result

    def forward(x: ag.Tensor) -> ag.Tensor:
        total = ag.empty(x.shape, _messages.accumulator_type(x.dtype))
        total[...] = x.to_device("cpu")
        _messages.reduce_in_place(group, total, op)
        if is_inexact and op in ("min", "max"):  # MPI leaves it to chance whether a NaN wins.
            has_nan = all_reduce(ag.isnan(x), "max", group=group).to_device("cpu")
            total = ag.where(has_nan, math.nan, total)
        return ag.astype(total, x.dtype, copy=False).to_device(x.device)

    return _linear(x, forward, lambda g: all_reduce(g, op, group=group))


def broadcast(x: ag.Tensor | None = None, root: int = 0, *, group: Group = world) -> ag.Tensor:
    """A copy of the root's tensor. Other ranks pass None, or any tensor to carry the gradient."""
    x, shape, dtype = _from_root("broadcast", x, root, group)

    def forward(x: ag.Tensor) -> ag.Tensor:
        result = ag.empty(shape, dtype)
        if group.rank == root:
            result[...] = x.to_device("cpu")
        _messages.broadcast(group, bytes_of(result), root)
        return result.to_device(x.device)

    return _linear(x, forward, lambda g: all_reduce(g, group=group), group.rank == root)


def all_gather(x: ag.Tensor, *, group: Group = world) -> ag.Tensor:
    """The ranks' tensors joined along the first axis, the only one on which they may differ."""
    return _gather("all_gather", ag.asarray(x), None, group)


def gather(x: ag.Tensor, root: int = 0, *, group: Group = world) -> ag.Tensor:
    """As `all_gather`, on the root. Other ranks get a tensor with no rows."""
    return _gather("gather", ag.asarray(x), operator.index(root), group)


def scatter(
    x: ag.Tensor | None = None,
    root: int = 0,
    *,
    lengths: Sequence[int] | None = None,
    group: Group = world,
) -> ag.Tensor:
    """This rank's rows of the root's tensor, cut as by `array_split` or into `lengths`.

    Other ranks pass None, or any tensor to carry the gradient. All pass the same `lengths`.
    """
    given = None if lengths is None else [operator.index(length) for length in lengths]
    x, shape, dtype = _from_root("scatter", x, root, group, lengths=given)
    if not shape:
        raise ValueError("scatter: the root's tensor has no axis to cut")
    even = [len(range(i, shape[0], group.size)) for i in range(group.size)]
    rows = even if given is None else given
    if len(rows) != group.size or min(rows) < 0 or sum(rows) != shape[0]:
        raise ValueError(f"scatter: lengths {rows} do not cut {shape[0]} rows in {group.size}")

    def forward(x: ag.Tensor) -> ag.Tensor:
        part = ag.empty((rows[group.rank], *shape[1:]), dtype)
        whole = x if group.rank == root else ag.empty(0)
        _messages.scatter(group, bytes_of(part), bytes_of(whole), _sizes(rows, part), root)
        return part.to_device(x.device)

    return _linear(x, forward, lambda g: gather(g, root, group=group), group.rank == root)


def _gather(op: str, x: ag.Tensor, root: int | None, group: Group) -> ag.Tensor:
    terms = {"the root": root, "the number of axes": x.ndim, "a row's shape": x.shape[1:]}
    shapes = group._agree(op, terms | _kind(x), x.shape)
    if root is not None:
        _check_root(op, root, group)
    if x.ndim == 0:
        raise ValueError(f"{op}: tensors with no axis cannot be joined; pass x[None]")
    rows = [shape[0] for shape in shapes]

    def forward(x: ag.Tensor) -> ag.Tensor:
        whole = ag.empty((sum(rows) if root in (None, group.rank) else 0, *x.shape[1:]), x.dtype)
        _messages.gather(group, bytes_of(x), bytes_of(whole), _sizes(rows, x), root)
        return whole.to_device(x.device)

    def adjoint(g: ag.Tensor) -> ag.Tensor:
        if root is not None:
            return scatter(g, root, lengths=rows, group=group)
        start = sum(rows[: group.rank])
        return all_reduce(g, group=group)[start : start + rows[group.rank]]

    return _linear(x, forward, adjoint)


def _linear(x: ag.Tensor, forward: _Map, adjoint: _Map, uses_x: bool = True) -> ag.Tensor:
    if not _is_tracked(x):
        return forward(x.detach())

    def rule(cotangent: ag.Tensor, _result: ag.Tensor, x: ag.Tensor) -> ag.Tensor:
        gradient = adjoint(cotangent)
        # A zero that depends on the call keeps this rank in the passes of higher orders.
        return gradient if uses_x else ag.zeros_like(x) + ag.sum(ag.ravel(gradient)[:0])

    result: ag.Tensor = ag.custom_vjp(rule)(forward)(x)
    return result


def _is_tracked(x: ag.Tensor) -> bool:
    return x.requires_grad and ag.is_grad_enabled()


def _kind(x: ag.Tensor) -> dict[str, Any]:
    """A rank that had no gradient would miss the backward pass's call."""
    return {"the dtype": x.dtype.name, "requires_grad": _is_tracked(x)}


def _sizes(rows: Sequence[int], x: ag.Tensor) -> list[int]:
    return [count * math.prod(x.shape[1:]) * x.itemsize for count in rows]


def _check_root(op: str, root: int, group: Group) -> None:
    if not 0 <= root < group.size:
        raise ValueError(f"{op}: the root is {root}, but the ranks are 0 to {group.size - 1}")


def _from_root(
    op: str, x: ag.Tensor | None, root: int, group: Group, **terms: Any
) -> tuple[ag.Tensor, tuple[int, ...], str]:
    """This rank's tensor or a stand-in, and the shape and dtype of the root's."""
    tensor = ag.empty(0) if x is None else ag.asarray(x)
    terms |= {"the root": operator.index(root), "requires_grad": _is_tracked(tensor)}
    layouts = group._agree(op, terms, None if x is None else (tensor.shape, tensor.dtype.name))
    _check_root(op, root, group)
    if layouts[root] is None:
        raise ValueError(f"{op}: the root, rank {root}, passed no tensor")
    shape, dtype = layouts[root]
    return tensor, tuple(shape), dtype
