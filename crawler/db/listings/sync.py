"""Makes `listings` match the watchlist. Rows that have left it are kept, with their prices."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Engine, delete, insert, select, update

from crawler.config.domains import Domains
from crawler.config.schema import Config
from crawler.config.watchlist import Watchlist, WatchlistRow, read_watchlist
from crawler.db.control.configs import listed_by_others, listed_key
from crawler.db.events.listed import note_new_terms
from crawler.db.listings.causes import NOT_VISITED
from crawler.db.listings.coverage import IS_WATCHED
from crawler.db.listings.read import LISTINGS
from crawler.db.models import InstallationRow, ListingRow
from crawler.db.pools.store import register_domains
from crawler.db.sql.bulk_update import changes_in, update_rows
from crawler.db.sql.columns import storable
from crawler.db.sql.statements import chunks, lock_name
from crawler.db.sql.transactions import writing

logger = logging.getLogger(__name__)

_MOST_WARNINGS = 20
Values = dict[str, Any]
OURS = ("our_price", "our_currency", "our_gtin", "target_price")
_STORED = select(
    *LISTINGS.c["id", "product", "url_key", "url", "domain", "is_watched", "line"],
    *LISTINGS.c["is_replaced", "has_variants", "columns", *OURS],
).order_by(ListingRow.id)
UNVISITED: Values = {"cause": NOT_VISITED.cause.value, "problem": NOT_VISITED.problem}
DUE: Values = {"claimed_at": None, "visited_at": None}
"""For one that is listed again: a visit that was queued when it left has been dropped."""


def watchlist_of(config: Config) -> Watchlist:
    """An empty one if the config names none. Raises BadInput."""
    if config.watchlist is None:
        return Watchlist(rows=[], columns=[], warnings=[])
    return read_watchlist(config.watchlist)


def take_up(engine: Engine, domains: Domains) -> list[str]:
    """Reads the config's watchlist, stores it, and returns its warnings. Raises BadInput."""
    watchlist = watchlist_of(domains.config)
    store_watchlist(engine, domains, watchlist.rows)
    return watchlist.warnings


def log_warnings(warnings: list[str]) -> None:
    for warning in warnings[:_MOST_WARNINGS]:
        logger.warning("%s", warning)
    if len(warnings) > _MOST_WARNINGS:
        logger.warning("The watchlist has %d more warnings", len(warnings) - _MOST_WARNINGS)


def store_watchlist(
    engine: Engine, domains: Domains, rows: Sequence[WatchlistRow], *, worker: str | None = None
) -> set[int]:
    """Leaves the rows that only another worker's watchlist has, and returns their ids."""
    wanted = [values_of(row, domains) for row in rows]
    register_domains(engine, sorted({each["domain"] for each in wanted}))
    with writing(engine) as connection:
        lock_name(connection, LISTINGS.name)
        stored = [dict(row) for row in connection.execute(_STORED).mappings()]
        pairs, new, left = _pair_up(stored, wanted)
        changes = {old["id"]: changes_in(now, old) for old, now in pairs}
        by_product = {row["product"]: row for row in wanted}
        for old in _not_of_others(left, stored, listed_by_others(connection, worker), wanted):
            changes[old["id"]] = changes_in(_not_in_file(old, by_product, domains), old)
        # Listed anew, or for another product: the user vouches for what the page sells today.
        untied = {
            old["id"]: now
            for old, now in pairs
            if old["is_replaced"]
            and not changes[old["id"]].keys().isdisjoint({"product", "is_watched"})
        }
        for old, _ in pairs:
            changed = changes[old["id"]]
            if old["has_variants"] and not changed.keys().isdisjoint({"product", "our_gtin"}):
                changed |= UNVISITED | DUE  # It may name another variant.
            elif changed.get("is_watched"):
                changed |= DUE
        changes = {key: changed for key, changed in sorted(changes.items()) if changed}
        _apply(connection, changes, [*untied], [*new, *untied.values()])
        if domains.config.alerts.rules:
            note_new_terms(connection, stored, changes)
    return {
        old["id"]
        for old in left
        if old["line"] is not None and old["id"] not in changes and old["is_watched"]
    }


