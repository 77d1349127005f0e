"""The products and changes of pages whose rows the transaction has locked."""

from collections.abc import Mapping, Sequence
from dataclasses import fields

from sqlalchemy import Connection, bindparam, delete, insert, select

from crawler.db.models import ChangeRow, ProductRow, table_of
from crawler.db.sql.bulk_update import changes_in, update_rows
from crawler.db.write.history.page import StoredPage
from crawler.product import Product

_PRODUCTS = table_of(ProductRow)
_VALUES = [field.name for field in fields(Product)]
_SELECT = (
    select(*_PRODUCTS.c["url_key", "checked_at", *_VALUES])
    .where(_PRODUCTS.c.url_key.in_(bindparam("keys", expanding=True)))
    .order_by(*_PRODUCTS.primary_key)
)
_INSERT = insert(_PRODUCTS)
_DELETE = delete(_PRODUCTS).where(_PRODUCTS.c.url_key == bindparam("key"))
_INSERT_CHANGE = insert(table_of(ChangeRow))


def load(connection: Connection, pages: Mapping[str, StoredPage]) -> None:
    for key, checked_at, *values in connection.execute(_SELECT, {"keys": list(pages)}):
        pages[key].products.append(Product(*values))
        pages[key].products_checked_at = checked_at


def add(connection: Connection, pages: Sequence[StoredPage]) -> None:
    rows = [
        {"url_key": page.row["url_key"], "position": position, **_shared(page)}
        | {name: getattr(product, name) for name in _VALUES}
        for page in pages
        for position, product in enumerate(page.products)
    ]
    if rows:
        connection.execute(_INSERT, rows)


def save(connection: Connection, revisions: Sequence[tuple[StoredPage, StoredPage]]) -> None:
    """Each revision is a page as it was stored, and as it is now."""
    altered = [(old, new) for old, new in revisions if old.products != new.products]
    if outdated := [{"key": old.row["url_key"]} for old, _ in altered if old.products]:
        connection.execute(_DELETE, outdated)
    add(connection, [new for _, new in altered])
    confirmed = (
        (new.row["url_key"], changes_in(_shared(new), _shared(old)))
        for old, new in revisions
        if new.products and old.products == new.products
    )
    update_rows(connection, _PRODUCTS, "url_key", confirmed)


def add_changes(connection: Connection, pages: Sequence[StoredPage]) -> None:
    rows = [
        {name: page.row[name] for name in ("url_key", "url", "domain")}
        | {name: getattr(change.product, name, None) for name in ("name", "sku", "currency")}
        | {"at": at, "field": change.field, "old": change.old, "new": change.new}
        for page in pages
        for at, change in page.changes
    ]
    if rows:
        connection.execute(_INSERT_CHANGE, rows)


def _shared(page: StoredPage) -> dict[str, object]:
    return {
        "url": page.row["url"],
        "domain": page.row["domain"],
        "checked_at": page.products_checked_at,
        "is_gone": page.is_gone,
    }
