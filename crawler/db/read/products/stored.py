"""Rows of `products`, each with what its page says of whether its price is current."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Engine, Select, exists, func, select, tuple_

from crawler.config.domains import Domains
from crawler.db.listings.causes import NoPrice, NoPriceCause, stale
from crawler.db.listings.coverage import IS_WATCHED_ROW
from crawler.db.models import ListingRow, PageRow, ProductRow, table_of
from crawler.db.read.products.searching import mentions
from crawler.db.sql.statements import AnyRow
from crawler.db.sql.transactions import read_rows, read_value
from crawler.db.write.history.page import FIRST_GONE_STATUS

_PRODUCT = table_of(ProductRow).c
_WITH_PAGE: Select[*tuple[Any, ...]] = select(
    *_PRODUCT["url_key", "position", "url", "domain", "name", "sku", "gtin", "brand"],
    *_PRODUCT["price", "currency", "availability", "checked_at", "is_gone", "price_source"],
    *table_of(PageRow).c["status", "broken", "visit_interval"],
).outerjoin(PageRow, PageRow.url_key == ProductRow.url_key)
_IS_LISTED = exists().where(
    ListingRow.page_key == ProductRow.url_key,
    ListingRow.position == ProductRow.position,
    IS_WATCHED_ROW,
    ~ListingRow.is_replaced,
)
_ORDER = _PRODUCT["domain", "url", "url_key", "position"]


def products_of_page(engine: Engine, url_key: str) -> Sequence[AnyRow]:
    query = _WITH_PAGE.where(ProductRow.url_key == url_key)
    return read_rows(engine, query.order_by(ProductRow.position))


def count_unlisted(engine: Engine, search: str = "") -> int:
    query = select(func.count()).select_from(ProductRow).where(*_unlisted(engine, search))
    return read_value(engine, query) or 0


def unlisted(engine: Engine, search: str = "", *, limit: int, offset: int) -> Sequence[AnyRow]:
    """Those to which no watched listing is tied, by domain and URL."""
    keys = select(ProductRow.url_key, ProductRow.position).where(*_unlisted(engine, search))
    shown = keys.order_by(*_ORDER).limit(limit).offset(offset).correlate(None)
    query = _WITH_PAGE.where(tuple_(ProductRow.url_key, ProductRow.position).in_(shown))
    return read_rows(engine, query.order_by(*_ORDER))


def why_not_current(product: AnyRow, domains: Domains, now: datetime) -> NoPrice | None:
    """Why a row's price and stock are only the last known ones, if they are."""
    if why := why_unread(product):
        return why
    if product.is_gone:
        return NoPrice(NoPriceCause.GONE, "its spider no longer finds it")
    # A page that seldom changes is visited less often than a listed one.
    until_overdue = (product.visit_interval or 0) + domains.config.alerts.overdue_after
    lasts = domains.options(product.domain).stale_after or max(
        domains.stale_after(product.domain), until_overdue
    )
    if now - product.checked_at < timedelta(seconds=lasts):
        return None
    return stale(product.checked_at)


def why_unread(page: AnyRow) -> NoPrice | None:
    if (page.status or 0) >= FIRST_GONE_STATUS:
        if page.status < 400:
            return NoPrice(NoPriceCause.MOVED, f"the page now redirects: HTTP {page.status}")
        return NoPrice(NoPriceCause.GONE, f"the page is gone: HTTP {page.status}")
    return NoPrice(NoPriceCause.UNREADABLE, page.broken) if page.broken else None


def _unlisted(engine: Engine, search: str) -> list[ColumnElement[bool]]:
    searched = _PRODUCT["name", "sku", "gtin", "brand", "domain", "url"]
    return [*([mentions(searched, search, engine.dialect.name)] if search else []), ~_IS_LISTED]
