import re
import runpy
import sys
from pathlib import Path

from PIL import Image

EXAMPLE = Path(__file__).parents[2] / "examples" / "beamforming.py"


def test_mvdr_gains_far_more_than_delay_and_sum(tmp_path, monkeypatch, capsys):
    path = tmp_path / "beams.png"
    monkeypatch.setattr(sys, "argv", [EXAMPLE.name, "--seconds", "2", "-o", str(path)])
    runpy.run_path(str(EXAMPLE), run_name="__main__")
    plain, mvdr = map(float, re.findall(r"a gain of (\S+) dB", capsys.readouterr().out))
    assert plain > 5 and mvdr > plain + 8
    with Image.open(path) as image:
        assert image.height > 257
