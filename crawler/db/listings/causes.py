"""Why a listed URL has no current price."""

from datetime import datetime
from enum import StrEnum, auto
from typing import NamedTuple


class NoPriceCause(StrEnum):
    """The kinds of reason. The values are stored, and shown in JSON."""

    UNVISITED = auto()
    GONE = auto()
    DISALLOWED = auto()
    FORBIDDEN = auto()
    WALL = auto()
    FAILED = auto()
    HALTED = auto()
    PAUSED = auto()
    SKIPPED = auto()
    MOVED = auto()
    OTHER_PRODUCT = auto()
    AMBIGUOUS = auto()
    UNREADABLE = auto()
    SOLD_OUT = auto()
    STALE = auto()

    @property
    def label(self) -> str:
        """To follow a number of URLs."""
        return _LABELS.get(self, self.value)


_LABELS = {
    NoPriceCause.UNVISITED: "not visited yet",
    NoPriceCause.DISALLOWED: "disallowed by robots.txt",
    NoPriceCause.WALL: "behind a wall",
    NoPriceCause.HALTED: "on a halted domain",
    NoPriceCause.PAUSED: "on a paused domain",
    NoPriceCause.MOVED: "redirected away",
    NoPriceCause.OTHER_PRODUCT: "selling another product",
    NoPriceCause.AMBIGUOUS: "with an unknown variant",
    NoPriceCause.UNREADABLE: "with no price found",
    NoPriceCause.SOLD_OUT: "sold out",
}


class NoPrice(NamedTuple):
    """A cause, and the particulars in words."""

    cause: NoPriceCause
    problem: str


NOT_VISITED = NoPrice(NoPriceCause.UNVISITED, "it has not been visited yet")


def stale(checked_at: datetime) -> NoPrice:
    return NoPrice(NoPriceCause.STALE, f"it is stale: last read {checked_at:%Y-%m-%d %H:%M} UTC")
