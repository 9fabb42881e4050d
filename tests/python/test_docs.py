"""Runs the ```python blocks of each page, in order, in a process and a folder of its own."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [*REPOSITORY.glob("README.md"), *sorted(REPOSITORY.glob("docs/**/*.md"))]
OPTIONAL = ("torch", "jax")


def script_of(page):
    """The page's code, each line at its own line number."""
    text, script = page.read_text(), ""
    for block in BLOCK.finditer(text):
        script += "\n" * (text.count("\n", 0, block.start(1)) - script.count("\n")) + block[1]
    return script


@pytest.mark.parametrize("page", list(filter(script_of, PAGES)), ids=lambda page: page.stem)
def test_examples_run(page, tmp_path):
    script = tmp_path / f"{page.stem}.md.py"
    script.write_text(script_of(page))
    run = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    for name in OPTIONAL:
        if f"No module named '{name}'" in run.stderr and not importlib.util.find_spec(name):
            pytest.skip(f"needs {name}")
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?![a-z]+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
