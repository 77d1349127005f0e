"""How many listed URLs have a current price, and why the others have none."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, Engine, case, false, func, or_, select, true

from crawler.db.listings.causes import NoPrice, NoPriceCause
from crawler.db.listings.read import SELECT_LISTINGS, Listing
from crawler.db.models import ListingRow
from crawler.db.sql.transactions import read_rows

IS_WATCHED = ListingRow.is_watched == true()
"""Spelled so that SQLite uses the indexes that begin with it."""
IS_WATCHED_ROW = ListingRow.is_watched.is_not(false())
"""The same, spelled so that it does not: a scan, or another index, is then much quicker."""


@dataclass(frozen=True, slots=True)
class Coverage:
    """Counts of watched listings. A URL that is listed for two products counts twice."""

    priced: int
    unpriced: Mapping[NoPriceCause, int]

    @property
    def listed(self) -> int:
        return self.priced + sum(self.unpriced.values())

    def __add__(self, other: "Coverage") -> "Coverage":
        unpriced = Counter(self.unpriced) + Counter(other.unpriced)
        return Coverage(self.priced + other.priced, unpriced)

    def __str__(self) -> str:
        urls = "URL has" if self.listed == 1 else "URLs have"
        return f"{self.priced:,} of {self.listed:,} listed {urls} a price"

    @property
    def causes(self) -> str:
        """Such as `2 gone, 1 sold out`."""
        commonest = Counter(self.unpriced).most_common()
        return ", ".join(f"{count:,} {cause.label}" for cause, count in commonest)


NOTHING_LISTED = Coverage(0, {})


def coverage_by_domain(connection: Connection, now: datetime) -> dict[str, Coverage]:
    stale = func.count(case((ListingRow.stale_at <= now, 1)))
    query = select(ListingRow.domain, ListingRow.cause, func.count(), stale).where(IS_WATCHED)
    counts: defaultdict[str, Counter[NoPriceCause | None]] = defaultdict(Counter)
    for domain, cause, count, old in connection.execute(
        query.group_by(ListingRow.domain, ListingRow.cause)
    ):
        if cause in (None, NoPriceCause.SOLD_OUT):
            counts[domain][NoPriceCause.STALE] += old
            count -= old
        counts[domain][NoPriceCause(cause) if cause else None] += count
    return {
        domain: Coverage(found[None], {cause: n for cause, n in found.items() if cause and n})
        for domain, found in counts.items()
    }


def has_no_price(now: datetime) -> ColumnElement[bool]:
    return or_(ListingRow.cause.is_not(None), ListingRow.stale_at <= now)


def unpriced(
    engine: Engine,
    now: datetime,
    *,
    domains: Collection[str] | None = None,
    cause: NoPriceCause | None = None,
    limit: int | None,
    offset: int = 0,
) -> list[tuple[Listing, NoPrice]]:
    """Watched listings with no current price, in the watchlist's order, the unvisited last."""
    query = SELECT_LISTINGS.where(IS_WATCHED_ROW, has_no_price(now))
    if domains is not None:
        query = query.where(ListingRow.domain.in_(domains))
    if cause:
        query = query.where(_has_cause(cause, now))
    is_unvisited = func.coalesce(ListingRow.cause, "") == NoPriceCause.UNVISITED.value
    order = (is_unvisited, ListingRow.line.nulls_last(), ListingRow.id)
    query = query.order_by(*order).limit(limit).offset(offset)
    found = (Listing(*row) for row in read_rows(engine, query))
    return [(each, why) for each in found if (why := each.no_price(now))]


def _has_cause(cause: NoPriceCause, now: datetime) -> ColumnElement[bool]:
    may_age = or_(ListingRow.cause.is_(None), ListingRow.cause == NoPriceCause.SOLD_OUT.value)
    is_stale = may_age & (ListingRow.stale_at <= now)
    return case((is_stale, NoPriceCause.STALE.value), else_=ListingRow.cause) == cause.value
