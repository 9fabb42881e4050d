"""A progress bar, on a terminal only. Importing tqdm takes as long as importing Argand."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any


@contextlib.contextmanager
def progress_bar(*, quiet: bool = False, **options: Any) -> Iterator[Callable[..., None]]:
    """Gives `advance(count, **notes)`. The options are tqdm's."""
    if quiet or not sys.stderr.isatty():
        yield lambda count, **notes: None
        return

    from tqdm import tqdm

    with tqdm(leave=False, **options) as bar:

        def advance(count: int, **notes: str) -> None:
            bar.set_postfix(notes, refresh=False)
            bar.update(count)

        yield advance
