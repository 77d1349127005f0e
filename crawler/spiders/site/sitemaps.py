import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass
from typing import Any

from scrapy import Request
from scrapy.http import Response

from crawler.engine.flight import Flight
from crawler.engine.keys import ANY_TYPE, MODIFIED_AT, RULES_ONLY, SITEMAP_ANCESTORS
from crawler.extraction.links import resolve
from crawler.extraction.session_ids import without_session
from crawler.extraction.sitemaps import MAX_SITEMAP_BYTES, read_sitemap
from crawler.monitoring.tally import Tallies
from crawler.recrawl.revisits import Revisits
from crawler.spiders.site.links import LinkPicker
from crawler.spiders.site.scope import Scope

logger = logging.getLogger(__name__)

_DEEPEST_INDEX = 3
_URLS_PER_TURN = 100


@dataclass
class Sitemaps:
    """Finds a domain's sitemaps, and turns what they list into requests."""

    scope: Scope
    links: LinkPicker
    revisits: Revisits
    tallies: Tallies
    callback: Callable[..., Any]
    watching: bool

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
            for request in self._children(response, named or ["/sitemap.xml"]):
                yield request
            return
        sitemap = await asyncio.to_thread(
            read_sitemap, response.body, self.revisits.frontier.wall()
        )
        if sitemap.problem:
            self.tallies.warn(logger, "The sitemap %s: %s", response.url, sitemap.problem)
        if sitemap.is_index:
            for request in self._children(response, [url for url, _ in sitemap.entries]):
                yield request
        else:
            async for request in self._pages(flight, sitemap.entries):
                yield request

    async def _pages(
        self, flight: Flight, entries: list[tuple[str, float | None]]
    ) -> AsyncIterator[Request]:
        now, lastmods = self.revisits.frontier.wall(), dict[str, float]()
        for number, (listed, lastmod) in enumerate(entries):
            if number % _URLS_PER_TURN == 0:
                await asyncio.sleep(0)
            url = resolve(listed, flight.request.url)
            if url and self.links.is_wanted(url, listed=True):
                request = Request(without_session(url), meta={"depth_reset": True})
                if lastmod and lastmod <= now:
                    request.meta[MODIFIED_AT] = lastmods[request.url] = lastmod
                yield request
        await self.revisits.hasten(flight.domain, lastmods)

    def _children(self, response: Response, named: list[str]) -> Iterator[Request]:
        ancestors = [*response.meta.get(SITEMAP_ANCESTORS, ()), response.url]
        for url in dict.fromkeys(resolve(name, response.url) for name in named):
            if url is None or url in ancestors:
                continue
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
