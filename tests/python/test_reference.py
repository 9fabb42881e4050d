"""The reference pages are those that the docstrings and the headers give."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    command = [sys.executable, REPOSITORY / "tools/reference", folder]
    return folder, subprocess.run(command, capture_output=True, text=True)


def test_every_public_name_is_described(written):
    _, run = written
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("page", ["reference-python.md", "reference-cpp.md"])
def test_the_page_is_current(written, page):
    folder, _ = written
    saved, fresh = (
        (place / page).read_text().splitlines() for place in (REPOSITORY / "docs", folder)
    )
    assert saved == fresh, "run `make reference`"


def test_no_function_or_type_of_a_header_is_missed(written):
    """A cruder reading than the generator's: what starts a line, outside `namespace detail`."""
    page = (written[0] / "reference-cpp.md").read_text()
    declared = re.compile(r"^(?:class|struct|enum class) (\w+) .*\{$|^\w[\w:<>,& ]* (\w+)\(", re.M)
    for header in REPOSITORY.glob("include/argand/*.hpp"):
        text = re.sub(
            r"namespace detail \{.*?// namespace detail", "", header.read_text(), flags=re.S
        )
        for name in map("".join, declared.findall(text)):
            assert re.search(rf" {name}[( `]", page), (header.name, name)
