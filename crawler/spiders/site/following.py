"""Queues a page's links, and learns from each page which links are worth less."""

from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from operator import methodcaller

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
from crawler.spiders.site.slices import Breaks, slices_of
from crawler.spiders.site.traps import Traps

_PUT_OFF = -1
_LINKS_TO_LEARN_FROM = 1000
_NOT_A_MERE_LINK = frozenset({ANY_TYPE, FED, IS_START, REVISIT, STEPS})


@dataclass
class Follower:
    """Puts links straight into the frontier, unless a setting gives Scrapy a say in them."""

    scope: Scope
    links: LinkPicker
    domains: Domains
    frontier: Frontier
    breaks: Breaks
    through_scrapy: bool
    former_starts: Set[int] = frozenset()
    """The keys of removed start URLs. The pass has had them, but a link to one is news."""
    _learned: dict[str, tuple[Parameters, Traps]] = field(default_factory=dict)

    def follow(self, flight: Flight, url: str, page: Reading) -> Iterator[Request]:
        slices = self._follow_slices(flight, url, page)
        if flight.has_many_links and not self.through_scrapy:
            flight.queue_links = partial(self._take_breaks, slices)
        else:
            yield from chain.from_iterable(slices)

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

    def _follow_slices(self, flight: Flight, url: str, page: Reading) -> Iterator[list[Request]]:
        """Queues a slice of the links at each step, and gives those that Scrapy is to see."""
        depth = flight.request.meta.get("depth", 0) + 1
        hrefs, found = self.links.hrefs_to_follow(url, page, depth), list[str]()
        *first, last = slices_of(hrefs) if hrefs and flight.has_many_links else [hrefs]
        for some in first:
            found += (links := list(self.links.new_links(url, page, some)))
            yield self._queue_all(links, depth)
            if self.breaks.must_stop(flight):
                return
        links = list(self.links.new_links(url, page, last))
        self._learn(flight, url, page, found + links, depth)
        yield self._queue_all(links, depth)

    async def _take_breaks(self, slices: Iterator[object]) -> None:
        for _ in slices:
            await self.breaks.take()

    def _learn(self, flight: Flight, url: str, page: Reading, links: list[str], depth: int) -> None:
        if not flight.visited or flight.options.follow == () or flight.ticket.looks:
            return
        if len(links) > _LINKS_TO_LEARN_FROM:
            # One link to another path is enough to show that the page leads on.
            is_to_same_path = methodcaller("startswith", url.partition("?")[0] + "?")
            links = sorted(links, key=is_to_same_path)[:_LINKS_TO_LEARN_FROM]
        parameters, traps = self._lessons(flight.domain)
        parameters.note(url, flight.canonical, page, links)
        is_listed = IS_START in flight.request.meta
        traps.note(url, depth, links, has_products=bool(page.products), is_listed=is_listed)

    def _queue_all(self, links: list[str], depth: int) -> list[Request]:
        requests = []
        for link, priority in map(self._as_queued, links):
            if self.through_scrapy and key_of_url(link) not in self.former_starts:
                requests.append(Request(link, priority=priority))
            else:
                self._queue(link, depth, priority)
        return requests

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
