"""Where the runs of one state folder meet: who is running, and the gates and notes they changed.

The first run to start makes the board, and the last to end removes it. What must outlive them is
in the journal, so the board is never synced to disk.
"""

import logging
import os
import socket
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from math import inf
from pathlib import Path
from typing import NamedTuple

from filelock import BaseFileLock, FileLock, Timeout

from crawler.clocks import SteadyClock
from crawler.errors import BadInput, ServiceUnavailable
from crawler.frontier.local.shared_gate import POLL
from crawler.frontier.local.steps import insert_rows

logger = logging.getLogger(__name__)

SLOTS = 1024
"""The most runs at once."""
_PATIENCE = 20.0

_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE start (epoch REAL NOT NULL, crashed_at REAL);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT, slot INTEGER NOT NULL, crawl TEXT NOT NULL,
    identity TEXT, process TEXT NOT NULL, is_alone INTEGER NOT NULL, seen_at REAL NOT NULL);
CREATE TABLE posts (
    number INTEGER PRIMARY KEY AUTOINCREMENT, domain TEXT NOT NULL, name TEXT NOT NULL,
    value BLOB NOT NULL, UNIQUE (domain, name));
"""

Post = tuple[str, str, bytes]
"""A domain, a name, and the value that replaces any earlier one."""


@dataclass(frozen=True, slots=True)
class Joiner:
    """A run, as it asks to join a state folder."""

    crawl: str
    identity: str | None
    """Two runs with the same one are the same crawl. A one-off command has none."""


class ListedRun(NamedTuple):
    """A run on the board."""

    id: int
    slot: int
    """It holds the lock file of this number, which the system frees if it dies."""
    crawl: str
    identity: str | None
    process: str
    is_alone: bool
    """It has yet to notice the others, so its gates may be ahead of the board's."""
    seen_at: float


