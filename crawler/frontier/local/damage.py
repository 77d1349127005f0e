"""Looks a journal over for damage, without changing it, so it works beside a crawl."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from crawler.db.sql.sqlite import BUSY_TIMEOUT
from crawler.errors import BadInput, ServiceUnavailable
from crawler.frontier.formats import load_gate
from crawler.frontier.local.journal import FORMAT_VERSION, SCHEMA

_COLUMNS = """
SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'
"""
_NOT_DAMAGE = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_BUSY)


def check_journal(path: Path) -> None:
    """Raises what is wrong with it, and what to do."""
    if not os.access(path, os.R_OK | os.W_OK):
        raise ServiceUnavailable(f"cannot read and write {path}: check its owner and permissions")
    try:
        uri = f"{path.absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, BUSY_TIMEOUT, uri=True)) as journal:
            damage = _damage(journal, path)
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _NOT_DAMAGE:
            raise ServiceUnavailable(f"cannot open {path} ({error}): check state_dir") from None
        damage = str(error)
    except (ValueError, TypeError, LookupError, AttributeError):
        damage = "a row cannot be read"
    if damage:
        raise ServiceUnavailable(
            f"{path} is damaged ({damage}): stop any crawl, and move it away or delete it, with "
            "its -wal and -shm files. That forgets unfinished passes, pauses and learned delays, "
            "but no stored page"
        )


def _damage(journal: sqlite3.Connection, path: Path) -> str | None:
    (version,) = journal.execute("PRAGMA user_version").fetchone()
    (verdict,) = journal.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        return str(verdict).splitlines()[-1]
    if version > FORMAT_VERSION:
        raise BadInput(f"{path} was written by a newer treadlight; upgrade this one")
    present = set(journal.execute(_COLUMNS))
    if not (version or present):
        return None  # A crawl makes its tables.
    with closing(sqlite3.connect(":memory:")) as model:
        model.executescript(SCHEMA)
        if missing := set(model.execute(_COLUMNS)) - present:
            return f"the table {min(missing)[0]} is missing or incomplete"
    for (gate,) in journal.execute("SELECT gate FROM gates"):
        load_gate(gate)
    return None if version else "it has no format version"
