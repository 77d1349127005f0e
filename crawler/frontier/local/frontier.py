import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import count
from pathlib import Path
from uuid import uuid4

from crawler.frontier.formats import pack, unpack
from crawler.frontier.interface import (
    AFTER_SEEDS,
    FEED,
    LAST,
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
from crawler.frontier.local.board import SLOTS, Board, Joiner, lock_folder
from crawler.frontier.local.gates import LOOK_AROUND_EVERY, FolderGates
from crawler.frontier.local.journal import FILE_NAME, Journal
from crawler.frontier.local.passes import Opening, openings
from crawler.frontier.local.queue import DomainQueue, ReadyQueues, TailRead, head_size
from crawler.frontier.local.shared_gate import POLL
from crawler.frontier.local.steps import Step
from crawler.key_set import KeySet
from crawler.politeness.gate import FOR_THIS_RUN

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
        # No two runs have one slot, so none takes another's ids.
        first_id = (self._journal.last_id() // SLOTS + 1) * SLOTS + self._board.me.slot
        self._ids = count(first_id, SLOTS)
        self._tokens = count(1)
        self._queues: dict[str, DomainQueue] = {}
        self._urgent: set[DomainQueue] = set()
        self._busy: set[DomainQueue] = set()
        self._ready = ReadyQueues()
        self._leased = 0
        self._refills = 0
        self._round_at = self.now()
        self._skew = self._board.clock.skew()
        self._is_seeded = self._needs_seeder = False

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
        if not (whole := self._whole_crawl).visited:
            whole.visited = 1
            self._journal.write(self._saved(whole))

    def drop_passes(self) -> None:
        for queue in self._queues.values():
            self._journal.write(*self._emptied(queue))
            self._moved(queue)

    def begin_round(self, due: Sequence[str], as_of: float) -> None:
        if self._leased or not self._is_seeded or self._round_at > as_of:
            return
        self._round_at, wanted, is_tied = self.now(), set(due), self._is_tied
        self._is_seeded, self._needs_seeder = False, True
        for queue in self._queues.values():
            if is_tied or not queue.queued:
                self._begin_next_pass(queue, is_due=queue.domain in wanted)
        self.on_move()

    async def claim_seeding(self) -> bool:
        self._needs_seeder = False
        return True

    def wants_seeds(self, domain: str) -> bool:
        return not self._queue(domain).seeded

    def note_seed(self, domain: str) -> None:
        self._queue(domain).has_seeds = True

    def mark_seeded(self) -> None:
        self._is_seeded = True
        for queue in self._queues.values():
            queue.seeded = True
            if AFTER_SEEDS in queue.parked:
                self.unpark(queue.domain, AFTER_SEEDS)
        self._journal.write(*map(self._saved, self._queues.values()))

    async def take(
        self, limit: int, urgent: Sequence[str] = (), max_leases: int = -1, busy: Sequence[str] = ()
    ) -> TakeResult:
        result, before, self._urgent = TakeResult(), self._urgent, set(map(self._queue, urgent))
        was_busy, self._busy = self._busy, set(map(self._queue, busy))
        for queue in (before ^ self._urgent) | (was_busy ^ self._busy):
            queue.is_busy = queue in self._busy
            self._file(queue)
        has_room = limit > 0 and (max_leases != 0 or bool(urgent))
        with self._gates.exchange(has_room=has_room) as may_grant:
            if not may_grant:
                return TakeResult(is_unsettled=True, look_again_in=POLL)
            self._file_changed(result)
            self._grant_urgent(result, limit, urgent)
            self._grant_queued(result, limit, max_leases)
        result.leased, result.is_unsettled = self._leased, self._refills > 0 or self._needs_seeder
        result.needs_seeder, result.round_at = self._needs_seeder, self._round_at
        if self.has_company:
            now = self.now()
            waits = (self._queues[domain].shared.permit_at(now) - now for domain in result.closed)
            result.look_again_in = max(POLL, min((LOOK_AROUND_EVERY, *waits)))
        return result

    def add(
        self, entry: QueueEntry, *, again: bool = False, if_duplicate: OnDuplicate | None = None
    ) -> None:
        queue = self._queue(entry.domain)
        if again or entry.key not in queue.seen:
            self._journal.write(self._seen(queue, entry.key), self._pushed(entry))
        elif if_duplicate:
            if_duplicate()

    def know(self, domain: str, keys: Sequence[int], *, visited: bool) -> None:
        queue = self._queue(domain)
        unseen = {key for key in keys if key not in queue.seen}
        queue.visited += len(unseen) * visited
        self._journal.write(*(self._seen(queue, key) for key in unseen), self._saved(queue))

    def revive(self, domain: str) -> None:
        if (queue := self._queue(domain)).given_up:
            entries = queue.take_given_up()
            self._journal.write((sql.DROP_GIVEN_UP, (queue.id,)), *map(self._pushed, entries))

    def finish(self, lease: Lease, *, visited: bool = False) -> None:
        queue = self._end(lease)
        queue.visited += visited
        self._journal.write((sql.DROP_ENTRY, (lease.id,)), self._saved(queue))

    def acquit(self, lease: Lease) -> None:
        """No deaths are counted here."""

    def release(self, lease: Lease) -> None:
        queue = self._end(lease)
        queue.push(_packed(lease))
        self._moved(queue)

    def requeue(self, lease: Lease, entry: QueueEntry) -> None:
        self._end(lease)
        self._journal.write((sql.DROP_ENTRY, (lease.id,)), self._pushed(entry))

    def give_up(self, lease: Lease, payload: bytes) -> None:
        self._end(lease)
        kept = self._given_up(replace(lease.entry, payload=payload))
        self._journal.write((sql.DROP_ENTRY, (lease.id,)), kept)

    def park(self, lease: Lease | None, name: str, prerequisite: QueueEntry) -> None:
        queue = self._queue(prerequisite.domain)
        if name not in queue.parked:
            queue.parked[name] = []
            self._journal.write((sql.ADD_SHELF, (queue.id, name)), self._pushed(prerequisite))
        if lease:
            self._end(lease)
            queue.parked[name].append(_packed(lease))
            self._journal.write((sql.PARK, (lease.id, name)))

    def unpark(self, domain: str, name: str) -> None:
        queue = self._queue(domain)
        for packed in queue.parked.pop(name, ()):
            queue.push(packed)
        self._journal.write((sql.DROP_SHELF, (queue.id, name)))
        self._moved(queue)

    def pin(self, domain: str, *, restart: bool) -> None:
        queue = self._queue(domain)
        if restart and not queue.has_session:
            queue.has_session = True
            self._journal.write(self._saved(queue))

    def rely_on_memory(self, *, relies: bool) -> None:
        self._whole_crawl.has_session = relies
        self._journal.write(self._saved(self._whole_crawl))

    def pass_on(self, lease: Lease, holder: str) -> None:
        self.finish(lease)

    def sent(self, permit: Permit) -> None:
        shared = self._queues[permit.domain].shared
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
        self._gates.settle(self._queue(domain).shared, permit, change, notes or {})
        self.on_move()

    async def census(self) -> dict[str, Census]:
        await self._gates.keep_up(_PATIENCE)
        return {
            q.domain: Census(
                gate=q.shared.gate,
                queued=q.queued,
                leased=q.leases,
                given_up=len(q.given_up),
                seeded_at=q.seeded_at if q.has_seeds else 0,
                is_tied=self._is_tied,
            )
            for q in self._queues.values()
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
        queues = self._journal.queues(self.crawl, self._gates.of)
        self._queues = {queue.domain: queue for queue in queues}
        whole = self._queues.get(FEED)
        ways = openings(
            queues,
            self.now(),
            crashed=crashed,
            is_tied=self._is_tied,
            lost_memory=bool(whole and whole.has_session),
        )
        steps: list[Step] = []
        for queue, way in zip(queues, ways, strict=True):
            queue.seeded_at = self._round_at
            self._gates.use(queue.domain)
            steps += self._open_pass(queue, Opening.AFRESH if fresh else way)
            self._file(queue)
        return steps

    def _open_pass(self, queue: DomainQueue, way: Opening) -> Iterator[Step]:
        carried = self._journal.given_up(queue)
        if way is Opening.RESUME:
            queue.seen = self._journal.seen(queue)
            yield sql.DROP_GIVEN_UP, (queue.id,)
        else:
            for packed in queue.take_all(self._journal.read) if way is Opening.NEXT else ():
                entry_id, entry = unpack(queue.domain, packed)
                carried.append(replace(entry, priority=LAST))
                yield sql.DROP_ENTRY, (entry_id,)
            carried = queue.for_next_pass(carried) if way is Opening.NEXT else []
            queue.pass_number += way is not Opening.RESTART
            queue.seeded, queue.has_session = False, False
            yield from (*self._emptied(queue), *self._clear_pass(queue))
        yield from self._carry(carried)

    def _begin_next_pass(self, queue: DomainQueue, *, is_due: bool) -> None:
        if is_due:
            queue.seeded, queue.seeded_at = False, self._round_at
        queue.pass_number += 1
        failures = queue.for_next_pass(queue.take_given_up())
        steps = [*self._emptied(queue), *self._clear_pass(queue)]
        if queue.seeded and queue.has_seeds:  # They wait until their domain is due.
            steps += map(self._given_up, failures)
        else:
            steps += self._carry(failures)
        self._journal.write(*steps)
        self._file(queue)

    @property
    def _whole_crawl(self) -> DomainQueue:
        """No feed is read here, so its row holds what is true of all the crawl's passes.

        `has_session` says that they rely on memory, and `visited` that they are tied.
        """
        return self._queue(FEED)

    @property
    def _is_tied(self) -> bool:
        return FEED in self._queues and bool(self._whole_crawl.visited)

    def _emptied(self, queue: DomainQueue) -> list[Step]:
        drops = [sql.DROP_ENTRIES] * bool(queue.queued) + [sql.DROP_GIVEN_UP, sql.DROP_SHELVES]
        queue.clear()
        return [(drop, (queue.id,)) for drop in drops]

    def _given_up(self, entry: QueueEntry) -> Step:
        queue = self._queues[entry.domain]
        queue.given_up[entry.key] = entry.payload
        return sql.GIVE_UP, (queue.id, entry.key, entry.payload)

    def _clear_pass(self, queue: DomainQueue) -> list[Step]:
        queue.seen, queue.visited = KeySet(), 0
        return [(sql.FORGET_SEEN, (queue.id,)), self._saved(queue)]

    def _carry(self, failures: list[QueueEntry]) -> Iterator[Step]:
        for entry in failures:
            queue = self._queues[entry.domain]
            queue.parked.setdefault(AFTER_SEEDS, [])
            yield self._seen(queue, entry.key)
            yield sql.ADD_SHELF, (queue.id, AFTER_SEEDS)
            yield self._pushed(entry, AFTER_SEEDS)

    def _queue(self, domain: str) -> DomainQueue:
        if (queue := self._queues.get(domain)) is None:
            queue = DomainQueue(next(self._ids), domain, self._gates.use(domain), self.first_pass)
            queue.seeded, queue.seeded_at = self._is_seeded, self._round_at
            self._queues[domain] = queue
            self._journal.write(self._saved(queue))
        return queue

    def _saved(self, queue: DomainQueue) -> Step:
        pass_state = (queue.pass_number, queue.seeded, queue.visited, queue.has_session)
        return sql.SAVE_QUEUE, (queue.id, self.crawl, queue.domain, *pass_state)

    def _seen(self, queue: DomainQueue, key: int) -> Step:
        queue.seen.add(key)
        return sql.MARK_SEEN, (queue.id, key)

    def _pushed(self, entry: QueueEntry, shelf: str | None = None) -> Step:
        queue, entry_id = self._queue(entry.domain), next(self._ids)
        not_before = self.now() + entry.wait if entry.wait else 0
        request = (entry_id, entry.key, entry.priority, entry.payload)
        queue.place(request, not_before, shelf, head_size(len(self._queues)))
        if not shelf:
            self._moved(queue)
        row = (entry_id, queue.id, entry.key, entry.priority, not_before, entry.payload, shelf)
        return sql.ADD_ENTRY, row

    def _refill(self, queue: DomainQueue) -> None:
        if wanted := queue.start_refill(head_size(len(self._queues))):
            self._refills += 1
            in_the_loop = asyncio.get_running_loop().call_soon_threadsafe
            self._journal.read_later(
                wanted, lambda read: in_the_loop(self._refilled, queue, wanted, read)
            )

    def _refilled(self, queue: DomainQueue, wanted: TailRead, read: list[bytes]) -> None:
        self._refills -= 1
        if queue.refilling is wanted:  # Or its pass has been dropped meanwhile.
            queue.end_refill(read)
        self._moved(queue)

    def _file_changed(self, result: TakeResult) -> None:
        while self._gates.changed:
            shared = self._gates.changed.pop()
            if queue := self._queues.get(shared.domain):
                self._file(queue)
                if shared.gate.halted_until >= FOR_THIS_RUN:
                    result.halted.append(shared.domain)

    def _grant_urgent(self, result: TakeResult, limit: int, urgent: Sequence[str]) -> None:
        now = self.now()
        for domain in urgent:
            queue = self._queues[domain]
            if len(result.grants) < limit and queue.shared.permit_at(now) <= now:
                result.grants.append((self._permit(queue, now), None))
                self._file(queue)
            else:
                result.closed[domain] = queue.shared.gate

    def _grant_queued(self, result: TakeResult, limit: int, max_leases: int) -> None:
        now = self.now()
        # At the back of a long line, a domain would miss its next turn too.
        missed = (self._queues[shared.domain] for shared in self._gates.passed_over)
        overdue = [queue for queue in missed if queue.request_at(now) <= now]
        while first := overdue[-1] if overdue else self._ready.first(now):
            wait = 0 if overdue else max(0, first.turn_at - now)
            if wait or len(result.grants) >= limit or max_leases == 0:
                result.wait = wait
                break
            del overdue[-1:]
            if not first.is_starved:
                result.grants.append((self._permit(first, now), self._lease(first, now)))
                max_leases -= 1
            self._refill(first)
            self._ready.send_back(first, now)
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
        queue = self._queues[lease.entry.domain]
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

    def _file(self, queue: DomainQueue) -> None:
        self._ready.update(queue, self.now())
        self._tell_wish(queue)

    def _tell_wish(self, queue: DomainQueue) -> None:
        self._gates.want(queue.shared, 0 if queue in self._urgent else queue.due_at)


def _packed(lease: Lease) -> bytes:
    return pack(lease.id, lease.entry.key, lease.entry.priority, lease.entry.payload)
