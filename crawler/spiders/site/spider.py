import re
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings

from crawler.config.domains import Domains
from crawler.config.watchlist import Watchlist, WatchlistRow
from crawler.db.listings.sync import watchlist_of
from crawler.db.write.records import Record
from crawler.engine.configuration import config_file_of, domains_of
from crawler.engine.enqueue.fingerprints import key_of
from crawler.engine.enqueue.serialise import dump_request
from crawler.engine.flight import Flight, QueuedFlight
from crawler.engine.job import Ruling, SpiderHooks, is_on
from crawler.engine.keys import ANY_TYPE, CATALOGUE_ROUND, FED, FLIGHT, IS_START, LISTED, REVISIT
from crawler.engine.page_item import PageItem
from crawler.engine.run import Run
from crawler.engine.scrapy_private.internals import is_closing
from crawler.engine.scrapy_private.scraper_bypass import links_go_through_scrapy
from crawler.frontier.interface import Notes, QueueEntry
from crawler.monitoring.outcome import Outcome
from crawler.recrawl.listed_urls import ListedUrls
from crawler.recrawl.listed_visits import ListedVisits
from crawler.recrawl.recrawler import Recrawler
from crawler.spiders.site.approaches import Approaches
from crawler.spiders.site.arguments import check_names
from crawler.spiders.site.catalogues.rounds import CatalogueRounds
from crawler.spiders.site.catalogues.runner import RoundRunner
from crawler.spiders.site.edits import Edits
from crawler.spiders.site.following import Follower
from crawler.spiders.site.items import page_item, read_anew
from crawler.spiders.site.links import LinkPicker
from crawler.spiders.site.scope import Scope
from crawler.spiders.site.sitemaps import Sitemaps
from crawler.spiders.site.slices import Breaks
from crawler.spiders.site.unmatched_rules import UnmatchedRules
from crawler.urls import LONGEST_REFRESH, host_of, matches, origin_of, why_endless

# Without a bot's name before it, which would address that bot alone.
_NOFOLLOW = re.compile(rb"^[^:]*\b(nofollow|none)\b", re.IGNORECASE)


