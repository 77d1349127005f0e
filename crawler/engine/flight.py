"""The state of one attempt at one request, from its permit to its acknowledgement."""

from __future__ import annotations

from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any, ClassVar, Literal

from scrapy import Request
from scrapy.http import Response

from crawler.cache.entry import CacheEntry
from crawler.config.schema import DomainOptions
from crawler.db.write.records import Approach, IntervalBounds, PageRecord, Record
from crawler.engine.configuration import NO_SIZE_LIMIT
from crawler.engine.keys import ANY_TYPE, FLIGHT, RENDER, RETRY_TIMES, REVISIT
from crawler.engine.typed_items import TypedItems
from crawler.extraction.shells import Appearance
from crawler.fetching.content import Content, PageContent
from crawler.fetching.page_loads import PageLoads
from crawler.fetching.pool_registry import DIRECT, Route
from crawler.frontier.interface import Lease, Permit
from crawler.politeness.confirming import Confirmation
from crawler.politeness.retry import RETRIES, Decision, Fate, RetryRules, decide
from crawler.politeness.ticket import RobotsTicket, Ticket
from crawler.politeness.verdict import Judgement, Verdict
from crawler.robots.rules import Rules
from crawler.transport.interface import Reply, Transfer
from crawler.urls import without_credentials

# Those that middlewares give every request, in title case as Scrapy keeps them.
_PLAIN_HEADERS = frozenset(
    {b"Accept", b"Accept-Encoding", b"Accept-Language", b"Cookie", b"User-Agent"}
)
_CHARACTERS_AT_ONCE = 100_000
_LINKS_AT_ONCE = 1000


class Phase(Enum):
    """How far a flight has come. It holds its permit in the first two."""

    ADMITTED = auto()
    DOWNLOADING = auto()
    SETTLED = auto()
    """Its permit is back. A retry or a redirect ends here."""
    DELIVERED = auto()
    """The spider has its response or its failure."""


