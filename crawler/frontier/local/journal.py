import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from dataclasses import astuple
from functools import wraps
from itertools import chain
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from crawler.batching import BatchThread
from crawler.db.read_only import copy_of, is_read_only
from crawler.db.sql.sqlite import BUSY_TIMEOUT, WITH_UPDATE_FROM, require_version
from crawler.errors import BadInput, ServiceUnavailable
from crawler.frontier.formats import load_gate, pack
from crawler.frontier.interface import FEED, LAST, QueueEntry
from crawler.frontier.local.queue import DomainQueue, TailRead, head_size
from crawler.frontier.local.shared_gate import SharedGate
from crawler.frontier.local.steps import DROP_OLD_NOTES, SAVE_NOTE, Step, run_steps
from crawler.key_set import KeySet
from crawler.politeness.gate import Gate

FILE_NAME = "frontier.db"
FORMAT_VERSION = 1
SKEW_NOTE = (FEED, "skew")
"""No permit delivers it, since no feed is read here."""
_LINGER = 0.05
_NOTES_KEPT_FOR = 7 * 86400

SCHEMA = f"""
BEGIN;
CREATE TABLE run (is_open INTEGER NOT NULL);
INSERT INTO run VALUES (0);
CREATE TABLE gates (domain TEXT PRIMARY KEY, gate TEXT NOT NULL);
CREATE TABLE notes (domain TEXT, name TEXT, value BLOB, at REAL, PRIMARY KEY (domain, name));
CREATE TABLE queues (
    id INTEGER PRIMARY KEY, crawl TEXT NOT NULL, domain TEXT NOT NULL,
    pass_number INTEGER NOT NULL, seeded INTEGER NOT NULL, visited INTEGER NOT NULL,
    has_session INTEGER NOT NULL);
CREATE TABLE entries (
    id INTEGER PRIMARY KEY, queue INTEGER NOT NULL, key INTEGER NOT NULL,
    priority INTEGER NOT NULL, not_before REAL NOT NULL, payload BLOB NOT NULL, parked_on TEXT);
CREATE TABLE seen (queue INTEGER, key INTEGER, PRIMARY KEY (queue, key)) WITHOUT ROWID;
CREATE TABLE given_up (queue INTEGER, key INTEGER, payload BLOB, PRIMARY KEY (queue, key));
CREATE TABLE shelves (queue INTEGER, name TEXT, PRIMARY KEY (queue, name));
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

_IN_A_TAIL = "not_before = 0 AND parked_on IS NULL"
# No part of the format: any release of version 1 reads and keeps a file that has them.
_ADDITIONS = f"""
CREATE INDEX IF NOT EXISTS tails ON entries (queue, priority) WHERE {_IN_A_TAIL};
CREATE TABLE IF NOT EXISTS open_crawls (crawl TEXT PRIMARY KEY);
"""
_READ_TAIL = f"""
SELECT group_concat(id || ' ' || key || ' ' || hex(payload)) FROM (
    SELECT id, key, payload FROM entries
    WHERE queue = ? AND priority = ? AND id > ? AND {_IN_A_TAIL} ORDER BY id LIMIT ?)
"""

_Read = tuple[TailRead, Callable[[list[bytes]], object]]
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def read_note(path: Path, domain: str, name: str) -> bytes | None:
    """Read a note from another process than the crawl's, which may be running."""
    needs_copy = is_read_only(path)
    if not path.exists():
        return None
    try:
        with (
            copy_of(path) if needs_copy else nullcontext(path.absolute()) as file,
            closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as db,
        ):
            query = "SELECT value FROM notes WHERE domain = ? AND name = ?"
            row = db.execute(query, (domain, name)).fetchone()
    except sqlite3.DatabaseError as error:
        raise ServiceUnavailable(f"cannot read the frontier {path} ({error})") from None
    return bytes(row[0]) if row else None


def _naming_damage(
    read: Callable[Concatenate["Journal", _Arguments], _Result],
) -> Callable[Concatenate["Journal", _Arguments], _Result]:
    """SQLite notices a damaged page only when a query reaches it, and does not name the file."""

    @wraps(read)
    def checked(
        journal: "Journal", /, *arguments: _Arguments.args, **options: _Arguments.kwargs
    ) -> _Result:
        try:
            return read(journal, *arguments, **options)
        except sqlite3.DatabaseError as error:
            advice = "move it away to start new passes"
            raise ServiceUnavailable(
                f"cannot read the frontier {journal._path} ({error}); {advice}"
            ) from None

    return checked


