"""Fits the polynomial of GELU. Run it, then clang-format, to rewrite src/math/normal_tail.hpp."""

from pathlib import Path

import mpmath as mp
from fit_polynomials import HEADER, Fit, definition

FIT = Fit(
    "log_normal_tail",
    "The normal distribution's share beyond x is exp(P(x)), for x from 0 to 9.",
    (0, 9),
    lambda x: mp.log(mp.ncdf(-x)),
    lambda x: mp.ncdf(-x),
)

if __name__ == "__main__":
    header = HEADER.replace("fit_polynomials.py", Path(__file__).name)
    text = header + definition(FIT) + "\n}  // namespace argand::math\n"
    (Path(__file__).parents[1] / "src" / "math" / "normal_tail.hpp").write_text(text)
