"""The table's lines, printed as they are measured."""

import sys
import textwrap
from collections.abc import Sequence
from statistics import median

unmeasured: list[str] = []
"""The lines that have no figure."""


def spread(values: Sequence[float], unit: str, digits: int = 0) -> str:
    middle, least, most = (f"{v:,.{digits}f}" for v in (median(values), min(values), max(values)))
    return f"{middle}{unit} ({least} to {most})" if len(values) > 1 else f"{middle}{unit} (one run)"


def heading() -> None:
    print("| Work | Median (range) | Target | Met |\n| --- | --- | --- | --- |", flush=True)


def line(work: str, figure: str, target: str = "", met: bool | None = None) -> None:
    verdict = "" if met is None else "yes" if met else "NO"
    print(f"| {work} | {figure} | {target} | {verdict} |", flush=True)


def not_measured(work: str, why: Exception) -> None:
    unmeasured.append(work)
    line(work, "not measured")
    print(textwrap.indent(str(why), "    "), file=sys.stderr)


def ratio(work: str, ours: Sequence[float], base: Sequence[float], least: float | None) -> None:
    """Round by round, since neighbouring runs meet the same load on the machine."""
    ratios = [one / other for one, other in zip(ours, base, strict=True)]
    figure = spread(ratios, "×", 2)
    if least is None:
        line(work, figure)
    else:
        line(work, figure, f"at least {least:g}×", median(ratios) >= least)
