import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing
from dataclasses import replace
from itertools import count
from math import inf
from pathlib import Path
from uuid import uuid4

from crawler.clocks import SteadyClock
from crawler.frontier.formats import pack, unpack
from crawler.frontier.interface import (
    AFTER_SEEDS,
    FEED,
    PREREQUISITE,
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
from crawler.frontier.local import steps as sql
from crawler.frontier.local.board import Board, Joiner, lock_folder
from crawler.frontier.local.crawl_queues import CrawlQueues
from crawler.frontier.local.gates import LOOK_AROUND_EVERY, FolderGates
from crawler.frontier.local.journal import FILE_NAME, Journal
from crawler.frontier.local.passes import Passes
from crawler.frontier.local.queue import DomainQueue, TailRead, Taker
from crawler.frontier.local.shared_gate import POLL
from crawler.frontier.local.steps import Step
from crawler.politeness.gate import FOR_THIS_RUN, Gate

_PATIENCE = 1.0
"""Seconds. A run that is suspended with the board locked must not keep this one from ending."""


class LocalFrontier:
    """One crawl's frontier in a state folder: it decides in memory, and journals its moves.

    Its queues are its own. It shares the gates and notes with the folder's other runs.
    """

    is_shared = False

    def __init__(self, state_dir: Path, crawl: str | Joiner) -> None:
        self.on_move: Callable[[], None] = lambda: None
        self.on_loss: Callable[[], None] = lambda: None
        self.on_company: Callable[[], None] = lambda: None
        self.first_pass = 1
        self.worker_id = uuid4().hex
        joiner = Joiner(crawl, identity=crawl) if isinstance(crawl, str) else crawl
        with lock_folder(state_dir), ExitStack() as on_failure:
            self._journal = Journal(state_dir / FILE_NAME)
            on_failure.callback(self._journal.close)
            self._board = Board(state_dir, joiner, self._journal.resume_clock)
            on_failure.pop_all()
        self.crawl = self._board.me.crawl
        """Not the name that was asked for, if another crawl that is running has that."""
        self._gates = FolderGates(self._board, self._journal, lambda: self.on_company())
        self._queues = CrawlQueues(self._board, self._journal, self._gates, self._moved)
        self._passes = Passes(self._queues, self._journal)
        self._tokens = count(1)
        self._sole_taker = Taker()
        self.choose_taker: Callable[[], Taker] = lambda: self._sole_taker
        """Asked when a domain first has a request to send."""
        self._leased = 0
        self._refills = 0
        self._skew = self._board.clock.skew()
        self._needs_seeder = False

    @property
    def clock(self) -> SteadyClock:
        return self._board.clock

    @property
    def is_seeded(self) -> bool:
        return self._queues.is_seeded

    def now(self) -> float:
        return self._board.now()

    def skew(self) -> float:
        if (skew := self._board.clock.skew()) != self._skew:
            self._skew = skew
            self._journal.save_clock(self.now(), skew)
        return skew

    def wall(self) -> float:
        return self.now() - self.skew()

    @property
    def has_company(self) -> bool:
        return self._gates.has_company

    @property
    def backlog(self) -> int:
        return self._journal.backlog

    async def open(self, reopen: Reopen, *, fresh: bool = False) -> None:
        self._gates.reopen = reopen
        self._journal.save_clock(self.now(), self.skew())
        await asyncio.to_thread(self._gates.load)
        await self._gates.keep_up()
        steps = await asyncio.to_thread(self._load, fresh=fresh)
        self._journal.write(*steps, (sql.MARK_OPEN, (self.crawl,)), (sql.CLEAR_OLD_MARK, ()))
        # New passes take several statements a domain, which a busy crawl would hold up.
        while self.backlog:
            self.check()
            await asyncio.sleep(0.005)

    def declare(self, knowledge: Knowledge) -> None:
        """No other worker takes from these queues."""

    def decline(self, lease: Lease) -> None:
        self.finish(lease)

    def tie_passes(self) -> None:
        self._passes.tie()

    def drop_passes(self) -> None:
        self._passes.drop()
        self._all_moved()

    def begin_round(self, due: Sequence[str], as_of: float) -> None:
        if not self._leased and self.is_seeded and self._queues.round_at <= as_of:
            self._needs_seeder = True
            self._passes.begin_round(set(due), self.now())
            self._all_moved()

    async def claim_seeding(self) -> bool:
        self._needs_seeder = False
        return True

    def wants_seeds(self, domain: str) -> bool:
        return not self._queues.of(domain).seeded

    def note_seed(self, domain: str) -> None:
        self._queues.of(domain).has_seeds = True

    def mark_seeded(self) -> None:
        self._queues.is_seeded = True
        for queue in self._queues:
            queue.seeded = True
            if AFTER_SEEDS in queue.parked:
                self.unpark(queue.domain, AFTER_SEEDS)
        self._journal.write(*map(self._queues.saved, self._queues))

    async def take(
        self, limit: int, urgent: Sequence[str] = (), max_leases: int = -1, busy: Sequence[str] = ()
    ) -> TakeResult:
        return self.take_for(self._sole_taker, limit, urgent, max_leases, busy)

    def take_for(
        self, taker: Taker, limit: int, urgent: Sequence[str], max_leases: int, busy: Sequence[str]
    ) -> TakeResult:
        """As `take`, with requests only of the taker's own domains."""
        result = TakeResult()
        self._note_needs(taker, urgent, busy)
        has_room = limit > 0 and (max_leases != 0 or bool(urgent))
        with self._gates.exchange(has_room=has_room) as may_grant:
            if not may_grant:
                return TakeResult(is_unsettled=True, look_again_in=POLL)
            self._file_changed(result)
            self._grant_urgent(result, limit, urgent)
            self._grant_queued(taker, result, limit, max_leases)
        result.leased, result.is_unsettled = self._leased, self._refills > 0 or self._needs_seeder
        result.needs_seeder, result.round_at = self._needs_seeder, self._queues.round_at
        if self.has_company:
            now = self.now()
            waits = (
                self._queues.by_domain[domain].shared.permit_at(now) - now
                for domain in result.closed
            )
            result.look_again_in = max(POLL, min((LOOK_AROUND_EVERY, *waits)))
        return result

    def add(
        self, entry: QueueEntry, *, again: bool = False, if_duplicate: OnDuplicate | None = None
    ) -> None:
        queue = self._queues.of(entry.domain)
        if again or entry.key not in queue.seen:
            self._journal.write(self._queues.seen(queue, entry.key), self._queues.pushed(entry))
        elif if_duplicate:
            if_duplicate()

    def know(self, domain: str, keys: Sequence[int], *, visited: bool) -> None:
        queue = self._queues.of(domain)
        unseen = {key for key in keys if key not in queue.seen}
        queue.visited += len(unseen) * visited
        self._journal.write(
            *(self._queues.seen(queue, key) for key in unseen), self._queues.saved(queue)
        )

    def revive(self, domain: str) -> None:
        if (queue := self._queues.of(domain)).given_up:
            entries = queue.take_given_up()
            self._journal.write(
                (sql.DROP_GIVEN_UP, (queue.id,)), *map(self._queues.pushed, entries)
            )

    def finish(self, lease: Lease, *, visited: bool = False) -> None:
        queue = self._end(lease)
        queue.visited += visited
        self._journal.write((sql.DROP_ENTRY, (lease.id,)), self._queues.saved(queue))

    def acquit(self, lease: Lease) -> None:
        """No deaths are counted here."""

    def release(self, lease: Lease) -> None:
        queue = self._end(lease)
        queue.push(_packed(lease))
        self._moved(queue)

    def requeue(self, lease: Lease, entry: QueueEntry) -> None:
        self._end(lease)
        self._journal.write((sql.DROP_ENTRY, (lease.id,)), self._queues.pushed(entry))

    def give_up(self, lease: Lease, payload: bytes) -> None:
        self._end(lease)
        kept = self._queues.given_up(replace(lease.entry, payload=payload))
        self._journal.write((sql.DROP_ENTRY, (lease.id,)), kept)

    def park(self, lease: Lease | None, name: str, prerequisite: QueueEntry) -> None:
        queue = self._queues.of(prerequisite.domain)
        if name not in queue.parked:
            queue.parked[name] = []
            self._journal.write(
                (sql.ADD_SHELF, (queue.id, name)), self._queues.pushed(prerequisite)
            )
        if lease:
            self._end(lease)
            queue.parked[name].append(_packed(lease))
            self._journal.write((sql.PARK, (lease.id, name)))

    def unpark(self, domain: str, name: str) -> None:
        queue = self._queues.of(domain)
        for packed in queue.parked.pop(name, ()):
            queue.push(packed)
        self._journal.write((sql.DROP_SHELF, (queue.id, name)))
        self._moved(queue)

    def pin(self, domain: str, *, restart: bool) -> None:
        if restart:
            self._passes.rely_on_session(domain)

    def rely_on_memory(self, *, relies: bool) -> None:
        self._passes.rely_on_memory(relies=relies)

    def pass_on(self, lease: Lease, holder: str) -> None:
        self.finish(lease)

    def sent(self, permit: Permit) -> None:
        shared = self._queues.by_domain[permit.domain].shared
        if shared.sender == permit.token:
            self._gates.sent(shared, permit)
            self.on_move()

    def settle(
        self,
        domain: str,
        permit: Permit | None,
        change: GateChange | None = None,
        notes: Notes | None = None,
    ) -> None:
        self._gates.settle(self._queues.of(domain).shared, permit, change, notes or {})
        self.on_move()

    def in_step(self) -> AbstractContextManager[bool]:
        """If it gives True, no other run changes a gate until it ends, and `gate_of` is exact."""
        return self._gates.exchange()

    def gate_of(self, domain: str) -> Gate:
        return self._queues.of(domain).shared.gate

    def taker_of(self, domain: str) -> Taker | None:
        return self._queues.of(domain).taker

    def hand_over(self, domain: str, taker: Taker | None) -> None:
        """With None, the taker is chosen anew."""
        queue = self._queues.of(domain)
        queue.taker, queue.turn_at = taker, inf
        self._file(queue)

    def dismiss(self, taker: Taker) -> None:
        """Its domains go to others."""
        self._note_needs(taker, (), ())
        for queue in self._queues:
            if queue.taker is taker:
                self.hand_over(queue.domain, None)

    def seeded_domains(self) -> set[str]:
        return {queue.domain for queue in self._queues if queue.seeded}

    async def census(self) -> dict[str, Census]:
        await self._gates.keep_up(_PATIENCE)
        return {
            q.domain: Census(
                gate=q.shared.gate,
                queued=q.queued,
                leased=q.leases,
                given_up=len(q.given_up),
                seeded_at=q.seeded_at if q.has_seeds else 0,
                is_tied=self._passes.are_tied,
            )
            for q in self._queues
            if q.domain != FEED
        }

    def check(self) -> None:
        self._journal.check()

    async def close(self) -> None:
        try:
            await self._gates.keep_up(_PATIENCE, thorough=True)
        finally:
            await asyncio.to_thread(self._leave)

    def abandon(self) -> None:
        try:
            self._journal.close()
        finally:
            self._board.abandon()

    def _leave(self) -> None:
        with self._board.leaving(), closing(self._journal):
            self._gates.save()
            self._journal.save_clock(self.now(), self.skew())
            self._journal.write((sql.MARK_CLOSED, (self.crawl,)))

    def _load(self, *, fresh: bool) -> list[Step]:
        if has_old_mark := self._journal.has_old_mark():
            self._gates.crashed_at = self.now()
        crashed = has_old_mark or self._journal.was_left_open(self.crawl)
        self._queues.first_pass = self.first_pass
        self._queues.load()
        steps = self._passes.open(self.now(), crashed=crashed, fresh=fresh)
        for queue in self._queues:
            self._gates.use(queue.domain)
            self._file(queue)
        return steps

    def _note_needs(self, taker: Taker, urgent: Sequence[str], busy: Sequence[str]) -> None:
        was_urgent, taker.urgent = taker.urgent, set(map(self._queues.of, urgent))
        was_busy, taker.busy = taker.busy, set(map(self._queues.of, busy))
        for queue in (was_urgent ^ taker.urgent) | (was_busy ^ taker.busy):
            queue.urgent_for += (queue in taker.urgent) - (queue in was_urgent)
            self._file(queue)

    def _refill(self, taker: Taker, queue: DomainQueue) -> None:
        if wanted := queue.start_refill(self._queues.head_size):
            self._refills += 1
            taker.refills += 1
            in_the_loop = asyncio.get_running_loop().call_soon_threadsafe
            self._journal.read_later(
                wanted, lambda read: in_the_loop(self._refilled, taker, queue, wanted, read)
            )

    def _refilled(
        self, taker: Taker, queue: DomainQueue, wanted: TailRead, read: list[bytes]
    ) -> None:
        self._refills -= 1
        taker.refills -= 1
        if queue.refilling is wanted:  # Or its pass has been dropped meanwhile.
            queue.end_refill(read)
        self._moved(queue)

    def _file_changed(self, result: TakeResult) -> None:
        while self._gates.changed:
            shared = self._gates.changed.pop()
            if queue := self._queues.by_domain.get(shared.domain):
                self._file(queue)
                if shared.gate.halted_until >= FOR_THIS_RUN:
                    result.halted.append(shared.domain)

    def _grant_urgent(self, result: TakeResult, limit: int, urgent: Sequence[str]) -> None:
        now = self.now()
        for domain in urgent:
            queue = self._queues.by_domain[domain]
            if len(result.grants) < limit and queue.shared.permit_at(now) <= now:
                result.grants.append((self._permit(queue, now), None))
                self._file(queue)
            else:
                result.closed[domain] = queue.shared.gate

    def _grant_queued(self, taker: Taker, result: TakeResult, limit: int, max_leases: int) -> None:
        now = self.now()
        # At the back of a long line, a domain would miss its next turn too.
        missed = (self._queues.by_domain[shared.domain] for shared in self._gates.passed_over)
        overdue = [
            queue for queue in missed if queue.taker is taker and queue.request_at(now) <= now
        ]
        while first := overdue[-1] if overdue else taker.first(now):
            wait = 0 if overdue else max(0, first.turn_at - now)
            if wait or len(result.grants) >= limit or max_leases == 0:
                result.wait = wait
                break
            del overdue[-1:]
            if not first.is_starved:
                result.grants.append((self._permit(first, now), self._lease(first, now)))
                max_leases -= 1
            self._refill(taker, first)
            taker.send_back(first, now)
            self._tell_wish(first)

    def _permit(self, queue: DomainQueue, now: float) -> Permit:
        return self._gates.grant(queue.shared, next(self._tokens), now)

    def _lease(self, queue: DomainQueue, now: float) -> Lease:
        entry_id, entry = unpack(queue.domain, queue.pop(now))
        lease = Lease(entry_id, entry, queue.pass_number, queue.visited, queue.leases)
        lease.failed_before = entry.key in queue.failed_before
        queue.leases += 1
        queue.shared.prerequisites += entry.priority == PREREQUISITE
        self._leased += 1
        return lease

    def _end(self, lease: Lease) -> DomainQueue:
        queue = self._queues.by_domain[lease.entry.domain]
        queue.leases -= 1
        if lease.entry.priority == PREREQUISITE:
            queue.shared.prerequisites -= 1
            self._gates.touch(queue.shared)
        self._leased -= 1
        self.on_move()
        return queue

    def _moved(self, queue: DomainQueue) -> None:
        self._file(queue)
        self.on_move()

    def _all_moved(self) -> None:
        for queue in self._queues:
            self._file(queue)
        self.on_move()

    def _file(self, queue: DomainQueue) -> None:
        if queue.taker is None and queue.due_at < inf:
            queue.taker = self.choose_taker()
        if queue.taker:
            queue.taker.update(queue, self.now())
        self._tell_wish(queue)

    def _tell_wish(self, queue: DomainQueue) -> None:
        self._gates.want(queue.shared, 0 if queue.urgent_for else queue.due_at)


def _packed(lease: Lease) -> bytes:
    return pack(lease.id, lease.entry.key, lease.entry.priority, lease.entry.payload)
