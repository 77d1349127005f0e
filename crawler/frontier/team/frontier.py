import asyncio
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from crawler.frontier.interface import (
    Census,
    GateChange,
    Knowledge,
    Lease,
    Notes,
    OnDuplicate,
    Permit,
    QueueEntry,
    Reopen,
    TakeResult,
)
from crawler.frontier.local.shared_gate import POLL
from crawler.frontier.team.calls import (
    Call,
    Move,
    Nudge,
    Paces,
    Reply,
    Settlement,
    receive_welcome,
)
from crawler.pickles import framed, receive
from crawler.politeness.gate import Gate, Limits

_MOVES_PER_CALL = 2000
"""The host serves no other worker while it makes them."""


class _Settle(NamedTuple):
    domain: str
    token: int | None
    change: GateChange | None
    notes: Notes | None


class TeamFrontier:
    """A worker's view of its host's frontier: it gathers moves, and sends them with each question.

    If the host dies, no question has an answer any more, and the worker is about to be stopped.
    """

    is_shared = True
    has_company = True

    def __init__(self, line: socket.socket) -> None:
        self.on_move: Callable[[], None] = lambda: None
        self.on_loss: Callable[[], None] = lambda: None
        self.on_company: Callable[[], None] = lambda: None
        self.limits_of: Callable[[str], Limits] = lambda domain: Limits()
        self.first_pass = 1
        self.was_last = False
        """Once it is closed: whether all the other workers had left by then."""
        self.crawl, self.worker_id, self._clock = receive_welcome(line)
        self._line = line
        self._writer: asyncio.StreamWriter | None = None
        self._replies: asyncio.Queue[Reply | None] = asyncio.Queue()
        self._is_cut_off = False
        self._one_at_a_time = asyncio.Lock()
        self._moves: list[tuple[Move | _Settle, OnDuplicate | None]] = []
        self._unjournalled = 0
        self._gates: dict[str, Gate] = {}
        self._seeded: set[str] = set()
        self._told: set[Move] = set()

    def now(self) -> float:
        return self._clock.now()

    def skew(self) -> float:
        return self._clock.skew()

    def wall(self) -> float:
        return self._clock.wall()

    @property
    def backlog(self) -> int:
        return len(self._moves) + self._unjournalled

    async def open(self, reopen: Reopen, *, fresh: bool = False) -> None:
        """The host reopens the gates, by the limits that `declare` has sent."""
        await self._ask("open", self.first_pass, fresh)

    def declare(self, knowledge: Knowledge) -> None:
        configured = {domain: self.limits_of(domain) for domain in knowledge.domains}
        self._move("declare", knowledge.digest, Paces(configured, self.limits_of("")))

    def tie_passes(self) -> None:
        self._move("tie_passes")

    def drop_passes(self) -> None:
        self._move("drop_passes")

    def begin_round(self, due: Sequence[str], as_of: float) -> None:
        self._move("begin_round", due, as_of)

    async def claim_seeding(self) -> bool:
        seeded = await self._ask("claim_seeding")
        self._seeded = seeded or set()
        return seeded is not None

    def wants_seeds(self, domain: str) -> bool:
        return domain not in self._seeded

    def note_seed(self, domain: str) -> None:
        self._move_once("note_seed", domain)

    def mark_seeded(self) -> None:
        self._move("mark_seeded")

    async def take(
        self, limit: int, urgent: Sequence[str] = (), max_leases: int = -1, busy: Sequence[str] = ()
    ) -> TakeResult:
        taken: TakeResult | None = await self._ask("take", limit, urgent, max_leases, busy)
        return taken or TakeResult(is_unsettled=True)

    def add(
        self, entry: QueueEntry, *, again: bool = False, if_duplicate: OnDuplicate | None = None
    ) -> None:
        fields = (entry.domain, entry.key, entry.payload, entry.priority, entry.wait)
        self._moves.append((("add", fields, again), if_duplicate))
        self.on_move()

    def know(self, domain: str, keys: Sequence[int], *, visited: bool) -> None:
        self._move("know", domain, keys, visited)

    def revive(self, domain: str) -> None:
        self._move("revive", domain)

    def finish(self, lease: Lease, *, visited: bool = False) -> None:
        self._move("finish", lease.id, visited)

    def acquit(self, lease: Lease) -> None:
        """No deaths are counted here."""

    def release(self, lease: Lease) -> None:
        self._move("release", lease.id)

    def requeue(self, lease: Lease, entry: QueueEntry) -> None:
        self._move("requeue", lease.id, entry)

    def give_up(self, lease: Lease, payload: bytes) -> None:
        self._move("give_up", lease.id, payload)

    def park(self, lease: Lease | None, name: str, prerequisite: QueueEntry) -> None:
        self._move("park", lease.id if lease else None, name, prerequisite)

    def unpark(self, domain: str, name: str) -> None:
        self._move("unpark", domain, name)

    def pin(self, domain: str, *, restart: bool) -> None:
        self._move_once("pin", domain, restart)

    def rely_on_memory(self, *, relies: bool) -> None:
        self._move("rely_on_memory", relies)

    def pass_on(self, lease: Lease, holder: str) -> None:
        self._move("pass_on", lease.id, holder)

    def decline(self, lease: Lease) -> None:
        self.finish(lease)

    def sent(self, permit: Permit) -> None:
        if permit.gate.spaces_overlaps:
            self._move("sent", permit.token)

    def settle(
        self,
        domain: str,
        permit: Permit | None,
        change: GateChange | None = None,
        notes: Notes | None = None,
    ) -> None:
        self._moves.append((_Settle(domain, permit.token if permit else None, change, notes), None))
        self.on_move()

    async def census(self) -> dict[str, Census]:
        return await self._ask("census") or {}

    def check(self) -> None:
        """Failures are raised by the call that meets them."""

    async def close(self) -> None:
        """The line stays open for a last `report`."""
        self.was_last = bool(await self._ask("leave"))

    def abandon(self) -> None:
        """The host sees this process end."""

    async def report(self, report: object) -> None:
        """Gives the host this worker's part of the summary, in place of any earlier one."""
        await self._ask("report", report)

    def _move(self, *move: object) -> None:
        self._moves.append((move, None))
        self.on_move()

    def _move_once(self, *move: object) -> None:
        if move not in self._told:
            self._told.add(move)
            self._move(*move)

    async def _ask(self, *question: object) -> Any:
        """After every move so far has taken effect."""
        # Shielded: a call that was sent has to be accounted for, even if its caller is gone.
        asking = asyncio.ensure_future(self._ask_in_turn(question))
        asking.add_done_callback(lambda done: done.cancelled() or done.exception())
        return await asyncio.shield(asking)

    async def _ask_in_turn(self, question: Move) -> Any:
        async with self._one_at_a_time:
            earlier = len(self._moves)
            while not self._is_cut_off:
                moves = self._worked_out(min(earlier, _MOVES_PER_CALL))
                reply = await self._call(Call(moves, question if len(moves) == earlier else None))
                if reply is None:
                    break
                self._confirm(moves[: reply.made], reply)
                if reply.is_answered:
                    return reply.answer
                earlier -= reply.made
                if not (reply.made or reply.gates):  # Another run has the board.
                    await asyncio.sleep(POLL)
            self._moves.clear()
            self._unjournalled = 0
            return None

    async def _call(self, call: Call) -> Reply | None:
        """None if the host has gone."""
        if self._writer is None:
            reader, self._writer = await asyncio.open_connection(sock=self._line)
            self._listening = asyncio.ensure_future(self._listen(reader))
        self._writer.write(framed(call))
        return await self._replies.get()

    async def _listen(self, reader: asyncio.StreamReader) -> None:
        try:
            with suppress(EOFError, OSError):
                while True:
                    if isinstance(message := await receive(reader), Nudge):
                        self.on_move()
                    else:
                        self._replies.put_nowait(message)
        finally:
            self._is_cut_off = True
            self._replies.put_nowait(None)

    def _worked_out(self, how_many: int) -> list[Move | Settlement]:
        moves: list[Move | Settlement] = []
        changed: dict[str, Gate] = {}
        for move, _ in self._moves[:how_many]:
            if isinstance(move, _Settle):
                domain, change = move.domain, None
                if move.change:
                    before = changed.get(domain) or self._gates.get(domain) or Gate()
                    changed[domain] = move.change(before)
                    change = before, changed[domain]
                moves.append(Settlement(domain, move.token, change, move.notes))
            else:
                moves.append(move)
        return moves

    def _confirm(self, made: list[Move | Settlement], reply: Reply) -> None:
        for move in made:
            if isinstance(move, Settlement) and move.change:
                self._gates[move.domain] = move.change[1]
        self._gates |= reply.gates
        if isinstance(reply.answer, TakeResult):
            self._gates |= {permit.domain: permit.gate for permit, _ in reply.answer.grants}
        dropped = [self._moves[position][1] for position in reply.duplicates]
        del self._moves[: reply.made]
        self._unjournalled = reply.backlog
        for if_duplicate in filter(None, dropped):
            if_duplicate()
        if reply.error:
            raise reply.error