class SiteSpider(SpiderHooks, Spider):
    """Stores every page of the configured domains, with its products, and visits them again."""

    name = "site"
    crawls_config = True
    text_only: ClassVar[bool] = True
    anonymous: ClassVar[bool] = True
    handle_httpstatus_list: ClassVar[range] = range(400, 500)
    custom_settings = {"REFERRER_POLICY": "no-referrer"}  # noqa: RUF012

    _scope: Scope
    _links: LinkPicker
    _watchlist: Watchlist | None = None
    """As read before the database is open, so that a bad file stops the crawl at once."""

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        """Defaults that other spiders do not share. A project's settings come before them."""
        super().update_settings(settings)
        # Scrapy starts CONCURRENT_ITEMS tasks for every response.
        settings.setdict({"CONCURRENT_ITEMS": 2, "METAREFRESH_MAXDELAY": LONGEST_REFRESH}, "addon")

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        check_names(kwargs)
        spider = super().from_crawler(crawler, *args, **kwargs)
        scope_arguments = (kwargs.get(name) for name in ("url", "urls", "domain"))
        watching = is_on(spider, "watch")
        files = config_file_of(crawler).files if watching else None
        spider._scope = Scope(
            domains_of(crawler),
            *scope_arguments,
            follows="follow" not in kwargs or is_on(spider, "follow"),
            watching=watching,
            files=files,
        )
        if watching:
            spider._scope.plan.start_urls.index()
        spider._links = LinkPicker(spider._scope)
        if spider._scope.has_listings:
            spider._watchlist = watchlist_of(domains_of(crawler).config)
        crawler.signals.connect(spider._opened, signals.spider_opened)
        return spider

    def is_one_url(self) -> bool:
        return bool(getattr(self, "url", None))

    def urls_file(self) -> Path | None:
        return Path(name) if (name := getattr(self, "urls", None)) else None

    def yields_only_items(self) -> bool:
        return self.needs_only_reading() and not self._follower.through_scrapy

    def needs_only_reading(self) -> bool:
        return type(self).parse is SiteSpider.parse

    def accepts(self, request: Request) -> bool:
        if LISTED in request.meta:
            return self._listed.still_lists(request)
        if CATALOGUE_ROUND in request.meta:  # Others wait for it, even if it finds nothing to do.
            return True
        if (fed := request.meta.get(FED)) and not self._recrawler.added.was_removed(request):
            bare_hosts = {host_of(url).removeprefix("www.") for url in (fed, request.url)}
            if len(bare_hosts) == 1:
                self._approaches.note_fed(request)
                return True
        options = self._scope.options(request.url)
        if options is None or (matches(options.deny, request.url) and ANY_TYPE not in request.meta):
            return False
        if self._follower.replace_if_useless(request):
            return False
        is_seed = request.meta.get(IS_START) and "redirect_urls" not in request.meta
        if is_seed and origin_of(request.url) not in self._scope.plan.origins:
            return False
        return not self._run.job.watching or self._approaches.is_still_wanted(request)

    def read_notes(self, domain: str, notes: Notes) -> None:
        self._catalogues.read_notes(domain, notes)

    def catalogue_ruling(self, flight: QueuedFlight) -> Ruling:
        return self._catalogues.ruling_on(flight)

    def dropped(self, flight: QueuedFlight) -> None:
        if self._run.job.watching and REVISIT not in flight.request.meta:
            self._recrawler.dropped.keep(flight.lease.entry)

    def has_listings(self) -> bool:
        return self._scope.has_listings

    def listed_rows(self) -> Sequence[WatchlistRow] | None:
        return self._watchlist.rows if self._watchlist else None

    def has_left(self, domain: str) -> bool:
        job = self._run.job  # Under scrapyd, side jobs report under the main crawl's name.
        is_left_out = self._scope.leaves_out(domain) and not self._run.configs.is_shared(domain)
        return job.notes_removals and job.crawl == job.identity and is_left_out

    def is_fed(self, domain: str) -> bool:
        return domain in self._approaches.fed_domains

    def prepare_edit(self, edited: Domains) -> Callable[[], None]:
        return self._edits.prepare(edited)

    def is_page(self, request: Request) -> bool:
        return ANY_TYPE not in request.meta

    def redirected(self, parent: QueuedFlight, hop: Request) -> str | None:
        self._recrawler.gone.redirected(parent, hop)
        if LISTED in hop.meta:
            return self._listed_visits.why_not_to_follow(hop)
        return why_endless(hop.url) if self.accepts(hop) else "it is outside the crawl"

    def redirects_ending_at(self, request: Request, unfollowed: int | None = None) -> list[Record]:
        return self._recrawler.gone.ending_unread_at(request, unfollowed)

    def met_wall(self, flight: QueuedFlight, reason: str) -> None:
        self._recrawler.gone.met_wall(flight, reason)

    def ended(self, flight: QueuedFlight) -> None:
        if LISTED in flight.request.meta:
            flight.records.append(self._listed_visits.record_of(flight))
        elif CATALOGUE_ROUND in flight.request.meta:
            self._catalogues.end_round(flight)

    async def closing(self, outcome: Outcome) -> list[str]:
        self._unmatched.close()
        return [*self._catalogues.runner.summary, *await self._listed.closing(outcome)]

    def how_to_spend_less(self, domain: str) -> str:
        return self._follower.pattern_to_deny(domain) or super().how_to_spend_less(domain)

    def forget(self) -> None:
        self._links.forget()
        self._recrawler.forget()

    async def start(self) -> AsyncIterator[Request]:
        await self._listed.seed()
        await self._recrawler.revisits.prepare()
        await self._scope.plan.start_urls.queue(self._run.frontier, self._run.domains)
        for request in self._recrawler.added.requests():
            yield request
        for domain in self._scope.plan.sitemaps:
            for request in self._sitemaps.first_requests(domain):
                yield request

    def parse(self, response: Response, **kwargs: Any) -> Iterator[PageItem | Request]:
        flight: Flight = response.meta[FLIGHT]
        if not self._recrawler.gone.answered(flight, response):
            return
        page = flight.content_of(response.body) or read_anew(flight, response)
        item = page_item(flight, response, page)
        url, reading = item.url, page.reading
        if reading.is_json_reply:
            self._unmatched.note(flight.domain, url, flight.options.fields, reading)
        # Not on the item, to stay out of feeds.
        is_listed = LISTED in response.meta
        flight.recrawl = None if is_listed else self._recrawler.revisits.bounds(flight.domain)
        flight.approach = None if is_listed else self._approaches.of(flight.request)
        flight.canonical = self._links.canonical_of(response.url, reading)
        flight.visited = not flight.is_repeat
        yield item
        robots_tag = b",".join(response.headers.getlist("X-Robots-Tag"))
        if not (is_listed or _NOFOLLOW.search(robots_tag)):
            yield from self._follower.follow(flight, url, reading)

    async def parse_sitemap(self, response: Response) -> AsyncIterator[Request]:
        async for request in self._sitemaps.read(response):
            yield request

    async def read_catalogue(self, response: Response) -> None:
        await self._catalogues.run_round(response)

    @cached_property
    def _catalogues(self) -> CatalogueRounds:
        runner = RoundRunner(
            run=self._run,
            scope=self._scope,
            links=self._links,
            revisits=self._recrawler.revisits,
            capacity=self._recrawler.capacity,
        )
        return CatalogueRounds(run=self._run, runner=runner, callback=self.read_catalogue)

    @cached_property
    def _follower(self) -> Follower:
        return Follower(
            scope=self._scope,
            links=self._links,
            domains=self._run.domains,
            frontier=self._run.frontier,
            breaks=self._breaks,
            through_scrapy=links_go_through_scrapy(self.crawler),
            former_starts=self._recrawler.revisits.watched.former_starts,
        )

    @cached_property
    def _breaks(self) -> Breaks:
        return Breaks(self._run.frontier, partial(is_closing, self.crawler.engine))

    @cached_property
    def _unmatched(self) -> UnmatchedRules:
        return UnmatchedRules(watching=self._run.job.watching)

    @cached_property
    def _run(self) -> Run:
        return Run.of(self.crawler)

    @cached_property
    def _recrawler(self) -> Recrawler:
        return Recrawler(self._run, self._scope, self._reread_sitemaps)

    @cached_property
    def _listed(self) -> ListedUrls:
        run = self._run
        return ListedUrls(
            job=run.job,
            frontier=run.frontier,
            database=run.database,
            domains=run.domains,
            capacity=self._recrawler.capacity,
            configs=run.configs,
            takes=self._scope.takes_listings_of,
            in_background=run.in_background,
        )

    @cached_property
    def _listed_visits(self) -> ListedVisits:
        run = self._run
        return ListedVisits(run.job, run.domains, run.pools, run.frontier.wall)

    @cached_property
    def _approaches(self) -> Approaches:
        return Approaches(
            job=self._run.job,
            domains=self._run.domains,
            scope=self._scope,
            seeds_from_config=type(self).start is SiteSpider.start,
        )

    @cached_property
    def _edits(self) -> Edits:
        run = self._run
        return Edits(
            job=run.job,
            frontier=run.frontier,
            database=run.database,
            domains=run.domains,
            reached=run.reached,
            scope=self._scope,
            links=self._links,
            recrawler=self._recrawler,
            read_sitemaps=self._reread_sitemaps,
        )

    @cached_property
    def _sitemaps(self) -> Sitemaps:
        is_overridden = type(self).parse_sitemap is not SiteSpider.parse_sitemap
        return Sitemaps(
            scope=self._scope,
            links=self._links,
            domains=self._run.domains,
            frontier=self._run.frontier,
            readers=self._run.readers,
            breaks=self._breaks,
            revisits=self._recrawler.revisits,
            tallies=self._run.tallies,
            callback=self.parse_sitemap,
            watching=self._run.job.watching,
            through_scrapy=is_overridden or self._follower.through_scrapy,
        )

    async def _opened(self) -> None:
        self._links.folded = self._edits.folded_urls(self._scope.covered_domains())
        if self._watchlist:
            await self._listed.start(self._watchlist)
            self._watchlist = None
        self._recrawler.start()

    def _reread_sitemaps(self, domain: str, round_number: int) -> None:
        for request in self._sitemaps.first_requests(domain):
            key = key_of(request.url, round_number)
            self._run.frontier.add(QueueEntry(domain, key, dump_request(request, None, self)))
