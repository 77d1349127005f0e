from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

from crawler.config.domains import Domains
from crawler.config.schema import DomainOptions
from crawler.robots.rules import MAX_ROBOTS_BYTES
from crawler.urls import host_and_parents, host_of
from proxies.pool import Wishes

SHORT_PAUSE = 3
"""Seconds. A rendered page sits out such a pause even for what it may not need."""


class Look(NamedTuple):
    """What one request saw of a page's prices."""

    proxy_id: int | None
    prices: str
    """A hash."""


@dataclass(slots=True)
class Ticket:
    """A request's history. It is stored with the request, so any worker can take the next try."""

    tries: int = 0
    server_errors: int = 0
    proxy_errors: int = 0
    refusals: int = 0
    successes_at_first_failure: int | None = None
    """The domain's count of successes, to tell later whether other URLs have worked since."""
    counted_toward_halt: bool = False
    refused_before: bool = False
    """In an earlier run."""
    forbidden_at: float | None = None
    """Set on the spare copy of a forbidden request, which is sent only if that was a ban."""

    failed_proxies: list[int] = field(default_factory=list)
    suspect: int | None = None
    """A proxy that is blamed if another one gets a different answer."""
    suspected_of: str | None = None
    sites_fault: bool = False
    keep_proxy: int | None = None
    """The proxy that began this redirect chain, and holds any cookie that it set."""
    last_visit_proxy: int | None = None

    hops: int = 0
    cookies: list[list[str]] = field(default_factory=list)
    """What this redirect chain has been given, as each step's URL and a Set-Cookie line."""
    is_rewound: bool = False
    """Its chain led to an outage and begins again, so its failures count across redirects."""
    looks: list[Look] = field(default_factory=list)
    """Earlier requests for this page, whose new price this one is to confirm."""
    page_host: str | None = None
    """The host of the rendered page that it is made for."""

    needs_whole_body: ClassVar[bool] = True

    @property
    def uncounted_tries(self) -> int:
        """Those that counted against neither the site nor a proxy."""
        return self.tries - self.server_errors - self.proxy_errors - self.refusals

    @property
    def is_dispensable(self) -> bool:
        """Whether it is better dropped than held up by a long pause of its domain."""
        return False

    def home(self, host: str) -> str:
        """The host on whose behalf a request to `host` is made."""
        return self.page_host or host

    def is_for_other_domain(self, domain: str) -> bool:
        """Whether it goes to `domain` for a rendered page that belongs elsewhere."""
        return self.page_host is not None and domain not in host_and_parents(self.page_host)

    def options(self, domains: Domains, domain: str) -> DomainOptions:
        """A host that the config does not name is asked as the page that needs it was."""
        is_lent = self.page_host and not domains.configured_as(domain)
        return domains.options(self.home(domain) if is_lent else domain)

    def next_hop(self, proxy_id: int | None) -> "Ticket":
        hop = self.rewound() if self.is_rewound else Ticket(looks=self.looks)
        hop.hops, hop.keep_proxy = self.hops + 1, proxy_id
        return hop

    def rewound(self) -> "Ticket":
        return Ticket(
            server_errors=self.server_errors,
            counted_toward_halt=self.counted_toward_halt,
            is_rewound=True,
            looks=self.looks,
        )

    def wishes(self, session: Hashable | None = None) -> Wishes:
        last_to_look = [look.proxy_id for look in self.looks[-1:] if look.proxy_id]
        return Wishes(
            keep=None if self.failed_proxies else self.keep_proxy,
            failed=[*self.failed_proxies, *last_to_look],
            last_visit=self.last_visit_proxy,
            witness=self.suspect is not None or bool(last_to_look),
            session=session,
        )

    def for_next_run(self) -> "Ticket":
        return Ticket(
            counted_toward_halt=self.counted_toward_halt,
            refused_before=self.refused_before or self.refusals > 0,
            hops=self.hops,
        )


@dataclass(slots=True)
class BanCheckTicket(Ticket):
    """The ticket of a page that has worked, and is asked for again to see whether it still does."""

    counted_toward_halt: bool = True

    needs_whole_body: ClassVar[bool] = False


@dataclass(slots=True, kw_only=True)
class CatalogueTicket(Ticket):
    """The ticket of a request of a catalogue's round.

    The domain's other requests wait for it, so none can show that only this URL is refused.
    """

    refusals_to_give_up: int
    """Fewer than halt the domain."""

    def next_hop(self, proxy_id: int | None) -> "CatalogueTicket":
        return CatalogueTicket(
            refusals_to_give_up=self.refusals_to_give_up,
            looks=self.looks,
            hops=self.hops + 1,
            keep_proxy=proxy_id,
        )


@dataclass(slots=True)
class SubrequestTicket(Ticket):
    """The ticket of something that a rendered page asks for. It is bound to the page's proxy.

    If the site fails it, the whole visit is tried again, so it counts toward no halt itself.
    """

    counted_toward_halt: bool = True
    is_asset: bool = False
    is_dispensable: bool = False
    """It goes to another domain, on the page's first try: a widget's pause must not stop the shop.

    A page that needs it fails, and waits for it on the next try.
    """

    def options(self, domains: Domains, domain: str) -> DomainOptions:
        """A script may hold the words of every page, so the domain's markers do not apply to it."""
        options = Ticket.options(self, domains, domain)
        return options.model_copy(update={"blocked_if": ()}) if self.is_asset else options

    def next_hop(self, proxy_id: int | None) -> "SubrequestTicket":
        return replace(self, hops=self.hops + 1)

    def wishes(self, session: Hashable | None = None) -> Wishes:
        return Wishes(keep=self.keep_proxy, session=session)


@dataclass(slots=True, kw_only=True)
class RobotsTicket(Ticket):
    """The ticket of a request for an origin's robots.txt, wherever that has been redirected to.

    Its `server_errors` are all its failures, refusals included. None of them counts toward a halt.
    """

    origin: str
    domain: str
    wanted_at: float = 0
    counted_toward_halt: bool = True

    needs_whole_body: ClassVar[bool] = False

    def home(self, host: str) -> str:
        return self.page_host or host_of(self.origin)

    def options(self, domains: Domains, domain: str) -> DomainOptions:
        """Without the domain's markers, which describe its pages."""
        own = {"blocked_if": (), "not_blocked_if": (), "max_body_size": MAX_ROBOTS_BYTES}
        return Ticket.options(self, domains, self.domain).model_copy(update=own)

    def next_hop(self, proxy_id: int | None) -> "RobotsTicket":
        return RobotsTicket(
            origin=self.origin,
            domain=self.domain,
            server_errors=self.server_errors,
            hops=self.hops + 1,
            keep_proxy=proxy_id,
            page_host=self.page_host,
        )
