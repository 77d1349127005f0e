"""The tables whose rows are added and never changed: attempts, and what was set aside."""

import time
from dataclasses import fields

from sqlalchemy import Connection, Engine, delete, insert, select

from crawler.db.models import AttemptRow, RejectRow, table_of
from crawler.db.sql.columns import storable, utc
from crawler.db.sql.failures import reason_of
from crawler.db.sql.transactions import reading, writing
from crawler.db.write.records import AttemptRecord, RejectRecord
from crawler.urls import host_of, without_credentials

_COLUMNS = [field.name for field in fields(AttemptRecord)]
_INSERT_ATTEMPT = insert(table_of(AttemptRow))
MAX_CONTENT_LENGTH = 100_000
_INSERT_REJECT = insert(table_of(RejectRow))


def store_attempts(connection: Connection, records: list[AttemptRecord]) -> None:
    connection.execute(_INSERT_ATTEMPT, [_attempt_row(record) for record in records])


def _attempt_row(record: AttemptRecord) -> dict[str, object]:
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


def reject(kind: str, url: object, content: object, error: Exception) -> RejectRecord:
    """A record that can be stored however broken `content` is."""
    try:
        shown = repr(content)
    except Exception:
        shown = f"<unprintable {type(content).__name__}>"
    known_url = None
    if isinstance(url, str):
        known_url = without_credentials(url)
        shown = shown.replace(url, known_url)
    return RejectRecord(kind, known_url, reason_of(error), shown, time.time())


def store_rejects(connection: Connection, records: list[RejectRecord]) -> None:
    connection.execute(_INSERT_REJECT, [_reject_row(record) for record in records])


def _reject_row(record: RejectRecord) -> dict[str, object]:
    url = record.url and storable(without_credentials(record.url))
    return {
        "kind": storable(record.kind),
        "url": url,
        "host": _host(url),
        "at": utc(record.at),
        "reason": storable(record.reason),
        "content": storable(record.content[:MAX_CONTENT_LENGTH]),
    }


def _host(url: str | None) -> str | None:
    try:
        return host_of(url or "") or None
    except ValueError:
        return None
