"""Draws every case's ratio, from the files that `run.py --json` wrote."""

import argparse
import json
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

import matplotlib.pyplot as plt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, default=Path("docs/benchmarks.png"))
    arguments = parser.parse_args()

    groups: dict[str, list[float]] = defaultdict(list)
    for file in arguments.figures:
        for case in json.loads(file.read_text()):
            if case["ratio"] is None:
                parser.error(f"{file}: {case['case']} has no ratio: {case['problems']}")
            groups[case["group"]].append(case["ratio"])

    titles = sorted(groups, key=lambda title: geometric_mean(groups[title]))
    figure, axes = plt.subplots(figsize=(9, 1 + 0.22 * len(titles)), layout="constrained")
    for row, title in enumerate(titles):
        ratios = groups[title]
        colours = ["tab:blue" if ratio >= 1 else "tab:red" for ratio in ratios]
        axes.scatter(ratios, [row] * len(ratios), s=10, c=colours, alpha=0.5, linewidths=0)
        axes.scatter(geometric_mean(ratios), row, s=90, c="black", marker="|")
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(titles)), titles, fontsize=8)
    axes.set_xlabel("The fastest peer's time over Argand's: each case, and the geometric mean")
    figure.savefig(arguments.output, dpi=100)


if __name__ == "__main__":
    main()
