"""Listings as reports, the dashboard and the writer see them."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from datetime import datetime
from decimal import Decimal

from sqlalchemy import ColumnElement, Engine, select

from crawler.db.listings.causes import NoPrice, NoPriceCause, stale
from crawler.db.models import ListingRow, table_of
from crawler.db.sql.transactions import read_rows, reading

_ROWS_PER_FETCH = 2000


@dataclass(slots=True)
class Listing:
    """A row of `listings`. `price` is the last known one: ask `no_price` whether it is current."""

    id: int
    product: str
    url_key: str
    url: str
    domain: str
    is_watched: bool
    line: int | None
    our_price: Decimal | None
    our_currency: str | None
    our_gtin: str | None
    target_price: Decimal | None
    columns: dict[str, str]
    cause: str | None
    problem: str | None
    claimed_at: datetime | None = None
    visited_at: datetime | None = None
    visited_key: str | None = None
    is_replaced: bool = False
    page_key: str | None = None
    position: int | None = None
    has_variants: bool = False
    rules_hash: str | None = None
    name: str | None = None
    sku: str | None = None
    gtin: str | None = None
    price: Decimal | None = None
    currency: str | None = None
    availability: str | None = None
    checked_at: datetime | None = None
    stale_at: datetime | None = None

    def no_price(self, now: datetime) -> NoPrice | None:
        """Why `price` is not the current one, if it is not."""
        is_stale = self.stale_at and self.stale_at <= now
        if self.checked_at and is_stale and self.cause in (None, NoPriceCause.SOLD_OUT):
            return stale(self.checked_at)
        return NoPrice(NoPriceCause(self.cause), self.problem or "") if self.cause else None


LISTINGS = table_of(ListingRow)
SELECT_LISTINGS = select(*(LISTINGS.c[field.name] for field in fields(Listing)))
"""`Listing(*row)` makes one of each row."""


def listings(engine: Engine, *conditions: ColumnElement[bool]) -> Iterator[Listing]:
    """Streamed in the watchlist's order. Those added by the dashboard or the API come last."""
    query = SELECT_LISTINGS.where(*conditions).order_by(ListingRow.line.nulls_last(), ListingRow.id)
    with (
        reading(engine) as connection,
        connection.execute(query.execution_options(yield_per=_ROWS_PER_FETCH)) as rows,
    ):
        yield from (Listing(*row) for row in rows)


def latest_listings(engine: Engine, *conditions: ColumnElement[bool], limit: int) -> list[Listing]:
    query = SELECT_LISTINGS.where(*conditions).order_by(ListingRow.id.desc()).limit(limit)
    return [Listing(*row) for row in read_rows(engine, query)]
