"""The products and changes of pages whose rows the transaction has locked."""

from collections.abc import Mapping, Sequence
from dataclasses import fields

from sqlalchemy import Connection, bindparam, delete, insert, select

from crawler.db.models import ChangeRow, ProductRow, table_of
from crawler.db.sql.bulk_update import changes_in, update_rows
from crawler.db.write.history.page import Change, StoredPage
from crawler.product import Product

_PRODUCTS = table_of(ProductRow)
_VALUES = [field.name for field in fields(Product)]
_OF_A_CHANGED_PRODUCT = ("name", "sku", "gtin", "currency", "price_source")
_SELECT = (
    select(*_PRODUCTS.c["url_key", "checked_at", "last_known", *_VALUES])
    .where(_PRODUCTS.c.url_key.in_(bindparam("keys", expanding=True)))
    .order_by(*_PRODUCTS.primary_key)
)
_INSERT = insert(_PRODUCTS)
_DELETE = delete(_PRODUCTS).where(_PRODUCTS.c.url_key == bindparam("key"))
_INSERT_CHANGE = insert(table_of(ChangeRow))


def load(connection: Connection, pages: Mapping[str, StoredPage]) -> None:
    for key, checked_at, last_known, *values in connection.execute(_SELECT, {"keys": list(pages)}):
        page, product = pages[key], Product(*values)
        page.products.append(product)
        page.last_known.append(Product.from_exported(last_known) if last_known else product)
        page.products_checked_at = checked_at


def add(connection: Connection, pages: Sequence[StoredPage]) -> None:
    rows = [
        {"url_key": page.row["url_key"], "position": position, **_shared(page)}
        | {name: getattr(product, name) for name in _VALUES}
        | {"last_known": None if known == product else known.exported()}
        for page in pages
        for position, (product, known) in enumerate(
            zip(page.products, page.last_known, strict=True)
        )
    ]
    if rows:
        connection.execute(_INSERT, rows)


def save(connection: Connection, revisions: Sequence[tuple[StoredPage, StoredPage]]) -> None:
    """Each revision is a page as it was stored, and as it is now."""
    altered = [(old, new) for old, new in revisions if not _has_same_products(old, new)]
    if outdated := [{"key": old.row["url_key"]} for old, _ in altered if old.products]:
        connection.execute(_DELETE, outdated)
    add(connection, [new for _, new in altered])
    confirmed = (
        (new.row["url_key"], changes_in(_shared(new), _shared(old)))
        for old, new in revisions
        if new.products and _has_same_products(old, new)
    )
    update_rows(connection, _PRODUCTS, "url_key", confirmed)


def add_changes(connection: Connection, pages: Sequence[StoredPage]) -> None:
    if rows := [_change_row(page, change) for page in pages for change in page.changes]:
        connection.execute(_INSERT_CHANGE, rows)


def _change_row(page: StoredPage, change: Change) -> dict[str, object]:
    found = change.difference
    return (
        {name: page.row[name] for name in ("url_key", "url", "domain")}
        | {name: getattr(found.product, name, None) for name in _OF_A_CHANGED_PRODUCT}
        | {name: getattr(change.visit, name, None) for name in ("proxy", "content_hash")}
        | {"at": change.at, "proxy_id": change.proxy_id}
        | {"field": found.field, "old": found.old, "new": found.new}
    )


def _has_same_products(old: StoredPage, new: StoredPage) -> bool:
    return (old.products, old.last_known) == (new.products, new.last_known)


def _shared(page: StoredPage) -> dict[str, object]:
    return {
        "url": page.row["url"],
        "domain": page.row["domain"],
        "checked_at": page.products_checked_at,
        "is_gone": page.is_gone,
    }