@dataclass(slots=True, eq=False, repr=False, kw_only=True)
class Flight:
    """What the steps of the path know of a request. Its fields are in the order they are set."""

    request: Request
    ticket: Ticket
    options: DomainOptions
    permit: Permit
    rules: Rules | None = None
    phase: Phase = Phase.ADMITTED

    cache: Literal["off", "miss", "hit", "stale"] = "off"
    cache_key: str = ""
    cached: CacheEntry | None = None
    """After the response: the entry that its body came from, or went into."""
    earlier_page: PageContent | None = None
    """The cached body, if its reading was by other rules and has been made anew."""
    recalled: tuple[CacheEntry, PageContent] | None = None
    """The stored page, if the cache lacks it: an entry with no body. A new body ends it."""
    validators: dict[str, str] | None = None
    """Kept off the request, whose headers a redirect would carry to another URL."""
    was_held_up: bool = False
    """It has waited for a reader before being sent, so its permit may have expired."""
    route: Route = DIRECT
    transfer: Transfer | None = None
    read: tuple[Response, Reply, Content] | None = None
    """From a reader, for the verdict."""
    judgement: Judgement | None = None
    decision: Decision | None = None
    page: tuple[bytes, PageContent] | None = None
    """A body, and what was read in it."""
    rendering: PageLoads | None = None
    """If it was rendered: what its scripts got, and what they did not."""
    chain_cookies: list[list[str]] = field(default_factory=list)
    """For the ticket of a redirect's next hop."""

    queue_links: Callable[[], Awaitable[None]] | None = None
    """For a page that `has_many_links`: to be awaited once its callback has ended."""
    records: list[Record] = field(default_factory=list)
    items: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    typed: TypedItems | None = None
    visited: bool = False
    ask_again: bool = False
    """It was answered, but left no page for the schedule. The next round of a watch repeats it."""
    recrawl: IntervalBounds | None = None
    approach: Approach | None = None
    canonical: str | None = None
    confirmation: Confirmation | None = None
    from_catalogue: PageRecord | None = None
    """Of a round: the record of the item that is now in the pipelines."""
    appearance: Appearance | None = None
    """What its HTML looked like, if `render: auto` has had to ask."""

    overrides: ClassVar[dict[str, str]] = {
        "download_timeout": "timeout",
        "download_maxsize": "max_body_size",
        "max_retry_times": "max_retries",
    }

    @staticmethod
    def of(request: Request) -> Flight:
        flight: Flight = request.meta[FLIGHT]
        return flight

    @property
    def domain(self) -> str:
        return self.permit.domain

    @property
    def holds_permit(self) -> bool:
        return self.phase in (Phase.ADMITTED, Phase.DOWNLOADING)

    @property
    def may_repeat(self) -> bool:
        return not self.request.meta.get("dont_retry")

    @property
    def render(self) -> Literal["never", "auto", "always"]:
        """Whether to render its reply, if that is a page of HTML."""
        meta = self.request.meta
        if isinstance(self, OwnFlight | SubrequestFlight) or ANY_TYPE in meta:
            return "never"
        if isinstance(asked := meta.get(RENDER), bool):
            return "always" if asked else "never"
        return self.options.render

    @property
    def may_render(self) -> bool:
        is_asked_for = self.options.render != "never" or RENDER in self.request.meta
        return is_asked_for and self.render != "never"

    @property
    def is_plain(self) -> bool:
        """Whether a GET of its URL alone would be the same request."""
        request = self.request
        is_routed = "proxy" in request.meta or "cookiejar" in request.meta
        has_more = request.cookies or is_routed or without_credentials(request.url) != request.url
        return (
            self.is_repeatable_get and not has_more and _PLAIN_HEADERS.issuperset(request.headers)
        )

    @property
    def is_repeatable_get(self) -> bool:
        return self.request.method == "GET" and not self.request.body and self.may_repeat

    @property
    def own_options(self) -> DomainOptions:
        """The domain's, with those that the request's `meta` overrides."""
        meta = self.request.meta
        own = {to: meta[key] for key, to in self.overrides.items() if meta.get(key) is not None}
        if own.get("max_body_size") == 0:
            own["max_body_size"] = NO_SIZE_LIMIT
        if done := meta.get(RETRY_TIMES):  # By a middleware or a callback.
            own["max_retries"] = max(0, own.get("max_retries", self.options.max_retries) - done)
        return self.options.model_copy(update=own) if own else self.options

    @property
    def is_repeat(self) -> bool:
        """A visit to a page that this pass has already had and counted, as under `watch`."""
        return self.request.dont_filter and REVISIT in self.request.meta

    @property
    def cache_checked_at(self) -> float | None:
        """When the site gave this reply, by the cache: a later hit has the very same time."""
        if self.cached is None:
            return None
        at = self.cached.checked_time
        is_renewed = self.transfer and at == self.transfer.seen_at
        return at if self.cache == "hit" or is_renewed else None

    def content_of(self, body: bytes) -> PageContent | None:
        """None if it has not been read, as when a middleware has replaced the body."""
        return self.page[1] if self.page and self.page[0] is body else None

    @property
    def has_many_links(self) -> bool:
        hrefs = self.page[1].reading.hrefs if self.page else ()
        return len(hrefs) > _LINKS_AT_ONCE or sum(map(len, hrefs)) > _CHARACTERS_AT_ONCE

    def next_hop(self) -> Ticket:
        hop = replace(self.ticket.next_hop(self.route.proxy_id), cookies=self.chain_cookies)
        if self.judgement and self.judgement.verdict is Verdict.SERVER_ERROR:
            hop.counted_toward_halt = True  # A middleware's retry is no further URL that fails.
        return hop

    def give_up(self, reason: str) -> None:
        """Keep the request for the next run, whatever its verdict was."""
        fate = Fate.ABANDON if self.transfer and not self.may_repeat else Fate.GIVE_UP
        self.decision = Decision(fate, self.ticket, reason=reason)

    def put_back(self) -> None:
        """Queue the request again, whatever its verdict was, and count nothing against it."""
        self.decision = Decision(Fate.RETRY_FIRST, self.ticket)

    def retry(self, reason: str) -> None:
        """For trouble of our own after the verdict. It is given up if that goes on."""
        rules = RetryRules(max(self.options.max_retries, 2), self.options.retry_backoff_base)
        failure = Judgement(Verdict.SERVER_ERROR, reason)
        self.decision = decide(failure, self.ticket, rules, domain_successes=0)

    @property
    def will_be_retried(self) -> bool:
        return self.decision is not None and self.decision.fate in RETRIES

    @property
    def has_failed(self) -> bool:
        return self.decision is not None and self.decision.fate in (Fate.GIVE_UP, Fate.ABANDON)

    def __deepcopy__(self, memo: object) -> Flight:
        """Spiders copy `meta`."""
        return self


@dataclass(slots=True, eq=False, repr=False, kw_only=True)
class QueuedFlight(Flight):
    """A spider's request from the queue. The `Committer` ends its lease."""

    lease: Lease
    unfiltered_children: Counter[int] | None = None
    is_duplicate: bool = False
    is_outdated: bool = False
    """Its pass has started again, and will find anew whatever it leads to."""
    has_yielded_all: bool = False
    was_redirected: bool = False
    """Its next hop is queued."""
    is_disallowed: bool = False
    why_unread: str | None = None
    """What kept its reply from the spider, or its redirect from being followed."""
    is_open: bool = True
    """Until its callback and pipelines have ended."""

    @property
    def request_key(self) -> str:
        """Names the request in the database."""
        return f"{self.lease.entry.key % 2**64:016x}"


@dataclass(slots=True, eq=False, repr=False, kw_only=True)
class OwnFlight(Flight):
    """A request that the crawl makes for itself. No spider sees it."""


@dataclass(slots=True, eq=False, repr=False, kw_only=True)
class BanCheckFlight(OwnFlight):
    """A request for a page that has worked, sent by the `BanChecker`."""


@dataclass(slots=True, eq=False, repr=False, kw_only=True)
class RobotsFlight(OwnFlight):
    """A request for robots.txt, from the queue. The `RobotsFetcher` ends its lease."""

    ticket: RobotsTicket
    lease: Lease

    # Not its size: half a rule could allow more than the whole one does.
    overrides: ClassVar[dict[str, str]] = {"download_timeout": "timeout"}


class UnscheduledFlight(Flight):
    """A request that went straight to the downloader, with a permit and no lease."""

    __slots__ = ()


class SubrequestFlight(UnscheduledFlight):
    """Something that a rendered page asks for. What comes of it counts for that page alone."""

    __slots__ = ()
