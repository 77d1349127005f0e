"""The moves that a worker has made and Redis has yet to confirm."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from crawler.frontier.formats import dump_gate, load_gate
from crawler.frontier.interface import (
    GateChange,
    Notes,
    OnDuplicate,
)
from crawler.frontier.redis.server import ScriptResult
from crawler.politeness.gate import Gate

MOVES_PER_CALL = 2000


@dataclass(slots=True)
class Settle:
    """A `settle` move. Its change stays a function, since a conflict means working it out again."""

    domain: str
    token: str | None
    change: GateChange | None
    notes: Notes | None


@dataclass(slots=True)
class Add:
    """An `add` move whose maker wants to hear if it was a duplicate."""

    move: tuple[Any, ...]
    if_duplicate: OnDuplicate


Move = Settle | Add | tuple[Any, ...]


class PendingMoves:
    """A worker's moves on their way to Redis, and the gates as it last saw them."""

    def __init__(self) -> None:
        self.moves: list[Move] = []
        self.is_behind = False
        """Whether the last call left moves that were made before it."""
        self._gates: dict[str, tuple[int, Gate]] = {}
        self._unconfirmed: dict[str, tuple[int, Gate]] = {}

    def learn(self, domain: bytes, stored: bytes, version: int) -> tuple[str, Gate]:
        name = domain.decode()
        known = self._gates.get(name)
        if known is None or known[0] != version:
            known = self._gates[name] = (version, load_gate(stored))
        return name, known[1]

    def next_batch(self) -> list[tuple[Any, ...]]:
        self._unconfirmed = {}
        return [
            move if isinstance(move, tuple) else self._worked_out(move, position)
            for position, move in enumerate(self.moves[:MOVES_PER_CALL])
        ]

    def confirm(self, sent: int, reply: ScriptResult) -> None:
        self._gates.update(self._unconfirmed)
        for domain, stored, version in reply.get(b"conflicts", ()):
            self._gates[domain.decode()] = (version, load_gate(stored))
        self.is_behind = sent == MOVES_PER_CALL or b"deferred" in reply
        duplicates = [self.moves[position] for position in reply.get(b"duplicates", ())]
        self.moves[:sent] = [self.moves[position] for position in reply.get(b"deferred", ())]
        for move in duplicates:
            assert isinstance(move, Add)
            move.if_duplicate()

    def restore_gates(self, now: float) -> None:
        """Redis may have lost a pause, or a request that has just gone out."""
        restoring = [
            Settle(domain, None, partial(_at_least, gate, now), None)
            for domain, (_, gate) in self._gates.items()
        ]
        self.moves[:0] = restoring
        # No version matches this one, so each gate is read afresh.
        self._gates = {domain: (-1, gate) for domain, (_, gate) in self._gates.items()}

    def _worked_out(self, move: Settle | Add, position: int) -> tuple[Any, ...]:
        if isinstance(move, Add):
            return *move.move, position
        change: Any = False
        if move.change:
            known = self._unconfirmed.get(move.domain) or self._gates.get(move.domain)
            version, gate = known or (0, Gate())
            gate = move.change(gate)
            self._unconfirmed[move.domain] = (version + 1, gate)
            change = (version, dump_gate(gate), gate.opens_at, gate.limit, gate.spacing)
        return "settle", move.domain, move.token or False, change, move.notes or False


def _at_least(remembered: Gate, now: float, stored: Gate) -> Gate:
    gate = stored if stored.last_ended_at >= remembered.last_ended_at else remembered
    return replace(gate, next_at=max(gate.next_at, now + gate.spacing))
