"""Listings that are added by the dashboard or the API, and so are in no watchlist."""

from collections.abc import Sequence

from sqlalchemy import Connection, Engine, delete, insert, select, update
from w3lib.url import safe_url_string

from crawler.config.domains import Domains
from crawler.db.control.orders import why_not_addable
from crawler.db.listings.coverage import IS_WATCHED_ROW
from crawler.db.listings.read import LISTINGS, SELECT_LISTINGS, Listing
from crawler.db.listings.sync import DUE, OURS, UNVISITED, Values, note_change
from crawler.db.models import ListingRow
from crawler.db.pools.store import register_domains
from crawler.db.sql.columns import storable
from crawler.db.sql.statements import lock_name
from crawler.db.sql.transactions import writing
from crawler.errors import BadInput
from crawler.urls import masked, url_key


def key_of_listed(url: str) -> str:
    """Of the URL as workers will spell it."""
    return url_key(safe_url_string(url.partition("#")[0]))


def add_listings(
    engine: Engine, domains: Domains, urls: Sequence[str], product: str | None = None
) -> list[Listing]:
    """Watch exactly these URLs, all or none. With no product, each is a product of its own."""
    for url in urls:
        if reason := why_not_addable(url):
            raise BadInput(f"{masked(url)!r} cannot be watched: {reason}")
    register_domains(engine, sorted(set(map(domains.of_url, urls))))
    product = storable(product).strip() if product else None
    with writing(engine) as connection:
        lock_name(connection, LISTINGS.name)
        ids = [_add(connection, url, domains.of_url(url), product) for url in urls]
        note_change(connection)
        rows = connection.execute(SELECT_LISTINGS.where(ListingRow.id.in_(ids)))
        found = {row.id: Listing(*row) for row in rows}
    return [found[key] for key in ids]


def remove_listing(engine: Engine, listing_id: int) -> bool:
    """Stops watching an added one, and keeps its history. Returns whether it exists."""
    with writing(engine) as connection:
        lock_name(connection, LISTINGS.name)
        row = connection.execute(SELECT_LISTINGS.filter_by(id=listing_id)).first()
        if row and row.is_watched and row.line is not None:
            raise BadInput(f"{row.url} is in row {row.line} of the watchlist; remove it there")
        connection.execute(update(ListingRow).filter_by(id=listing_id).values(is_watched=False))
        note_change(connection)
    return row is not None


def _add(connection: Connection, url: str, domain: str, product: str | None) -> int:
    key = key_of_listed(url)
    same = select(ListingRow.id, ListingRow.is_watched, ListingRow.is_replaced).filter_by(
        url_key=key
    )
    if product:
        same = same.filter_by(product=product)
    old = connection.execute(same.order_by(ListingRow.is_watched.desc(), ListingRow.id)).first()
    if old and old.is_watched:
        return int(old.id)
    ours = LISTINGS.c[OURS]
    of_product = select(*ours).where(IS_WATCHED_ROW).filter_by(product=product or url)
    sibling = connection.execute(of_product.limit(1)).mappings().first()
    values: Values = {"is_watched": True, "line": None, "columns": {}, "domain": domain}
    values |= {column.name: sibling and sibling[column.name] for column in ours}
    if old and old.is_replaced:  # The user vouches for what the page sells today.
        connection.execute(delete(ListingRow).filter_by(id=old.id))
    elif old:
        connection.execute(update(ListingRow).filter_by(id=old.id).values(values | DUE))
        return int(old.id)
    values |= {"product": product or url, "url_key": key, "url": url, **UNVISITED}
    return connection.execute(insert(ListingRow).returning(ListingRow.id), values).scalar_one()
