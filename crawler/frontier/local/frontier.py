import asyncio
import os
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from uuid import uuid4

from filelock import BaseFileLock, FileLock, Timeout

from crawler.errors import BadInput
from crawler.frontier.formats import pack, unpack
from crawler.frontier.interface import (
    AFTER_SEEDS,
    FEED,
    LAST,
    PASS_ONLY,
    SEND_WITHIN,
    Census,
    GateChange,
    Lease,
    Notes,
    OnDuplicate,
    Permit,
    QueueEntry,
    Reopen,
    TakeResult,
)
from crawler.frontier.local import steps as sql
from crawler.frontier.local.journal import FILE_NAME, Journal
from crawler.frontier.local.queue import DomainQueue, ReadyQueues, head_size
from crawler.frontier.local.steps import Step
from crawler.key_set import KeySet
from crawler.politeness.gate import Gate


class LocalFrontier:
    """The frontier of one process: it decides in memory, and journals to the state folder."""

    is_shared = False

    def __init__(self, state_dir: Path, crawl: str) -> None:
        self.on_move: Callable[[], None] = lambda: None
        self.on_loss: Callable[[], None] = lambda: None
        self.first_pass = 1
        self.worker_id = uuid4().hex
        self._crawl = crawl
        self._lock = lock_frontier(state_dir, crawl)
        self._journal = Journal(state_dir / FILE_NAME)
        # Stored times need the wall clock, but gaps must not shrink when it is set forward.
        self._epoch = time.time() - time.monotonic()
        self._ids = count(self._journal.last_id() + 1)
        self._queues: dict[str, DomainQueue] = {}
        self._stored_gates: dict[str, Gate] = {}
        self._unread_notes: dict[str, dict[str, bytes]] = {}
        self._ready = ReadyQueues()
        self._leased = 0
        self._refills = 0
        self._round_at = self.now()
        self._is_seeded = self._needs_seeder = False

    def now(self) -> float:
        return self._epoch + time.monotonic()

    @property
    def backlog(self) -> int:
        return self._journal.backlog

    async def open(self, reopen: Reopen, *, fresh: bool = False) -> None:
        steps = await asyncio.to_thread(self._load, reopen, fresh=fresh)
        self._journal.write(*steps, (sql.SET_OPEN, (1,)))
        # New passes take several statements a domain, which a busy crawl would hold up.
        while self.backlog:
            self.check()
            await asyncio.sleep(0.005)

    def drop_passes(self) -> None:
        for queue in self._queues.values():
            queue.clear()
            drops = (sql.DROP_ENTRIES, sql.DROP_GIVEN_UP, sql.DROP_SHELVES)
            self._journal.write(*((drop, (queue.id,)) for drop in drops))
            self._moved(queue)

    def begin_round(self, due: Sequence[str], as_of: float) -> None:
        if self._leased or not self._is_seeded or self._round_at > as_of:
            return
        self._round_at, wanted = self.now(), set(due)
        self._is_seeded, self._needs_seeder = False, True
        for queue in self._queues.values():
            if not queue.queued:
                if queue.domain in wanted:
                    queue.seeded, queue.seeded_at = False, self._round_at
                queue.pass_number += 1
                steps = self._clear_pass(queue)
                if queue.given_up and not queue.seeded:
                    steps.append((sql.DROP_GIVEN_UP, (queue.id,)))
                    steps += self._carry(_for_next_pass(queue.take_given_up()))
                self._journal.write(*steps)
        self.on_move()

    async def claim_seeding(self) -> bool:
        self._needs_seeder = False
        return True

    def wants_seeds(self, domain: str) -> bool:
        return not self._queue(domain).seeded

    def mark_seeded(self) -> None:
        self._is_seeded = True
        for queue in self._queues.values():
            queue.seeded = True
            if AFTER_SEEDS in queue.parked:
                self.unpark(queue.domain, AFTER_SEEDS)
        self._journal.write(*map(self._saved, self._queues.values()))

    async def take(
        self, limit: int, urgent: Sequence[str] = (), max_leases: int = -1
    ) -> TakeResult:
        now, result = self.now(), TakeResult()
        for domain in urgent:
            queue = self._queue(domain)
            if len(result.grants) < limit and queue.permit_at <= now:
                result.grants.append((self._permit(queue, now), None))
                self._ready.update(queue, self.now())
            else:
                result.closed[domain] = queue.gate
        while first := self._ready.first():
            if first.turn_at > now or len(result.grants) >= limit or max_leases == 0:
                result.wait = max(0, first.turn_at - now)
                break
            if not first.is_starved:
                result.grants.append((self._permit(first, now), self._lease(first, now)))
                max_leases -= 1
            self._refill(first)
            self._ready.send_back(first, now)
        result.leased, result.is_unsettled = self._leased, self._refills > 0 or self._needs_seeder
        result.needs_seeder, result.round_at = self._needs_seeder, self._round_at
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
        queue = self._end(lease)
        queue.given_up[lease.entry.key] = payload
        kept = (queue.id, lease.entry.key, payload)
        self._journal.write((sql.DROP_ENTRY, (lease.id,)), (sql.GIVE_UP, kept))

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
        whole_crawl = self._queue(FEED)  # No feed is read here, so its row is free for this.
        whole_crawl.has_session = relies
        self._journal.write(self._saved(whole_crawl))

    def pass_on(self, lease: Lease, holder: str) -> None:
        self.finish(lease)

    def sent(self, permit: Permit) -> None:
        queue = self._queues[permit.domain]
        if queue.sender == permit.token:
            queue.sender = None
            queue.spaced_until = self.now() + queue.gate.spacing
            self._moved(queue)

    def settle(
        self,
        domain: str,
        permit: Permit | None,
        change: GateChange | None = None,
        notes: Notes | None = None,
    ) -> None:
        queue = self._queue(domain)
        if permit:
            queue.permits -= 1
            if queue.sender == permit.token:
                queue.sender = None
        if change:
            queue.gate = change(queue.gate)
            self._journal.write((sql.SAVE_GATE, (domain, queue.gate)))
        for name, value in (notes or {}).items():
            self._unread_notes.setdefault(domain, {})[name] = value
            self._journal.write((sql.SAVE_NOTE, (domain, name, value, self.now())))
        self._moved(queue)

    async def census(self) -> dict[str, Census]:
        return {
            q.domain: Census(q.gate, q.queued, q.leases, len(q.given_up), q.seeded_at)
            for q in self._queues.values()
            if q.domain != FEED
        }

    def check(self) -> None:
        self._journal.check()

    async def close(self) -> None:
        self._journal.write((sql.SET_OPEN, (0,)))
        try:
            await asyncio.to_thread(self._journal.close)
        finally:
            self._lock.release()

    def abandon(self) -> None:
        self._journal.close()
        self._lock.release()

    def _load(self, reopen: Reopen, *, fresh: bool) -> list[Step]:
        crashed_at = self.now() if self._journal.was_left_open() else None
        left = self._journal.gates()
        self._stored_gates = {name: reopen(name, gate, crashed_at) for name, gate in left.items()}
        self._unread_notes = self._journal.notes(self.now())
        steps: list[Step] = []
        queues = self._journal.queues(self._crawl)
        has_lost_requests = any(queue.domain == FEED and queue.has_session for queue in queues)
        for queue in queues:
            self._queues[queue.domain] = queue
            queue.has_session |= has_lost_requests or fresh
            queue.seeded_at = self._round_at
            if fresh:
                queue.clear()
                queue.seeded = True
                steps.append((sql.DROP_ENTRIES, (queue.id,)))
            stored = self._stored_gates.pop(queue.domain, None)
            queue.gate = stored or reopen(queue.domain, Gate(), crashed_at)
            was_halted = left.get(queue.domain, queue.gate).halted_until > self.now()
            steps += self._open_pass(queue, was_halted=was_halted, crashed=crashed_at is not None)
            self._ready.update(queue, self.now())
        return steps

    def _open_pass(self, queue: DomainQueue, *, was_halted: bool, crashed: bool) -> Iterator[Step]:
        carried = self._journal.given_up(queue)
        yield sql.DROP_GIVEN_UP, (queue.id,)
        is_unfinished = queue.queued or (crashed and not queue.seeded)
        if is_unfinished and not queue.has_session and not (was_halted and queue.has_only_retries):
            queue.seen = self._journal.seen(queue)
        else:
            left = queue.take_all(self._journal.read)
            for entry_id, entry in (unpack(queue.domain, packed) for packed in left):
                carried.append(replace(entry, priority=LAST))
                yield sql.DROP_ENTRY, (entry_id,)
            if queue.has_session:
                carried = []  # Without their login they would fetch the wrong pages.
            # A restart keeps its number, so that its items replace those of the first try.
            queue.pass_number += not (queue.has_session and is_unfinished)
            queue.seeded, queue.has_session = False, False
            yield from self._clear_pass(queue)
            carried = _for_next_pass(carried)
        yield from self._carry(carried)

    def _clear_pass(self, queue: DomainQueue) -> list[Step]:
        queue.seen, queue.parked, queue.visited = KeySet(), {}, 0
        return [(sql.FORGET_SEEN, (queue.id,)), (sql.DROP_SHELVES, (queue.id,)), self._saved(queue)]

    def _carry(self, failures: list[QueueEntry]) -> Iterator[Step]:
        for entry in failures:
            queue = self._queues[entry.domain]
            queue.parked.setdefault(AFTER_SEEDS, [])
            yield self._seen(queue, entry.key)
            yield sql.ADD_SHELF, (queue.id, AFTER_SEEDS)
            yield self._pushed(entry, AFTER_SEEDS)

    def _queue(self, domain: str) -> DomainQueue:
        if (queue := self._queues.get(domain)) is None:
            gate = self._stored_gates.pop(domain, None) or Gate()
            queue = DomainQueue(next(self._ids), domain, gate, self.first_pass)
            queue.seeded_at = self._round_at
            self._queues[domain] = queue
            self._journal.write(self._saved(queue))
        return queue

    def _saved(self, queue: DomainQueue) -> Step:
        pass_state = (queue.pass_number, queue.seeded, queue.visited, queue.has_session)
        return sql.SAVE_QUEUE, (queue.id, self._crawl, queue.domain, *pass_state)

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
            self._journal.read_later(wanted, lambda read: in_the_loop(self._refilled, queue, read))

    def _refilled(self, queue: DomainQueue, read: list[bytes]) -> None:
        self._refills -= 1
        if queue.refilling:  # Or its pass has been dropped meanwhile.
            queue.end_refill(read)
        self._moved(queue)

    def _permit(self, queue: DomainQueue, now: float) -> Permit:
        token = next(self._ids)
        queue.permits += 1
        if queue.gate.limit > 1 and queue.gate.spacing:
            queue.sender = token
        notes = self._unread_notes.pop(queue.domain, {})
        return Permit(queue.domain, token, now, now + SEND_WITHIN, queue.gate, notes)

    def _lease(self, queue: DomainQueue, now: float) -> Lease:
        entry_id, entry = unpack(queue.domain, queue.pop(now))
        lease = Lease(entry_id, entry, queue.pass_number, queue.visited, queue.leases)
        queue.leases += 1
        self._leased += 1
        return lease

    def _end(self, lease: Lease) -> DomainQueue:
        queue = self._queues[lease.entry.domain]
        queue.leases -= 1
        self._leased -= 1
        self.on_move()
        return queue

    def _moved(self, queue: DomainQueue) -> None:
        self._ready.update(queue, self.now())
        self.on_move()


def _for_next_pass(failures: list[QueueEntry]) -> list[QueueEntry]:
    return [entry for entry in failures if not entry.payload.startswith(PASS_ONLY)]


def _packed(lease: Lease) -> bytes:
    return pack(lease.id, lease.entry.key, lease.entry.priority, lease.entry.payload)


def lock_frontier(state_dir: Path, crawl: str) -> BaseFileLock:
    """Keeps a second run off a local frontier. The system frees the lock if its holder dies."""
    lock = FileLock(state_dir / "frontier.lock", mode=0o600, thread_local=False)
    holder = state_dir / "frontier.holder"
    try:
        lock.acquire(blocking=False)
    except Timeout:
        first = holder.read_text() if holder.exists() else "another run"
        raise BadInput(
            f"{state_dir} is already in use by {first}; wait for it, or set redis_url to run "
            "several workers"
        ) from None
    since = datetime.now(UTC).isoformat(timespec="seconds")
    holder.touch(0o600)
    holder.write_text(f"crawl {crawl} (pid {os.getpid()} on {socket.gethostname()}, since {since})")
    return lock
