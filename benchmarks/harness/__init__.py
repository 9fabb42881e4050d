"""What a file in benchmarks/cases needs. See docs/benchmarks.md."""

from harness.cases import Group
from harness.libraries import Library

__all__ = ["Group", "Library"]
