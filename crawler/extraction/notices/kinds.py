"""What a notice is."""

from enum import StrEnum
from typing import NamedTuple


class NoticeKind(StrEnum):
    """What a page says in place of its content."""

    NOT_FOUND = "not found"
    MAINTENANCE = "maintenance"
    WAITING_ROOM = "waiting room"
    CONSENT = "consent"
    AGE = "age"
    COUNTRY = "country"


class Notice(NamedTuple):
    """A page that is only a notice."""

    kind: NoticeKind
    phrase: str
    """The short phrase or sign that gave it away, for a message."""
