"""How listings' prices and stock have moved in a period."""

from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from itertools import groupby
from operator import itemgetter
from sys import intern
from typing import NamedTuple

from sqlalchemy import Engine, func, select

from crawler.db.models import ListingPriceRow
from crawler.db.sql.transactions import reading


class ListingState(NamedTuple):
    """A listing's price and stock from one moment on."""

    at: datetime
    price: Decimal | None
    currency: str | None
    availability: str | None


class Move(NamedTuple):
    """From before a period's first change to after its last. The two may be the same again."""

    old: ListingState
    new: ListingState
    changes: int


def moves_since(engine: Engine, since: datetime) -> dict[int, Move]:
    """By listing. Only what the shop changed counts."""
    row = ListingPriceRow
    changed = select(row.listing_id).where(row.is_change, row.at >= since).correlate(None)
    starts = (
        select(row.listing_id, func.max(row.at).filter(row.at < since).label("at"))
        .where(row.listing_id.in_(changed))
        .group_by(row.listing_id)
        .subquery()
    )
    query = (
        select(row.listing_id, row.is_change, row.at, row.price, row.currency, row.availability)
        .join(starts, starts.c.listing_id == row.listing_id)
        .where(row.at >= func.coalesce(starts.c.at, since))
        .order_by(row.listing_id, row.at)
        .execution_options(yield_per=2000)
    )
    with reading(engine) as connection, connection.execute(query) as rows:
        return {
            key: move
            for key, steps in groupby(rows, itemgetter(0))
            if (move := _move((step[1], _state(*step[2:])) for step in steps))
        }


def _state(
    at: datetime, price: Decimal | None, currency: str | None, availability: str | None
) -> ListingState:
    """Its words are kept once for all moves."""
    return ListingState(
        at, price, currency and intern(currency), availability and intern(availability)
    )


def _move(steps: Iterable[tuple[bool, ListingState]]) -> Move | None:
    """What was read before a correction, or of another variant, is nothing to compare with."""
    old, changes = None, 0
    for is_change, new in steps:
        if old and is_change:
            changes += 1
        else:
            old, changes = new, 0
    return Move(old, new, changes) if old and changes else None
