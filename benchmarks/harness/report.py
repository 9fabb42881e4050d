"""Printing times and ratios as Markdown tables."""

import statistics
from typing import Any

from harness.cases import Case, Group
from harness.results import disagreement

# By library, then by case: "seconds" and "result", or "error", or nothing if it lacks the work.
Records = dict[str, dict[str, dict[str, Any]]]


def libraries(group: Group) -> tuple[str, ...]:
    return ("argand", *group.peers)


def summarize(case: Case, records: Records) -> dict[str, Any]:
    """A case's times and problems, and its ratio to the fastest peer if it has no problem."""
    runs = {library: records[library][case.name] for library in libraries(case.group)}
    seconds = {library: run["seconds"] for library, run in runs.items() if "seconds" in run}
    problems = [f"{name} failed: {run['error']}" for name, run in runs.items() if "error" in run]
    peers = [peer for peer in case.group.peers if peer in seconds]
    if not problems and not ("argand" in seconds and peers):
        problems.append("it needs both argand and a peer")
    for peer in peers if "argand" in seconds else []:
        if how := disagreement(runs["argand"]["result"], runs[peer]["result"], case.tolerance):
            problems.append(f"argand and {peer} disagree: {how}")
    ratio = None if problems else min(seconds[peer] for peer in peers) / seconds["argand"]
    return {
        "case": case.name,
        "group": case.group.title,
        "seconds": seconds,
        "ratio": ratio,
        "problems": problems,
    }


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    value, unit = (seconds * 1e6, "us") if seconds < 1e-3 else (seconds * 1e3, "ms")
    return f"{value:.3g} {unit}" if value < 100 else f"{value:.0f} {unit}"


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    first, *widths = (max(map(len, column)) for column in zip(header, *rows, strict=True))
    rule = ["-" * first, *("-" * (width - 1) + ":" for width in widths)]
    print(f"\n## {title}\n")
    for label, *cells in (header, rule, *rows):
        print("|", " | ".join([label.ljust(first), *map(str.rjust, cells, widths)]), "|")


def _goal_row(group: Group, ratios: list[float | None]) -> list[str]:
    measured = [ratio for ratio in ratios if ratio is not None]
    if len(measured) < len(ratios):
        return [group.title, "-", f"{group.mean}x", "-", f"{group.worst}x", "FAILED"]
    mean, worst = statistics.geometric_mean(measured), min(measured)
    verdict = "met" if mean >= group.mean and worst >= group.worst else "short"
    figures = (f"{mean:.2f}x", f"{group.mean}x", f"{worst:.2f}x", f"{group.worst}x")
    return [group.title, *figures, verdict]


def print_report(cases: list[Case], summaries: list[dict[str, Any]]) -> None:
    goals = []
    for group in dict.fromkeys(case.group for case in cases):
        members = [summary for summary in summaries if summary["group"] == group.title]
        rows = [
            [
                member["case"],
                *(_duration(member["seconds"].get(library)) for library in libraries(group)),
                "FAILED" if member["problems"] else f"{member['ratio']:.2f}x",
            ]
            for member in members
        ]
        print_table(group.title, ["Case", *libraries(group), "Ratio"], rows)
        goals.append(_goal_row(group, [member["ratio"] for member in members]))
    header = ["Work", "Geometric mean", "Goal", "Worst", "Goal", "Verdict"]
    print_table("Against the fastest peer", header, goals)
    for summary in summaries:
        for problem in summary["problems"]:
            print(f"\n{summary['case']}: {problem}")
