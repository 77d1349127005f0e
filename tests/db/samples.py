"""Records with plausible defaults, and short ways to read and change tables."""

from dataclasses import replace
from decimal import Decimal

import pytest
from sqlalchemy import select, text

from crawler.config.schema import TableOptions
from crawler.db.models import Base
from crawler.db.pools.reader import read_all_pools
from crawler.db.pools.store import import_proxies
from crawler.db.read.exports import export_table
from crawler.db.sql.transactions import reading, writing
from crawler.db.tables.layout import OWN_COLUMNS, Layout
from crawler.db.tables.schema import prepare, stored_layouts
from crawler.db.write.records import AttemptRecord, ItemsRecord, PageRecord, RowRecord
from crawler.product import Product
from proxies.proxy import Proxy

DOMAIN = "shop.example"
NOON = 1_893_499_200.0  # 2030-01-01T12:00:00Z
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
"""For a test whose SQL other tests run on Postgres too."""


def page(path="/", **changes):
    url = f"https://{DOMAIN}{path}"
    return replace(PageRecord(url, DOMAIN, 200, "Title", "Text", "hash", NOON, NOON), **changes)


def lamp(price, **changes):
    product = Product("Lamp", "L1", price=price and Decimal(price), currency="EUR")
    return replace(product, **changes)


def attempt(path="/", **changes):
    url = f"https://{DOMAIN}{path}"
    record = AttemptRecord(url, DOMAIN, NOON, "worker", None, None, 1, 200, "ok", None, 12, 345)
    return replace(record, **changes)


def items(*fields, **changes):
    yielded = [("Book", each) for each in fields]
    record = ItemsRecord("books", DOMAIN, 1, "request", f"https://{DOMAIN}/", NOON, yielded)
    return replace(record, **changes)


def pool(engine, size=1):
    """Gives DOMAIN a pool, and returns its assignment ids."""
    import_proxies(engine, [Proxy("gateway.example", 8000 + n) for n in range(size)], [DOMAIN])
    return [standing.assignment_id for standing in load_pools(engine)[DOMAIN]]


def rows(engine, name):
    table = Base.metadata.tables[name]
    with reading(engine) as connection:
        return connection.execute(select(table).order_by(*table.primary_key)).all()


def column(engine, table, name):
    return [getattr(row, name) for row in rows(engine, table)]


def run_sql(engine, statement):
    with writing(engine) as connection:
        connection.execute(text(statement))


def layout(item_class=dict, name="books", **options):
    given = {"item": item_class.__name__, "key": ["isbn"]} | options
    return Layout.of(name, TableOptions.model_validate(given), item_class)


def table(engine, columns, now=NOON, **options):
    """Makes or extends an item table for dicts."""
    return prepare(engine, layout(columns=columns, **options), now)


def row(layout, fields, **changes):
    return RowRecord(items(fields, **changes), layout, fields)


def table_rows(engine, name="books"):
    """As exported, without the columns that every item table has."""
    exported = export_table(engine, stored_layouts(engine)[name])
    return [{k: v for k, v in each.items() if k not in OWN_COLUMNS} for each in exported]


def load_pools(engine):
    stored = read_all_pools(engine)
    return {
        name: sorted(stored.roster(name).standings(), key=lambda each: each.assignment_id)
        for name in stored.index.pooled
    }
