"""Queues a page's links, and learns from each page which links are worth less."""

from collections.abc import Iterator, Set
from dataclasses import dataclass, field

from scrapy import Request

from crawler.config.domains import Domains
from crawler.engine.enqueue.fingerprints import key_of, key_of_url
from crawler.engine.enqueue.serialise import entry_for_url
from crawler.engine.flight import Flight
from crawler.engine.keys import ANY_TYPE, FED, IS_START, REVISIT, STEPS
from crawler.extraction.reading import Reading
from crawler.frontier.interface import Frontier
from crawler.spiders.site.links import LinkPicker
from crawler.spiders.site.parameters import Parameters
from crawler.spiders.site.scope import Scope
from crawler.spiders.site.traps import Traps

_PUT_OFF = -1
_NOT_A_MERE_LINK = frozenset({ANY_TYPE, FED, IS_START, REVISIT, STEPS})


@dataclass
class Follower:
    """Puts links straight into the frontier, unless a setting gives Scrapy a say in them."""

    scope: Scope
    links: LinkPicker
    domains: Domains
    frontier: Frontier
    through_scrapy: bool
    former_starts: Set[int] = frozenset()
    """The keys of removed start URLs. The pass has had them, but a link to one is news."""
    _learned: dict[str, tuple[Parameters, Traps]] = field(default_factory=dict)

    def follow(self, flight: Flight, url: str, page: Reading) -> Iterator[Request]:
        meta = flight.request.meta
        depth = meta.get("depth", 0) + 1
        links = list(self.links.new_links(url, page, depth))
        if flight.visited and flight.options.follow != () and not flight.ticket.looks:
            parameters, traps = self._lessons(flight.domain)
            parameters.note(url, flight.canonical, page, links)
            is_listed = IS_START in meta
            traps.note(url, depth, links, has_products=bool(page.products), is_listed=is_listed)
        for link, priority in map(self._as_queued, links):
            if self.through_scrapy and key_of_url(link) not in self.former_starts:
                yield Request(link, priority=priority)
            else:
                self._queue(link, depth, priority)

    def replace_if_useless(self, request: Request) -> bool:
        """A link's parameter may have proved useless while it waited. Queues it without."""
        if "?" not in request.url or not _NOT_A_MERE_LINK.isdisjoint(request.meta):
            return False
        url, priority = self._as_queued(request.url)
        if url != request.url:
            self._queue(url, request.meta.get("depth", 0), priority)
        return url != request.url

    def pattern_to_deny(self, domain: str) -> str | None:
        """As advice, if the crawl has been lost in one."""
        _, traps = self._lessons(domain)
        return traps.advice()

    def _queue(self, url: str, depth: int, priority: int) -> None:
        entry = entry_for_url(url, self.domains, {"depth": depth})
        entry.priority = priority
        if entry.key in self.former_starts:
            entry.key = key_of(entry.key, "as a link")
        self.frontier.add(entry)

    def _as_queued(self, link: str) -> tuple[str, int]:
        """Without useless parameters, and at the back of the queue while it has doubtful ones."""
        if "?" not in link:
            return link, 0
        parameters, _ = self._lessons(self.domains.of_url(link))
        if not parameters.should_wait(link):
            return link, 0
        plain = parameters.without_useless(link)
        if plain != link and self.scope.follows_alike(link, plain):
            return self._as_queued(plain)
        return link, _PUT_OFF

    def _lessons(self, domain: str) -> tuple[Parameters, Traps]:
        if domain not in self._learned:
            self._learned[domain] = Parameters(domain), Traps(domain)
        return self._learned[domain]
