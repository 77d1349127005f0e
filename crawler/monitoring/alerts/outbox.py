"""The queue of messages in `notices`. Each is kept until its recipient takes it, in order."""

import logging
from collections.abc import Callable, Sequence
from contextlib import closing
from threading import Event

from sqlalchemy import ColumnElement, Connection, Engine, delete, func, insert, select, update

from crawler.clocks import AHEAD
from crawler.db.models import NoticeRow
from crawler.db.sql.columns import utc
from crawler.db.sql.statements import AnyRow, lock_name
from crawler.db.sql.transactions import read_value, reading, writing
from crawler.monitoring.alerts.recipients import Recipient
from crawler.monitoring.alerts.store import AlertEvent
from crawler.monitoring.words import duration, plural

logger = logging.getLogger(__name__)

_FIRST_RETRY = 30
_LONGEST_RETRY = 3600
_KEPT_FOR = 3 * 86400


class Outbox:
    """Any number of processes may deliver: a claim keeps the others from a recipient's queue."""

    def __init__(
        self, engine: Engine, recipients: Sequence[Recipient], clock: Callable[[], float]
    ) -> None:
        self._engine = engine
        self._clock = clock
        self._recipients = {recipient.key: recipient for recipient in recipients}

    def add(self, connection: Connection, events: Sequence[AlertEvent]) -> None:
        now = utc(self._clock())
        fresh = {"tries": 0, "at": now, "next_try_at": now}
        rows = [
            {**event._asdict(), **fresh, "destination": key}
            for key in self._recipients
            for event in events
        ]
        if rows:
            connection.execute(insert(NoticeRow), rows)

    def deliver(self) -> None:
        for recipient in self.ready():
            self.deliver_to(recipient)

    def ready(self, *, at_once: bool = False) -> list[Recipient]:
        """Those with messages that nobody is sending, or waiting to retry; least troubled first."""
        if not self._recipients:
            return []
        with reading(self._engine) as connection:
            tries = {
                key: first[0].tries
                for key in self._recipients
                if (first := self._due(connection, key, most=1, at_once=at_once))
            }
        return [self._recipients[key] for key in sorted(tries, key=tries.__getitem__)]

    def waiting(self) -> int:
        query = select(func.count()).where(NoticeRow.destination.in_(self._recipients))
        with reading(self._engine) as connection:
            return connection.scalar(query) or 0

    def is_under_way(self) -> bool:
        """Whether any recipient has messages, other than behind one that awaits its retry."""
        awaits_retry = self._is_waiting() & (NoticeRow.tries > 0) & ~NoticeRow.is_claimed
        query = (
            select(NoticeRow.destination)
            .where(NoticeRow.destination.in_(self._recipients))
            .group_by(NoticeRow.destination)
            .having(func.count().filter(awaits_retry) == 0)
        )
        return read_value(self._engine, query.limit(1)) is not None

    def deliver_to(
        self, recipient: Recipient, *, at_once: bool = False, stop: Event | None = None
    ) -> None:
        """Until none is left or one fails. `at_once` does not sit out the wait after a failure."""
        # Opened before the claim, which an exit in the meantime would leave standing.
        with closing(recipient.open()):
            while not (stop and stop.is_set()) and (rows := self._claim(recipient, at_once)):
                if problem := recipient.send(rows):
                    self._note_failure(recipient, rows, problem)
                    return
                with writing(self._engine) as connection:
                    ids = [row.id for row in rows]
                    connection.execute(delete(NoticeRow).where(NoticeRow.id.in_(ids)))

    def _is_waiting(self) -> ColumnElement[bool]:
        """No wait is longer than the longest retry, unless a clock that was ahead has set it."""
        now, until = self._clock(), NoticeRow.next_try_at
        return (until > utc(now)) & (until <= utc(now + _LONGEST_RETRY + AHEAD))

    def _due(
        self, connection: Connection, key: str, *, most: int, at_once: bool
    ) -> Sequence[AnyRow]:
        # Any row holds the queue up: on Postgres, one with a lower id may become visible later.
        holding = select(NoticeRow.id).where(
            NoticeRow.destination == key,
            self._is_waiting(),
            NoticeRow.is_claimed if at_once else NoticeRow.tries > 0,
        )
        if connection.scalar(holding.limit(1)):
            return []
        oldest = select(NoticeRow).filter_by(destination=key).order_by(NoticeRow.id).limit(most)
        return connection.execute(oldest).all()

    def _claim(self, recipient: Recipient, at_once: bool) -> Sequence[AnyRow]:
        """The rows of the next message. The claim lapses, should this process die."""
        with writing(self._engine) as connection:
            lock_name(connection, f"notices {recipient.key}")
            due = self._due(connection, recipient.key, most=recipient.most_rows, at_once=at_once)
            if rows := due and recipient.first_message(due):
                until = utc(self._clock() + recipient.time_to_send)
                claim = update(NoticeRow).filter_by(id=rows[0].id)
                connection.execute(
                    claim.values(is_claimed=True, next_try_at=until, tries=NoticeRow.tries + 1)
                )
        return rows

    def _note_failure(self, recipient: Recipient, rows: Sequence[AnyRow], problem: str) -> None:
        now, wait = self._clock(), min(_FIRST_RETRY * 2 ** rows[0].tries, _LONGEST_RETRY)
        failed = update(NoticeRow).filter_by(id=rows[0].id)
        old = delete(NoticeRow).where(
            NoticeRow.destination == recipient.key, NoticeRow.at < utc(now - _KEPT_FOR)
        )
        with writing(self._engine) as connection:
            connection.execute(failed.values(is_claimed=False, next_try_at=utc(now + wait)))
            dropped = connection.execute(old).rowcount
        then = f"trying again in {duration(wait)}"
        if dropped:
            then = f"dropped {plural(dropped, 'message')} older than {duration(_KEPT_FOR)}"
        logger.warning("Could not deliver to %s: %s; %s", recipient.name, problem, then)


def drop_orphans(engine: Engine, recipients: Sequence[Recipient], now: float) -> None:
    """Deletes the old messages of recipients that have left the config."""
    is_orphan = NoticeRow.destination.not_in([each.key for each in recipients]) & (
        NoticeRow.at < utc(now - _KEPT_FOR)
    )
    with reading(engine) as connection:
        has_any = connection.scalar(select(NoticeRow.id).where(is_orphan).limit(1))
    if has_any:
        with writing(engine) as connection:
            connection.execute(delete(NoticeRow).where(is_orphan))
