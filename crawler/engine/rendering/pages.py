from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import cached_property, partial

from scrapy.crawler import Crawler
from scrapy.http import Response
from sqlalchemy import Engine

from crawler.browser.chromium import Chromium
from crawler.browser.installed import find_chromium
from crawler.browser.interface import Rendered, Renderer, Resource, Visit
from crawler.cache.entry import CacheEntry
from crawler.cache.threaded import Caches
from crawler.config.domains import Domains
from crawler.config.schema import Config
from crawler.engine.exceptions import TryAgain
from crawler.engine.flight import Flight
from crawler.engine.http.headers import header_lines
from crawler.engine.job import Job
from crawler.engine.rendering.assets import Assets
from crawler.engine.rendering.choice import RenderChoice
from crawler.engine.rendering.slots import BrowserSlots
from crawler.engine.rendering.subrequests import Subrequests
from crawler.engine.scrapy_private import internals
from crawler.extraction.decoding import is_html
from crawler.fetching.content import PageContent, has_current_reading, read_entry
from crawler.fetching.own_headers import own_headers
from crawler.fetching.page_loads import prices_of
from crawler.fetching.readers.pool import Readers
from crawler.urls import without_credentials


def check_browser(config: Config) -> None:
    """Raises BadInput, saying what to install, if the config needs a browser that is not there."""
    if config.renders:
        find_chromium(config.chromium)


@dataclass(kw_only=True)
class Rendering:
    """A crawl's browser, and all that its pages share. Nothing starts until a page needs it."""

    crawler: Crawler
    job: Job
    domains: Domains
    database: Engine
    caches: Caches
    slots: BrowserSlots
    readers: Readers
    now: Callable[[], float]
    _browser: Renderer | None = field(default=None, init=False)

    @cached_property
    def choice(self) -> RenderChoice:
        return RenderChoice(
            database=self.database,
            domains=self.domains,
            readers=self.readers,
            now=self.now,
            spider=self.job.spider.name,
        )

    async def wants(
        self, flight: Flight, body: bytes, read: Callable[[], Awaitable[PageContent]]
    ) -> bool:
        """Whether to render this page of HTML."""
        if flight.render == "always":
            return True
        reading = (await read()).reading
        return not prices_of(reading) and await self.choice.wants(flight, body, reading)

    async def read_cached(self, flight: Flight, url: str, entry: CacheEntry) -> PageContent:
        size = 0 if has_current_reading(entry, flight.options) else len(entry.body)
        read = partial(read_entry, url, entry, flight.options)
        return await self.readers.run(read, flight.domain, size)

    async def needs_scripts(self, flight: Flight, entry: CacheEntry) -> bool:
        """Whether a cached document is only the makings of its page."""
        if not is_html(entry.body[:1024].decode("latin-1"), entry.headers.get("content-type")):
            return False
        read = partial(self.read_cached, flight, flight.request.url, entry)
        return await self.wants(flight, entry.body, read)

    async def render(self, flight: Flight, document: Response) -> Rendered:
        """Leaves `flight.rendering`. Raises BrowserFailed, BadInput, and TryAgain at shutdown."""
        engine = self.crawler.engine
        self._browser = self._browser or Chromium(find_chromium(self.domains.config.chromium))
        subrequests = Subrequests(flight, engine, self.domains, self._assets)
        flight.rendering = subrequests.loads
        async with self.slots.slot(flight.domain):
            if internals.is_closing(engine):
                raise TryAgain
            return await self._browser.render(self._visit(flight, document), subrequests.fetch)

    async def close(self) -> None:
        if self._browser:
            await self._browser.close()

    @cached_property
    def _assets(self) -> Assets:
        return Assets(self.caches, self.now, refreshing=self.job.refreshing)

    def _visit(self, flight: Flight, document: Response) -> Visit:
        request, headers = flight.request, header_lines(document)
        if "cached" in document.flags and flight.transfer and flight.transfer.reply:  # A 304.
            headers += [line for line in flight.transfer.reply.fields if line[0] == "set-cookie"]
        sent = {name.lower(): value for name, value in request.headers.to_unicode_dict().items()}
        own = own_headers(self.domains, request.url, sent.get("cookie", ""))
        sent |= {name.lower(): value for name, value in own.items()}
        pairs = (each.strip().partition("=") for each in sent.get("cookie", "").split(";"))
        url = without_credentials(document.url)
        return Visit(
            document=Resource(url=url, status=200, headers=headers, body=document.body),
            user_agent=flight.options.user_agent,
            cookies={name: value for name, _, value in pairs if name},
            accept_language=sent.get("accept-language"),
            timeout=flight.own_options.timeout,
        )
