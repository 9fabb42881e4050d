"""Tensors as MPI's buffers, in pieces that its 32-bit counts can describe."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

import argand as ag
from argand.distributed._group import Group

PIECE_BYTES = 1 << 30

OPS = {"sum": MPI.SUM, "mean": MPI.SUM, "prod": MPI.PROD, "min": MPI.MIN, "max": MPI.MAX}
_BOOL_OPS = {"sum": MPI.LOR, "prod": MPI.LAND, "min": MPI.LAND, "max": MPI.LOR}

Bytes = NDArray[np.uint8]


def bytes_of(x: ag.Tensor) -> Bytes:
    """The row-major bytes: the tensor's own, if it is contiguous and on the CPU."""
    flat = ag.reshape(ag.ascontiguousarray(x.detach().to_device("cpu")), -1)
    return np.asarray(flat.view(ag.uint8))


def accumulator_type(dtype: ag.DType) -> ag.DType:
    if ag.isdtype(dtype, "complex floating"):
        return ag.result_type(dtype, ag.complex64)
    return ag.result_type(dtype, ag.float32) if ag.isdtype(dtype, "real floating") else dtype


def reduce_in_place(group: Group, x: ag.Tensor, op: str) -> None:
    """`x` is contiguous, on the CPU, and of an accumulator type."""
    values = np.asarray(ag.reshape(x, -1))
    operation = (_BOOL_OPS if x.dtype == ag.bool else OPS)[op]
    step = PIECE_BYTES // x.itemsize
    for start in range(0, x.size, step):
        group._communicator.Allreduce(MPI.IN_PLACE, values[start : start + step], operation)
    if op == "mean":
        x /= group.size


def broadcast(group: Group, data: Bytes, root: int) -> None:
    for start in range(0, len(data), PIECE_BYTES):
        group._communicator.Bcast(data[start : start + PIECE_BYTES], root)


def gather(group: Group, part: Bytes, whole: Bytes, sizes: Sequence[int], root: int | None) -> None:
    """With no root, every rank receives."""
    for ours, all_ranks in _pieces(group, part, whole, sizes):
        if root is None:
            group._communicator.Allgatherv(ours, all_ranks)
        else:
            group._communicator.Gatherv(ours, all_ranks if group.rank == root else None, root)


def scatter(group: Group, part: Bytes, whole: Bytes, sizes: Sequence[int], root: int) -> None:
    for ours, all_ranks in _pieces(group, part, whole, sizes):
        group._communicator.Scatterv(all_ranks if group.rank == root else None, ours, root)


def _pieces(
    group: Group, part: Bytes, whole: Bytes, sizes: Sequence[int]
) -> Iterator[tuple[Bytes, list[Any]]]:
    """For each piece of `whole`: this rank's share of it, and the piece with every rank's place."""
    bounds = np.cumsum([0, *sizes])
    for start in range(0, bounds[-1], PIECE_BYTES):
        within = np.clip(bounds - start, 0, PIECE_BYTES)
        counts = np.diff(within)
        first = max(start - bounds[group.rank], 0)
        yield (
            part[first : first + counts[group.rank]],
            [whole[start : start + PIECE_BYTES], counts, within[:-1], MPI.BYTE],
        )
