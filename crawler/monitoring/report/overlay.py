"""Lays the watchlist as it is now over what visits have found. Nothing is stored."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from sys import intern

from crawler.config.domains import Domains
from crawler.config.watchlist import Watchlist, WatchlistRow
from crawler.db.listings.read import Listing
from crawler.db.listings.sync import UNVISITED, values_of

_NOT_STORED = 0
"""The id of a listing that no crawl has taken up yet."""


def laid_over(stored: Iterable[Listing], watchlist: Watchlist, domains: Domains) -> list[Listing]:
    """A listing for each row, and then those that were added by the dashboard or the API."""
    rows = watchlist.rows
    places = {(row.product, row.url_key): place for place, row in enumerate(rows)}
    keys = {row.url_key for row in rows}
    found: dict[int, Listing] = {}
    renamed: defaultdict[str, list[Listing]] = defaultdict(list)
    added: dict[int, Listing] = {}
    for old in map(_trimmed, stored):
        place = places.get((old.product, old.url_key))
        if place is not None:
            is_same_variant = not old.has_variants or old.our_gtin == rows[place].gtin
            found[place] = _listing(rows[place], old if is_same_variant else None, domains)
            continue
        if old.url_key in keys:
            renamed[old.url_key].append(old)
        if old.line is None and old.is_watched:
            added[old.id] = old
    by_url = {each.url_key: each for each in found.values()} if len(found) < len(rows) else {}
    for place, row in enumerate(rows):
        if place not in found:
            others = renamed.get(row.url_key, [])
            if len(others) == 1:  # The next crawl will make it this row's.
                added.pop(others[0].id, None)
            state = _state_for(row, [by_url.get(row.url_key), *others])
            found[place] = _listing(row, state, domains)
    priced = {row.product: row for row in watchlist.without_url}
    for old in added.values():  # Our prices come from the file alone, as it is now.
        ours = priced.get(old.product)
        old.our_price = ours.our_price if ours else None
        old.our_currency = (ours.currency or ours.currency_sign) if ours else None
        old.target_price = ours.target_price if ours else None
    return [*(found[place] for place in range(len(rows))), *added.values()]


def _trimmed(listing: Listing) -> Listing:
    """All listings are held at once, so each keeps only what a report shows."""
    listing.visited_key = listing.page_key = listing.rules_hash = None
    if not listing.has_variants:
        listing.sku = listing.gtin = None
    listing.currency = listing.currency and intern(listing.currency)
    listing.availability = listing.availability and intern(listing.availability)
    return listing


def _state_for(row: WatchlistRow, same_url: Iterable[Listing | None]) -> Listing | None:
    """On a page of variants, what was found for another product may be another variant's."""
    watched_first = sorted(filter(None, same_url), key=lambda old: not old.is_watched)
    usable = (
        old
        for old in watched_first
        if not old.has_variants or (row.gtin and row.gtin == old.our_gtin)
    )
    return next(usable, None)


def _listing(row: WatchlistRow, state: Listing | None, domains: Domains) -> Listing:
    values = values_of(row, domains)
    values["columns"] = row.columns  # Not a copy for each listing.
    return replace(state, **values) if state else Listing(id=_NOT_STORED, **values, **UNVISITED)
