"""Those who are sent the outbox's messages, and how waiting rows become one message."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import accumulate
from typing import ClassVar, Self

from pydantic import SecretStr

from crawler.config.schema import Alerts, PriceRule
from crawler.db.events.queue import Channel, destination_of
from crawler.db.sql.statements import AnyRow
from crawler.monitoring.alerts import sending
from crawler.monitoring.alerts.event_words import in_words
from crawler.monitoring.alerts.store import AlertEvent
from crawler.monitoring.alerts.webhook import TIMEOUT, Poster

_MOST_SENT_SINGLY = 5
_LINES_IN_A_DIGEST = 30
_LONGEST_DIGEST = 16_000
_NOT_TAKEN = "it did not take the message, and `treadlight doctor` checks the URL"


class Recipient(ABC):
    """One URL of the config. That is a secret, so `name` and `key` stand for it."""

    most_rows: ClassVar[int] = 500
    time_to_send: ClassVar[float] = 150

    def __init__(self, url: SecretStr, name: str) -> None:
        self.url = url
        self.name = name

    @property
    @abstractmethod
    def key(self) -> str:
        """The `destination` of its rows."""

    def open(self) -> Self:
        sending.load()
        return self

    def close(self) -> None:  # noqa: B027
        """Ends what `open` began."""

    @abstractmethod
    def first_message(self, rows: Sequence[AnyRow]) -> Sequence[AnyRow]:
        """Those of its oldest rows that go together."""

    @abstractmethod
    def send(self, rows: Sequence[AnyRow]) -> str | None:
        """Returns why it failed, if it did."""


class AlertRecipient(Recipient):
    """An entry of `alerts.notify`. A flood goes as one digest of its first lines."""

    @property
    def key(self) -> str:
        return hashlib.sha256(self.url.get_secret_value().encode()).hexdigest()[:16]

    def first_message(self, rows: Sequence[AnyRow]) -> Sequence[AnyRow]:
        return rows if len(rows) > _MOST_SENT_SINGLY else rows[:1]

    def send(self, rows: Sequence[AnyRow]) -> str | None:
        events = [AlertEvent(row.level, row.title, row.body) for row in rows]
        return None if sending.send(self.url, _digest(events, _LINES_IN_A_DIGEST)) else _NOT_TAKEN


class EventRecipient(Recipient):
    """An entry of a rule's `notify`. A flood goes in as many digests as hold all of it."""

    @property
    def key(self) -> str:
        return destination_of(Channel.NOTIFY, self.url)

    def open(self) -> Self:
        self._room = min(sending.longest_body(self.url), _LONGEST_DIGEST)
        return self

    def first_message(self, rows: Sequence[AnyRow]) -> Sequence[AnyRow]:
        if len(rows) <= _MOST_SENT_SINGLY:
            return rows[:1]
        lengths = (len(sending.inert(_line(in_words(row.payload)))) + 1 for row in rows)
        fitting = (n for n, total in enumerate(accumulate(lengths)) if total > self._room)
        return rows[: max(next(fitting, len(rows)), 1)]

    def send(self, rows: Sequence[AnyRow]) -> str | None:
        events = [in_words(row.payload) for row in rows]
        return None if sending.send(self.url, _digest(events, len(events))) else _NOT_TAKEN


class Webhook(Recipient):
    """An entry of a rule's `webhook`: one POST for each event."""

    most_rows = 1
    time_to_send = 3 * TIMEOUT

    @property
    def key(self) -> str:
        return destination_of(Channel.WEBHOOK, self.url)

    def open(self) -> Self:
        self._poster = Poster(self.url)
        return self

    def close(self) -> None:
        self._poster.close()

    def first_message(self, rows: Sequence[AnyRow]) -> Sequence[AnyRow]:
        return rows

    def send(self, rows: Sequence[AnyRow]) -> str | None:
        return self._poster.post(rows[0].payload)


def alert_recipients(alerts: Alerts) -> list[Recipient]:
    return [
        AlertRecipient(url, f"alerts.notify entry {number}")
        for number, url in enumerate(alerts.notify, 1)
    ]


def rule_recipients(rules: Sequence[PriceRule]) -> list[Recipient]:
    return [
        kind(url, f"{channel} entry {number} of alerts.rules entry {rule_number}")
        for rule_number, rule in enumerate(rules, 1)
        for kind, channel, urls in (
            (Webhook, Channel.WEBHOOK, rule.webhook),
            (EventRecipient, Channel.NOTIFY, rule.notify),
        )
        for number, url in enumerate(urls, 1)
    ]


def _line(event: AlertEvent) -> str:
    return f"{event.title}: {event.body}"


def _digest(events: Sequence[AlertEvent], most_lines: int) -> AlertEvent:
    if len(events) == 1:
        return events[0]
    lines = [_line(event) for event in events[:most_lines]]
    if more := len(events) - len(lines):
        lines.append(f"and {more} more, which GET /api/admin/alerts lists")
    level = "warning" if any(event.level == "warning" for event in events) else "info"
    return AlertEvent(level, f"{len(events)} events", "\n".join(lines))
