"""A round's own requests. They skip the queue, but not the gate, robots.txt, cache or pool."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from scrapy import Request
from scrapy.http import Response

from crawler.config.domains import Domains
from crawler.engine.exceptions import Disallowed, DomainUnavailable
from crawler.engine.flight import Flight
from crawler.engine.http.headers import joined_headers
from crawler.engine.keys import ANY_TYPE, FOR_CATALOGUE, MODIFIED_AT
from crawler.extraction.links import redirect_target
from crawler.politeness.retry import REFUSALS_TO_GIVE_UP
from crawler.politeness.ticket import CatalogueTicket, Look, Ticket
from crawler.urls import without_credentials

_MOST_HOPS = 5
_LARGEST_CATALOGUE_PAGE = 64 * 2**20


class NoReply(Exception):
    """Says why, in words that follow a URL or "the catalogue"."""


@dataclass(frozen=True, slots=True)
class Download:
    """A reply, at the end of its redirects."""

    response: Response
    flight: Flight

    @property
    def headers(self) -> dict[str, str]:
        return joined_headers(self.response)

    @property
    def checked_at(self) -> float:
        """For a cache hit, when the site last gave it."""
        if self.flight.cached:
            return self.flight.cached.checked_time
        assert self.flight.transfer
        return self.flight.transfer.seen_at


@dataclass(kw_only=True)
class Downloads:
    """Asks one domain. Raises NoReply, or DomainUnavailable if the round has to wait."""

    domain: str
    domains: Domains
    download: Callable[[Request], Awaitable[Response]]
    count: int = 0
    pages: list[str] = field(default_factory=list)
    """The URLs of the web pages among them."""

    async def page(
        self, url: str, *, newer_than: float = 0, refusals_to_give_up: int = REFUSALS_TO_GIVE_UP
    ) -> Download:
        ticket = CatalogueTicket(refusals_to_give_up=refusals_to_give_up)
        got = await self._follow(url, {MODIFIED_AT: newer_than}, ticket)
        self.pages.append(without_credentials(got.response.url))
        return got

    async def catalogue_page(
        self, url: str, *, newer_than: float, looks: Sequence[Look]
    ) -> Download:
        ticket = CatalogueTicket(refusals_to_give_up=REFUSALS_TO_GIVE_UP, looks=[*looks])
        meta = {MODIFIED_AT: newer_than, ANY_TYPE: True}
        if "max_body_size" not in self.domains.options(self.domain).model_fields_set:
            meta["download_maxsize"] = _LARGEST_CATALOGUE_PAGE
        return await self._follow(url, meta, ticket)

    async def _follow(self, url: str, meta: dict[str, Any], ticket: Ticket) -> Download:
        """Scrapy would follow a redirect to any site, and so out of the domain's pool."""
        for _ in range(_MOST_HOPS + 1):
            got = await self._one(url, meta | {FOR_CATALOGUE: ticket, "dont_redirect": True})
            if not (got.headers.get("location") and 300 <= got.response.status < 400):
                return got
            target = redirect_target(url, got.headers)
            if not target or self.domains.of_url(target) != self.domain:
                raise NoReply("redirects to another site")
            url, ticket = target, got.flight.next_hop()
        raise NoReply("redirects without end")

    async def _one(self, url: str, meta: dict[str, Any]) -> Download:
        request = Request(url, meta=meta, dont_filter=True)
        self.count += 1
        try:
            response = await self.download(request)
        except DomainUnavailable:
            raise
        except Disallowed:
            raise NoReply("is forbidden by robots.txt") from None
        except Exception as error:  # Whatever the transport or a project's middleware raises.
            raise NoReply(f"could not be fetched ({error or type(error).__name__})") from None
        flight = Flight.of(response.request or request)
        if flight.decision and flight.has_failed:
            raise NoReply(f"could not be fetched ({flight.decision.reason})")
        if not (flight.cached or flight.transfer):
            raise NoReply("was answered by a middleware, not by the shop")
        return Download(response, flight)
