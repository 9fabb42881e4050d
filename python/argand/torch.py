"""Argand functions inside PyTorch programs."""

from __future__ import annotations

import dataclasses
import functools
import os
from collections.abc import Callable, Sequence
from typing import Any

import torch

import argand as ag
from argand._core import _exchange
from argand._tree import Form, flatten

__all__ = ["wrap"]

FlatFunction = Callable[[list[ag.Tensor]], Sequence[ag.Tensor | None]]

# PyTorch's OpenMP threads spin between its ops, on the cores that Argand's would need. So wrapped
# functions run on those very threads.
_on_openmp = _exchange.find_openmp(torch._C.__file__)


def _leave_openmp() -> None:
    """GNU's runtime, in a forked child, waits for ever for the parent's threads."""
    global _on_openmp
    _on_openmp = False


os.register_at_fork(after_in_child=_leave_openmp)


def wrap(function: Callable[..., Any]) -> Callable[..., Any]:
    """Turns a function of Argand's tensors into a fused, differentiable one of PyTorch's.

    Arguments and results may be nested lists, tuples and dicts, in which whatever is no tensor
    passes through. The function gets read-only views of the arguments' memory, and PyTorch takes
    over that of the results. It uses at most `torch.get_num_threads()` threads.
    """

    def call(*args: Any, **kwargs: Any) -> Any:
        leaves, form = flatten((args, kwargs))
        result_form = Form(None)
        follows_gradients = torch.is_grad_enabled()

        def flat(tensors: list[ag.Tensor]) -> list[ag.Tensor]:
            nonlocal result_form
            rest = iter(tensors)
            args, kwargs = form.fill(next(rest) if torch.is_tensor(x) else x for x in leaves)
            # A node's forward pass turns gradients off, which would hide those of closures.
            with torch.set_grad_enabled(follows_gradients):
                results, result_form = flatten(function(*args, **kwargs), tensors_only=True)
            return results

        results = _apply(flat, [x for x in leaves if torch.is_tensor(x)])
        return result_form.fill(results)

    @functools.wraps(function)
    def wrapped(*args: Any, **kwargs: Any) -> Any:
        # `torch.compile` cannot trace it. Saying so up front would import the compiler.
        untraced = torch.compiler.disable(call) if torch.compiler.is_compiling() else call
        return untraced(*args, **kwargs)

    return wrapped


@dataclasses.dataclass
class _Request:
    """What `_Node` is to run, apart from the tensors that PyTorch follows."""

    function: FlatFunction
    #: For each of the last tensors, which are its arguments, whether it has a gradient.
    tracked: list[bool]
    records: bool
    parent: _exchange.Call | None
    #: Results of earlier calls that the derivative reads.
    guarded: Sequence[torch.Tensor]


def _apply(
    function: FlatFunction,
    arguments: Sequence[torch.Tensor],
    parent: _exchange.Call | None = None,
    inherited: Sequence[torch.Tensor] = (),
    guarded: Sequence[torch.Tensor] = (),
) -> tuple[torch.Tensor | None, ...]:
    """`function(arguments)`, which may use the derivative of `parent`, a call on `inherited`."""
    # DLPack drops PyTorch's lazy signs. Views take them off, and fused ops put them back.
    signs = [(x.is_conj(), x.is_neg()) for x in arguments]
    unsigned = [
        _flipped(x, *sign, torch._neg_view) for x, sign in zip(arguments, signs, strict=True)
    ]

    def signed(tensors: list[ag.Tensor]) -> Sequence[ag.Tensor | None]:
        return function(
            [_flipped(x, *sign, ag.negative) for x, sign in zip(tensors, signs, strict=True)]
        )

    inputs = [*inherited, *unsigned]
    records = torch.is_grad_enabled()
    tracked = [records and x.requires_grad for x in unsigned]
    results: tuple[torch.Tensor | None, ...] = _Node.apply(
        _Request(signed, tracked, records, parent, guarded), *inputs
    )
    return results


def _flipped(x: Any, conjugate: bool, negate: bool, negative: Callable[[Any], Any]) -> Any:
    x = x.conj() if conjugate else x
    return negative(x) if negate else x


def _view(x: torch.Tensor) -> ag.Tensor:
    # Some of PyTorch's derivatives give zeros that have no memory.
    if x._is_zerotensor():
        x = torch.zeros((), dtype=x.dtype, device=x.device).expand(x.shape)
    return ag.from_dlpack(x.detach())


class _Node(torch.autograd.Function):  # type: ignore[misc]
    """One call. Its backward pass is another, which gives derivatives of every order."""

    @staticmethod
    def forward(ctx: Any, request: _Request, *inputs: torch.Tensor) -> tuple[Any, ...]:
        call = _exchange.Call(request.parent)
        arguments = [_view(x) for x in inputs[len(inputs) - len(request.tracked) :]]
        with _exchange.Threads(torch.get_num_threads(), _on_openmp):
            given = call.run(request.function, arguments, request.tracked, request.records)
        results = [None if x is None else torch.from_dlpack(x) for x, _ in given]
        if request.records and any(ctx.needs_input_grad):
            # Argand's graph reads this memory. Saving it has PyTorch refuse changes in place.
            read = [x for x, (_, is_read) in zip(results, given, strict=True) if is_read]
            ctx.save_for_backward(*inputs, *request.guarded, *read)
            ctx.call, ctx.input_count = call, len(inputs)
            ctx.set_materialize_grads(False)
            ctx.mark_non_differentiable(
                *(x for i, x in enumerate(results) if x is not None and not call.has_gradient(i))
            )
        return tuple(results)

    @staticmethod
    def backward(ctx: Any, *cotangents: torch.Tensor | None) -> tuple[Any, ...]:
        saved = ctx.saved_tensors  # Raises if one has changed, or an earlier pass freed them.
        call = ctx.call
        retain = torch._C._autograd._get_current_graph_task_keep_graph()
        if not retain:
            del ctx.call
        given = {i: g for i, g in enumerate(cotangents) if g is not None and call.has_gradient(i)}
        gradients = _apply(
            lambda tensors: call.pull_back(list(given), tensors, retain),
            list(given.values()),
            call,
            saved[: ctx.input_count],
            [x.detach() for x in saved[ctx.input_count :]],
        )
        return None, *gradients
