"""Atomic saving for the formats that Python libraries write."""

import contextlib
import os
from collections.abc import Iterator
from typing import BinaryIO

from argand._core import _io as native


@contextlib.contextmanager
def staged(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A new file that replaces `path`, atomically and durably, if the block ends without error."""
    file = native.StagedFile(path)
    try:
        with open(file.fileno(), "r+b", closefd=False) as stream:
            yield stream
        file.commit()
    except OSError as error:
        if error.filename or not error.errno or os.fspath(path) in str(error):
            raise
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        file.close()
