import re
from collections.abc import AsyncIterator, Iterator
from difflib import get_close_matches
from functools import cached_property
from typing import Any, ClassVar, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.config.schema import DomainOptions
from crawler.db.write.records import GoneRecord, IntervalBounds, Record
from crawler.engine.configuration import config_of
from crawler.engine.enqueue.fingerprints import key_of
from crawler.engine.enqueue.serialise import dump_request, entry_for_url
from crawler.engine.flight import Flight
from crawler.engine.keys import ANY_TYPE, FED, FLIGHT, IS_START
from crawler.engine.page_item import PageItem
from crawler.engine.run import Run
from crawler.engine.scope import is_on
from crawler.engine.scrapy_private.scraper_bypass import links_go_through_scrapy
from crawler.errors import BadInput
from crawler.extraction.reading import Reading
from crawler.fetching.content import Content
from crawler.frontier.interface import QueueEntry
from crawler.monitoring.words import iso_time
from crawler.recrawl.added_urls import AddedUrls
from crawler.recrawl.capacity_warning import warn_of_shortfalls
from crawler.recrawl.gone_pages import GONE_STATUSES, redirected_away
from crawler.recrawl.revisits import Revisits
from crawler.recrawl.watch import Watch
from crawler.spiders.site.links import LinkPicker
from crawler.spiders.site.scope import Scope, matches
from crawler.spiders.site.sitemaps import Sitemaps
from crawler.urls import host_of, origin_of, without_credentials

# Without a bot's name before it, which would address that bot alone.
_NOFOLLOW = re.compile(rb"^[^:]*\b(nofollow|none)\b", re.IGNORECASE)
_SWITCHES = ("refresh", "watch")
_ARGUMENTS = ("url", "urls", "domain", *_SWITCHES)
_SWITCH_VALUES = ("0", "1", "true", "false", "yes", "no", "on", "off")


class SiteSpider(Spider):
    name = "site"
    text_only: ClassVar[bool] = True
    anonymous: ClassVar[bool] = True
    handle_httpstatus_list: ClassVar[range] = range(400, 500)
    custom_settings = {"REFERRER_POLICY": "no-referrer"}  # noqa: RUF012

    _scope: Scope
    _links: LinkPicker
    _added: AddedUrls

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        check_arguments(kwargs)
        spider = super().from_crawler(crawler, *args, **kwargs)
        scope_arguments = (kwargs.get(name) for name in ("url", "urls", "domain"))
        spider._scope = Scope(config_of(crawler), *scope_arguments, watching=is_on(spider, "watch"))
        spider._links = LinkPicker(spider._scope)
        crawler.signals.connect(spider._opened, signals.spider_opened)
        return spider

    def yields_only_items(self) -> bool:
        return type(self).parse is SiteSpider.parse and not self._links_go_through_scrapy

    def accepts(self, request: Request) -> bool:
        if fed := request.meta.get(FED):
            bare_hosts = {host_of(url).removeprefix("www.") for url in (fed, request.url)}
            if len(bare_hosts) == 1:
                return True
        options = self._scope.options(request.url)
        if options is None or (matches(options.deny, request.url) and ANY_TYPE not in request.meta):
            return False
        is_seed = request.meta.get(IS_START) and "redirect_urls" not in request.meta
        return not is_seed or origin_of(request.url) in self._scope.start_origins

    def read(self, flight: Flight) -> None:
        if flight.content and ANY_TYPE not in flight.request.meta:
            flight.content.read(flight.request.url)

    def redirects_ending_at(self, request: Request, unfollowed: int | None = None) -> list[Record]:
        now = self._run.frontier.now()
        own = [(request.url, unfollowed, now)] if unfollowed else []
        return [self._gone(*step) for step in (*redirected_away(request, now), *own)]

    def forget(self) -> None:
        self._links.forget()
        self._revisits.forget()

    async def start(self) -> AsyncIterator[Request]:
        await self._revisits.prepare()
        await self._scope.start_urls.queue(self._run)
        for request in self._added.requests():
            yield request
        for domain in self._scope.sitemaps:
            for request in self._sitemaps.first_requests(domain):
                yield request

    def parse(self, response: Response, **kwargs: Any) -> Iterator[PageItem | Request]:
        flight: Flight = response.meta[FLIGHT]
        flight.records += self.redirects_ending_at(flight.request)
        if response.status in GONE_STATUSES:
            now = self._run.frontier.now()
            flight.records.append(self._gone(response.url, response.status, now, flight.proxy_id))
        if response.status >= 400:
            flight.ask_again = self._run.watching and IS_START in response.meta
            return
        reading = reading_of(flight, response)
        flight.recrawl = self._recrawl(flight.options)  # Not on the item, to stay out of feeds.
        flight.visited = not flight.is_repeat
        yield page_item(flight, response, reading)
        if _may_follow(flight, response):
            depth = response.meta.get("depth", 0) + 1
            yield from self._follow(self._links.new_links(response.url, reading, depth), depth)

    async def parse_sitemap(self, response: Response) -> AsyncIterator[Request]:
        async for request in self._sitemaps.read(response):
            yield request

    def _follow(self, urls: Iterator[str], depth: int) -> Iterator[Request]:
        """Straight into the frontier, unless a setting gives Scrapy a say in them."""
        if self._links_go_through_scrapy:
            yield from map(Request, urls)
            return
        run = self._run
        for url in urls:
            run.frontier.add(entry_for_url(url, run.domains, {"depth": depth}))

    @cached_property
    def _links_go_through_scrapy(self) -> bool:
        return links_go_through_scrapy(self.crawler)

    @cached_property
    def _run(self) -> Run:
        return Run.of(self.crawler)

    @cached_property
    def _revisits(self) -> Revisits:
        return Revisits(self._run, self._scope)

    @cached_property
    def _sitemaps(self) -> Sitemaps:
        return Sitemaps(self._run, self._scope, self._links, self._revisits, self.parse_sitemap)

    def _opened(self) -> None:
        self._added = AddedUrls(self._run, self._scope)
        self._run.in_background(self._added.follow_database())
        self._run.in_background(warn_of_shortfalls(self._run, self._revisits))
        if self._run.watching:
            self._run.in_background(Watch(self._run, self._revisits, self._reread_sitemaps).keep())

    def _reread_sitemaps(self, domain: str, round_number: int) -> None:
        for request in self._sitemaps.first_requests(domain):
            key = key_of(request.url, round_number)
            self._run.frontier.add(QueueEntry(domain, key, dump_request(request, None, self)))

    def _gone(self, url: str, status: int, at: float, proxy_id: int | None = None) -> GoneRecord:
        domains = self._run.domains
        recrawl = self._recrawl(domains.options(domains.of_url(url)))
        return GoneRecord(url, status, at, recrawl, proxy_id)

    def _recrawl(self, options: DomainOptions) -> IntervalBounds | None:
        interval = self._revisits.of(options)
        return (interval.min, interval.max) if interval else None