class Journal:
    """The local frontier on disk: a SQLite file that follows memory a moment behind, in order.

    Runs that are under way together each write their own crawl's rows, and the gates they change.
    """

    def __init__(self, path: Path) -> None:
        require_version(WITH_UPDATE_FROM, "redis_url")
        self._path = path
        path.touch(0o600)
        # Bulk statements differ in length, and a cache of them grows to 100 MB.
        self._db = sqlite3.connect(
            path, timeout=BUSY_TIMEOUT, check_same_thread=False, cached_statements=0
        )
        self._prepare()
        self._thread = BatchThread[list[Step] | _Read]("frontier", self._commit, _LINGER)

    def write(self, *steps: Step) -> None:
        """The steps become durable together."""
        self._thread.submit([*steps])

    def read_later(self, wanted: TailRead, deliver: Callable[[list[bytes]], object]) -> None:
        """After the steps written so far. `deliver` is called in the journal's thread."""
        self._thread.submit((wanted, deliver))

    def read(self, wanted: TailRead) -> list[bytes]:
        """Packed requests, read as one row, since the thread queues for the GIL after each."""
        (rows,) = self._db.execute(_READ_TAIL, astuple(wanted)).fetchone()
        return [
            pack(int(entry_id), int(key), wanted.priority, bytes.fromhex(payload))
            for entry_id, key, payload in (row.split(" ") for row in (rows or "").split(",") if row)
        ]

    @property
    def backlog(self) -> int:
        return self._thread.backlog

    def check(self) -> None:
        if error := self._thread.error:
            raise ServiceUnavailable(f"cannot write the frontier {self._path}: {error}")

    def close(self) -> None:
        self._thread.close()
        self._db.close()
        self.check()

    @_naming_damage
    def was_left_open(self, crawl: str) -> bool:
        query = "SELECT 1 FROM open_crawls WHERE crawl = ?"
        return self._db.execute(query, (crawl,)).fetchone() is not None

    @_naming_damage
    def has_old_mark(self) -> bool:
        """Whether a release that ran one crawl at a time has crashed here."""
        return bool(self._one("SELECT is_open FROM run"))

    @_naming_damage
    def last_id(self) -> int:
        return max(self._one(f"SELECT max(id) FROM {t}") or 0 for t in ("queues", "entries"))

    @_naming_damage
    def resume_clock(self) -> float:
        """The steady time. Since the last run it has kept up with the wall clock, but not run back.

        So no stored wait is longer than it was when that run ended.
        """
        query = "SELECT value FROM notes WHERE domain = ? AND name = ?"
        (skew,) = self._db.execute(query, SKEW_NOTE).fetchone() or (0,)
        noted_at: float = self._one("SELECT max(at) FROM notes") or 0
        ends = (gate.last_ended_at for gate in self.gates().values())
        return max(time.time() + float(skew), noted_at, *ends)

    def save_clock(self, now: float, skew: float) -> None:
        self.write((SAVE_NOTE, (*SKEW_NOTE, repr(skew).encode(), now)))

    @_naming_damage
    def gates(self) -> dict[str, Gate]:
        return {domain: load_gate(text) for domain, text in self._db.execute("SELECT * FROM gates")}

    @_naming_damage
    def notes(self, now: float) -> dict[str, dict[str, bytes]]:
        """Old ones are left out, and deleted by the journal's thread: no other may write."""
        oldest = now - _NOTES_KEPT_FOR
        notes: dict[str, dict[str, bytes]] = {}
        rows = self._db.execute("SELECT * FROM notes WHERE at >= ?", (oldest,))
        for domain, name, value, _ in rows:
            notes.setdefault(domain, {})[name] = value
        self.write((DROP_OLD_NOTES, (oldest,)))
        return notes

    @_naming_damage
    def queues(self, crawl: str, gate_of: Callable[[str], SharedGate]) -> list[DomainQueue]:
        """The crawl's queues as they were left. Leased requests are queued again."""
        rows = self._db.execute("SELECT * FROM queues WHERE crawl = ?", (crawl,))
        queues = {
            queue_id: DomainQueue(
                queue_id, domain, gate_of(domain), number, bool(seeded), visited, bool(session)
            )
            for queue_id, _, domain, number, seeded, visited, session in rows
        }
        for queue_id, name in self._of(crawl, "queue, name FROM shelves", "queue"):
            queues[queue_id].parked[name] = []
        head, entries = head_size(len(queues) or 1), self._of(crawl, "* FROM entries", "id")
        for entry_id, queue_id, key, priority, not_before, payload, shelf in entries:
            queues[queue_id].place((entry_id, key, priority, payload), not_before, shelf, head)
        return list(queues.values())

    @_naming_damage
    def seen(self, queue: DomainQueue) -> KeySet:
        rows = self._db.execute("SELECT key FROM seen WHERE queue = ?", (queue.id,))
        return KeySet(key for (key,) in rows)

    @_naming_damage
    def given_up(self, queue: DomainQueue) -> list[QueueEntry]:
        rows = self._db.execute("SELECT key, payload FROM given_up WHERE queue = ?", (queue.id,))
        return [QueueEntry(queue.domain, key, payload, LAST) for key, payload in rows]

    def _of(self, crawl: str, what: str, order: str) -> Iterator[Any]:
        mine = "queue IN (SELECT id FROM queues WHERE crawl = ?)"
        return self._db.execute(f"SELECT {what} WHERE {mine} ORDER BY {order}", (crawl,))

    def _one(self, query: str) -> Any:
        return self._db.execute(query).fetchone()[0]

    @_naming_damage
    def _prepare(self) -> None:
        self._db.execute("PRAGMA journal_mode = WAL")
        # A power cut may lose the last moves, but not their order: those pages are fetched again.
        self._db.execute("PRAGMA synchronous = NORMAL")
        version = self._one("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise BadInput(f"{self._path} was written by a newer treadlight; upgrade this one")
        if not version:
            self._db.executescript(SCHEMA)
        self._db.executescript(_ADDITIONS)

    def _commit(self, jobs: list[list[Step] | _Read]) -> None:
        with self._db:
            run_steps(self._db, chain.from_iterable(j for j in jobs if isinstance(j, list)))
        for wanted, deliver in (job for job in jobs if isinstance(job, tuple)):
            deliver(self.read(wanted))
