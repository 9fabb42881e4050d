"""One program on many processes, over MPI: `mpiexec -n 4 python train.py`.

Every rank imports this module, and then makes the same calls in the same order.
"""

from argand.distributed._checkpoint import load, save
from argand.distributed._collectives import all_gather, all_reduce, broadcast, gather, scatter
from argand.distributed._group import Group, barrier, rank, size, world
from argand.distributed._training import average, average_gradients, broadcast_parameters

__all__ = [
    "Group",
    "all_gather",
    "all_reduce",
    "average",
    "average_gradients",
    "barrier",
    "broadcast",
    "broadcast_parameters",
    "gather",
    "load",
    "rank",
    "save",
    "scatter",
    "size",
    "world",
]
