"""Text for a terminal."""

from collections.abc import Sequence


def printable(text: str) -> str:
    """`text` with control and other invisible characters spelled out as escapes."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def count_of(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def size_text(nbytes: int) -> str:
    for unit, size in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if nbytes >= size:
            return f"{nbytes / size:.1f} {unit}"
    return f"{nbytes} B"


def print_table(heading: Sequence[str], rows: Sequence[Sequence[str]], alignment: str) -> None:
    """Prints columns, each aligned by its character of `alignment`: `<` or `>`."""
    lines = [[printable(cell) for cell in row] for row in (heading, *rows)]
    widest_padding = 100
    widths = [min(max(map(len, column)), widest_padding) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip(line, alignment, widths, strict=True)
        print("  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip())
