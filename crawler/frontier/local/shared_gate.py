"""A domain's gate as the runs of one state folder share it. Pure: time is an argument."""

import json
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from crawler.frontier.formats import dump_gate, load_gate
from crawler.politeness.gate import Gate

POLL = 0.02
"""Seconds between looks while a run waits for another, whose moves are only seen by asking."""
TURN_KEPT_FOR = 0.25
"""An open gate waits this long for the run whose turn it is."""
LONGEST_TURN = 0.5
"""A permit that sends nothing, as for a cache hit, ends no turn until it has lasted this long."""


class Stake(NamedTuple):
    """What a run holds of a gate, and what it wants of it."""

    permits: int = 0
    is_sending: bool = False
    wants_at: float = inf
    """From when it has a request for the domain."""
    served_at: float = 0
    """When its last turn ended."""


@dataclass(slots=True, eq=False)
class SharedGate:
    """A gate, this run's hold on it, and the stakes of the other runs that use the domain."""

    domain: str
    run_id: int
    gate: Gate = field(default_factory=Gate)
    spaced_until: float = 0
    moved_at: float = 0
    """When any run last got a permit or ended a turn."""
    others: dict[int, Stake] = field(default_factory=dict)
    """By the run's id."""

    is_used: bool = False
    permits: int = 0
    prerequisites: int = 0
    """Leased requests for robots.txt. To the others, each is a permit until its rules are noted."""
    sender: int | None = None
    """The permit whose request must leave before the next may be granted."""
    wants_at: float = inf
    served_at: float = 0
    turn_began_at: float = inf

    def permit_at(self, now: float) -> float:
        """When this run may have a permit, or should look again if that is up to another run."""
        gate = self.gate
        if self.permits >= gate.limit or self.sender is not None:
            return inf
        opens_at = max(gate.opens_at, self.spaced_until)
        if not self.others:
            return opens_at
        free = gate.limit - self.permits - sum(stake.permits for stake in self.others.values())
        if free <= 0 or any(stake.is_sending for stake in self.others.values()):
            return max(opens_at, now + POLL)
        earliest = max(opens_at, now)
        ahead = len(self._ahead(earliest))
        if ahead < (1 if gate.spacing else free):
            return opens_at
        return min(max(opens_at, self.moved_at) + TURN_KEPT_FOR * ahead, earliest + POLL)

    def grant(self, token: int, now: float) -> None:
        if self.others and now >= max(self.gate.opens_at, self.moved_at) + TURN_KEPT_FOR:
            for run_id in self._ahead(now):  # They are blocked or full, until they say otherwise.
                self.others[run_id] = self.others[run_id]._replace(wants_at=inf)
        self.permits += 1
        self.moved_at = now
        self.turn_began_at = min(self.turn_began_at, now)
        if self.gate.spaces_overlaps:
            self.sender = token

    def sent(self, token: int, now: float) -> None:
        if self.sender == token:
            self.sender = None
            self.spaced_until = now + self.gate.spacing
            self._end_turn(now)

    def take_back(self, token: int, now: float, *, was_used: bool) -> None:
        self.permits -= 1
        if self.sender == token:
            self.sender = None
        if was_used or now > self.turn_began_at + LONGEST_TURN:
            self._end_turn(now)

    def dump(self) -> bytes:
        stakes = dict(self.others)
        if self.is_used:
            permits, is_sending = max(self.permits, self.prerequisites), self.sender is not None
            stakes[self.run_id] = Stake(permits, is_sending, self.wants_at, self.served_at)
        stored = (dump_gate(self.gate), self.spaced_until, self.moved_at, [*stakes.items()])
        return json.dumps(stored).encode()

    def load(self, stored: bytes) -> Stake | None:
        """Take over what another run has dumped. Returns what that run takes for our stake."""
        gate, self.spaced_until, self.moved_at, stakes = json.loads(stored)
        self.gate = load_gate(gate)
        self.others = {run_id: Stake(*stake) for run_id, stake in stakes}
        return self.others.pop(self.run_id, None)

    def _ahead(self, at: float) -> list[int]:
        """The runs that go first: they were served earlier or, with no spacing, hold less."""

        def place(run_id: int, permits: int, served_at: float) -> tuple[int, float, int]:
            return 0 if self.gate.spacing else permits, served_at, run_id

        mine = place(self.run_id, self.permits, self.served_at)
        return [
            run_id
            for run_id, stake in self.others.items()
            if stake.wants_at <= at and place(run_id, stake.permits, stake.served_at) < mine
        ]

    def _end_turn(self, now: float) -> None:
        self.served_at = self.moved_at = now
        self.turn_began_at = inf
