"""One run's copy of a state folder's gates and notes, kept in step with the board."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from math import inf

from crawler.frontier.interface import SEND_WITHIN, GateChange, Notes, Permit, Reopen
from crawler.frontier.local import steps as sql
from crawler.frontier.local.board import Board, ListedRun
from crawler.frontier.local.journal import Journal
from crawler.frontier.local.shared_gate import POLL, SharedGate, Stake
from crawler.politeness.gate import Gate

LOOK_AROUND_EVERY = 0.25
"""Seconds between a run's signs of life, and between its looks for runs that came or went."""
SILENCE = SEND_WITHIN + 1
"""A run that gives no sign for this long is blocked or suspended, and its permits have expired."""
_GATE = ""
"""In place of a note's name: the post holds the domain's gate."""


class FolderGates:
    """Grants and settles this run's permits, as one of the runs that share a state folder.

    In company, each change is made in an `exchange`, with the board locked. A run that is alone
    decides in memory, and only looks at the board now and then. So a newcomer waits until it has
    been noticed, or until the lone run is silent: that one then looks before its next permit.
    """

    def __init__(self, board: Board, journal: Journal, on_company: Callable[[], None]) -> None:
        self.has_company = False
        self.reopen: Reopen = lambda domain, gate, crashed_at: gate
        self.crashed_at: float | None = board.crashed_at
        self.changed: set[SharedGate] = set()
        """Those whose `permit_at` may have moved in an exchange. The frontier empties it."""
        self.passed_over: set[SharedGate] = set()
        """Those at which this run has missed its turn, until it gets a permit there."""
        self._board = board
        self._journal = journal
        self._on_company = on_company
        self._now = board.now
        self._gates: dict[str, SharedGate] = {}
        self._others: dict[int, ListedRun] = {}
        self._silent: set[int] = set()
        self._looked_around_at = -inf
        self._is_in_step = False
        self._moves: list[Callable[[], None]] = []
        self._unposted: set[SharedGate] = set()
        self._unposted_notes: dict[tuple[str, str], bytes] = {}
        self._unread_notes: dict[str, dict[str, bytes]] = {}
        self._heard_of: set[SharedGate] = set()
        self._to_ask_again: set[SharedGate] = set()

    def load(self) -> None:
        """Blocks. The board's posts are newer than the journal, so they are read afterwards."""
        for domain, gate in self._journal.gates().items():
            self.of(domain).gate = gate
        self._unread_notes = self._journal.notes(self._now())

    def of(self, domain: str) -> SharedGate:
        if (shared := self._gates.get(domain)) is None:
            shared = self._gates[domain] = SharedGate(domain, self._board.me.id)
        return shared

    def use(self, domain: str) -> SharedGate:
        """Begin to use a gate. It is reopened, unless another crawl is using it."""
        shared = self.of(domain)
        self._move(partial(self._use, shared))
        return shared

    def want(self, shared: SharedGate, at: float) -> None:
        """Say from when this run has a request for the domain."""
        if at != shared.wants_at:
            shared.wants_at = at
            self.touch(shared)

    def touch(self, shared: SharedGate) -> None:
        """This run's stake has changed."""
        if self.has_company:
            self._unposted.add(shared)

    def grant(self, shared: SharedGate, token: int, now: float) -> Permit:
        """Within an `exchange` that allows it."""
        shared.grant(token, now)
        self.touch(shared)
        self.passed_over.discard(shared)
        notes = self._unread_notes.pop(shared.domain, {})
        return Permit(shared.domain, token, now, now + SEND_WITHIN, shared.gate, notes)

    def sent(self, shared: SharedGate, permit: Permit) -> None:
        self._move(partial(self._sent, shared, permit, self._now()))

    def settle(
        self, shared: SharedGate, permit: Permit | None, change: GateChange | None, notes: Notes
    ) -> None:
        self._move(partial(self._settle, shared, permit, change, notes))

    @contextmanager
    def exchange(self, *, has_room: bool = False, thorough: bool = False) -> Iterator[bool]:
        """Read the others' moves, make ours, and post them. Yields whether permits may be granted.

        If so, moves take effect at once until it ends. With `has_room`, this run asks again for
        the turns that it has missed.
        """
        if self._is_alone() and not thorough:
            yield from self._in_step()
            return
        with self._board.locked() as is_locked:
            if is_locked and self._catch_up(thorough=thorough):
                if has_room:
                    self._unposted |= self._to_ask_again
                    self._to_ask_again.clear()
                yield from self._in_step()
                self._post()
            else:
                yield False

    async def keep_up(self, patience: float = inf, *, thorough: bool = False) -> None:
        """An exchange that grants nothing, as soon as one is possible."""
        deadline = self._now() + patience
        while True:
            with self.exchange(thorough=thorough) as is_in_step:
                if is_in_step or self._now() >= deadline:
                    return
            await asyncio.sleep(POLL)

    def save(self) -> None:
        """Blocks. Runs write to the journal in any order, so each ends with the latest it knows."""
        with self._board.locked():
            self._read()
        self._make_moves()
        self._journal.write(*((sql.SAVE_GATE, (s.domain, s.gate)) for s in self._heard_of))

    def _is_alone(self) -> bool:
        return not self.has_company and self._now() < self._looked_around_at + LOOK_AROUND_EVERY

    def _in_step(self) -> Iterator[bool]:
        self._is_in_step = True
        try:
            yield True
        finally:
            self._is_in_step = False

    def _move(self, move: Callable[[], None]) -> None:
        if self._is_in_step or self._is_alone():
            move()
        else:
            self._moves.append(move)

    def _make_moves(self) -> None:
        moves, self._moves = self._moves, []
        for move in moves:
            move()

    def _use(self, shared: SharedGate) -> None:
        if not any(self._others[run_id].identity for run_id in shared.others):
            shared.gate = self.reopen(shared.domain, shared.gate, self.crashed_at)
        shared.is_used = True
        self._unposted.add(shared)
        self.changed.add(shared)

    def _sent(self, shared: SharedGate, permit: Permit, at: float) -> None:
        shared.sent(permit.token, at)
        self.touch(shared)
        self.changed.add(shared)

    def _settle(
        self, shared: SharedGate, permit: Permit | None, change: GateChange | None, notes: Notes
    ) -> None:
        domain, now = shared.domain, self._now()
        if permit:
            shared.take_back(permit.token, now, was_used=change is not None)
        if change:
            before, shared.gate = shared.gate, change(shared.gate)
            self._journal.write((sql.SAVE_GATE, (domain, shared.gate)))
            if _closures(before) != _closures(shared.gate):
                self._unposted.add(shared)  # Even alone: it may be silent when a newcomer comes.
        for name, value in notes.items():
            self._note(domain, name, value)
            self._unposted_notes[domain, name] = value
            self._journal.write((sql.SAVE_NOTE, (domain, name, value, now)))
        self.touch(shared)
        self.changed.add(shared)

    def _note(self, domain: str, name: str, value: bytes) -> None:
        unread = self._unread_notes.setdefault(domain, {})
        unread.pop(name, None)  # They are delivered oldest first.
        unread[name] = value

    def _catch_up(self, *, thorough: bool) -> bool:
        """False while another run has yet to notice this one."""
        board, now = self._board, self._now()
        others = {member.id: member for member in board.members()}
        me = others.pop(board.me.id)
        self._read()
        is_look_due = thorough or now >= self._looked_around_at + LOOK_AROUND_EVERY
        if is_look_due or others.keys() != self._others.keys():
            self._looked_around_at = now
            self._look_around(others, now)
            if others or not me.is_alone:
                board.update(me._replace(is_alone=not others, seen_at=now))
        self._drop_stakes_of_ended(others)
        had_company, self.has_company = self.has_company, bool(others)
        if others and not had_company:
            self._unposted.update(shared for shared in self._gates.values() if shared.is_used)
            self._on_company()
        if any(member.is_alone for member in others.values()):
            return False
        self._make_moves()
        return True

    def _read(self) -> None:
        for domain, name, value in self._board.read():
            if name != _GATE:
                self._note(domain, name, value)
                continue
            shared = self.of(domain)
            before = shared.gate
            if (ours := shared.load(value)) and ours.wants_at == inf > shared.wants_at:
                self.passed_over.add(shared)
                self._to_ask_again.add(shared)
            if shared in self._unposted and before.paused_until > shared.gate.paused_until:
                shared.gate = before  # This run fell silent before it had posted that pause.
            self._heard_of.add(shared)
            self.changed.add(shared)

    def _look_around(self, others: dict[int, ListedRun], now: float) -> None:
        """Write off the runs that are silent or have ended, and take the latter from `others`."""
        silent = {member.id for member in others.values() if now > member.seen_at + SILENCE}
        for member in list(others.values()):
            if not self._board.is_alive(member):
                self._write_off(member, now)
                self._board.strike_off(others.pop(member.id))
            elif member.id in silent and member.id not in self._silent:
                self._write_off(member, now)
                others[member.id] = member._replace(is_alone=False)
                self._board.update(others[member.id])
        self._silent = silent

    def _drop_stakes_of_ended(self, others: dict[int, ListedRun]) -> None:
        has_one_ended = not self._others.keys() <= others.keys()
        for shared in list(self._gates.values() if has_one_ended else self.changed):
            for run_id in shared.others.keys() - others.keys():
                del shared.others[run_id]
                self.changed.add(shared)
        self._others = others

    def _write_off(self, member: ListedRun, now: float) -> None:
        """Cancel a run's stakes. A permit may have just been used, so it costs a full delay."""
        if member.is_alone:
            self.crashed_at = now
        for shared in self._gates.values():
            if (stake := shared.others.get(member.id)) is None:
                continue
            if stake.permits or member.is_alone:
                gate = shared.gate
                delayed_until = self.reopen(shared.domain, gate, now).next_at
                next_at = max(gate.next_at, now + gate.spacing, delayed_until)
                shared.gate = replace(gate, next_at=next_at, last_ended_at=now)
                self._heard_of.add(shared)
            elif stake.wants_at == inf:
                continue
            shared.others[member.id] = Stake(served_at=stake.served_at)
            self._unposted.add(shared)
            self.changed.add(shared)

    def _post(self) -> None:
        posts = [(shared.domain, _GATE, shared.dump()) for shared in self._unposted]
        posts += [(domain, name, value) for (domain, name), value in self._unposted_notes.items()]
        self._board.post(posts)
        self._unposted, self._unposted_notes = set(), {}


def _closures(gate: Gate) -> tuple[float, ...]:
    return gate.paused_until, gate.rests_until, gate.halted_until, gate.crawl_delay
