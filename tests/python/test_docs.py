"""Runs the examples of each page, in order, in a process and a folder of its own."""

import importlib.util
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import argand  # noqa: F401

REPOSITORY = Path(__file__).resolve().parents[2]
PAGES = [*REPOSITORY.glob("README.md"), *sorted(REPOSITORY.glob("docs/**/*.md"))]
OPTIONAL = ("torch", "jax")
EIGEN = Path("/usr/include/eigen3")


def blocks(page, language):
    return list(re.finditer(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S))


def pages_with(language):
    chosen = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.stem)


def run(command, folder):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    for name in OPTIONAL:
        if f"No module named '{name}'" in result.stderr and not importlib.util.find_spec(name):
            pytest.skip(f"needs {name}")
    assert result.returncode == 0, result.stderr
    return result.stdout


def run_python(page, folder):
    """Each line has the number that it has in the page."""
    text, script = page.read_text(), ""
    for block in blocks(page, "python"):
        script += "\n" * (text.count("\n", 0, block.start(1)) - script.count("\n")) + block[1]
    (folder / f"{page.name}.py").write_text(script)
    run([sys.executable, f"{page.name}.py"], folder)


@pages_with("python")
def test_examples_run(page, tmp_path):
    run_python(page, tmp_path)


@pages_with("console")
def test_commands_run_and_print_what_is_shown(page, tmp_path):
    run_python(page, tmp_path)
    session = "".join(block[1] for block in blocks(page, "console"))
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.M):
        printed = run([sys.executable, "-m", *shlex.split(command)], tmp_path)
        assert printed == shown or not shown


@pages_with("cpp")
def test_cpp_examples_run(page, tmp_path):
    lines = "".join(block[1] for block in blocks(page, "cpp")).splitlines()
    if any("eigen" in line for line in lines) and not EIGEN.exists():
        pytest.skip("needs Eigen")
    includes = [line for line in lines if line.startswith("#include")]
    body = [line for line in lines if line not in includes]
    (tmp_path / "main.cpp").write_text("\n".join([*includes, "int main() {", *body, "}\n"]))
    library = Path(re.search(r"/.*/libargand\.so.*", Path("/proc/self/maps").read_text())[0])
    flags = ["-std=c++20", f"-I{REPOSITORY}/include", f"-I{EIGEN}", f"-Wl,-rpath,{library.parent}"]
    run([os.environ.get("CXX", "c++"), *flags, "main.cpp", library], tmp_path)
    run_python(page, tmp_path)  # For the files that it saves.
    run(["./a.out"], tmp_path)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?![a-z]+:)([^)#]*)#?([^)]*)", text):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