class Board:
    """One run's place on the board, and its connection to it."""

    def __init__(self, state_dir: Path, joiner: Joiner, resume_clock: Callable[[], float]) -> None:
        """To be called under `lock_folder`. The first run asks `resume_clock` for the time."""
        self._state_dir = state_dir
        self._folder = state_dir / "running"
        self._path = self._folder / "board.db"
        self._last_read = 0
        self._warn_at: float | None = None
        self._folder.mkdir(0o700, exist_ok=True)
        with ExitStack() as on_failure, self._errors():
            is_first = self._is_deserted()
            was_left = is_first and self._remove()
            self._path.touch(0o600)
            self._db = sqlite3.connect(
                self._path, timeout=_PATIENCE, isolation_level=None, check_same_thread=False
            )
            on_failure.callback(self._db.close)
            self._db.execute("PRAGMA synchronous = OFF")
            if is_first:
                self._create(resume_clock(), after_crash=was_left)
            self.clock = SteadyClock(self._db.execute("SELECT epoch FROM start").fetchone()[0])
            (self.crashed_at,) = self._db.execute("SELECT crashed_at FROM start").fetchone()
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                self.me = self._enter(joiner, on_failure)
            self._db.execute(f"PRAGMA busy_timeout = {POLL * 1000:.0f}")
            on_failure.pop_all()

    def now(self) -> float:
        return self.clock.now()

    @contextmanager
    def locked(self) -> Iterator[bool]:
        """A transaction; or False, if another run stays in one for more than a moment."""
        with self._errors(), self._db:
            try:
                self._db.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
                self._warn_if_stuck()
            else:
                self._warn_at = None
            yield self._db.in_transaction

    def members(self) -> list[ListedRun]:
        return [ListedRun(*row) for row in self._db.execute("SELECT * FROM runs")]

    def is_alive(self, member: ListedRun) -> bool:
        return _is_held(self._slot_path(member.slot))

    def update(self, member: ListedRun) -> None:
        query = "UPDATE runs SET is_alone = ?, seen_at = ? WHERE id = ?"
        self._db.execute(query, (member.is_alone, member.seen_at, member.id))

    def strike_off(self, member: ListedRun) -> None:
        self._db.execute("DELETE FROM runs WHERE id = ?", (member.id,))

    def read(self) -> Iterator[Post]:
        """What others have posted since the last call, oldest first."""
        query = "SELECT * FROM posts WHERE number > ? ORDER BY number"
        for number, domain, name, value in self._db.execute(query, (self._last_read,)):
            self._last_read = number
            yield domain, name, value

    def post(self, posts: Sequence[Post]) -> None:
        """After `read`, in the same transaction."""
        if posts:
            insert_rows(self._db, "REPLACE INTO posts (domain, name, value) VALUES {}", posts)
            (self._last_read,) = self._db.execute("SELECT max(number) FROM posts").fetchone()

    @contextmanager
    def leaving(self) -> Iterator[None]:
        """Blocks. Runs leave one at a time, so that the last one has the last word."""
        with ExitStack() as stack:
            stack.callback(self.abandon)
            with suppress(ServiceUnavailable):
                stack.enter_context(lock_folder(self._state_dir))
                stack.callback(self._leave)
            yield

    def abandon(self) -> None:
        """To the others, and to the next run, this one has crashed."""
        self._db.close()
        self._slot_lock.release()

    def _warn_if_stuck(self) -> None:
        self._warn_at = self._warn_at or self.now() + _PATIENCE
        if self.now() > self._warn_at:
            self._warn_at = inf
            logger.warning("A suspended run has locked %s; resume or end it", self._path)

    def _leave(self) -> None:
        self.abandon()
        if self._is_deserted():
            self._remove()

    def _create(self, now: float, *, after_crash: bool) -> None:
        self._db.executescript(_SCHEMA)
        start = (now - time.monotonic(), now if after_crash else None)
        self._db.execute("INSERT INTO start VALUES (?, ?)", start)

    def _enter(self, joiner: Joiner, on_failure: ExitStack) -> ListedRun:
        members = self.members()
        live = list(filter(self.is_alive, members))
        for member in live:
            if joiner.identity and member.identity == joiner.identity:
                raise BadInput(
                    f"{self._state_dir} is already in use by crawl {member.crawl} "
                    f"({member.process}), which has the same spider and arguments; wait for it, "
                    "or use --workers to share one crawl among processes"
                )
        slot = self._take_slot({member.slot for member in members})
        on_failure.callback(self._slot_lock.release)
        names = (joiner.crawl, joiner.identity, f"{joiner.crawl}-{slot}")
        crawl = next(name for name in names if name and all(name != m.crawl for m in live))
        since = datetime.now(UTC).isoformat(timespec="seconds")
        process = f"pid {os.getpid()} on {socket.gethostname()}, since {since}"
        row = (slot, crawl, joiner.identity, process, False, self.now())
        run_id = self._db.execute("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid
        assert run_id
        if len(members) == 1 and members[0].is_alone:  # It had nobody to give signs of life to.
            self.update(members[0]._replace(seen_at=self.now()))
        return ListedRun(run_id, *row)

    def _take_slot(self, listed: set[int]) -> int:
        """Not that of a dead run that is still listed, which would seem to live again."""
        for slot in sorted(set(range(SLOTS)) - listed):
            with suppress(Timeout):
                self._slot_lock = _lock(self._slot_path(slot))
                self._slot_lock.acquire(blocking=False)
                return slot
        raise BadInput(f"{self._state_dir} has {SLOTS} runs already; wait for one to end")

    def _slot_path(self, slot: int) -> Path:
        return self._folder / f"{slot}.lock"

    def _is_deserted(self) -> bool:
        return not any(map(_is_held, self._folder.glob("*.lock")))

    def _remove(self) -> bool:
        """Returns whether there was a board."""
        files = list(self._folder.glob(f"{self._path.name}*"))
        for file in files:
            file.unlink()
        return bool(files)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise ServiceUnavailable(f"cannot use {self._path}: {error}") from None


@contextmanager
def lock_folder(state_dir: Path) -> Iterator[None]:
    """Held while a run joins or leaves. Releases that run alone hold the same file throughout."""
    lock = _lock(state_dir / "frontier.lock")
    try:
        lock.acquire(_PATIENCE, poll_interval=POLL)
    except Timeout:
        raise ServiceUnavailable(
            f"{state_dir} is locked by a suspended run, or one of an older treadlight; "
            "resume or end that one"
        ) from None
    try:
        yield
    finally:
        lock.release()


def _lock(path: Path) -> BaseFileLock:
    return FileLock(path, mode=0o600, thread_local=False)


def _is_held(path: Path) -> bool:
    try:
        with _lock(path).acquire(blocking=False):
            return False
    except Timeout:
        return True
