"""The bodies behind changes of price or stock: compressed, and one for each hash."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache

from sqlalchemy import Connection, Engine, Executable, delete, func, select

from crawler.db.models import BodyRow, table_of
from crawler.db.sql.columns import utc
from crawler.db.sql.transactions import insert_into, read_rows, read_value, writing
from crawler.db.write.history.page import StoredPage
from crawler.zstd import zstd

PROVEN_FIELDS = frozenset({"price", "currency", "availability", "product"})
_BATCH = 100
"""Bodies deleted at a time, so that writers never wait for long."""


def keep_bodies(connection: Connection, pages: Sequence[StoredPage]) -> None:
    latest = {
        change.visit.content_hash: (change.at, change.visit.body)
        for page in pages
        for change in page.changes
        if change.visit and change.visit.body and change.difference.field in PROVEN_FIELDS
    }
    for content_hash, (at, body) in sorted(latest.items()):
        keep_body(connection, content_hash, at, body)


def keep_body(connection: Connection, content_hash: str, at: datetime, body: bytes) -> None:
    packed = zstd.compress(body)
    row = {"content_hash": content_hash, "at": at, "size": len(packed), "body": packed}
    connection.execute(_keep(connection.dialect.name), row)


@cache
def _keep(dialect: str) -> Executable:
    insert = insert_into(table_of(BodyRow), dialect)
    return insert.on_conflict_do_update(
        index_elements=["content_hash"], set_={"at": insert.excluded.at}
    )


def prune_bodies(engine: Engine, before: float, max_size: int) -> bool:
    """Delete one batch of the oldest. Returns whether there was anything to delete."""
    excess = (read_value(engine, select(func.sum(BodyRow.size))) or 0) - max_size
    oldest = select(BodyRow.content_hash, BodyRow.at, BodyRow.size).order_by(BodyRow.at)
    doomed = []
    for content_hash, at, size in read_rows(engine, oldest.limit(_BATCH)):
        if excess > 0 or at < utc(before):
            doomed.append(content_hash)
            excess -= size
    if doomed:
        with writing(engine) as connection:
            expired = BodyRow.content_hash.in_(doomed), BodyRow.at <= at  # Not if needed anew.
            connection.execute(delete(BodyRow).where(*expired))
    return bool(doomed)
