"""The ranks of a job: how they check that they agree, and how one's end reaches the others."""

from __future__ import annotations

import atexit
import json
import os
import sys
import time
from typing import Any

import numpy as np
from mpi4py import MPI

import argand as ag

_LEAVING = -1
_SPIN_SECONDS = 2e-4

_groups: list[Group] = []


class Group:
    """The ranks of an mpi4py communicator, all of which must make the group together.

    It talks on a duplicate, so the program's own messages never meet its.
    """

    def __init__(self, communicator: Any) -> None:
        self._communicator = communicator.Dup()
        self.rank: int = communicator.Get_rank()
        self.size: int = communicator.Get_size()
        _groups.append(self)

    def __repr__(self) -> str:
        return f"<argand.distributed.Group: rank {self.rank} of {self.size}>"

    def _agree(self, op: str, same: dict[str, Any], own: Any = None) -> list[Any]:
        """Each rank's `own`. Raises on every rank unless all are in `op` with equal `same`."""
        note = json.dumps([{"the operation": op, **same}, own], default=str).encode()
        request, lengths = self._announce(len(note))
        _wait(request)
        if _LEAVING in lengths:
            gone = np.flatnonzero(lengths == _LEAVING)[0]
            raise RuntimeError(f"{op}: rank {gone} has exited without making this call")
        text = bytearray(lengths.sum())
        self._communicator.Allgatherv(note, [text, lengths, MPI.BYTE])
        ends = np.cumsum(lengths)
        notes = [json.loads(text[a:b]) for a, b in zip(ends - lengths, ends, strict=True)]
        for other, (terms, _) in enumerate(notes):
            for key, value in notes[0][0].items():
                if terms[key] != value:
                    raise ValueError(
                        f"{op}: {key} is {value} on rank 0, but {terms[key]} on rank {other}"
                    )
        return [own for _, own in notes]

    def _announce(self, length: int) -> tuple[Any, Any]:
        lengths = np.full(self.size, length, np.int64)
        return self._communicator.Iallgather(MPI.IN_PLACE, lengths), lengths


def _wait(*requests: Any) -> int:
    """The number of a request that has ended. MPI's own wait spins, and is deaf to Ctrl-C."""
    patience = time.perf_counter() + _SPIN_SECONDS
    while True:
        index, done = MPI.Request.Testany(requests)
        if done:
            return int(index)
        if time.perf_counter() > patience:
            time.sleep(5e-5)


def _leave() -> None:
    """Answers every call with "this rank has exited" until the other ranks exit too."""
    if os.getpid() != _process or MPI.Is_finalized():
        return
    waiting = [(group, *group._announce(_LEAVING)) for group in _groups]
    while waiting:
        group, _, lengths = waiting.pop(_wait(*(request for _, request, _ in waiting)))
        if np.any(lengths != _LEAVING):
            waiting.append((group, *group._announce(_LEAVING)))


def _end_job(*exception: Any) -> None:
    """Reports an uncaught exception, and ends the ranks that would otherwise wait for this one."""
    if os.getpid() != _process or MPI.Is_finalized():
        _report(*exception)
        return
    try:
        print(f"argand: rank {world.rank} of {world.size} failed:", file=sys.stderr)
        _report(*exception)
        sys.stdout.flush()
        sys.stderr.flush()
        time.sleep(0.1)  # A launcher may drop the output that it has not yet passed on.
    finally:
        MPI.COMM_WORLD.Abort(1)


def _share_cores() -> None:
    """Divides the threads among the ranks that may run on the same cores."""
    machine = MPI.COMM_WORLD.Split_type(MPI.COMM_TYPE_SHARED)
    cores = os.sched_getaffinity(0)
    rivals = sum(bool(cores & theirs) for theirs in machine.allgather(cores))
    machine.Free()
    if not os.environ.get("ARGAND_NUM_THREADS"):
        ag.set_num_threads(max(1, ag.num_threads() // rivals))


#: All the ranks of the job. Without `mpiexec`, that is this process alone.
world = Group(MPI.COMM_WORLD)

_process = os.getpid()
_report = sys.excepthook
if world.size > 1:
    sys.excepthook = _end_job
    atexit.register(_leave)
    _share_cores()


def rank() -> int:
    """This process's number in the job, from 0."""
    return world.rank


def size() -> int:
    """The number of processes in the job."""
    return world.size


def barrier(*, group: Group = world) -> None:
    """Returns once every rank has called it."""
    group._agree("barrier", {})
