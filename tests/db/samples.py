"""Records with plausible defaults, and short ways to read and change tables."""

from dataclasses import replace
from decimal import Decimal

from sqlalchemy import select, text

from crawler.db.models import Base
from crawler.db.pools.store import import_proxies, load_pools
from crawler.db.sql.transactions import reading, writing
from crawler.db.write.records import AttemptRecord, ItemsRecord, PageRecord
from crawler.product import Product
from proxies.proxy import Proxy

DOMAIN = "shop.example"
NOON = 1_893_499_200.0  # 2030-01-01T12:00:00Z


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
