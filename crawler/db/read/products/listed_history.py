"""The prices that listings have had, and the change that is the evidence for each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from sqlalchemy import Engine, select

from crawler.db.listings.read import Listing
from crawler.db.models import ChangeRow, ListingPriceRow
from crawler.db.read.products.history import price_in
from crawler.db.sql.statements import AnyRow, chunks
from crawler.db.sql.transactions import read_rows
from crawler.db.write.evidence import PROVEN_FIELDS


@dataclass(slots=True)
class ListedPrice:
    """A listing's price and stock from one moment on."""

    listing: Listing
    at: datetime
    price: Decimal | None
    currency: str | None
    availability: str | None
    is_change: bool
    """The shop's doing, and not a first sight or a correction."""
    previous: "ListedPrice | None"
    change_id: int | None = None
    is_superseded: bool = False
    """The page was later read differently, or for another variant, so this may be wrong."""


def prices_of(engine: Engine, listings: Sequence[Listing]) -> dict[int, list[ListedPrice]]:
    """By listing id, oldest first."""
    by_id = {each.id: each for each in listings}
    query = select(ListingPriceRow).order_by(ListingPriceRow.listing_id, ListingPriceRow.at)
    rows = [
        row
        for ids in chunks([*by_id])
        for row in read_rows(engine, query.where(ListingPriceRow.listing_id.in_(ids)))
    ]
    changes = _changes(engine, sorted({row.page_key for row in rows if row.is_change}))
    found: dict[int, list[ListedPrice]] = {key: [] for key in by_id}
    for row in rows:
        earlier = found[row.listing_id]
        new = ListedPrice(
            listing=by_id[row.listing_id],
            at=row.at,
            price=row.price,
            currency=row.currency,
            availability=row.availability,
            is_change=row.is_change,
            previous=earlier[-1] if earlier else None,
        )
        if new.is_change:
            new.change_id = _evidence(new, changes.get((row.page_key, row.at), []))
        elif new.previous and new.previous.price not in (None, new.price):
            for each in earlier:
                each.is_superseded = True
        earlier.append(new)
    return found


def _changes(engine: Engine, page_keys: Sequence[str]) -> dict[tuple[str, datetime], list[AnyRow]]:
    row = ChangeRow
    query = select(row.id, row.url_key, row.at, row.name, row.sku, row.gtin, row.field, row.new)
    query = query.where(row.field.in_(PROVEN_FIELDS)).order_by(row.id)
    found = defaultdict(list)
    for keys in chunks(page_keys):
        for change in read_rows(engine, query.where(row.url_key.in_(keys))):
            found[change.url_key, change.at].append(change)
    return found


def _evidence(new: ListedPrice, of_visit: list[AnyRow]) -> int | None:
    """A visit may have changed several variants. Names and codes may have changed since."""
    listing = new.listing

    def likeness(change: AnyRow) -> tuple[bool, ...]:
        return (
            bool(change.gtin) and change.gtin == listing.gtin,
            bool(change.sku) and change.sku == listing.sku,
            change.name == listing.name,
            change.field == "price",
        )

    fitting = [change for change in of_visit if _shows(change, new)]
    return max(fitting, key=likeness).id if fitting else None


def _shows(change: AnyRow, new: ListedPrice) -> bool:
    if change.field == "price":
        return price_in(change.new) == new.price
    if change.field == "product":
        return change.new is not None
    return bool(change.new == getattr(new, change.field))
