"""A SQLite file that is private, durable, and shared safely among processes."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlalchemy import Connection, Engine, event

from crawler.db.sql.transactions import WRITES
from crawler.errors import BadInput, ServiceUnavailable

BUSY_TIMEOUT = 60.0
WITH_RETURNING = (3, 35)
WITH_UPDATE_FROM = (3, 33)


def require_version(oldest: tuple[int, int], key_that_avoids_it: str) -> None:
    if sqlite3.sqlite_version_info < oldest:
        raise ServiceUnavailable(
            f"This Python has SQLite {sqlite3.sqlite_version}, and {oldest[0]}.{oldest[1]} or "
            f"later is needed: use a newer Python build, or set {key_that_avoids_it}"
        )


def create_private_file(path: Path, named: str) -> None:
    """Create it for its owner alone, as it holds passwords. SQLite's side files get that mode."""
    try:
        if path.is_dir():
            raise BadInput(f"{path} is a folder: {named} must name a SQLite file")
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Never open an existing file: closing it would drop this process's SQLite locks.
        with suppress(FileExistsError):
            path.touch(mode=0o600, exist_ok=False)
    except OSError as error:
        keys = "state_dir or database_url" if named == "database_url" else named
        raise ServiceUnavailable(
            f"Cannot create the database {path} ({error.strerror}): "
            f"set {keys} to a place you can write to"
        ) from None


def configure(engine: Engine) -> None:
    # One INSERT for many rows: after each statement, a thread queues for the GIL again.
    engine.dialect.use_insertmanyvalues_wo_returning = True
    event.listen(engine, "connect", _set_up)
    event.listen(engine, "begin", _begin)


def set_pragma(connection: Connection, assignment: str) -> None:
    """Set it through the driver, since SQLAlchemy would open a transaction first."""
    connection.connection.cursor().execute(f"PRAGMA {assignment}")


@contextmanager
def busy_timeout(connection: Connection, ms: int) -> Iterator[None]:
    set_pragma(connection, f"busy_timeout = {ms}")
    try:
        yield
    finally:
        if not connection.invalidated:
            set_pragma(connection, f"busy_timeout = {BUSY_TIMEOUT * 1000:.0f}")


def _set_up(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # transactions are begun by _begin, not by the driver
    _switch_to_wal(connection)
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")


def _switch_to_wal(connection: sqlite3.Connection) -> None:
    """When processes race to switch a new file, SQLite ignores its busy timeout."""
    deadline = time.monotonic() + BUSY_TIMEOUT
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.02)


def _begin(connection: Connection) -> None:
    # A transaction that reads first cannot wait for the write lock later; it just fails.
    writes = connection.get_execution_options().get(WRITES)
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")
