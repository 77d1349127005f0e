"""Stored rows as users get them, streamed so that memory does not grow with the table."""

from collections.abc import Generator, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from sqlalchemy import (
    Boolean,
    ColumnElement,
    Engine,
    Select,
    Table,
    exists,
    or_,
    select,
    type_coerce,
)

from crawler.db import models
from crawler.db.listings.coverage import IS_WATCHED_ROW
from crawler.db.sql.transactions import read_rows, reading
from crawler.db.tables.layout import Layout
from crawler.product import BUILT_IN_FIELDS, PRICE_DETAILS

_ROWS_PER_FETCH = 200
_COLUMN_OF_FIELD = {
    "try": "try_number",
    "pass": "pass_number",
    "type": "item_type",
    "table": "table_name",
    "key": "row_key",
}

_PRODUCT, _PAGE, _LISTING = models.ProductRow, models.PageRow, models.ListingRow
_ITS_LISTINGS = select(_LISTING.url).where(
    _LISTING.page_key == _PRODUCT.url_key,
    _LISTING.position == _PRODUCT.position,
    ~_LISTING.is_replaced,
)
_IS_LISTED = exists().where(
    or_(_LISTING.page_key == _PRODUCT.url_key, _LISTING.url_key == _PRODUCT.url_key),
    IS_WATCHED_ROW,
)
_HAS_LEFT_CRAWL = exists().where(
    _PAGE.url_key == _PRODUCT.url_key, _PAGE.is_only_listed | ~_PAGE.is_watched
)
_WORKED_OUT: dict[str, ColumnElement[Any]] = {
    "listed_url": _ITS_LISTINGS.order_by(_LISTING.is_watched.desc(), _LISTING.id)
    .limit(1)
    .scalar_subquery(),
    "is_watched": type_coerce(or_(_IS_LISTED, ~_HAS_LEFT_CRAWL), Boolean),
}


class Export:
    """One kind of export: its table, its fields in order, and what `since` is compared with."""

    def __init__(self, model: type[models.Base], fields: str, time_column: str = "at") -> None:
        self.table = models.table_of(model)
        self.fields = fields.split()
        self.time_column = time_column


EXPORTS = {
    "pages": Export(
        models.PageRow,
        "url domain status title text content_hash fetched_at checked_at depth changed_at broken",
        time_column="checked_at",
    ),
    "products": Export(
        models.ProductRow,
        f"url domain {' '.join(BUILT_IN_FIELDS)} fields checked_at {' '.join(PRICE_DETAILS)}"
        " position listed_url is_watched",
        time_column="checked_at",
    ),
    "changes": Export(
        models.ChangeRow, "url domain name sku currency field old new at id table key"
    ),
    "attempts": Export(
        models.AttemptRow, "url domain at worker proxy proxy_id try status verdict error ms bytes"
    ),
    "items": Export(models.ItemRow, "url domain at crawl pass type fields"),
    "rejects": Export(models.RejectRow, "url at kind reason content"),
}
ALERTS = Export(models.AlertRow, "kind subject message domain fired_at resolved_at")


def export_rows(
    engine: Engine, kind: str, *, domain: str | None = None, since: datetime | None = None
) -> Generator[dict[str, Any], None, None]:
    """Stream one kind of export.

    Logs come in the order stored; pages in no order, since sorting would read them all first.
    """
    export = EXPORTS[kind]
    columns = export.table.c
    query = _selected(export, domain, since)
    if "id" in columns:
        query = query.order_by(columns.id)
    if kind == "products":
        query = query.where(~columns.is_gone).order_by(*export.table.primary_key)
    return _streamed(engine, query, export.fields)


def listing_fields(engine: Engine, url_key: str) -> list[dict[str, Any]]:
    """`listed_url` and `is_watched` of each stored product of a page, with its `sku`."""
    query = select(_PRODUCT.sku, *_WORKED_OUT.values()).where(_PRODUCT.url_key == url_key)
    rows = read_rows(engine, query.order_by(_PRODUCT.position))
    return [dict(zip(("sku", *_WORKED_OUT), row, strict=True)) for row in rows]


def export_table(
    engine: Engine, layout: Layout, *, domain: str | None = None, since: datetime | None = None
) -> Generator[dict[str, Any], None, None]:
    """Stream an item table, in the order of its key."""
    table = layout.table
    query = select(table).order_by(*table.primary_key)
    if domain is not None:
        query = query.where(table.c.seen_domain == domain)
    if since is not None:
        query = query.where(table.c.last_seen >= since)
    return _streamed(engine, query, table.c.keys())


def _streamed(
    engine: Engine, query: Select[*tuple[Any, ...]], fields: Sequence[str]
) -> Generator[dict[str, Any], None, None]:
    query = query.execution_options(yield_per=_ROWS_PER_FETCH)
    with reading(engine) as connection, connection.execute(query) as rows:
        for row in rows:
            yield dict(zip(fields, map(_exported, row), strict=True))


def latest_rows(
    engine: Engine,
    export: Export,
    *conditions: ColumnElement[bool],
    limit: int,
    before_id: int | None,
    domain: str | None,
) -> list[dict[str, Any]]:
    """One page of a log, with ids, the last stored first."""
    key = export.table.c.id
    query = _selected(export, domain, None).add_columns(key).where(*conditions)
    query = query.order_by(key.desc()).limit(limit)
    if before_id is not None:
        query = query.where(key < before_id)
    return [dict(zip([*export.fields, "id"], row, strict=True)) for row in read_rows(engine, query)]


def _selected(
    export: Export, domain: str | None, since: datetime | None
) -> Select[*tuple[Any, ...]]:
    columns = export.table.c
    query = select(*(_column(export, field) for field in export.fields))
    if domain is not None:
        query = query.where(_belongs_to(export.table, domain))
    if since is not None:
        query = query.where(columns[export.time_column] >= since)
    return query


def _column(export: Export, field: str) -> ColumnElement[Any]:
    if field in _WORKED_OUT:
        return _WORKED_OUT[field]
    return export.table.c[_COLUMN_OF_FIELD.get(field, field)]


def _belongs_to(table: Table, domain: str) -> ColumnElement[bool]:
    if "domain" in table.c:
        return table.c.domain == domain
    return (table.c.host == domain) | table.c.host.endswith(f".{domain}", autoescape=True)


def _exported(value: object) -> object:
    if isinstance(value, Decimal):
        return f"{value:f}"
    return value.isoformat(timespec="microseconds") if isinstance(value, datetime) else value
