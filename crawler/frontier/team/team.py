"""What the workers on one local frontier have in common: who has which domain, and who seeds."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import takewhile
from math import inf
from uuid import uuid4

from crawler.frontier.interface import Lease, Notes, Permit
from crawler.frontier.local.frontier import LocalFrontier
from crawler.frontier.local.queue import Taker
from crawler.frontier.team.calls import Paces
from crawler.politeness.gate import Limits

logger = logging.getLogger(__name__)


class Member(Taker):
    """A worker of the team, from before it has started until it leaves, and all that it holds."""

    def __init__(self) -> None:
        super().__init__()
        self.worker_id = uuid4().hex
        self.domains_given = 0
        self.permits: dict[int, Permit] = {}
        self.leases: dict[int, Lease] = {}
        self.turned_away: set[str] = set()
        """The domains at which it waits for an urgent permit."""
        self.digest: str | None = None
        self.has_session = False
        self.has_asked_to_seed = self.has_news = False
        self.notes_read: dict[str, int] = {}
        """By domain: the number of the last."""


class TeamNotes:
    """The frontier delivers a note once. These are kept, so that each worker gets it once."""

    def __init__(self) -> None:
        self._by_domain: dict[str, dict[str, tuple[int, bytes]]] = {}
        self._count = 0

    def unread(self, member: Member, permit: Permit) -> Notes:
        """Oldest first."""
        notes = self._by_domain.setdefault(permit.domain, {})
        for name, value in permit.notes.items():
            self._count += 1
            notes.pop(name, None)
            notes[name] = self._count, value
        last_read = member.notes_read.get(permit.domain, 0)
        member.notes_read[permit.domain] = self._count
        unread = takewhile(lambda note: note[1][0] > last_read, reversed(notes.items()))
        return {name: value for name, (_, value) in reversed([*unread])}


@dataclass
class Team:
    """The workers that are still in the crawl.

    A domain stays with one of them, so what a worker learns of a site, and its cookies, are whole.
    """

    frontier: LocalFrontier
    max_wait: float
    is_watching: bool
    on_stop: Callable[[], None] = lambda: None
    members: list[Member] = field(default_factory=list)
    notes: TeamNotes = field(default_factory=TeamNotes)
    pins: dict[str, Member] = field(default_factory=dict)
    relying_on_memory: set[Member] = field(default_factory=set)
    """One that has gone stays in it, so that the next run starts the passes again."""
    seeder: Member | None = None
    """It seeds every round while it lives, since start() may leave state in its spider."""
    is_seeding: bool = False
    paces: Paces = field(default_factory=lambda: Paces({}, Limits()))
    digest: str | None = None
    """Of the config that a worker has last taken up."""
    edited_at: float = -inf
    is_open: bool = False
    is_cut_short: bool = False
    """The spider has ended its pass in one worker, so what the others find is not wanted."""
    is_stopping: bool = False

    def __post_init__(self) -> None:
        self.frontier.choose_taker = self._least_loaded

    def stop(self) -> None:
        """No request is handed out any more."""
        if not self.is_stopping:
            self.is_stopping = True
            self.on_stop()

    def wants_seeds_from(self, member: Member) -> bool:
        is_free = not self.is_seeding and self.seeder in (None, member)
        return is_free and not self.frontier.is_seeded

    def has_work_soon(self, apart_from: Member | None = None) -> bool:
        """Whether a worker has a request that can go within `max_wait`. It may lead anywhere."""
        now, others = self.frontier.now(), [m for m in self.members if m is not apart_from]
        firsts = filter(None, (member.first(now) for member in others))
        is_due = any(queue.turn_at - now <= self.max_wait for queue in firsts)
        return is_due or any(member.busy or member.leases or member.refills for member in others)

    def dismiss(self, member: Member) -> None:
        """Its domains go to the others, unless they need what only it had."""
        is_needed = member.has_session or member in self.relying_on_memory
        if is_needed and not self.is_stopping and self.has_work_soon():
            logger.warning(
                "A worker has gone with a login, or with requests that were only in its memory, "
                "so the others stop too"
            )
            self.stop()
        self.members.remove(member)
        self.pins = {domain: each for domain, each in self.pins.items() if each is not member}
        if self.seeder is member:
            self.seeder, self.is_seeding = None, False
        self.frontier.dismiss(member)
        for other in self.members:
            other.has_news = True

    def _least_loaded(self) -> Taker:
        member = min(self.members or [Member()], key=lambda each: each.domains_given)
        member.domains_given += 1
        return member
