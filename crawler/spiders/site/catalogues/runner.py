"""Gives a round what it needs of the crawl, then queues the pages that it has left and reports."""

import asyncio
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from scrapy.http import Response

from crawler.db import catalogues
from crawler.db.catalogues import StoredProductPage
from crawler.db.listings.schedule import listed_urls
from crawler.db.write.records import CatalogueRecord
from crawler.engine.enqueue.fingerprints import key_of
from crawler.engine.enqueue.serialise import entry_for_url
from crawler.engine.flight import Flight, QueuedFlight
from crawler.engine.keys import (
    MODIFIED_AT,
)
from crawler.engine.run import Run
from crawler.monitoring.catalogues import catalogue_in_words
from crawler.monitoring.words import plural
from crawler.recrawl.capacity_warning import CapacityWarnings, RoundCost
from crawler.recrawl.revisits import Revisits
from crawler.spiders.site.catalogues.covered import (
    key_of_listing,
    key_of_revisit,
)
from crawler.spiders.site.catalogues.downloads import Downloads
from crawler.spiders.site.catalogues.round import Round
from crawler.spiders.site.catalogues.storing import EntryStore
from crawler.spiders.site.catalogues.wanted import Wanted
from crawler.spiders.site.links import LinkPicker
from crawler.spiders.site.scope import Scope
from crawler.urls import origin_of

logger = logging.getLogger(__name__)

_PER_TURN = 500


@dataclass(kw_only=True)
class RoundRunner:
    """Runs the rounds that fall to this worker."""

    run: Run
    scope: Scope
    links: LinkPicker
    revisits: Revisits
    capacity: CapacityWarnings
    _summary: dict[str, str] = field(default_factory=dict)

    @property
    def summary(self) -> list[str]:
        return [self._summary[domain] for domain in sorted(self._summary)]

    def is_crawled(self, domain: str) -> bool:
        """As a whole, and not only at URLs that someone has named."""
        scope, domains = self.scope, self.run.domains
        is_given_urls = scope.plan.hosts is not None
        if not scope.follows or (is_given_urls and domains.options(domain).follow == ()):
            return False
        return domain in scope.plan.started_in

    async def run_round(
        self, response: Response, flight: QueuedFlight, asked_for: str, started_at: float
    ) -> Round:
        """`asked_for` is the URL that was the first to wait for it."""
        run, domain = self.run, flight.domain
        bounds = self.revisits.bounds(domain)
        store = EntryStore(
            job=run.job,
            domains=run.domains,
            writer=run.writer,
            scraper=run.crawler.engine.scraper,
            response=response,
            flight=flight,
            recrawl=bounds and (bounds[0], bounds[0]),  # One page that is due brings them all.
            started_at=started_at,
        )
        wanted = await asyncio.to_thread(self._wanted, domain)
        rules, agent = flight.rules, flight.options.user_agent
        this = Round(
            options=flight.options,
            known=await asyncio.to_thread(catalogues.known, run.database, domain),
            wanted=wanted,
            first_urls=self._first_urls(flight, asked_for),
            allows=lambda url: rules is None or rules.allows(url, agent),
            downloads=Downloads(
                domain=domain, domains=run.domains, download=run.crawler.engine.download_async
            ),
            store=store,
            is_refreshing=run.job.refreshing,
            now=run.frontier.wall,
        )
        await this.run()
        left = await asyncio.to_thread(lambda: [*_left_out(this, store.covered)])
        missing = [page.url for page in left if page.is_from_catalogue]
        if missing and not (this.known.problem or flight.options.max_pages):
            this.known.problem = f"lacks {plural(len(missing), 'product')} that it had"
        await store.commit(CatalogueRecord(this.known, this.doubted))
        await run.caches.flush()  # Or the pages that it has fetched would be bought again.
        await self._queue(this.by_page, {"depth": 0})
        if this.known.platform and not bounds:  # No schedule brings them back, and maybe no link.
            await self._queue(missing, {"depth": 0, MODIFIED_AT: started_at})
            await self._queue([page.url for page in left], {"depth": 0})
        if flight.options.max_pages:  # Pages that are not due have been counted already.
            uncounted = range(flight.lease.visited, len(this.covered))
            run.frontier.know(domain, [key_of("catalogue", n) for n in uncounted], visited=True)
        self._tell(this, domain)
        crawl_delay = rules.crawl_delay(agent) if rules else 0
        await self.capacity.check_round(domain, _cost(this), crawl_delay=crawl_delay)
        return this

    def _wanted(self, domain: str) -> Wanted:
        scope, database, is_crawled = self.scope, self.run.database, self.is_crawled(domain)
        takes_listings = scope.has_listings and scope.takes_listings_of(domain)
        listed = listed_urls(database, domain) if takes_listings else []
        return Wanted(
            stored=catalogues.product_pages(database, domain) if is_crawled or listed else [],
            listed=listed,
            crawls=partial(self.links.is_wanted, listed=True) if is_crawled else None,
        )

    def _first_urls(self, flight: Flight, asked_for: str) -> list[str]:
        own = flight.options.first_urls if self.scope.plan.hosts is None else ()
        first = own[0] if own else asked_for
        return [first, f"{origin_of(first)}/"]

    async def _queue(self, urls: list[str], meta: dict[str, float]) -> None:
        for number, url in enumerate(urls, 1):
            self.run.frontier.add(entry_for_url(url, self.run.domains, meta))
            if number % _PER_TURN == 0:
                await asyncio.sleep(0)

    def _tell(self, this: Round, domain: str) -> None:
        if not (this.known.products or this.known.problem):
            self._summary.pop(domain, None)
            return
        line = self._summary[domain] = f"{domain}: {catalogue_in_words(this.known)}"
        if this.known.problem:
            self.run.tallies.warn(logger, "%s", line)
        else:
            logger.info("%s, for %s", line, plural(this.downloads.count, "request"))


def _left_out(this: Round, covered: set[int]) -> Iterator[StoredProductPage]:
    """The crawl's stored product pages of which the catalogue has said nothing."""
    named = set(this.by_page)
    for page in chain(*this.wanted.stored.values()):
        is_live = page.is_watched and not (page.is_gone or page.is_only_listed)
        is_said = key_of_revisit(page.url) in covered or page.url in named
        if is_live and not is_said and this.wanted.is_crawled(page.url):
            yield page


def _cost(this: Round) -> RoundCost:
    listed = (each.url_key for urls in this.wanted.listed.values() for each in urls)
    return RoundCost(
        requests=this.downloads.count,
        crawled_pages=len(this.by_page),
        listed_urls=sum(key_of_listing(key) not in this.store.covered for key in listed),
    )
