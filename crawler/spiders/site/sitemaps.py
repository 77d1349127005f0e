"""Finds a domain's sitemaps, and turns what they list into requests."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from scrapy import Request
from scrapy.http import Response

from crawler.engine.flight import Flight
from crawler.engine.keys import ANY_TYPE, MODIFIED_AT, RULES_ONLY
from crawler.engine.run import Run
from crawler.extraction.links import resolve
from crawler.extraction.sitemaps import MAX_SITEMAP_BYTES, read_sitemap
from crawler.recrawl.revisits import Revisits
from crawler.spiders.site.links import LinkPicker
from crawler.spiders.site.scope import Scope

logger = logging.getLogger(__name__)

_ANCESTORS = "sitemap_ancestors"
_DEEPEST_INDEX = 3
_URLS_PER_TURN = 100

Callback = Callable[..., Any]


class Sitemaps:
    def __init__(
        self, run: Run, scope: Scope, links: LinkPicker, revisits: Revisits, callback: Callback
    ) -> None:
        self._run = run
        self._scope = scope
        self._links = links
        self._revisits = revisits
        self._callback = callback

    def first_requests(self, domain: str) -> Iterator[Request]:
        for url in self._scope.sitemaps.get(domain, ()):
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
        sitemap = await asyncio.to_thread(read_sitemap, response.body)
        if sitemap.problem:
            self._warn("The sitemap %s: %s", response.url, sitemap.problem)
        if sitemap.is_index:
            for request in self._children(response, [url for url, _ in sitemap.entries]):
                yield request
        else:
            async for request in self._pages(flight, sitemap.entries):
                yield request

    async def _pages(
        self, flight: Flight, entries: list[tuple[str, float | None]]
    ) -> AsyncIterator[Request]:
        now, lastmods = self._run.frontier.now(), dict[str, float]()
        for number, (listed, lastmod) in enumerate(entries):
            if number % _URLS_PER_TURN == 0:
                await asyncio.sleep(0)
            url = resolve(listed, flight.request.url)
            if url and self._links.is_wanted(url, listed=True):
                request = Request(url, meta={"depth_reset": True})
                if lastmod and lastmod <= now:
                    request.meta[MODIFIED_AT] = lastmods[request.url] = lastmod
                yield request
        await self._revisits.hasten(flight.domain, lastmods)

    def _children(self, response: Response, named: list[str]) -> Iterator[Request]:
        ancestors = [*response.meta.get(_ANCESTORS, ()), response.url]
        for url in dict.fromkeys(resolve(name, response.url) for name in named):
            if url is None or url in ancestors:
                continue
            if self._scope.options(url) is None:
                self._warn("Skipped the sitemap %s: its domain is not in the config", url)
            elif len(ancestors) > _DEEPEST_INDEX:
                self._warn("Skipped the sitemap %s: indexes are nested too deeply", url)
            else:
                yield self._request(url, ancestors)

    def _warn(self, message: str, *args: object) -> None:
        self._run.repeats.warn(logger, message, *args)

    def _request(self, url: str, ancestors: list[str]) -> Request:
        meta = {_ANCESTORS: ancestors, ANY_TYPE: True, "download_maxsize": MAX_SITEMAP_BYTES}
        # Under watch a pass never ends, and each round reads the sitemaps again.
        return Request(url, self._callback, meta=meta, dont_filter=self._run.watching)
