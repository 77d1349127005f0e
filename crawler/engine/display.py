"""A crawl's progress and summary on standard error: a table in a terminal, and else plain lines."""

import asyncio
import logging
import sys
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from rich import box
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text
from scrapy.utils.log import get_scrapy_root_handler

from crawler.controls import for_terminal
from crawler.engine.log_file import copy_to_log_file
from crawler.errors import ServiceUnavailable
from crawler.frontier.interface import Census
from crawler.monitoring.outcome import Outcome
from crawler.monitoring.tally import Count
from crawler.monitoring.words import duration, plural
from crawler.politeness.reasons import Cause

_REDRAW_EVERY = 0.5
_PLAIN_LINE_EVERY = 60
_MOST_SUMMARY_ROWS = 200
_GAP = 2
"""After each column. The last leaves room for an echoed ^C, which would wrap a full line."""
_ALWAYS_SHOWN = list(Count)[:6]
Counts = Mapping[str, Counter[Count]]
TakeCensus = Callable[[], Awaitable[dict[str, Census]]]


class _Row(NamedTuple):
    """One line of the table: a domain, or the total."""

    label: str
    tally: Counter[Count]
    state: Text
    style: str = ""

    def cells(self, columns: Sequence[Count]) -> list[Text]:
        return [Text(self.label), *(_number(self.tally[count]) for count in columns), self.state]


class Display:
    """Shows the counts of one worker, or those of a team together."""

    def __init__(
        self, tallies: Callable[[], Counts], census: TakeCensus, now: Callable[[], float]
    ) -> None:
        self._tallies, self._census, self._now = tallies, census, now
        # Standard output stays free for `-o -`.
        self._console = Console(file=sys.stderr, highlight=False, markup=False, emoji=False)

    async def keep_showing(self) -> None:
        await (self._draw() if self._console.is_terminal else self._print())

    def summarise(self, outcome: Outcome, spiders_lines: Iterable[str], *, is_site: bool) -> None:
        if self._console.is_terminal:
            rows, width = _MOST_SUMMARY_ROWS, self._console.width
            self._console.print(table(outcome.tallies, outcome.census, outcome.now, rows, width))
        else:
            for line in plain_lines(outcome.tallies):
                self.say(line)
        for line in spiders_lines:
            self.say(line)
        if outcome.rejected:
            self.say(f"Set aside {plural(outcome.rejected, 'item')}: `treadlight export rejects`.")
        if is_site and (why := outcome.why_nothing_was_asked()):
            self.say(why)
        for advice in outcome.work_left():
            self.say(advice, "yellow")
        copy_to_log_file(f"The crawl has ended ({outcome.close_reason})")

    def say(self, text: str, style: str | None = None) -> None:
        self._console.print(for_terminal(text), style=style, soft_wrap=True)
        copy_to_log_file(text)

    async def _draw(self) -> None:
        console = self._console
        census: dict[str, Census] = {}
        with (
            Live(
                console=console, auto_refresh=False, transient=True, redirect_stdout=False
            ) as live,
            _log_through_stderr(),
        ):
            while True:
                with suppress(ServiceUnavailable):  # The frontier reports an outage itself.
                    census = await self._census()
                rows = max(3, console.height - 8)
                drawn = table(self._tallies(), census, self._now(), rows, console.width)
                live.update(drawn, refresh=True)
                await asyncio.sleep(redraw_after(len(census)))

    async def _print(self) -> None:
        last = Counter[Count]()
        while True:
            await asyncio.sleep(_PLAIN_LINE_EVERY)
            total = sum(self._tallies().values(), Counter[Count]())
            if total != last:
                self.say(f"So far: {figures(total)}")
            last = total


def redraw_after(domains: int) -> float:
    return _REDRAW_EVERY * (1 + domains / 500)


@contextmanager
def _log_through_stderr() -> Iterator[None]:
    """Live has replaced sys.stderr with a stream that prints above the table."""
    handler = get_scrapy_root_handler()
    if type(handler) is not logging.StreamHandler:
        yield
        return
    original = handler.setStream(sys.stderr)
    try:
        yield
    finally:
        handler.setStream(original)


def _state(census: Census, now: float) -> Text:
    """Only trouble is coloured."""
    gate = census.gate
    if not census.unfinished:
        return Text("done")
    if gate.halted_until > now:
        return Text("paused", "yellow") if gate.cause is Cause.OPERATOR else Text("halted", "red")
    if (until := max(gate.paused_until, gate.rests_until)) > now:
        return Text(f"paused {duration(round(until - now))}", "yellow")
    return Text(f"{census.unfinished:,} to go")


def table(
    tallies: Counts, census: Mapping[str, Census], now: float, most_rows: int, width: int
) -> RenderableType:
    """With more domains than rows, those in trouble come first, then the busy ones.

    No name or number is cut to fit `width`: the columns of zeros go, and then the table itself.
    """
    total = sum(tallies.values(), Counter[Count]())
    states = {domain: _state(each, now) for domain, each in census.items()}
    domains = sorted(d for d in states if d in tallies or census[d].unfinished)
    if len(domains) > most_rows:
        domains.sort(key=lambda d: (not states[d].style, not census[d].unfinished))
    rows = [_Row(d, tallies.get(d) or Counter(), states[d]) for d in domains[:most_rows]]
    if len(domains) > 1:
        rows.append(_Row(f"all {len(domains):,}", total, Text(), "bold"))
    for columns in (_shown(total), _counted(total)):
        if _width(rows, columns) <= width:
            return _drawn(rows, columns)
    return Group(*map(_as_line, rows))


def _drawn(rows: Sequence[_Row], columns: Sequence[Count]) -> Table:
    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    drawn.add_column("domain")
    for count in columns:
        drawn.add_column(count.value, justify="right")
    drawn.add_column("state")
    for row in rows:
        drawn.add_row(*row.cells(columns), style=row.style)
    return drawn


def _width(rows: Sequence[_Row], columns: Sequence[Count]) -> int:
    headings = [Text(name) for name in ("domain", *(count.value for count in columns), "state")]
    by_column = zip(headings, *(row.cells(columns) for row in rows), strict=True)
    return sum(max(cell.cell_len for cell in cells) + _GAP for cells in by_column)


def _as_line(row: _Row) -> Text:
    counts = ", ".join(f"{row.tally[count]:,} {count}" for count in _counted(row.tally))
    state = ("; ", row.state) if row.state else ()
    return Text.assemble(f"{row.label}: {counts}", *state, style=row.style)


def plain_lines(tallies: Counts) -> Iterator[str]:
    for domain in sorted(tallies):
        yield f"{domain}: {figures(tallies[domain])}"


def figures(tally: Counter[Count]) -> str:
    return ", ".join(f"{tally[count]} {count}" for count in _shown(tally))


def _shown(tally: Counter[Count]) -> list[Count]:
    return [count for count in Count if count in _ALWAYS_SHOWN or tally[count]]


def _counted(tally: Counter[Count]) -> list[Count]:
    return [count for count in Count if count is Count.FETCHED or tally[count]]


def _number(value: int) -> Text:
    return Text(f"{value:,}", "" if value else "dim")
