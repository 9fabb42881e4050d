"""Entries of linear algebra for the table of derivatives."""

from derivative_table import add

add("linalg.tensorinv", [(2, 2, 4)])
add("linalg.tensorsolve", [(4, 2, 2), (4,)])
