import logging
import random
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from uuid import uuid4

from sqlalchemy import Connection, Engine, delete
from sqlalchemy.exc import DBAPIError

from crawler.batching import BatchThread
from crawler.config.schema import PriceRule
from crawler.db.models import ReceiptRow, table_of
from crawler.db.sql import sqlite
from crawler.db.sql.columns import utc_now
from crawler.db.sql.failures import Fault, explained, fault_of, location_of, reason_of
from crawler.db.sql.locks import LOCK_PATIENCE
from crawler.db.sql.transactions import Insert, begin_writing, insert_into
from crawler.db.write.batch import sift_batch, store_batch
from crawler.db.write.records import BrokenPage, HeldPage, Problem, Record, RejectRecord
from crawler.errors import ServiceUnavailable

logger = logging.getLogger(__name__)

LINGER = 0.05
FIRST_PAUSE = 0.05
LONGEST_PAUSE = 2.0
BREAKAGES_SHOWN = 3
"""Pages per domain and day, and then one visit in a thousand: a redesign breaks every page."""
_DAY = 86_400
_Submission = tuple[Sequence[Record], Callable[[], object] | None]


class Writer:
    """The one thread through which a crawl writes: in batches, in order and exactly once.

    It waits up to `max_wait` seconds for a database that is away. After that, or a failure
    that waiting cannot cure, it stores nothing more and `error` says why.
    """

    def __init__(
        self, engine: Engine, max_wait: float, rules: Callable[[], Sequence[PriceRule]] = tuple
    ) -> None:
        """`rules` gives those of `alerts.rules`, as they are now."""
        self.rejected = 0
        """How many items and records the writer could not store, and set aside."""
        self.broken: Counter[str] = Counter()
        """By domain, how many visits found extraction broken."""
        self.held: set[str] = set()
        """The URLs in the latest batch whose new price was held back. For `on_commit` to read."""
        self._shown: defaultdict[str, set[str]] = defaultdict(set)
        self._shown_since = time.monotonic()
        self._engine = engine
        self._rules = rules
        self._max_wait = max_wait
        self._where = location_of(engine.url)
        self._id = uuid4().hex
        self._batch_number = 0
        self._problems: list[Problem] = []
        self._impatient = threading.Event()
        self._thread: BatchThread[_Submission] = BatchThread("db-writer", self._handle, LINGER)

    @property
    def backlog(self) -> int:
        """Submissions not yet committed."""
        return self._thread.backlog

    @property
    def error(self) -> Exception | None:
        return self._thread.error

    def submit(
        self, records: Sequence[Record], on_commit: Callable[[], object] | None = None
    ) -> None:
        """Never blocks. The records commit together; then the writer thread calls `on_commit`."""
        self._thread.submit((tuple(records), on_commit))

    def submit_and_wait(self, records: Sequence[Record]) -> None:
        """Block until the records are committed, or raise `error`."""
        committed = threading.Event()
        self.submit(records, committed.set)
        while not committed.wait(LINGER):
            if self.error:
                raise self.error

    def stop_waiting(self) -> None:
        """From now on an outage ends the writer at once. A working database is still written."""
        self._impatient.set()

    def close(self) -> None:
        """Block until everything is committed, or `error` is set."""
        self._thread.close()

    def _handle(self, batch: list[_Submission]) -> None:
        if records := [record for submitted, _ in batch for record in submitted]:
            self._batch_number += 1
            self._commit_patiently(records)
            self.held = {each.url for each in self._problems if isinstance(each, HeldPage)}
            for problem in self._problems:
                if isinstance(problem, BrokenPage):
                    self._report_breakage(problem)
                elif isinstance(problem, RejectRecord):
                    self._report_reject(problem)
        for _, on_commit in batch:
            if on_commit is not None:
                on_commit()

    def _commit_patiently(self, records: list[Record]) -> None:
        deadline, pause, was_away = None, FIRST_PAUSE, False
        while (error := self._try_to_commit(records)) is not None:
            if deadline is None:
                deadline = time.monotonic() + self._max_wait
            time_left = deadline - time.monotonic()
            is_outage = fault_of(error) is Fault.OUTAGE
            if time_left <= 0 or (is_outage and self._impatient.is_set()):
                raise self._gave_up(error)
            if is_outage and not was_away:
                was_away = True
                self._report_outage(error)
            self._impatient.wait(min(time_left, random.uniform(pause / 2, pause)))
            pause = min(pause * 2, LONGEST_PAUSE)
        if was_away:
            logger.warning("The database at %s is back; nothing was lost", self._where)

    def _try_to_commit(self, records: list[Record]) -> DBAPIError | None:
        """Returns a failure that may pass, and raises any other."""
        try:
            try:
                self._commit(records, store_batch)
            except Exception as error:
                if fault_of(error) is not Fault.DATA:
                    raise
                self._commit(records, sift_batch)
        except DBAPIError as error:
            if fault_of(error) not in (Fault.OUTAGE, Fault.DEADLOCK):
                raise explained(error, self._engine) from None
            # After a failover, pooled connections may lead to a server that is now read-only.
            self._engine.dispose()
            return error
        return None

    def _commit(
        self,
        records: list[Record],
        store: Callable[[Connection, list[Record], Sequence[PriceRule]], list[Problem]],
    ) -> None:
        with _transaction(self._engine, min(LOCK_PATIENCE, self._max_wait)) as connection:
            if _claim_batch(connection, self._id, self._batch_number):
                self._problems = store(connection, records, self._rules())

    def _report_reject(self, reject: RejectRecord) -> None:
        self.rejected += 1
        logger.warning(
            "Set aside one %s from %s: %s. See `treadlight export rejects`",
            reject.kind,
            reject.url or "the crawl",
            reject.reason,
        )

    def _report_breakage(self, breakage: BrokenPage) -> None:
        self.broken[breakage.domain] += 1
        if time.monotonic() - self._shown_since >= _DAY:
            self._shown.clear()
            self._shown_since = time.monotonic()
        shown = self._shown[breakage.domain]
        is_news = len(shown) < BREAKAGES_SHOWN and breakage.url not in shown
        if is_news:
            shown.add(breakage.url)
        if is_news or self.broken[breakage.domain] % 1000 == 0:
            logger.warning(
                "Broken extraction at %s: %s. Any earlier values are kept",
                breakage.url,
                breakage.reason,
            )

    def _report_outage(self, error: DBAPIError) -> None:
        logger.warning(
            "The database at %s is away (%s); waiting up to %g s for it",
            self._where,
            reason_of(error),
            self._max_wait,
        )

    def _gave_up(self, error: DBAPIError) -> ServiceUnavailable:
        return ServiceUnavailable(
            f"Gave up waiting for the database at {self._where} ({reason_of(error)}): "
            "run this again when it is back, and the crawl resumes"
        )


