"""A run's figures, as a table for a terminal and as plain lines for anything else."""

from collections import Counter
from collections.abc import Iterator, Mapping

from rich import box
from rich.table import Table
from rich.text import Text

from crawler.frontier.interface import Census
from crawler.monitoring.tally import Count
from crawler.monitoring.words import duration

_ALWAYS_SHOWN = list(Count)[:6]

Counts = Mapping[str, Counter[Count]]


def _state(census: Census, now: float) -> Text:
    """Only trouble is coloured."""
    gate = census.gate
    if not census.unfinished:
        return Text("done")
    if gate.halted_until > now:
        return Text("halted", "red")
    if (until := max(gate.paused_until, gate.rests_until)) > now:
        return Text(f"paused {duration(round(until - now))}", "yellow")
    return Text(f"{census.unfinished:,} to go")


def table(tallies: Counts, census: Mapping[str, Census], now: float, most_rows: int) -> Table:
    """With more domains than rows, those in trouble come first, then the busy ones."""
    total = sum(tallies.values(), Counter[Count]())
    columns = _shown(total)
    drawn = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    drawn.add_column("domain", overflow="fold")
    for count in columns:
        drawn.add_column(count.value, justify="right")
    drawn.add_column("state", no_wrap=True)
    states = {domain: _state(each, now) for domain, each in census.items()}
    domains = sorted(d for d in states if d in tallies or census[d].unfinished)
    if len(domains) > most_rows:
        domains.sort(key=lambda d: (not states[d].style, not census[d].unfinished))
    for domain in domains[:most_rows]:
        tally = tallies.get(domain) or Counter()
        drawn.add_row(Text(domain), *(_number(tally[count]) for count in columns), states[domain])
    if len(domains) > 1:
        label = f"all {len(domains):,}"
        drawn.add_row(label, *(_number(total[count]) for count in columns), style="bold")
    return drawn


def plain_lines(tallies: Counts) -> Iterator[str]:
    for domain in sorted(tallies):
        yield f"{domain}: {figures(tallies[domain])}"


def figures(tally: Counter[Count]) -> str:
    return ", ".join(f"{tally[count]} {count}" for count in _shown(tally))


def _shown(tally: Counter[Count]) -> list[Count]:
    return [count for count in Count if count in _ALWAYS_SHOWN or tally[count]]


def _number(value: int) -> Text:
    return Text(f"{value:,}", "" if value else "dim")
