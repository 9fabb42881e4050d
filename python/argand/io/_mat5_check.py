"""Checks the structure of a version 5 .mat file, which SciPy trusts.

An unknown type code crashes it, and it allocates a cell array before finding that no cells follow.
"""

from __future__ import annotations

import io
import math
import struct
import zlib
from typing import IO

_HEADER_BYTES = 128
_MATRIX, _COMPRESSED = 14, 15
_VALUE_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _OBJECT, _CHAR, _SPARSE, _FUNCTION, _OPAQUE = 1, 2, 3, 4, 5, 16, 17
_COMPLEX_FLAG = 0x800
_MAX_DEPTH = 100
# Blank text and structs with no fields have a shape but no bytes.
_MAX_UNSTORED_VALUES = 1 << 16


class _Walker:
    """Visits elements in the order that SciPy reads them."""

    def __init__(self, stream: IO[bytes], order: str) -> None:
        self.stream, self.order = stream, order
        self.size = stream.seek(0, io.SEEK_END)
        stream.seek(0)

    def words(self, count: int) -> tuple[int, ...]:
        return struct.unpack(f"{self.order}{count}I", self.stream.read(4 * count))

    def require(self, length: int) -> None:
        if length > self.size - self.stream.tell():
            raise ValueError(f"an element of {length} bytes runs past the end")

    def element(self, *, as_words: bool = False) -> tuple[int, tuple[int, ...]]:
        """Passes an element of values, and gives its length in bytes and, if asked, its words."""
        end = self.stream.tell() + 8
        (code,) = self.words(1)
        length, code = divmod(code, 1 << 16)  # Up to four bytes lie within the tag.
        if length == 0:
            (length,) = self.words(1)
            end += length + -length % 8
        if code not in _VALUE_TYPES:
            raise ValueError(f"an element has the unknown type {code}")
        self.require(length)
        words = self.words(min(length // 4, 64)) if as_words else ()
        self.stream.seek(end)
        return length, words

    def matrix(self, depth: int = 0) -> None:
        code, length = self.words(2)
        if code != _MATRIX or depth > _MAX_DEPTH:
            raise ValueError("a variable is missing, or nested too deeply")
        if length > 0 or depth == 0:
            for _ in range(self.contents()):
                self.matrix(depth + 1)

    def contents(self) -> int:
        """Passes a matrix's own elements, and counts the matrices within it that follow."""
        flags = self.words(4)[2]
        kind = flags & 0xFF
        if kind == _OPAQUE:
            for _ in ("name", "type system", "class"):
                self.element()
            return 1
        shape = self.element(as_words=True)[1]
        if not shape:
            raise ValueError("a variable has no shape")
        count = math.prod(shape)
        self.element()  # Its name.
        if kind in (_CELL, _FUNCTION):
            return count if kind == _CELL else 1
        if kind == _OBJECT:
            self.element()  # Its class.
        if kind in (_STRUCT, _OBJECT):
            (name_length,) = self.element(as_words=True)[1]
            stored = self.element()[0] // name_length
        else:
            parts = 1 + (kind != _CHAR and flags & _COMPLEX_FLAG != 0) + 2 * (kind == _SPARSE)
            stored = sum(self.element()[0] for _ in range(parts))
        if stored == 0 and kind != _SPARSE and count > _MAX_UNSTORED_VALUES:
            raise ValueError(f"a variable of shape {shape} stores nothing")
        return count * stored if kind in (_STRUCT, _OBJECT) else 0


def check_structure(stream: IO[bytes]) -> None:
    stream.seek(_HEADER_BYTES - 2)
    file = _Walker(stream, "<" if stream.read(2) == b"IM" else ">")
    start = _HEADER_BYTES
    while start < file.size:
        stream.seek(start)
        code, length = file.words(2)
        file.require(length)
        if code == _COMPRESSED:
            inflated = zlib.decompressobj().decompress(stream.read(length))
            _Walker(io.BytesIO(inflated), file.order).matrix()
        else:
            stream.seek(start)
            file.matrix()
        start += 8 + length
