"""Other spiders' items. A request delivered again replaces what it yielded before."""

from collections.abc import Mapping
from functools import cache

from sqlalchemy import Connection, Engine, bindparam, delete, func, select

from crawler.db.models import ItemRow, table_of
from crawler.db.sql.columns import as_json, storable, utc
from crawler.db.sql.transactions import Insert, insert_into, read_value
from crawler.db.write.logs import reject
from crawler.db.write.records import ItemsRecord, RejectRecord
from crawler.urls import without_credentials

_ITEMS = table_of(ItemRow)
_REQUEST = ("crawl", "domain", "pass_number", "request_key")
_DELETE = delete(_ITEMS).where(*(_ITEMS.c[name] == bindparam(name) for name in _REQUEST))


def store(connection: Connection, records: list[ItemsRecord]) -> list[RejectRecord]:
    latest = {(storable(r.crawl), r.domain, r.pass_number, r.request_key): r for r in records}
    requests, rows, set_aside = [], [], []
    for key in sorted(latest):
        record = latest[key]
        request = dict(zip(_REQUEST, key, strict=True))
        requests.append(request)
        url = record.url and storable(without_credentials(record.url))
        shared = {**request, "url": url, "at": utc(record.at)}
        for position, (item_type, fields) in enumerate(record.items):
            try:
                item = {"position": position, "item_type": item_type, "fields": as_json(fields)}
            except Exception as error:  # the values are the spider's, and may raise anything
                set_aside.append(reject(item_type, url, fields, error))
            else:
                rows.append(shared | item)
    connection.execute(_DELETE, requests)
    if rows:
        connection.execute(_upsert(connection.dialect.name), rows)
    return set_aside


def set_aside_once(
    kind: str, request: ItemsRecord, fields: Mapping[str, object], error: Exception
) -> list[RejectRecord]:
    """The reject for an item that has no place in a table, unless `store` has made one."""
    try:
        as_json(fields)
    except Exception:
        return []
    return [reject(kind, request.url, fields, error)]


@cache
def _upsert(dialect: str) -> Insert:
    """The DELETE cannot see the rows of a worker that is storing the same request right now."""
    insert = insert_into(_ITEMS, dialect)
    return insert.on_conflict_do_update(
        index_elements=[*_REQUEST, "position"],
        set_={name: insert.excluded[name] for name in ("url", "at", "item_type", "fields")},
    )


def next_pass_number(engine: Engine, crawl: str) -> int:
    """One past the last stored, even if the frontier was lost: reuse would replace items."""
    last = read_value(engine, select(func.max(ItemRow.pass_number)).filter_by(crawl=crawl))
    return (last or 0) + 1
