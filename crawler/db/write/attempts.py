"""The log of attempts: rows are added, never changed, and deleted once they are old."""

from dataclasses import fields

from sqlalchemy import Connection, Engine, delete, insert, select

from crawler.db.models import AttemptRow, table_of
from crawler.db.sql.columns import storable, utc
from crawler.db.sql.transactions import reading, writing
from crawler.db.write.records import AttemptRecord
from crawler.urls import without_credentials

_COLUMNS = [field.name for field in fields(AttemptRecord)]
_INSERT = insert(table_of(AttemptRow))


def store(connection: Connection, records: list[AttemptRecord]) -> None:
    connection.execute(_INSERT, [_row(record) for record in records])


def _row(record: AttemptRecord) -> dict[str, object]:
    return {name: getattr(record, name) for name in _COLUMNS} | {
        "url": storable(without_credentials(record.url)),
        "at": utc(record.at),
        "error": record.error and storable(record.error),
    }


BATCH = 2000
"""Attempts deleted at a time, so that writers never wait for long."""


def prune_attempts(engine: Engine, before: float) -> bool:
    """Delete one batch. Returns whether there was anything to delete."""
    # Ids follow time closely enough, and need no further index.
    oldest = select(AttemptRow.id, AttemptRow.at).order_by(AttemptRow.id).limit(BATCH).subquery()
    with reading(engine) as connection:
        ids = connection.scalars(select(oldest.c.id).where(oldest.c.at < utc(before))).all()
    if ids:
        with writing(engine) as connection:
            connection.execute(delete(AttemptRow).where(AttemptRow.id.in_(ids)))
    return bool(ids)
