"""What every frontier does. tests/frontier/test_contract.py holds each to it.

Moves return at once and take effect in the order given. A later move is never durable without
the earlier ones, so a request's new links are safe by the time its lease is finished.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Protocol

from crawler.politeness.gate import Gate

SEND_WITHIN = 2.0

HIGHEST_PRIORITY = 100_000
"""Spiders' priorities are clamped to plus or minus this, which leaves room for these three."""
LAST, FIRST, PREREQUISITE = -200_000, 200_000, 300_000

FEED = "*"
"""In place of a domain: the lease holds a message from scrapy-redis's feed, not a request."""
AFTER_SEEDS = "seeds"
"""The shelf on which requests that failed in an earlier run wait, so that others go first."""
PASS_ONLY = b'{"pass_only":'
"""Begins the payload of a request that carries what its pass has scraped. If it fails, it is not
carried over to the next pass, where that would be out of date."""

GateChange = Callable[[Gate], Gate]
"""Pure: a shared frontier calls it again when another worker changed the gate first."""
Reopen = Callable[[str, Gate, float | None], Gate]
"""Takes a domain, its gate, and the time by which an earlier run crashed, if one did. Pure."""
OnDuplicate = Callable[[], None]
"""Called if the entry is dropped. A shared frontier knows that only later."""
Notes = Mapping[str, bytes]
"""What all workers should know of a domain, such as robots.txt. Permits deliver them."""


@dataclass(slots=True)
class QueueEntry:
    """A serialised request, as a frontier queues it."""

    domain: str
    key: int
    """Signed 64 bits. A pass takes each key once."""
    payload: bytes
    priority: int = 0
    wait: float = 0


@dataclass(slots=True)
class Lease:
    """A worker's hold on a queued request, until it finishes it or gives it back."""

    id: int
    entry: QueueEntry
    pass_number: int
    visited: int
    """Pages finished in this pass."""
    others: int
    """The domain's other leases that are out."""
    deaths: int = 0
    """Workers that died while they held this request."""
    failed_before: bool = False
    """It is the new pass's successor to a PASS_ONLY request that was given up."""
    next_taker: bytes | None = None
    """A worker with another config, which may want the request if this one does not."""


@dataclass(slots=True)
class Permit:
    """Leave from a domain's gate to send one request."""

    domain: str
    token: int
    granted_at: float
    send_by: float
    gate: Gate
    notes: Notes
    """Those written since this worker's last permit for the domain."""


@dataclass(slots=True)
class TakeResult:
    """What `take` granted, and when to ask again."""

    grants: list[tuple[Permit, Lease | None]] = field(default_factory=list)
    wait: float | None = None
    """Until a queued request may go; None when none can until something changes."""
    leased: int = 0
    """By all workers."""
    closed: dict[str, Gate] = field(default_factory=dict)
    """The gates of urgent domains that gave no permit."""
    halted: list[str] = field(default_factory=list)
    """Domains newly found to be halted until the next run, perhaps by another crawl."""
    is_unsettled: bool = False
    """More may come, from disk, another worker or a Redis that is away: the crawl is not over."""
    needs_seeder: bool = False
    """The worker that was seeding is gone, or its seeds are."""
    look_again_in: float | None = None
    """Other workers' moves are only seen by asking."""
    round_at: float = 0
    """When the crawl's passes last began. If it changes, what was seen in them no longer counts."""


class Keeper(StrEnum):
    """Whose work a domain is, as one worker sees it."""

    THIS = auto()
    OTHER = auto()
    """Only another worker's config knows it."""
    GONE = auto()
    """Only a newer config knows it, whose workers have gone."""


@dataclass(slots=True)
class Census:
    """A domain's gate, and how many requests it has in each state."""

    gate: Gate
    queued: int = 0
    leased: int = 0
    given_up: int = 0
    seeded_at: float = field(default=0, compare=False)
    """When its start requests were last due, in this run; 0 if the spider has had none for it."""
    is_tied: bool = field(default=False, compare=False)
    keeper: Keeper = Keeper.THIS

    @property
    def unfinished(self) -> int:
        return self.queued + self.leased


@dataclass(frozen=True, slots=True)
class Membership:
    """Who a worker is, as it joins a shared frontier."""

    crawl: str
    worker: str
    database_id: str
    lease_timeout: float = 60
    max_wait: float = 600
    first_pass: int = 1
    feed: str | None = None
    """The key of scrapy-redis's start URLs."""
    team: str | None = None
    """The same for the workers that one command started."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Knowledge:
    """What a worker's config and watchlist take in."""

    digest: str
    domains: Sequence[str]
    listed_domains: Sequence[str] = ()
    seeds_from_config: bool = True
    """Then each config is seeded, and a worker ends when its own domains are done."""


