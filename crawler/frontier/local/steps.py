"""What the local frontier writes to its journal, and how many steps become few statements.

A thread queues for the GIL again after every statement, which takes milliseconds in a busy crawl.
So whatever a crawl does for each page or domain is written in bulk.
"""

import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from crawler.frontier.formats import dump_gate

_ROWS_PER_STATEMENT = 500


@dataclass(frozen=True, slots=True, eq=False)
class Bulk:
    """A statement that writes many rows at once."""

    statement: str
    """With `{}` for the rows."""
    key_columns: int
    """Of rows that agree in these first columns, only the last is written."""


SAVE_QUEUE = Bulk("INSERT OR REPLACE INTO queues VALUES {}", 1)
ADD_ENTRY = Bulk("INSERT INTO entries VALUES {}", 1)
MARK_SEEN = Bulk("INSERT OR IGNORE INTO seen VALUES {}", 2)
PARK = Bulk("UPDATE entries SET parked_on = column2 FROM (VALUES {}) WHERE id = column1", 1)
DROP_ENTRY = Bulk("DELETE FROM entries WHERE id IN (VALUES {})", 1)
GIVE_UP = Bulk("INSERT OR REPLACE INTO given_up VALUES {}", 2)
DROP_SHELF = Bulk("DELETE FROM shelves WHERE (queue, name) IN (VALUES {})", 2)
ADD_SHELF = Bulk("INSERT OR IGNORE INTO shelves VALUES {}", 2)
SAVE_GATE = Bulk("INSERT OR REPLACE INTO gates VALUES {}", 1)
SAVE_NOTE = Bulk("INSERT OR REPLACE INTO notes VALUES {}", 2)
_IN_ORDER = (
    SAVE_QUEUE,
    ADD_ENTRY,
    MARK_SEEN,
    PARK,
    DROP_ENTRY,
    GIVE_UP,
    DROP_SHELF,
    ADD_SHELF,
    SAVE_GATE,
    SAVE_NOTE,
)

# Rare, and run alone, after all the steps before them.
FORGET_SEEN = "DELETE FROM seen WHERE queue = ?"
DROP_ENTRIES = "DELETE FROM entries WHERE queue = ?"
DROP_GIVEN_UP = "DELETE FROM given_up WHERE queue = ?"
DROP_SHELVES = "DELETE FROM shelves WHERE queue = ?"
DROP_OLD_NOTES = "DELETE FROM notes WHERE at < ?"
MARK_OPEN = "INSERT OR IGNORE INTO open_crawls VALUES (?)"
MARK_CLOSED = "DELETE FROM open_crawls WHERE crawl = ?"
CLEAR_OLD_MARK = "UPDATE run SET is_open = 0"

Row = tuple[Any, ...]
Step = tuple[Bulk | str, Row]
_Gathered = dict[Bulk, dict[Row, Row]]


def run_steps(db: sqlite3.Connection, steps: Iterable[Step]) -> None:
    """To the same effect as one by one."""
    gathered: _Gathered = {kind: {} for kind in _IN_ORDER}
    for kind, row in steps:
        if isinstance(kind, Bulk):
            gathered[kind][row[: kind.key_columns]] = row
            if kind is DROP_SHELF:
                gathered[ADD_SHELF].pop(row, None)
        else:
            _run_gathered(db, gathered)
            db.execute(kind, row)
    _run_gathered(db, gathered)


def _run_gathered(db: sqlite3.Connection, gathered: _Gathered) -> None:
    for kind, by_key in gathered.items():
        rows = list(by_key.values())
        by_key.clear()
        if kind is SAVE_GATE:
            rows = [(domain, dump_gate(gate)) for domain, gate in rows]
        insert_rows(db, kind.statement, rows)


def insert_rows(db: sqlite3.Connection, statement: str, rows: Sequence[Row]) -> None:
    """Run a statement that has `{}` for its rows."""
    for first in range(0, len(rows), _ROWS_PER_STATEMENT):
        some = rows[first : first + _ROWS_PER_STATEMENT]
        places = [f"({', '.join('?' * len(some[0]))})"] * len(some)
        db.execute(statement.format(", ".join(places)), [*chain(*some)])
