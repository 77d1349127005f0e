import logging
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from typing import Any

from scrapy import Request
from scrapy.http import Response

from crawler.config.domains import Domains
from crawler.engine.enqueue.serialise import entry_for_url
from crawler.engine.flight import Flight
from crawler.engine.keys import ANY_TYPE, MODIFIED_AT, RULES_ONLY, SITEMAP_ANCESTORS
from crawler.extraction.links import resolve
from crawler.extraction.session_ids import without_session
from crawler.extraction.sitemaps import MAX_SITEMAP_BYTES, likely_size, read_sitemap
from crawler.fetching.readers.pool import Readers
from crawler.fetching.readers.processes import ReaderLost
from crawler.frontier.interface import Frontier
from crawler.monitoring.tally import Tallies
from crawler.recrawl.revisits import Revisits
from crawler.spiders.site.links import LinkPicker
from crawler.spiders.site.scope import Scope
from crawler.spiders.site.slices import Breaks

logger = logging.getLogger(__name__)

_DEEPEST_INDEX = 3


@dataclass
class Sitemaps:
    """Finds a domain's sitemaps, and turns what they list into requests."""

    scope: Scope
    links: LinkPicker
    domains: Domains
    frontier: Frontier
    readers: Readers
    breaks: Breaks
    revisits: Revisits
    tallies: Tallies
    callback: Callable[..., Any]
    watching: bool
    through_scrapy: bool

    def first_requests(self, domain: str) -> Iterator[Request]:
        for url in self.scope.plan.sitemaps.get(domain, ()):
            request = self._request(url, [])
            request.meta[RULES_ONLY] = url.endswith("/robots.txt")
            yield request

    async def read(self, response: Response) -> AsyncIterator[Request]:
        flight = Flight.of(response.request) if response.request else None
        if flight is None or response.status != 200:
            return
        if response.meta.get(RULES_ONLY):
            named = flight.rules.sitemaps if flight.rules else []
            async for request in self._children(flight, named or ["/sitemap.xml"]):
                yield request
            return
        read = partial(read_sitemap, response.body, self.frontier.wall())
        try:
            sitemap = await self.readers.run(read, flight.domain, likely_size(response.body))
        except ReaderLost as lost:
            if not self.breaks.must_stop(flight):
                flight.retry(str(lost))
            return
        if sitemap.problem:
            self.tallies.warn(logger, "The sitemap %s: %s", response.url, sitemap.problem)
        if sitemap.is_index:
            async for request in self._children(flight, [url for url, _ in sitemap.entries]):
                yield request
        else:
            async for request in self._pages(flight, sitemap.entries):
                yield request

    async def _pages(
        self, flight: Flight, entries: list[tuple[str, float | None]]
    ) -> AsyncIterator[Request]:
        now, lastmods = self.frontier.wall(), dict[str, float]()
        async for listed, lastmod in self.breaks.between(flight, entries, itemgetter(0)):
            url = resolve(listed, flight.request.url)
            if not (url and self.links.is_wanted(url, listed=True)):
                continue
            url, meta = without_session(url), dict[str, float]()
            if lastmod and lastmod <= now:
                meta[MODIFIED_AT] = lastmods[url] = lastmod
            if self.through_scrapy:
                yield Request(url, meta=meta | {"depth_reset": True})
            else:
                self.frontier.add(entry_for_url(url, self.domains, meta))
        if not flight.will_be_retried:
            await self.revisits.hasten(flight.domain, lastmods)

    async def _children(self, flight: Flight, named: list[str]) -> AsyncIterator[Request]:
        index = flight.request
        ancestors = [*index.meta.get(SITEMAP_ANCESTORS, ()), index.url]
        seen = set(ancestors)
        async for name in self.breaks.between(flight, named):
            if (url := resolve(name, index.url)) is None or url in seen:
                continue
            seen.add(url)
            if self.scope.options(url) is None:
                self.tallies.warn(
                    logger, "Skipped the sitemap %s: its domain is not in the config", url
                )
            elif len(ancestors) > _DEEPEST_INDEX:
                self.tallies.warn(
                    logger, "Skipped the sitemap %s: indexes are nested too deeply", url
                )
            else:
                yield self._request(url, ancestors)

    def _request(self, url: str, ancestors: list[str]) -> Request:
        meta = {SITEMAP_ANCESTORS: ancestors, ANY_TYPE: True, "download_maxsize": MAX_SITEMAP_BYTES}
        # Under watch a pass never ends, and each round reads the sitemaps again.
        return Request(url, self.callback, meta=meta, dont_filter=self.watching)
