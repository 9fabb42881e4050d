"""Includes point down the layers, and public headers expose no dependency."""

import re
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]

BELOW_BACK_ENDS = {"core", "math", "engine"}
BELOW_OPS = BELOW_BACK_ENDS | {"autograd"}  # Ops reach a back end only through the engine.
MAY_INCLUDE = {
    "core": {"math"},
    "math": set(),
    "engine": {"core", "math"},
    "cpu": BELOW_BACK_ENDS,
    "cuda": BELOW_BACK_ENDS,
    "autograd": BELOW_BACK_ENDS,
    "ops": BELOW_OPS,
    "io": BELOW_OPS | {"ops"},
    "nn": BELOW_OPS | {"ops"},
}
LAYERS = sorted(folder.name for folder in (REPOSITORY / "src").iterdir())


def includes(folder):
    """Each (file, included path with its opening quote or bracket) under a folder."""
    for path in sorted((REPOSITORY / folder).rglob("*.[ch]pp")):
        for included in re.findall(r'^\s*#\s*include\s*([<"][^>"]+)', path.read_text(), re.M):
            yield str(path.relative_to(REPOSITORY)), included


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_those_below(layer):
    allowed = {f'"{folder}' for folder in (layer, "argand", *MAY_INCLUDE[layer])}
    quoted = [pair for pair in includes(f"src/{layer}") if pair[1].startswith('"')]
    assert [pair for pair in quoted if pair[1].split("/")[0] not in allowed] == []


def test_formulas_include_only_each_other():
    """NVRTC, which also compiles them, has no standard headers."""
    assert [pair for pair in includes("src/math") if not pair[1].startswith('"math/')] == []


def test_public_headers_include_only_the_standard_library():
    allowed = re.compile(r'"argand/.+|<\w+|<Eigen/.+')  # Eigen is for an optional header.
    assert [pair for pair in includes("include") if not allowed.fullmatch(pair[1])] == []


def test_the_umbrella_header_brings_in_all_but_those_for_eigen_and_back_ends():
    folder = REPOSITORY / "include/argand"
    reached = ["argand.hpp"]
    for name in reached:
        included = re.findall(r'#include "argand/(.*)"', (folder / name).read_text())
        reached += sorted({*included} - {*reached})
    left_out = {path.name for path in folder.iterdir()} - {*reached}
    assert left_out == {"backend.hpp", "io_eigen.hpp", "op.hpp", "program.hpp"}