@contextmanager
def _transaction(engine: Engine, lock_patience: float) -> Iterator[Connection]:
    ms = max(1, round(lock_patience * 1000))
    with engine.connect() as connection:
        if engine.dialect.name == "sqlite":
            with sqlite.busy_timeout(connection, ms), begin_writing(connection):
                yield connection
        else:
            with begin_writing(connection):
                # The second limit frees the rows held by a worker that froze or was cut off.
                connection.exec_driver_sql(
                    f"SET LOCAL lock_timeout = {ms}; "
                    "SET LOCAL idle_in_transaction_session_timeout = '60s'"
                )
                yield connection


_RECEIPTS = table_of(ReceiptRow)
_RECEIPTS_KEPT_FOR = timedelta(days=30)


def _claim_batch(connection: Connection, writer_id: str, batch_number: int) -> bool:
    """Makes a batch take effect once, even when the answer to its COMMIT is lost.

    False if that batch is already committed. It waits for a commit still under way.
    """
    now = utc_now()
    if batch_number == 1:
        connection.execute(delete(_RECEIPTS).where(_RECEIPTS.c.at < now - _RECEIPTS_KEPT_FOR))
    receipt = {"writer_id": writer_id, "batch_number": batch_number, "at": now}
    return connection.execute(_save_receipt(connection.dialect.name), receipt).rowcount == 1


@cache
def _save_receipt(dialect: str) -> Insert:
    insert = insert_into(_RECEIPTS, dialect)
    new = insert.excluded
    return insert.on_conflict_do_update(
        index_elements=[_RECEIPTS.c.writer_id],
        set_={"batch_number": new.batch_number, "at": new.at},
        where=_RECEIPTS.c.batch_number < new.batch_number,
    ).execution_options(preserve_rowcount=True)
