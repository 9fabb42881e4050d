"""Reads the declarations of a public header, relying on clang-format's layout.

A function with no `///` comment of its own shares that of the function on the line before it. A
`//` comment that stands between blank lines is a paragraph about what follows.
"""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from entry import Entry

HIDDEN = re.compile(
    r"""^(//.*\n)*\#(.*\\\n)*.*\n                             # Macros, with their comments,
    | ^\ *ARGAND_\w+\(.*\)\n                                  # and their uses.
    | ^namespace\ detail\ \{\n(?s:.*?)^\}\ \ //\ namespace.*  # Details.
    | ^namespace\ .*\{\n(class\ \w+;\n)+\}.*                  # Classes declared ahead.
    | ^namespace\ .* | ^\}\ \ //\ namespace.*
    | ^\ +requires\ (.*&&\n)*.*\n                             # Constraints.
    | ^//\ (clang-format|IWYU).*
    """,
    re.M | re.X,
)
UNLISTED = re.compile(
    r"""(template\ <[^>]*>\ )?(class|struct)\ (\w+$|[\w:]+<)  # Declared ahead, or specialised.
    | using\ (\w+::|value_type)
    | [^{]*(=\ delete|~\w+\(\)|operator=\()
    | (?P<type>\w+)\((const\ )?(?P=type)&                     # Copies and moves.
    """,
    re.X,
)
PRIVATE = re.compile(r"^ (?:private|protected):$.*", re.M | re.S)
TYPE = re.compile(r"(?:template <[^>]*> )?(enum class|class|struct) (\w+)")
INTERNAL = "For Argand's own layers"

# What the rows of each table of macros declare.
TABLES = {
    "ARGAND_DTYPES": "The values of `DType`.",
    "ARGAND_UNARY_OPS": "Each is `Tensor f(Operand x)`.",
    "ARGAND_BINARY_OPS": "Each is `Tensor f(Operand x1, Operand x2)`.",
}


@dataclass
class Header:
    namespaces: list[str]
    entries: list[Entry]
    names: set[str]


def read_header(path: Path) -> Header:
    source = path.read_text()
    namespaces = re.findall(r"^namespace (argand\S*) \{\n(?!class)", source, re.M)
    entries = entries_of(HIDDEN.sub("", source)) if namespaces else []
    for table, rows in re.findall(r"#define (\w+)\(X\)((?:.*\\\n)*.*)", source):
        if table in TABLES:
            entries.append(Entry(table, re.findall(r"X\((\w+),", rows), TABLES[table]))
    if symbols := re.findall(r"^ARGAND_OPERATOR\((\S+),", source, re.M):
        entries.append(Entry("operators", symbols, "Between tensors, or a tensor and a number."))
    return Header(namespaces, entries, {name_of(form) for e in entries for form in e.forms})


def entries_of(text: str, in_type: bool = False, ends: str = ";}") -> list[Entry]:
    entries: list[Entry] = []
    for comment, is_adjacent, statement in statements(text, ends):
        if entry := entry_of(statement, comment, in_type):
            if entries and belongs_with(entries[-1], entry, is_adjacent, in_type):
                entries[-1].forms += entry.forms
            else:
                entries.append(entry)
    return [entry for entry in entries if not entry.description.startswith(INTERNAL)]


def belongs_with(last: Entry, entry: Entry, is_adjacent: bool, in_type: bool) -> bool:
    if last.is_bare and entry.is_bare:
        return in_type or is_adjacent
    if entry.description or entry.members or last.members or not is_adjacent:
        return False
    return last.name == entry.name if in_type else entry.needs_description


def statements(text: str, ends: str) -> Iterator[tuple[str, bool, str]]:
    """Each one's comment, whether it touches the one before, and its lines, if it has any."""
    comment, is_adjacent, lines = "", False, []
    for line in text.splitlines():
        if not lines and line.startswith("//"):
            comment += line.lstrip("/")
        elif not lines and not line:
            if comment:
                yield comment.strip(), False, ""
            comment, is_adjacent = "", False
        else:
            lines.append(line)
            code = re.sub("//.*", "", "\n".join(lines)).rstrip()
            if sum(map(code.count, "({")) == sum(map(code.count, ")}")) and code[-1] in ends:
                yield (comment + line.partition("///<")[2]).strip(), is_adjacent, "\n".join(lines)
                comment, is_adjacent, lines = "", True, []


def entry_of(statement: str, comment: str, in_type: bool) -> Entry | None:
    flat = " ".join(re.sub("//.*", "", statement).split()).rstrip(";,")
    if not flat:
        return Entry("", [], comment)
    if UNLISTED.match(flat):
        return None
    if found := TYPE.match(flat):
        return type_entry(found[1], found[2], statement, comment)
    form = shortened(flat)
    return Entry(name_of(form), [form], comment, not (in_type or "using " in form))


def type_entry(kind: str, name: str, statement: str, comment: str) -> Entry:
    head, body = statement[: statement.rindex("}")].split("{", 1)
    body = textwrap.dedent(PRIVATE.sub("", body).replace(" public:\n", "")).strip()
    if kind == "enum class":
        title, separator = f"{kind} {name}", ", "
        members = entries_of(body if "\n" in body else f"{body},", True, ",") if body else []
    else:
        title, separator, members = shortened(" ".join(head.split())), "; ", entries_of(body, True)
    if kind != "class" and len(members) == 1 and members[0].is_bare:
        title, members = f"{title} {{{separator.join(members[0].forms)}}}", []
    return Entry(name, [title], comment, needs_description=kind == "class", members=members)


def shortened(declaration: str) -> str:
    """Without its body, and the words that a caller need not think about."""
    long_value = r"^(.*concept \w+|[^(]*constexpr [^(]*?)( = .{30,}|\{.*)"
    body = r"(?<=\))( const)?( noexcept)?( \{ .*| \{\}| : .*| = (0|default))?$"
    noise = r"\b(std::|(inline|constexpr|explicit|friend|virtual|public|final) )"
    declaration = re.sub(body, "", re.sub(long_value, r"\1", declaration), count=1)
    declaration = re.sub(r"\bconst ([\w:]+(?:<[^&]*?>)?)&", r"\1", declaration)
    return re.sub(noise, "", declaration).replace("( ", "(")


def name_of(form: str) -> str:
    form = re.sub(r"^template <[^>]*> |decltype\(auto\)", "", form)
    return re.split(r"\(| =| \{| :", form)[0].split()[-1]
