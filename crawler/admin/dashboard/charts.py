"""The geometry of charts, in percent from the top left, so that they fit any width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from crawler.db.read.dashboard import Bucket
from crawler.db.sql.columns import utc
from crawler.monitoring.words import duration

_INTERVALS = 4
_BAR_SHARE = 0.78
_MULTIPLES = ((1e12, "T"), (1e9, "B"), (1e6, "M"))


class Tick(NamedTuple):
    """A labelled position on an axis."""

    at: float
    label: str


class Bar(NamedTuple):
    """One rectangle of a stacked bar."""

    kind: str
    x: float
    y: float
    width: float
    height: float
    title: str


class Dot(NamedTuple):
    """A point on a line."""

    x: float
    y: float
    title: str


@dataclass(frozen=True, slots=True)
class Chart:
    """The shapes that a template draws as SVG."""

    x_ticks: list[Tick]
    y_ticks: list[Tick]
    bars: Sequence[Bar] = ()
    line: str = ""
    dots: Sequence[Dot] = ()


class Scale:
    """A vertical axis that covers `least` to `most` in round steps."""

    def __init__(self, least: float, most: float, smallest_step: float) -> None:
        rough = max((most - least) / _INTERVALS, smallest_step, abs(most) * 1e-9)
        unit = 10.0 ** math.floor(math.log10(rough))
        self._step = next(unit * n for n in (1, 2, 5, 10) if unit * n >= rough)
        self._first = math.floor(least / self._step)
        self._last = max(math.ceil(most / self._step), self._first + 1)

    def y(self, value: float) -> float:
        return round(100 * (self._last - value / self._step) / (self._last - self._first), 2)

    def ticks(self, unit: str = "") -> list[Tick]:
        values = [n * self._step for n in range(self._first, self._last + 1)]
        return [Tick(self.y(value), self._label(value) + unit) for value in values]

    def _label(self, value: float) -> str:
        """From a million up in short, unless that would take more than three decimals."""
        for size, letter in _MULTIPLES:
            if abs(value) >= size and self._step >= size / 1000:
                return f"{value / size:.10g}{letter}"
        return f"{value:,.{max(0, -math.floor(math.log10(self._step)))}f}"


def requests_chart(buckets: Sequence[Bucket], step: int) -> Chart:
    scale = Scale(0, max(b.answered + b.refused + b.errors for b in buckets), 1)
    slot, bars = 100 / len(buckets), []
    for position, bucket in enumerate(buckets):
        counts = {"answered": bucket.answered, "refused": bucket.refused, "errors": bucket.errors}
        title = f"{moment(bucket.start)}: " + ", ".join(f"{n:,} {k}" for k, n in counts.items())
        x, below = round(position * slot, 2), 0
        for kind, count in counts.items():
            if count:
                top = scale.y(below + count)
                height = round(scale.y(below) - top, 2)
                bars.append(Bar(kind, x, top, round(slot * _BAR_SHARE, 2), height, title))
                below += count
    return Chart(time_ticks(buckets[0].start, buckets[-1].start + step), scale.ticks(), bars)


def delay_chart(buckets: Sequence[Bucket], step: int) -> Chart:
    scale = Scale(0, max(bucket.delay or 0 for bucket in buckets), 0.1)
    slot = 100 / len(buckets)
    dots = [
        Dot(round((position + _BAR_SHARE / 2) * slot, 2), scale.y(b.delay), duration(b.delay))
        for position, b in enumerate(buckets)
        if b.delay is not None
    ]
    x_ticks = time_ticks(buckets[0].start, buckets[-1].start + step)
    return Chart(x_ticks, scale.ticks(" s"), line=_steps(dots), dots=dots)


def _steps(dots: Sequence[Dot]) -> str:
    return "".join(f"H{d.x}V{d.y}" if n else f"M{d.x} {d.y}" for n, d in enumerate(dots))


def time_ticks(start: float, end: float) -> list[Tick]:
    span = end - start
    form = "%H:%M:%S" if span < 1800 else "%H:%M" if span <= 86400 else "%b %d %H:%M"
    form = "%b %Y" if span > 300 * 86400 else "%b %d" if span > 5 * 86400 else form
    shares = (n / _INTERVALS for n in range(_INTERVALS + 1))
    return [Tick(100 * share, utc(start + span * share).strftime(form)) for share in shares]


def moment(at: float) -> str:
    return f"{utc(at):%b %d %H:%M:%S} UTC"
