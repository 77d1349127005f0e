"""Keeps a locked table from holding up a crawl's exit."""

import time
from collections.abc import Callable
from threading import Thread

from sqlalchemy import Engine

from crawler.db.sql.locks import LOCK_PATIENCE, RunningStatements
from crawler.db.write.writer import Writer

_GRACE = 3.0
"""Seconds after a signal, in which a lock may yet pass."""
_PATIENCE_WHEN_STOPPED = 1.0
_PATIENCE_ONCE_LOCKED = 0.25
"""An exit makes several calls in a row, and each may meet the same lock."""
_POLL = 0.1
_POLL_WHILE_RUNNING = 0.25


class ExitGuard:
    """Cancels Postgres statements that still wait after a signal, or after the last commit.

    Until then they wait as long as it takes, as for a migration or their turn at a table. What is
    not committed is not acknowledged either, so the next run does it again.
    """

    def __init__(self, database: Engine, writer: Writer, is_stopped: Callable[[], bool]) -> None:
        self.has_committed = self.has_closed = False
        self._writer = writer
        self._is_stopped = is_stopped
        if database.dialect.name == "postgresql":
            self._statements = RunningStatements(database)
            # A thread, since the exit waits for the event loop's threads after the loop has ended.
            Thread(target=self._guard, name="exit-guard", daemon=True).start()

    def _guard(self) -> None:
        while not (self.has_committed or self._is_stopped()):
            time.sleep(_POLL_WHILE_RUNNING)
        grace_ends, has_met_lock = time.monotonic() + _GRACE, False
        while self._statements or not self.has_closed:
            patience = LOCK_PATIENCE if self.has_committed else float("inf")
            if not self._is_stopped():
                grace_ends = time.monotonic() + _GRACE
            elif time.monotonic() >= grace_ends:
                self._writer.stop_waiting()
                patience = _PATIENCE_WHEN_STOPPED
            if has_met_lock:
                patience = _PATIENCE_ONCE_LOCKED
            has_met_lock |= self._statements.cancel_older_than(patience)
            time.sleep(_POLL)