def _may_follow(flight: Flight, response: Response) -> bool:
    cap, lease = flight.options.max_pages, flight.lease
    is_full = cap is not None and lease is not None and lease.visited + flight.visited >= cap
    return not is_full and not _NOFOLLOW.search(b",".join(response.headers.getlist("X-Robots-Tag")))


def check_arguments(arguments: dict[str, Any]) -> None:
    for name, value in arguments.items():
        if name not in _ARGUMENTS and not name.startswith("_"):  # scrapyd adds its own.
            nearest = get_close_matches(name, _ARGUMENTS, n=1)
            hint = f"did you mean {nearest[0]}?" if nearest else f"use {', '.join(_ARGUMENTS)}"
            raise BadInput(f"unknown argument -a {name}; {hint}")
        if name in _SWITCHES and str(value).lower() not in _SWITCH_VALUES:
            raise BadInput(f"-a {name}={value}: write 1 or 0")


def reading_of(flight: Flight, response: Response) -> Reading:
    """The page has been read already, unless a middleware has replaced its body."""
    if not flight.content or flight.content.document.body is not response.body:
        stated = response.headers.get("Content-Type")
        content_type = stated.decode("latin-1") if stated else None
        flight.content = Content(response.body, content_type, flight.options, None)
    return flight.content.read(flight.request.url)


def page_item(flight: Flight, response: Response, reading: Reading) -> PageItem:
    if entry := flight.cached:
        content_hash, fetched, checked = entry.content_hash, entry.fetch_time, entry.checked_time
    else:
        assert flight.transfer and flight.content
        content_hash = flight.content.hash
        fetched = checked = flight.transfer.ended_at
    return PageItem(
        url=without_credentials(response.url),
        domain=flight.domain,
        status=response.status,
        title=reading.title,
        text=reading.text,
        content_hash=content_hash,
        fetched_at=iso_time(fetched),
        checked_at=iso_time(checked),
        products=reading.products,
        broken=reading.broken,
    )
