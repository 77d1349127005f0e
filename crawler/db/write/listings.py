"""Keeps each listing's price, or why it has none. It runs after the batch's pages are stored."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, replace
from operator import attrgetter

from sqlalchemy import Connection, Engine, bindparam, select

from crawler.clocks import is_misdated
from crawler.config.schema import PriceRule
from crawler.db.events.listed import events_of_listings
from crawler.db.events.queue import queue
from crawler.db.listings.causes import NoPrice, NoPriceCause
from crawler.db.listings.read import LISTINGS, SELECT_LISTINGS, Listing
from crawler.db.models import ListingPriceRow, ListingRow, table_of
from crawler.db.sql.bulk_update import update_rows
from crawler.db.sql.columns import storable, utc
from crawler.db.sql.statements import chunks
from crawler.db.sql.transactions import read_rows, upsert_into, writing
from crawler.db.write import pages
from crawler.db.write.history.listing import Step, after_page, is_shops_doing, without_price
from crawler.db.write.history.page import StoredPage
from crawler.db.write.records import ListedRecord
from crawler.urls import url_key

_LOCK = (
    SELECT_LISTINGS.where(ListingRow.url_key.in_(bindparam("keys", expanding=True)))
    .order_by(ListingRow.id)
    .with_for_update()
)
_PER_TRANSACTION = 500
_FIELDS = [field.name for field in fields(Listing)]
_offer = attrgetter("price", "currency", "availability")
_NOT_STORED = NoPrice(NoPriceCause.FAILED, "its page was set aside: `treadlight export rejects`")


def store(connection: Connection, records: list[ListedRecord]) -> list[Step]:
    latest = {record.url_key: record for record in sorted(records, key=attrgetter("at"))}
    page_keys = {key: url_key(storable(r.url)) for key, r in latest.items() if not r.no_page}
    stored = pages.lock(connection, set(page_keys.values()))
    steps = [
        _step(listing, latest[listing.url_key], stored.get(page_keys.get(listing.url_key, "")))
        for keys in chunks(sorted(latest))
        for listing in (Listing(*row) for row in connection.execute(_LOCK, {"keys": keys}))
    ]
    _save(connection, steps)
    return steps


def read_again(
    engine: Engine, stale_after: Callable[[str], float], rules: Sequence[PriceRule] = ()
) -> None:
    """Takes over what `reextract` has corrected. `stale_after` is asked of a domain."""
    query = select(ListingRow.id).where(ListingRow.visited_key.is_not(None))
    for ids in chunks(sorted(key for (key,) in read_rows(engine, query)), _PER_TRANSACTION):
        chosen = ListingRow.id.in_(ids)
        with writing(engine) as connection:
            keys = connection.scalars(select(ListingRow.visited_key).where(chosen))
            stored = pages.lock(connection, set(filter(None, keys)))
            locked = SELECT_LISTINGS.where(chosen).order_by(ListingRow.id).with_for_update()
            steps = []
            for each in (Listing(*row) for row in connection.execute(locked)):
                if page := stored.get(each.visited_key or ""):
                    lasts = each.stale_at and each.checked_at and each.stale_at - each.checked_at
                    seconds = lasts.total_seconds() if lasts else stale_after(each.domain)
                    steps.append(_step_to(each, page, seconds))
            _save(connection, steps)
            if rules:
                queue(connection, rules, events_of_listings(connection, steps))


def _step_to(listing: Listing, page: StoredPage, stale_after: float) -> Step:
    after = after_page(listing, page, stale_after)
    return Step(listing, after, is_shops_doing(listing, after, page))


def _save(connection: Connection, steps: list[Step]) -> None:
    update_rows(connection, LISTINGS, "id", ((each.after.id, _changed(each)) for each in steps))
    if prices := list(_new_prices(steps)):
        upsert = upsert_into(table_of(ListingPriceRow), connection.dialect.name)
        connection.execute(upsert, prices)


def _step(listing: Listing, record: ListedRecord, page: StoredPage | None) -> Step:
    at = utc(record.at)
    if listing.visited_at and at < listing.visited_at and not is_misdated(listing.visited_at, at):
        return Step(listing, listing)
    if page:
        step = _step_to(listing, page, record.stale_after)
    else:
        step = Step(listing, without_price(listing, record.no_page or _NOT_STORED))
    key = page.row["url_key"] if page else None
    after = replace(step.after, visited_at=at, visited_key=key, claimed_at=None)
    if record.advice and after.cause == NoPriceCause.UNREADABLE:
        after = replace(after, problem=f"{after.problem}; {record.advice}")
    return replace(step, after=after)


def _changed(step: Step) -> dict[str, object]:
    values = ((name, getattr(step.after, name)) for name in _FIELDS)
    return {name: value for name, value in values if value != getattr(step.before, name)}


def _new_prices(steps: list[Step]) -> Iterator[dict[str, object]]:
    for step in steps:
        before, after = step.before, step.after
        if after.checked_at and (not before.checked_at or _offer(before) != _offer(after)):
            yield {
                "listing_id": after.id,
                "at": after.checked_at,
                "price": after.price,
                "currency": after.currency,
                "availability": after.availability,
                "page_key": after.page_key,
                "is_change": step.is_shops_doing,
            }