class Frontier(Protocol):
    """Each domain's queue and gate: it decides which request may go, and when."""

    is_shared: bool
    """Whether other workers may take from the same queues."""
    worker_id: str
    """No other worker, past or present, has it."""
    on_company: Callable[[], None]
    """Called when `has_company` turns true: the notes that were left out are due now."""
    on_move: Callable[[], None]
    on_loss: Callable[[], None]
    """Called when moves may have been lost: whatever remembers them must forget."""

    def now(self) -> float:
        """On the steady clock that all workers share: for gates, notes and every other wait.

        It never runs back, not even from one run to the next. It may be far from the time of day.
        """

    def skew(self) -> float:
        """How far `now` is ahead of `wall`. It changes only when the wall clock jumps."""

    def wall(self) -> float:
        """The time of day that all workers share: for rows, the cache, due times and hours."""

    @property
    def has_company(self) -> bool:
        """Whether others may be using the same gates, and so need notes on what this one learns."""

    @property
    def backlog(self) -> int:
        """Moves that are not durable yet."""

    async def open(self, reopen: Reopen, *, fresh: bool = False) -> None:
        """Resume each domain's unfinished pass or open a new one; queue what was given up.

        A pass that halted with nothing left but requests that have failed counts as finished, and
        they carry over: else a few bad pages would keep the good ones from ever being revisited.
        With `fresh`, nothing is resumed or carried over, unless other workers are at it.
        """

    def declare(self, knowledge: Knowledge) -> None:
        """From now on, no request comes of a domain that only other workers know."""

    def tie_passes(self) -> None:
        """They resume or begin together, since one domain's pages have led to another's.

        They resume if a domain that is not shut has requests left. Else those count as failed.
        """

    def drop_passes(self) -> None:
        """Forget every request that is queued or given up, so that new passes come next."""

    def begin_round(self, due: Sequence[str], as_of: float) -> None:
        """Give each idle or tied domain a new pass, and ask for the seeds of those `due`.

        Nothing happens if a request is out, seeds are to come, or a round began after `as_of`.
        """

    async def claim_seeding(self) -> bool:
        """Whether this worker is the one to run the spider's start()."""

    def wants_seeds(self, domain: str) -> bool:
        """False for a resumed pass that already has its start requests."""

    def note_seed(self, domain: str) -> None:
        """The spider has a start request for it, so a watch keeps its interval."""

    def mark_seeded(self) -> None: ...

    async def take(
        self, limit: int, urgent: Sequence[str] = (), max_leases: int = -1, busy: Sequence[str] = ()
    ) -> TakeResult:
        """Up to `limit` permits: one for each `urgent` domain named, then with queued requests.

        At most `max_leases` of them come with a request, unless that is negative. None comes with
        a request of a `busy` domain.
        """

    def add(
        self, entry: QueueEntry, *, again: bool = False, if_duplicate: OnDuplicate | None = None
    ) -> None:
        """Queue it, unless this pass has had its key and `again` is false."""

    def know(self, domain: str, keys: Sequence[int], *, visited: bool) -> None:
        """Treat these keys as had, and with `visited` as pages finished, in this pass."""

    def revive(self, domain: str) -> None:
        """Queue what was given up, without waiting for the next run."""

    def finish(self, lease: Lease, *, visited: bool = False) -> None: ...

    def acquit(self, lease: Lease) -> None:
        """Forget its `deaths`: it has been through its callback, and this worker lives."""

    def release(self, lease: Lease) -> None:
        """Put it back where it was."""

    def requeue(self, lease: Lease, entry: QueueEntry) -> None:
        """Finish the lease and queue its successor, which is never a duplicate."""

    def give_up(self, lease: Lease, payload: bytes) -> None:
        """Finish the lease and keep the request for the next run."""

    def park(self, lease: Lease | None, name: str, prerequisite: QueueEntry) -> None:
        """Shelve the request until `unpark`. The first to wait on `name` queues `prerequisite`."""

    def unpark(self, domain: str, name: str) -> None: ...

    def pin(self, domain: str, *, restart: bool) -> None:
        """The pass relies on this worker's cookies. With `restart`, it cannot go on without them:
        if the worker goes, its requests are dropped and it is seeded again."""

    def rely_on_memory(self, *, relies: bool) -> None:
        """While this worker keeps requests in its memory, all passes start again if it goes."""

    def pass_on(self, lease: Lease, holder: str) -> None:
        """Leave a request to the worker that has it in memory. If that one has gone, drop it."""

    def decline(self, lease: Lease) -> None:
        """Leave a request that this worker's config does not want to its `next_taker`."""

    def sent(self, permit: Permit) -> None:
        """The request has left: the gate's spacing to the next one counts from now."""

    def settle(
        self,
        domain: str,
        permit: Permit | None,
        change: GateChange | None = None,
        notes: Notes | None = None,
    ) -> None:
        """Return the permit, change the gate and write the notes, all at once."""

    async def census(self) -> dict[str, Census]: ...

    def check(self) -> None:
        """Raise if the frontier's storage has failed."""

    async def close(self) -> None: ...

    def abandon(self) -> None:
        """Let go of a frontier that was never opened."""
