"""One attempt at one request, from its permit to its acknowledgement."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

from scrapy import Request

from crawler.cache.entry import CacheEntry
from crawler.config.schema import DomainOptions
from crawler.db.write.records import IntervalBounds, Record
from crawler.engine.keys import FLIGHT, REVISIT
from crawler.fetching.content import Content
from crawler.frontier.interface import Lease, Permit
from crawler.politeness.retry import Decision
from crawler.politeness.ticket import Ticket
from crawler.politeness.verdict import FailedAt, Judgement
from crawler.robots.rules import Rules
from proxies.pool import Pool
from proxies.proxy import Proxy
from proxies.standing import Standing


@dataclass(slots=True)
class Transfer:
    """What the download handler saw. Times are on the frontier's clock."""

    started_at: float
    sent_at: float | None = None
    ended_at: float = 0
    latency: float | None = None
    bytes: int = 0
    breakdown: tuple[FailedAt, str] | None = None
    skipped: str | None = None
    """Why the body was not read."""


@dataclass(slots=True, eq=False, repr=False)
class Flight:
    request: Request
    ticket: Ticket
    options: DomainOptions
    permit: Permit
    lease: Lease | None
    """None for a request that bypassed the scheduler."""
    rules: Rules | None = None

    holds_permit: bool = True
    started: bool = False
    delivered: bool = False
    """The downloader has handed the spider a response or a failure."""

    cache: Literal["off", "miss", "hit", "stale"] = "off"
    cached: CacheEntry | None = None
    """After the response: the entry that its body came from, or went into."""
    validators: dict[str, str] | None = None
    """Kept off the request, whose headers a redirect would carry to another URL."""
    pool: Pool | None = None
    standing: Standing | None = None
    proxy: Proxy | None = None

    transfer: Transfer | None = None
    headers: dict[str, str] = field(default_factory=dict)
    """The response's, with lower-case names."""
    content: Content | None = None
    judgement: Judgement | None = None
    decision: Decision | None = None

    records: list[Record] = field(default_factory=list)
    items: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    unfiltered_children: Counter[int] | None = None
    visited: bool = False
    ask_again: bool = False
    """It was answered, but left no page for the schedule. The next round of a watch repeats it."""
    recrawl: IntervalBounds | None = None

    @staticmethod
    def of(request: Request) -> Flight:
        flight: Flight = request.meta[FLIGHT]
        return flight

    @property
    def domain(self) -> str:
        return self.permit.domain

    @property
    def proxy_id(self) -> int | None:
        return self.standing.proxy.id if self.standing else None

    @property
    def answered_at(self) -> float | None:
        """For a cache hit, when the site last did."""
        if self.transfer:
            return self.transfer.ended_at
        return self.cached.checked_time if self.cached else None

    @property
    def is_repeat(self) -> bool:
        """A visit to a page that this pass has already had and counted, as under `watch`."""
        return self.request.dont_filter and REVISIT in self.request.meta

    def next_hop(self) -> Ticket:
        return Ticket(hops=self.ticket.hops + 1, keep_proxy=self.proxy_id)

    def __deepcopy__(self, memo: object) -> Flight:
        """Spiders copy `meta`."""
        return self
