"""Puts each event into the outbox of every recipient whose rule it meets."""

from collections.abc import Iterable, Sequence
from enum import StrEnum, auto

from pydantic import SecretStr
from sqlalchemy import Connection, insert

from crawler.config.schema import PriceRule
from crawler.db.events.event import PriceEvent
from crawler.db.models import NoticeRow, table_of
from crawler.db.sql.columns import utc_now
from crawler.db.sql.statements import hash_of_key


class Channel(StrEnum):
    """How a rule sends an event."""

    WEBHOOK = auto()
    NOTIFY = auto()


def destination_of(channel: Channel, url: SecretStr) -> str:
    return hash_of_key(channel.value, url.get_secret_value())


def queue(connection: Connection, rules: Sequence[PriceRule], events: Iterable[PriceEvent]) -> None:
    """A recipient that several rules name gets an event once."""
    now = utc_now()
    fresh = {"level": "", "title": "", "body": "", "tries": 0, "at": now, "next_try_at": now}
    rows = [
        {**fresh, "destination": destination, "payload": event.payload()}
        for event in events
        for destination in {
            each for rule in rules if event.meets(rule) for each in _destinations(rule)
        }
    ]
    if rows:
        connection.execute(insert(table_of(NoticeRow)), rows)


def _destinations(rule: PriceRule) -> list[str]:
    return [
        *(destination_of(Channel.WEBHOOK, url) for url in rule.webhook),
        *(destination_of(Channel.NOTIFY, url) for url in rule.notify),
    ]
