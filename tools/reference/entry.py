"""A public name, and its lines of Markdown."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]


@dataclass
class Entry:
    name: str
    #: Its overloads, or the declarations that share its description. A paragraph has none.
    forms: list[str]
    description: str = ""
    #: False where the forms say all that there is to say, as for an enumeration.
    needs_description: bool = True
    aliases: list[str] = field(default_factory=list)
    members: list["Entry"] = field(default_factory=list)

    @property
    def is_bare(self) -> bool:
        return not (self.description or self.needs_description or self.aliases or self.members)

    @property
    def lacks_description(self) -> bool:
        return self.needs_description and not self.description

    def lines(self) -> Iterator[str]:
        also = f" Also {code(self.aliases)}." if self.aliases else ""
        text = (escaped(self.description) + also).strip()
        if self.forms:
            yield f"- {code(abridged(self.forms))}" + (f": {text}" if text else "")
        else:
            yield f"\n{text}\n"
        for member in self.members:
            yield from (f"  {line}" for line in member.lines())


def abridged(forms: list[str]) -> Iterator[str]:
    """With "..." for a long list of parameters that repeats the one before."""
    previous = ""
    for form in forms:
        head, _, parameters = form.partition("(")
        yield f"{head}(...)" if parameters == previous and len(parameters) > 30 else form
        previous = parameters


def code(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def escaped(text: str) -> str:
    """On one line, and with nothing in a formula or a header's name for Markdown to misread."""
    pieces = " ".join(text.split()).split("`")
    pieces[::2] = [re.sub(r"\*(?=\S)|(?<=\S)\*|<(?=\w)", r"\\\g<0>", text) for text in pieces[::2]]
    return "`".join(pieces)
