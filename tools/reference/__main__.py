"""Writes the two reference pages into docs, or into the folder given, from the built package and
the headers. It then fails if a public name has no description."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from cpp_names import Header, read_header
from entry import REPOSITORY, Entry, code, escaped
from python_names import Module, read_modules

# Each topic's headers, then the Python modules and names that belong to it. Any other top-level
# name goes with the header that declares it.
TOPICS = {
    "Tensors": "tensor.hpp shape.hpp scalar.hpp cast.hpp _show",
    "Dtypes": "dtype.hpp type_info.hpp element.hpp float_format.hpp convert.hpp"
    " _numpy_types dtypes iscomplexobj isscalar",
    "Creation": "creation.hpp grids.hpp _numpy_indices array asfortranarray from_dlpack"
    " frombuffer fromiter identity ix_",
    "Views and shapes": "views.hpp manipulation.hpp assembly.hpp append atleast_1d atleast_2d"
    " block fliplr flipud ndim shape size transpose",
    "Indexing and editing": "indexing.hpp editing.hpp _numpy_editing delete",
    "Elementwise ops": "elementwise.hpp elementwise_table.hpp numeric.hpp array_equal divmod",
    "Reductions and scans": "reduce.hpp nan_reductions.hpp scans.hpp ptp",
    "Sorting and searching": "sorting.hpp searching.hpp argwhere flatnonzero",
    "Statistics": "statistics.hpp histogram.hpp calculus.hpp polynomial.hpp _numpy_analysis",
    "Products and linear algebra": "matmul.hpp linalg.hpp cg.hpp inner kron outer vdot",
    "Transforms and signals": "fft.hpp nufft.hpp signal.hpp _signal_names signal.windows",
    "Random numbers": "random.hpp",
    "Gradients and fusion": "autograd.hpp fuse.hpp autograd",
    "Neural networks": "nn.hpp convolution.hpp pooling.hpp interpolation.hpp nn_init.hpp",
    "Training": "optim.hpp nn_state.hpp",
    "Quantisation": "quantize.hpp matmul_quantized.hpp",
    "Files": "io.hpp io_arrays.hpp io_eigen.hpp io",
    "Devices, threads and errors": "device.hpp runtime.hpp error.hpp",
    "Back ends": "backend.hpp program.hpp op.hpp",
    "Other": "",
}
TOPIC_OF = {source: topic for topic, sources in TOPICS.items() for source in sources.split()}

PYTHON_PREFACE = """\
# Python reference

`make reference` writes this page from the docstrings. `help(name)` may say more, and the installed
stubs give the types. A function that takes a tensor also takes an array or a list. What is in
square brackets may be left out, and `(...)` repeats the parameters before it."""

CPP_PREFACE = """\
# C++ reference

`make reference` writes this page from the headers. `<argand/argand.hpp>` includes all but those for
Eigen and for back ends. Names are in `namespace argand` unless a header's section says otherwise.
`std::` and `const &` are left out, and `(...)` repeats the parameters before it. The elementwise
ops are described in the [Python reference](reference-python.md#elementwise-ops)."""

Sections = Iterator[tuple[str, list[str]]]


def cpp_sections(headers: dict[str, Header]) -> Sections:
    for topic in TOPICS:
        paragraphs = []
        for name, header in headers.items():
            if TOPIC_OF.get(name, "Other") == topic:
                is_nested = set(header.namespaces) - {"argand"}
                paragraphs += [
                    f"### [{name}](../include/argand/{name})",
                    f"In {code(header.namespaces)}." if is_nested else "",
                    listed(header.entries),
                ]
        yield topic, paragraphs


def python_sections(modules: list[Module], headers: dict[str, Header]) -> Sections:
    top, *others = modules
    by_topic = defaultdict(list)
    for entry, origin in top.entries:
        twins = [name for name, header in headers.items() if entry.name in header.names]
        sources = [entry.name, origin.removeprefix("argand."), *twins]
        by_topic[next((TOPIC_OF[s] for s in sources if s in TOPIC_OF), "Other")].append(entry)
    for topic in TOPICS:
        yield topic, [listed(alike_together(by_topic[topic]))]
    for module in others:
        entries = alike_together([entry for entry, _ in module.entries])
        repeated = f"Described above: {code(module.repeated)}." if module.repeated else ""
        yield module.name, [escaped(module.introduction), listed(entries), repeated]


def alike_together(entries: list[Entry]) -> list[Entry]:
    """In alphabetical order, with one line for those of which the same is said."""
    lines: dict[str, Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.name.lower()):
        said = repr((entry.description, entry.aliases, entry.members))
        lines.setdefault(said, replace(entry, forms=[])).forms += entry.forms
    return list(lines.values())


def listed(entries: list[Entry]) -> str:
    text = "\n".join(line for entry in entries for line in entry.lines())
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def page(preface: str, sections: Sections) -> str:
    links, body = [], []
    for title, paragraphs in sections:
        if any(paragraphs):
            anchor = re.sub(r"[.,]", "", title).lower().replace(" ", "-")
            links.append(f"[{title}](#{anchor})")
            body += [f"## {title}", *filter(None, paragraphs)]
    return "\n\n".join([preface, ",\n".join(links), *body]) + "\n"


def undescribed(modules: list[Module], headers: dict[str, Header]) -> Iterator[str]:
    for file, header in headers.items():
        yield from (f"{file}: {entry.name}" for entry in header.entries if entry.lacks_description)
    for module in modules:
        yield from (f"{module.name}.{e.name}" for e, _ in module.entries if e.lacks_description)


def main(folder: Path) -> None:
    paths = {path.name: path for path in sorted(REPOSITORY.glob("include/argand/*.hpp"))}
    del paths["argand.hpp"]
    headers = {name: read_header(paths[name]) for name in TOPIC_OF | paths if name in paths}
    modules = list(read_modules())
    python = page(PYTHON_PREFACE, python_sections(modules, headers))
    (folder / "reference-python.md").write_text(python)
    (folder / "reference-cpp.md").write_text(page(CPP_PREFACE, cpp_sections(headers)))
    if missing := list(undescribed(modules, headers)):
        sys.exit("\n  ".join(["These need a docstring or a doc comment:", *missing]))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else REPOSITORY / "docs")
