"""What a worker and its host say to each other, over a socket pair of their own."""

import pickle
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from crawler.clocks import SteadyClock
from crawler.errors import TreadlightError
from crawler.frontier.interface import Notes
from crawler.pickles import next_pickle
from crawler.politeness.gate import Gate, Limits
from crawler.urls import host_and_parents

Move = tuple[Any, ...]
"""The name of a method of `Seat`, and its arguments. Leases and permits go by their numbers."""


class Welcome(NamedTuple):
    """The host's first message, which is there before the worker starts."""

    crawl: str
    worker_id: str
    clock: SteadyClock


class Paces(NamedTuple):
    """What a worker's config allows each gate. The host reads no config of its own."""

    configured: Mapping[str, Limits]
    default: Limits

    def of(self, domain: str) -> Limits:
        names = (name for name in host_and_parents(domain) if name in self.configured)
        return self.configured.get(next(names, ""), self.default)


class Settlement(NamedTuple):
    """A `settle` move. Its change is a function, so the worker works it out."""

    domain: str
    token: int | None
    change: tuple[Gate, Gate] | None
    """The gate as the worker last knew it, and what is to replace it if it is still so."""
    notes: Notes | None


class Call(NamedTuple):
    """A worker's moves, and a question that is answered once they have all been made."""

    moves: list[Move | Settlement]
    question: Move | None


@dataclass(slots=True)
class Reply:
    """What has become of a call."""

    made: int = 0
    """How many of the moves. The rest are to be sent again."""
    duplicates: list[int] = field(default_factory=list)
    """The positions of the entries that were dropped."""
    gates: dict[str, Gate] = field(default_factory=dict)
    """If a gate was not as the worker knew it: those that the rest of the moves concern."""
    is_answered: bool = False
    answer: Any = None
    backlog: int = 0
    error: TreadlightError | None = None


class Nudge:
    """Sent unasked: another worker has added to this one's domains, or has left it some."""


def receive_welcome(line: socket.socket) -> Welcome:
    welcome: Welcome = pickle.loads(next_pickle(lambda size: line.recv(size, socket.MSG_WAITALL)))
    return welcome
