import hashlib
import logging
from collections.abc import Callable, Sequence

from pydantic import SecretStr
from sqlalchemy import Connection, Engine, delete, func, insert, select, update

from crawler.db.models import NoticeRow
from crawler.db.sql.columns import utc
from crawler.db.sql.statements import writing_alone
from crawler.db.sql.transactions import reading, writing
from crawler.monitoring.alerts import sending
from crawler.monitoring.alerts.store import AlertEvent
from crawler.monitoring.words import duration

logger = logging.getLogger(__name__)

_FIRST_RETRY = 30
_LONGEST_RETRY = 3600
_TIME_TO_SEND = 120
_KEPT_FOR = 3 * 86400
_MOST_SENT_SINGLY = 5
_MOST_IN_A_DIGEST = 500
_LINES_IN_A_DIGEST = 30


class Outbox:
    """A queue of messages in the database, each kept until its destination takes it, in order."""

    def __init__(
        self, engine: Engine, urls: Sequence[SecretStr], clock: Callable[[], float]
    ) -> None:
        self._engine = engine
        self._clock = clock
        self._urls = {
            hashlib.sha256(url.get_secret_value().encode()).hexdigest()[:16]: (number, url)
            for number, url in enumerate(urls, 1)
        }

    def add(self, connection: Connection, events: Sequence[AlertEvent]) -> None:
        now = self._clock()
        fresh = {"tries": 0, "at": utc(now), "next_try_at": utc(now)}
        rows = [{**e._asdict(), **fresh, "destination": to} for to in self._urls for e in events]
        connection.execute(delete(NoticeRow).where(NoticeRow.at < utc(now - _KEPT_FOR)))
        if rows:
            connection.execute(insert(NoticeRow), rows)

    def deliver(self) -> None:
        if not self._urls:
            return
        with reading(self._engine) as connection:
            ready = self._ready(connection)
        for destination in ready:
            self._deliver_to(destination)

    def _ready(self, connection: Connection) -> list[str]:
        """Those that nobody is sending to, or waiting to retry; the least troubled first."""
        query = (
            select(NoticeRow.destination)
            .where(NoticeRow.destination.in_(self._urls))
            .group_by(NoticeRow.destination)
            .having(func.max(NoticeRow.next_try_at) <= utc(self._clock()))
        )
        return list(connection.scalars(query.order_by(func.max(NoticeRow.tries))))

    def _deliver_to(self, destination: str) -> None:
        number, url = self._urls[destination]
        sending.load()  # Before the claim, which an exit in the meantime would leave standing.
        events, wait = self._claim(destination)
        is_flood = len(events) > _MOST_SENT_SINGLY
        for ids in [list(events)] if is_flood else [[key] for key in events]:
            event = _digest(list(events.values())) if is_flood else events[ids[0]]
            if not sending.send(url, event):
                again = f"trying again in {duration(wait)}; `treadlight doctor` checks the URL"
                logger.warning("Could not deliver to alerts.notify entry %d; %s", number, again)
                with writing(self._engine) as connection:
                    self._put_off(connection, list(events), wait)
                return
            with writing(self._engine) as connection:
                connection.execute(delete(NoticeRow).where(NoticeRow.id.in_(ids)))

    def _claim(self, destination: str) -> tuple[dict[int, AlertEvent], float]:
        """The oldest messages by id, and how long to wait should they fail."""
        query = select(
            NoticeRow.id, NoticeRow.level, NoticeRow.title, NoticeRow.body, NoticeRow.tries
        ).filter_by(destination=destination)
        with writing_alone(self._engine) as connection:
            if destination not in self._ready(connection):
                return {}, 0
            rows = connection.execute(query.order_by(NoticeRow.id).limit(_MOST_IN_A_DIGEST)).all()
            events = {row.id: AlertEvent(row.level, row.title, row.body) for row in rows}
            tries = max((row.tries for row in rows), default=0)
            wait = min(_FIRST_RETRY * 2**tries, _LONGEST_RETRY)
            self._put_off(connection, list(events), _TIME_TO_SEND + wait, tries=tries + 1)
        return events, wait

    def _put_off(self, connection: Connection, ids: list[int], wait: float, **values: int) -> None:
        chosen = update(NoticeRow).where(NoticeRow.id.in_(ids))
        connection.execute(chosen.values(next_try_at=utc(self._clock() + wait), **values))


def _digest(events: Sequence[AlertEvent]) -> AlertEvent:
    lines = [f"{event.title}: {event.body}" for event in events[:_LINES_IN_A_DIGEST]]
    if more := len(events) - len(lines):
        lines.append(f"and {more} more, which GET /api/admin/alerts lists")
    level = "warning" if any(event.level == "warning" for event in events) else "info"
    return AlertEvent(level, f"{len(events)} events", "\n".join(lines))
