"""What could not be stored or read, kept with the reason."""

import time

from sqlalchemy import Connection, insert

from crawler.db.models import RejectRow, table_of
from crawler.db.sql.columns import storable, utc
from crawler.db.sql.failures import reason_of
from crawler.db.write.records import RejectRecord
from crawler.urls import host_of, without_credentials

MAX_CONTENT_LENGTH = 100_000

_INSERT = insert(table_of(RejectRow))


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


def store(connection: Connection, records: list[RejectRecord]) -> None:
    connection.execute(_INSERT, [_row(record) for record in records])


def _row(record: RejectRecord) -> dict[str, object]:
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
