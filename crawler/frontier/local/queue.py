import math
from collections.abc import Callable, Set
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import chain, count

from crawler.frontier.formats import pack, unpack
from crawler.frontier.interface import AFTER_SEEDS, FIRST, LAST, PASS_ONLY, QueueEntry
from crawler.frontier.local.shared_gate import SharedGate
from crawler.key_set import KeySet

_HEADS_AT_MOST = 4
_Request = tuple[int, int, int, bytes]
"""Its id, key, priority and payload."""
MOST_TAILS = 32
"""Of one domain. A spider that gives each request its own priority would gain nothing."""
LONGEST_HEAD = 256
_SHORTEST_HEAD = 8
_IN_ALL_HEADS = 32_768


def head_size(domains: int) -> int:
    """How many requests a domain keeps in memory."""
    return max(_SHORTEST_HEAD, min(_IN_ALL_HEADS // domains, LONGEST_HEAD))


@dataclass(slots=True)
class Tail:
    """A domain's requests of one priority that are only on disk, until their turn comes near.

    They go in the order of their ids. Those that wait for a time or on a shelf are never in one.
    """

    priority: int
    after_id: int
    length: int = 0

    def precedes(self, packed: bytes) -> bool:
        return pack(self.after_id + 1, 0, self.priority, b"") < packed


@dataclass(frozen=True, slots=True)
class TailRead:
    """The first requests of a tail, to be read from the journal."""

    queue_id: int
    priority: int
    after_id: int
    length: int


@dataclass(slots=True, eq=False)
class DomainQueue:
    """One domain's queue and gate, in the local frontier's memory."""

    id: int
    domain: str
    shared: SharedGate
    pass_number: int = 1
    seeded: bool = False
    visited: int = 0
    has_session: bool = False
    has_seeds: bool = False
    seeded_at: float = 0
    failed_before: Set[int] = frozenset()
    seen: KeySet = field(default_factory=KeySet)
    ready: list[bytes] = field(default_factory=list)
    tails: dict[int, Tail] = field(default_factory=dict)
    """By priority."""
    refilling: TailRead | None = None
    last_refill: int = 0
    delayed: list[tuple[float, bytes]] = field(default_factory=list)
    parked: dict[str, list[bytes]] = field(default_factory=dict)
    given_up: dict[int, bytes] = field(default_factory=dict)
    leases: int = 0
    taker: "Taker | None" = None
    """None until it has had a request to send."""
    turn_at: float = math.inf
    urgent_for: int = 0
    """Takers that want a permit without a request."""

    @property
    def queued(self) -> int:
        on_disk = sum(tail.length for tail in self.tails.values())
        return len(self.ready) + len(self.delayed) + sum(map(len, self.parked.values())) + on_disk

    @property
    def has_only_retries(self) -> bool:
        waiting = (*self.ready, *(packed for _, packed in self.delayed))
        shelved = any(each for name, each in self.parked.items() if name != AFTER_SEEDS)
        priorities = {unpack("", packed)[1].priority for packed in waiting} | self.tails.keys()
        return not shelved and priorities <= {FIRST, LAST}

    def take_all(self, read: Callable[[TailRead], list[bytes]]) -> list[bytes]:
        while self.tails:
            self.refilling = self._next_read(LONGEST_HEAD)
            self.end_refill(read(self.refilling))
        delayed = (packed for _, packed in self.delayed)
        taken = [*self.ready, *delayed, *chain(*self.parked.values())]
        self.ready, self.delayed, self.parked = [], [], {}
        return taken

    def take_given_up(self) -> list[QueueEntry]:
        taken, self.given_up = self.given_up, {}
        return [QueueEntry(self.domain, key, payload, LAST) for key, payload in taken.items()]

    def for_next_pass(self, failures: list[QueueEntry]) -> list[QueueEntry]:
        """Those that can be carried over. Of the others, only the keys are kept."""
        self.failed_before = {each.key for each in failures if each.payload.startswith(PASS_ONLY)}
        return [each for each in failures if each.key not in self.failed_before]

    def clear(self) -> None:
        self.ready, self.delayed, self.parked, self.given_up = [], [], {}, {}
        self.tails, self.refilling = {}, None

    @property
    def due_at(self) -> float:
        """From when it has a request to send."""
        if (self.taker and self in self.taker.busy) or (self.refilling and self.is_starved):
            return math.inf
        if self.ready or self.tails:
            return 0
        return self.delayed[0][0] if self.delayed else math.inf

    def request_at(self, now: float) -> float:
        return max(self.shared.permit_at(now), self.due_at)

    @property
    def is_starved(self) -> bool:
        """The request whose turn it is has yet to be read from disk."""
        if not self.tails:
            return False
        return not self.ready or self.tails[max(self.tails)].precedes(self.ready[0])

    def place(self, request: _Request, not_before: float, shelf: str | None, head: int) -> None:
        """For a request that is newer than all the others. Its shelf may have been cleared."""
        if shelf in self.parked:
            self.parked[shelf].append(pack(*request))
        elif shelf is not None or not_before:  # The journal reads no such request into a tail.
            self.push(pack(*request), not_before)
        else:
            self._join(*request, head)

    def start_refill(self, head: int) -> TailRead | None:
        """What to read now, if anything. A domain that ran dry gets twice as much as last time."""
        if self.refilling or not self.tails:
            return None
        wanted = max(head, min(self.last_refill * (1 + self.is_starved), LONGEST_HEAD))
        if self.is_starved or len(self.ready) <= wanted // 2:
            self.last_refill = wanted
            self.refilling = self._next_read(wanted)
        return self.refilling

    def end_refill(self, read: list[bytes]) -> None:
        assert self.refilling
        tail = self.tails[self.refilling.priority]
        tail.length -= self.refilling.length
        for packed in read:
            tail.after_id = max(tail.after_id, unpack("", packed)[0])
            self.push(packed)
        if not tail.length:
            del self.tails[tail.priority]
        self.refilling = None

    def push(self, packed: bytes, not_before: float = 0) -> None:
        if not_before:
            heappush(self.delayed, (not_before, packed))
        else:
            heappush(self.ready, packed)

    def pop(self, now: float) -> bytes:
        while self.delayed and self.delayed[0][0] <= now:
            heappush(self.ready, heappop(self.delayed)[1])
        return heappop(self.ready)

    def _join(self, entry_id: int, key: int, priority: int, payload: bytes, head: int) -> None:
        may_open_tail = priority not in self.tails and len(self.tails) < MOST_TAILS
        if may_open_tail and self._is_far_back(priority, head):
            self.tails[priority] = Tail(priority, entry_id - 1)
        if tail := self.tails.get(priority):
            tail.length += 1
        else:
            self.push(pack(entry_id, key, priority, payload))

    def _is_far_back(self, priority: int, head: int) -> bool:
        """A request that jumps the queue, as a redirect may, must not wait for the disk."""
        if len(self.ready) < head or len(self.ready) >= _HEADS_AT_MOST * head:
            return len(self.ready) >= head
        first_behind = pack(0, 0, priority - 1, b"")
        return sum(packed < first_behind for packed in self.ready) >= head

    def _next_read(self, most: int) -> TailRead:
        tail = self.tails[max(self.tails)]
        return TailRead(self.id, tail.priority, tail.after_id, min(most, tail.length))


class Taker:
    """A worker, as the local frontier sees it. Each queue's requests go to one of them.

    It finds its domain that goes next without a scan. They go in the order they became ready.
    """

    def __init__(self) -> None:
        self.urgent: set[DomainQueue] = set()
        self.busy: set[DomainQueue] = set()
        """It has no use for more of their requests just now."""
        self.refills = 0
        """Reads from the journal that are under way for it."""
        # An outdated entry stays until it comes to the top.
        self._heap: list[tuple[float, int, DomainQueue]] = []
        self._arrivals = count()

    def update(self, queue: DomainQueue, now: float) -> None:
        at = queue.request_at(now)
        if at != queue.turn_at and max(at, queue.turn_at) > now:
            queue.turn_at = max(at, now)
            if at < math.inf:
                heappush(self._heap, (queue.turn_at, next(self._arrivals), queue))

    def send_back(self, queue: DomainQueue, now: float) -> None:
        """It has had its turn."""
        queue.turn_at = math.inf
        self.update(queue, now)

    def first(self, now: float) -> DomainQueue | None:
        while self._heap:
            at, _, queue = self._heap[0]
            if at != queue.turn_at or queue.taker is not self:
                heappop(self._heap)
            elif at <= now and queue.shared.others and queue.request_at(now) > now:
                self.send_back(queue, now)  # That was only a time to look again.
            else:
                return queue
        return None
