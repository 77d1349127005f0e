"""The watchlist's coverage in words, for the summary and `status`."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from sqlalchemy import Engine

from crawler.db.listings.causes import NOT_VISITED, NoPrice
from crawler.db.listings.coverage import NOTHING_LISTED, Coverage, coverage_by_domain, unpriced
from crawler.db.listings.read import Listing
from crawler.db.sql.transactions import reading
from crawler.monitoring.words import one_line

MOST_NAMED = 20


def total_coverage(
    engine: Engine, now: datetime, domains: Collection[str] | None = None
) -> Coverage:
    with reading(engine) as connection:
        found = coverage_by_domain(connection, now)
    return sum(
        (c for name, c in found.items() if domains is None or name in domains), NOTHING_LISTED
    )


def coverage_lines(engine: Engine, now: datetime, domains: Collection[str]) -> list[str]:
    named = unpriced(engine, now, domains=[*domains], limit=MOST_NAMED)
    return [*in_words(total_coverage(engine, now, domains), named)]


def in_words(coverage: Coverage, named: Sequence[tuple[Listing, NoPrice]]) -> Iterator[str]:
    """`named` are the first of those that have no price."""
    yield f"{coverage}; {coverage.causes}." if coverage.unpriced else f"{coverage}."
    visited = [(listing, why) for listing, why in named if why != NOT_VISITED]
    for listing, why in visited:
        product = "" if listing.product == listing.url else f" ({listing.product})"
        yield "  " + one_line(f"{listing.url}{product}: {why.problem}")
    unvisited = coverage.unpriced.get(NOT_VISITED.cause, 0)
    if (more := coverage.listed - coverage.priced - unvisited - len(visited)) > 0:
        yield f"  and {more:,} more: `treadlight report --json` gives each one's problem."
