import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any

from crawler.errors import ServiceUnavailable
from crawler.frontier.formats import key_and_payload, unpack
from crawler.frontier.interface import (
    FEED,
    SEND_WITHIN,
    Census,
    GateChange,
    Keeper,
    Knowledge,
    Lease,
    Membership,
    Notes,
    OnDuplicate,
    Permit,
    QueueEntry,
    Reopen,
    TakeResult,
)
from crawler.frontier.redis.link import Link
from crawler.frontier.redis.moves import Add, Move, PendingMoves, Settle
from crawler.frontier.redis.server import ScriptResult, Server

logger = logging.getLogger(__name__)
_RETRY_EVERY = 0.25
_POLL_WHILE_OTHERS_WORK = 0.05
_PATIENCE_WHEN_CLOSING = 3.0


class RedisFrontier:
    """A shared frontier: it gathers a worker's moves, and trades them for permits in one call."""

    is_shared = True
    has_company = True

    def __init__(self, server: Server, member: Membership) -> None:
        self.on_move: Callable[[], None] = lambda: None
        self.on_loss: Callable[[], None] = lambda: None
        self.on_company: Callable[[], None] = lambda: None
        self._server = server
        self._member = member
        self._link = Link(server, member)
        self.worker_id = self._link.worker_id
        self._pending = PendingMoves()
        self._exchange_lock = asyncio.Lock()
        self._reopen: Reopen = lambda domain, gate, crashed_at: gate
        self._next_token = 1
        self._permits: dict[str, str] = {}
        self._pinned: set[tuple[str, bool]] = set()
        self._seeded: set[str] = set()
        self._may_claim_again = False
        self._is_out_of_step = False
        self._has_begun = False
        self._relies_on_memory = self._has_tied = False
        self._round_at: float = 0
        self._with_seeds: set[str] = set()
        self._knowledge: Knowledge | None = None
        self._link.join()

    def now(self) -> float:
        return self._server.now()

    def skew(self) -> float:
        return self._server.skew

    def wall(self) -> float:
        return self.now() - self.skew()

    @property
    def backlog(self) -> int:
        return len(self._pending.moves)

    async def open(self, reopen: Reopen, *, fresh: bool = False) -> None:
        self._reopen = reopen
        while not await self._open_passes(fresh=fresh):
            await asyncio.sleep(_POLL_WHILE_OTHERS_WORK)
        self._has_begun = True

    def declare(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._move(_declaring(knowledge, is_repeat=False))

    def tie_passes(self) -> None:
        if not self._has_tied:
            self._has_tied = True
            self._move(("tie_passes", ""))

    def drop_passes(self) -> None:
        self._move(("drop_passes", "", False))

    def begin_round(self, due: Sequence[str], as_of: float) -> None:
        self._move(("begin_round", "", dict.fromkeys(due, True), as_of))

    async def claim_seeding(self) -> bool:
        seeded = (await self._ask(("claim_seeding",))).get(b"seeded_domains")
        self._may_claim_again = seeded is None
        self._seeded = {domain.decode() for domain in seeded or ()}
        return seeded is not None

    def wants_seeds(self, domain: str) -> bool:
        return domain not in self._seeded

    def note_seed(self, domain: str) -> None:
        if domain not in self._with_seeds:
            self._with_seeds.add(domain)
            self._move(("note_seed", domain))

    def mark_seeded(self) -> None:
        self._with_seeds.clear()
        self._may_claim_again = True
        self._move(("mark_seeded", ""))

    async def take(
        self, limit: int, urgent: Sequence[str] = (), max_leases: int = -1, busy: Sequence[str] = ()
    ) -> TakeResult:
        first_token, asked_at = self._next_token, self.now()
        self._next_token += limit
        wanted = {"take": (limit, urgent, max_leases, busy), "first_token": first_token}
        reply = await self._exchange(wanted | {"feed": self._member.feed or False})
        if reply is not None and not reply[b"is_open"]:
            await self._open_passes()
        if reply is None or not reply[b"is_open"]:
            return TakeResult(is_unsettled=True, look_again_in=_RETRY_EVERY)
        send_by = asked_at + min(SEND_WITHIN, self._member.lease_timeout / 2)
        return self._take_result(reply, send_by)

    def add(
        self, entry: QueueEntry, *, again: bool = False, if_duplicate: OnDuplicate | None = None
    ) -> None:
        move = ("add", *_fields(entry), again)
        self._move(Add((*move, self._round_at), if_duplicate) if if_duplicate else move)

    def know(self, domain: str, keys: Sequence[int], *, visited: bool) -> None:
        self._move(("know", domain, [key.to_bytes(8, signed=True) for key in keys], visited))

    def revive(self, domain: str) -> None:
        self._move(("revive", domain))

    def finish(self, lease: Lease, *, visited: bool = False) -> None:
        self._move(("finish", lease.entry.domain, str(lease.id), visited))

    def acquit(self, lease: Lease) -> None:
        self._move(("acquit", lease.entry.domain, str(lease.id)))

    def release(self, lease: Lease) -> None:
        self._move(("release", lease.entry.domain, str(lease.id)))

    def requeue(self, lease: Lease, entry: QueueEntry) -> None:
        self._move(("requeue", lease.entry.domain, str(lease.id), _fields(entry)))

    def give_up(self, lease: Lease, payload: bytes) -> None:
        self._move(("give_up", lease.entry.domain, str(lease.id), payload))

    def park(self, lease: Lease | None, name: str, prerequisite: QueueEntry) -> None:
        lease_id = str(lease.id) if lease else False
        self._move(("park", prerequisite.domain, lease_id, name, _fields(prerequisite)))

    def unpark(self, domain: str, name: str) -> None:
        self._move(("unpark", domain, name))

    def pin(self, domain: str, *, restart: bool) -> None:
        if (domain, restart) not in self._pinned:
            self._pinned.add((domain, restart))
            self._move(("pin", domain, restart))

    def rely_on_memory(self, *, relies: bool) -> None:
        self._relies_on_memory = relies
        self._move(("rely_on_memory", "", relies))

    def pass_on(self, lease: Lease, holder: str) -> None:
        self._move(("pass_on", lease.entry.domain, str(lease.id), holder))

    def decline(self, lease: Lease) -> None:
        self._move(("decline", lease.entry.domain, str(lease.id), lease.next_taker))

    def sent(self, permit: Permit) -> None:
        if permit.gate.spaces_overlaps:
            self._move(("sent", permit.domain, str(permit.token)))

    def settle(
        self,
        domain: str,
        permit: Permit | None,
        change: GateChange | None = None,
        notes: Notes | None = None,
    ) -> None:
        token = str(permit.token) if permit else None
        self._permits.pop(token or "", None)
        self._move(Settle(domain, token, change, notes))

    async def census(self) -> dict[str, Census]:
        rows = self._survey(_PATIENCE_WHEN_CLOSING)
        return {domain: census async for domain, census, _ in rows if domain != FEED}

    def check(self) -> None:
        """Failures are raised by the call that meets them."""

    async def close(self) -> None:
        try:
            await self._ask(("leave",), _PATIENCE_WHEN_CLOSING)
        finally:
            self._link.close()

    def abandon(self) -> None:
        self._link.leave()

    def _move(self, move: Move) -> None:
        self._pending.moves.append(move)
        self.on_move()

    def _take_result(self, reply: ScriptResult, send_by: float) -> TakeResult:
        now, is_seeded = reply[b"now"], bool(reply[b"is_seeded"])
        result = TakeResult(
            leased=reply[b"leased"],
            is_unsettled=reply[b"is_blocked"] or not is_seeded,
            round_at=reply[b"round_at"],
        )
        if result.round_at != self._round_at:
            self._round_at, self._has_tied = result.round_at, False
        result.needs_seeder = self._may_claim_again and not is_seeded and not reply[b"has_seeder"]
        for (name, token, *stored, notes), leased in reply.get(b"grants", ()):
            domain, gate = self._pending.learn(name, *stored)
            self._permits[token.decode()] = domain
            unread = {name.decode(): value for name, value in notes}
            permit = Permit(domain, int(token), now, send_by, gate, unread)
            lease = Lease(int(token), unpack(domain, leased[0])[1], *leased[1:]) if leased else None
            result.grants.append((permit, lease))
        result.closed = dict(self._pending.learn(*closed) for closed in reply.get(b"closed", ()))
        if b"ready_at" in reply:
            result.wait = max(0, reply[b"ready_at"] - now)
        if reply.get(b"others_ready_at", float("inf")) - now <= self._member.max_wait:
            result.is_unsettled = True
        if reply[b"workers"] > 1 and (result.leased or result.is_unsettled or result.closed):
            result.look_again_in = _POLL_WHILE_OTHERS_WORK
        return result

    async def _open_passes(self, *, fresh: bool = False) -> bool:
        """The first worker of a run does it, and so does the first to find Redis empty."""
        reply = await self._ask(None, may_open=True)
        if reply[b"is_opener"]:
            if fresh:
                self._move(("drop_passes", "", True))
            rows, now = [row async for row in self._survey()], self.now()
            any_resumes = any(c.unfinished and not c.gate.is_shut(now) for _, c, _ in rows)
            for domain, census, is_in_use in rows:
                if not is_in_use:
                    self._reopen_gate(domain)
                self._move(("open_pass", domain, census.gate.halted_until > now, any_resumes))
            reply = await self._ask(("opened", any_resumes))
        return bool(reply[b"is_open"])

    def _reopen_gate(self, domain: str) -> None:
        if domain != FEED:
            # What a crash leaves in flight is paid for when it is reaped.
            self.settle(domain, None, lambda gate: self._reopen(domain, gate, None))

    async def _survey(
        self, patience: float | None = None
    ) -> AsyncIterator[tuple[str, Census, bool]]:
        cursor, surveyed = b"0", set()
        while True:
            reply = await self._ask(("survey", cursor), patience)
            for name, stored, version, *counts, keeper, is_in_use in reply.get(b"survey", ()):
                if name not in surveyed:  # A scan may repeat itself.
                    surveyed.add(name)
                    domain, gate = self._pending.learn(name, stored, version)
                    queued, leased, given_up, seeded_at = counts
                    census = Census(gate, queued, leased, given_up, seeded_at, reply[b"is_tied"])
                    census.keeper = Keeper(keeper.decode())
                    yield domain, census, bool(is_in_use)
            if (cursor := reply[b"cursor"]) == b"0":
                return

    async def _ask(
        self, question: tuple[Any, ...] | None, patience: float | None = None, **asked: Any
    ) -> ScriptResult:
        """After every move so far has taken effect."""
        started = time.monotonic()
        has_flushed = False
        while True:
            is_last = not self._pending.moves or (has_flushed and not self._pending.is_behind)
            last = [(question[0], "", *question[1:])] if question and is_last else []
            reply = await self._exchange(asked if is_last else {}, last)
            if reply is not None and is_last:
                return reply
            has_flushed = reply is not None
            if reply is None:
                if patience is not None and time.monotonic() - started > patience:
                    raise ServiceUnavailable("Redis is away; what was in flight will be redone")
                await asyncio.sleep(_RETRY_EVERY)

    async def _exchange(
        self, asked: dict[str, Any], last: Sequence[Any] = ()
    ) -> ScriptResult | None:
        # Shielded: a call that was sent has to be accounted for, even if its caller is gone.
        exchange = asyncio.ensure_future(self._exchange_locked(asked, last))
        # If it then fails, the next caller meets the same outage, and asyncio need not report it.
        exchange.add_done_callback(lambda done: done.cancelled() or done.exception())
        return await asyncio.shield(exchange)

    async def _exchange_locked(
        self, asked: dict[str, Any], last: Sequence[Any]
    ) -> ScriptResult | None:
        async with self._exchange_lock:
            if self._is_out_of_step and not await self._rejoin():
                return None
            batch = self._pending.next_batch()
            reply = await self._link.call(asked | {"moves": [*batch, *last]})
            if reply is None or b"out_of_step" in reply:
                self._is_out_of_step = reply is not None
                return None
            self._pending.confirm(len(batch), reply)
            for inherited in reply.get(b"inherited", ()):
                self._reopen_gate(self._pending.learn(*inherited)[0])
            if self._pending.moves:
                self.on_move()
            return reply

    async def _rejoin(self) -> bool:
        reply = await self._link.rejoin(dict(self._permits), has_begun=self._has_begun)
        if reply is None:
            return False
        if reply.get(b"was_emptied"):
            logger.warning("Redis came back empty; starting the passes again")
        else:
            logger.warning("Redis lost track of this worker; what it had in flight is done again")
        self._is_out_of_step = False
        self._pinned.clear()
        self._has_tied = False
        self.rely_on_memory(relies=self._relies_on_memory)
        self._pending.restore_gates(self.now())
        if self._knowledge:
            self._pending.moves.insert(0, _declaring(self._knowledge, is_repeat=True))
        self.on_loss()
        return True


def _declaring(known: Knowledge, *, is_repeat: bool) -> tuple[Any, ...]:
    domains = (known.domains, known.listed_domains)
    return "declare", "", known.digest, *domains, known.seeds_from_config, is_repeat


def _fields(entry: QueueEntry) -> tuple[str, int, bytes, float]:
    return entry.domain, entry.priority, key_and_payload(entry), entry.wait
