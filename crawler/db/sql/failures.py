"""Whose fault a database error is, and how to say it without the password."""

import sqlite3
from enum import Enum, auto

from sqlalchemy import URL, Engine
from sqlalchemy.exc import DBAPIError, OperationalError, StatementError

from crawler.errors import BadInput, ServiceUnavailable, TreadlightError

NAMED = "treadlight_named"
"""The execution option that holds what the user calls an engine's URL, such as `--to`."""


class Fault(Enum):
    """The kind of a database error, which decides whether to wait, retry, skip or stop."""

    OUTAGE = auto()
    """Away, locked or full: the same work may succeed later."""
    DEADLOCK = auto()
    DATA = auto()
    """A value that cannot be stored."""
    DATABASE = auto()
    """A missing table, a damaged file, no permission: neither waiting nor skipping helps."""


_SQLITE_FAULTS = {
    sqlite3.SQLITE_BUSY: Fault.OUTAGE,
    sqlite3.SQLITE_LOCKED: Fault.OUTAGE,
    sqlite3.SQLITE_PROTOCOL: Fault.OUTAGE,
    sqlite3.SQLITE_FULL: Fault.OUTAGE,
    sqlite3.SQLITE_IOERR: Fault.OUTAGE,
    sqlite3.SQLITE_CANTOPEN: Fault.OUTAGE,
    sqlite3.SQLITE_READONLY: Fault.OUTAGE,
    sqlite3.SQLITE_CONSTRAINT: Fault.DATA,
    sqlite3.SQLITE_MISMATCH: Fault.DATA,
    sqlite3.SQLITE_TOOBIG: Fault.DATA,
}
# SQLSTATE codes, and their two-character classes.
_POSTGRES_FAULTS = {
    "08": Fault.OUTAGE,  # connection
    "53": Fault.OUTAGE,  # out of disk, memory or connections
    "57": Fault.OUTAGE,  # shutting down, starting up, cancelled
    "58": Fault.OUTAGE,  # I/O
    "25006": Fault.OUTAGE,  # read-only, as during a failover
    "25P03": Fault.OUTAGE,  # idle in a transaction for too long
    "55P03": Fault.OUTAGE,  # lock timeout
    "40": Fault.DEADLOCK,
    "22": Fault.DATA,
    "23": Fault.DATA,  # constraint
    "54": Fault.DATA,  # too large
    "42804": Fault.DATA,  # wrong type for the column
    "42883": Fault.DATA,  # wrong type for the operator
}
_LOCK_TIMEOUT = "55P03"
_MEANINGS = {_LOCK_TIMEOUT: "it is locked by another session", "57014": "it is locked or slow"}


class DatabaseLocked(ServiceUnavailable):
    """Another session of Postgres has held a lock for too long."""


def fault_of(error: Exception) -> Fault:
    if not isinstance(error, DBAPIError):
        return Fault.DATA
    if error.connection_invalidated:
        return Fault.OUTAGE
    if code := _sqlite_code(error):
        return _SQLITE_FAULTS.get(code, Fault.DATABASE)
    if state := getattr(error.orig, "pgcode", None):
        return _POSTGRES_FAULTS.get(state) or _POSTGRES_FAULTS.get(state[:2], Fault.DATABASE)
    # With no code the driver itself objected: to the connection, or to a value.
    return Fault.OUTAGE if isinstance(error, OperationalError) else Fault.DATA


def reason_of(error: Exception) -> str:
    """One line. The lines after a driver's first quote the statement and its values."""
    cause = error.orig if isinstance(error, StatementError) else error
    reason = str(cause).strip().partition("\n")[0] or type(cause).__name__
    meaning = _MEANINGS.get(getattr(cause, "pgcode", None) or "")
    return f"{meaning}: {reason}" if meaning else reason


def location_of(url: URL) -> str:
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    port = f":{url.port}" if url.port else ""
    return f"postgresql://{url.host or ''}{port}/{url.database or ''}"


def explained(error: DBAPIError, engine: Engine) -> TreadlightError:
    where = location_of(engine.url)
    named = engine.get_execution_options().get(NAMED, "database_url")
    if _sqlite_code(error) == sqlite3.SQLITE_NOTADB:
        return BadInput(f"{where} is not a SQLite database: move it away, or change {named}")
    if fault_of(error) is Fault.DATA:
        return BadInput(f"The database at {where} cannot take this: {reason_of(error)}")
    if getattr(error.orig, "pgcode", None) == _LOCK_TIMEOUT:
        return DatabaseLocked(
            f"The database at {where} is locked by another session: "
            "wait for that one or end it, then run this again"
        )
    return ServiceUnavailable(
        f"Cannot use the database at {where} ({reason_of(error)}): "
        f"check it and {named}, then run this again"
    )


def _sqlite_code(error: DBAPIError) -> int:
    """The primary result code is the low byte of the extended one."""
    return getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