def unwatch_unlisted(engine: Engine, ids: set[int], worker: str) -> set[int]:
    """Ends the rows that `store_watchlist` has left. Returns those that another list still has."""
    query = select(ListingRow.id, ListingRow.url_key).where(IS_WATCHED)
    with writing(engine) as connection:
        lock_name(connection, LISTINGS.name)
        listed = listed_by_others(connection, worker)
        keys = {row.id: row.url_key for row in connection.execute(query) if row.id in ids}
        ended = sorted(each for each, key in keys.items() if listed_key(key) not in listed)
        _apply(connection, {each: {"is_watched": False} for each in ended}, [], [])
    return keys.keys() - set(ended)


def note_change(connection: Connection) -> None:
    """Tells running crawls to look at the table again."""
    revision = InstallationRow.listings_revision
    connection.execute(update(InstallationRow).values(listings_revision=revision + 1))


def values_of(row: WatchlistRow, domains: Domains) -> Values:
    return {
        "product": storable(row.product),
        "url_key": row.url_key,
        "url": row.url,
        "domain": domains.of_url(row.url),
        "is_watched": True,
        "line": row.line,
        "our_price": row.our_price,
        "our_currency": row.currency or row.currency_sign,
        "our_gtin": row.gtin,
        "target_price": row.target_price,
        "columns": {storable(name): storable(cell) for name, cell in row.columns.items()},
    }


def _not_of_others(
    left: list[Values], stored: list[Values], listed: set[str], wanted: list[Values]
) -> list[Values]:
    """One that was added by hand goes with its product."""
    theirs = listed - {listed_key(row["url_key"]) for row in wanted}
    products = {old["product"] for old in stored if listed_key(old["url_key"]) in theirs}
    products -= {row["product"] for row in wanted}
    return [
        old
        for old in left
        if listed_key(old["url_key"]) not in theirs
        and not (old["line"] is None and old["product"] in products)
    ]


def _not_in_file(old: Values, by_product: dict[str, Values], domains: Domains) -> Values:
    """It has left the file, or else was added by hand and takes its product's prices from it."""
    values: Values = {"domain": domains.of_url(old["url"])}
    if old["line"] is not None:
        return values | {"is_watched": False}
    return values | {name: by_product.get(old["product"], {}).get(name) for name in OURS}


def _pair_up(
    stored: list[Values], wanted: list[Values]
) -> tuple[list[tuple[Values, Values]], list[Values], list[Values]]:
    """Stored rows with their new values; new rows; and stored rows that are not in the file.

    A URL whose product is renamed keeps its row, as does an added one that the file now has.
    """
    unmatched = {(old["product"], old["url_key"]): old for old in stored}
    pairs, others, new = [], [], []
    for row in wanted:
        if old := unmatched.pop((row["product"], row["url_key"]), None):
            pairs.append((old, row))
        else:
            others.append(row)
    by_url: defaultdict[str, list[Values]] = defaultdict(list)
    for old in unmatched.values():
        by_url[old["url_key"]].append(old)
    for row in others:
        # Several products on one URL are variants, and there is no telling which was renamed.
        if len(by_url[row["url_key"]]) == 1:
            pairs.append((by_url[row["url_key"]].pop(), row))
        else:
            new.append(row)
    return pairs, new, [old for olds in by_url.values() for old in olds]


def _apply(
    connection: Connection, changes: dict[int, Values], deleted: list[int], new: list[Values]
) -> None:
    for ids in chunks([*changes]):  # In the order in which the writer locks them.
        locked = select(ListingRow.id).where(ListingRow.id.in_(ids)).order_by(ListingRow.id)
        connection.execute(locked.with_for_update())
    for ids in chunks(deleted):
        connection.execute(delete(ListingRow).where(ListingRow.id.in_(ids)))
    update_rows(connection, LISTINGS, "id", changes.items())
    if new:
        connection.execute(insert(LISTINGS), [row | UNVISITED for row in new])
    if changes or new:
        note_change(connection)
