"""Bounds on waiting for a lock in Postgres. None is set on a session, which pgbouncer shares."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from sqlalchemy import Connection, Engine, event, text
from sqlalchemy.engine import ExceptionContext

from crawler.db.sql.transactions import reading

LOCK_PATIENCE = 5.0
"""A lock held for longer counts as an outage."""

_patience: ContextVar[float | None] = ContextVar("lock_patience", default=None)
_HOLDERS = text("""
SELECT relname, min(pid) FROM pg_locks JOIN pg_class ON pg_class.oid = relation
WHERE granted AND mode LIKE '%ExclusiveLock' AND mode <> 'RowExclusiveLock' AND relkind = 'r'
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
GROUP BY relname ORDER BY relname
""")


@contextmanager
def lock_patience(seconds: float | None) -> Iterator[None]:
    """Transactions that this thread begins wait so long for each lock; with None, for ever."""
    token = _patience.set(seconds)
    try:
        yield
    finally:
        _patience.reset(token)


def apply_lock_patience(connection: Connection) -> None:
    """For a Postgres engine's `begin` event."""
    if seconds := _patience.get():
        connection.exec_driver_sql(f"SET LOCAL lock_timeout = {round(seconds * 1000)}")


def locked_tables(engine: Engine) -> dict[str, int]:
    """Each with the server's process id of a session that has locked it."""
    with reading(engine) as connection:
        return dict(connection.execute(_HOLDERS).tuples().all())


class RunningStatements:
    """Those of a Postgres engine that await their answer. Any thread may cancel them."""

    def __init__(self, engine: Engine) -> None:
        self._driver_error: type[Exception] = engine.dialect.loaded_dbapi.Error
        self._running: dict[Connection | None, tuple[float, Any]] = {}
        event.listen(engine, "before_cursor_execute", self._began)
        event.listen(engine, "after_cursor_execute", self._ended)
        event.listen(engine, "handle_error", self._failed)

    def __len__(self) -> int:
        return len(self._running)

    def cancel_older_than(self, seconds: float) -> bool:
        """Their transactions fail as in an outage. Returns whether there were any."""
        began_by = time.monotonic() - seconds
        overdue = [raw for at, raw in self._running.copy().values() if at <= began_by]
        for raw in overdue:
            with suppress(self._driver_error):  # It has been closed, or the server has gone.
                raw.cancel()
        return bool(overdue)

    def _began(self, connection: Connection, cursor: Any, *_: object) -> None:
        self._running[connection] = time.monotonic(), cursor.connection

    def _ended(self, connection: Connection, *_: object) -> None:
        self._running.pop(connection, None)

    def _failed(self, context: ExceptionContext) -> None:
        self._running.pop(context.connection, None)
