"""The geometry of a chart of prices in one currency, with a line for each shop."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import NamedTuple

from crawler.admin.dashboard.charts import Scale, Tick, moment, time_ticks
from crawler.db.read.products.history import PricePoint
from crawler.monitoring.comparison import why_not_in_stock

_MARKS_PER_LINE = 40
_LEAST_LEAD = 5
"""Seconds."""


class Series(NamedTuple):
    """One shop's prices, oldest first, and when the last was last seen."""

    number: int
    """Picks its colour and its mark."""
    label: str
    points: Sequence[PricePoint]
    until: datetime


class Mark(NamedTuple):
    """A change on a line, or its end."""

    x: float
    y: float
    title: str
    is_in_stock: bool
    change_id: int | None


class SeriesPaths(NamedTuple):
    """A series as SVG paths: while it was in stock, and while it was not."""

    number: int
    label: str
    stocked: str
    unstocked: str
    marks: list[Mark]


@dataclass(frozen=True, slots=True)
class PriceChart:
    """The shapes that a template draws as SVG."""

    x_ticks: list[Tick]
    y_ticks: list[Tick]
    lines: list[SeriesPaths]
    our_y: float | None


class _Stretch(NamedTuple):
    start: float
    end: float
    price: Decimal
    point: PricePoint

    @property
    def is_in_stock(self) -> bool:
        return not why_not_in_stock(self.point.availability)


def price_chart(
    series: Sequence[Series],
    now: datetime,
    *,
    ours: Decimal | None = None,
    since: datetime | None = None,
) -> PriceChart | None:
    """It ends now, so that a line that is not current ends short. None if there is no price."""
    moments = [now, *(s.until for s in series), *(p.at for s in series for p in s.points if p.at)]
    first, end = min(moments).timestamp(), max(moments).timestamp()
    # So that the first price shows as more than a point.
    lead = max((end - first) / 15, _LEAST_LEAD)
    start = max(first - lead, since.timestamp() if since else 0)
    drawn = [(each, found) for each in series if (found := [*_stretches(each, start)])]
    if not drawn:
        return None
    prices = [float(each.price) for _, stretches in drawn for each in stretches]
    prices += [float(ours)] if ours else []
    margin = (max(prices) - min(prices)) / 20 or abs(prices[0]) / 50
    scale = Scale(max(min(prices) - margin, min(0, *prices)), max(prices) + margin, 0.01)
    return PriceChart(
        x_ticks=time_ticks(start, end),
        y_ticks=scale.ticks(),
        lines=[_line(each, stretches, scale, start, end) for each, stretches in drawn],
        our_y=scale.y(float(ours)) if ours else None,
    )


def _stretches(series: Series, start: float) -> Iterator[_Stretch]:
    times = [point.at.timestamp() if point.at else start for point in series.points]
    for point, begins, next_at in zip(series.points, times, [*times[1:], math.inf], strict=False):
        ends = min(next_at, max(series.until.timestamp(), begins))
        if point.price is not None and ends >= start:
            yield _Stretch(max(begins, start), ends, point.price, point)


def _line(
    series: Series, stretches: list[_Stretch], scale: Scale, start: float, end: float
) -> SeriesPaths:
    def x(at: float) -> float:
        return round(100 * (at - start) / (end - start), 2)

    paths: dict[bool, str] = {True: "", False: ""}
    marks: list[Mark] = []
    last: _Stretch | None = None
    for each in stretches:
        y, is_in_stock = scale.y(float(each.price)), each.is_in_stock
        if not last or last.end != each.start:
            paths[is_in_stock] += f"M{x(each.start)} {y}"
        elif last.is_in_stock != is_in_stock:
            paths[is_in_stock] += f"M{x(each.start)} {scale.y(float(last.price))}V{y}"
        else:
            paths[is_in_stock] += f"V{y}"
        paths[is_in_stock] += f"H{x(each.end)}"
        if each.start > start:
            title = _title(series, each, "from", each.start)
            marks.append(Mark(x(each.start), y, title, is_in_stock, each.point.change_id))
        last = each
    if last and last.end > last.start:
        title = _title(series, last, "last seen", last.end)
        marks.append(Mark(x(last.end), y, title, is_in_stock, None))
    return SeriesPaths(
        series.number, series.label, paths[True], paths[False], marks[-_MARKS_PER_LINE:]
    )


def _title(series: Series, stretch: _Stretch, when: str, at: float) -> str:
    why = why_not_in_stock(stretch.point.availability)
    stock = f", {why.label}" if why else ""
    return f"{series.label}: {stretch.price:,f}{stock}, {when} {moment(at)}"
