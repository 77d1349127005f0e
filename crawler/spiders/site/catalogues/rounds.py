"""Starts a domain's round when a request needs one, and keeps its requests waiting meanwhile."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

from scrapy import Request
from scrapy.http import Response

from crawler.config.schema import DomainOptions
from crawler.db import catalogues
from crawler.db.catalogues import StoredProductPage
from crawler.db.listings.schedule import listed_urls
from crawler.db.write.records import CatalogueRecord
from crawler.engine.enqueue.fingerprints import key_of
from crawler.engine.enqueue.serialise import dump_request, entry_for_url
from crawler.engine.exceptions import DomainUnavailable
from crawler.engine.flight import Flight, QueuedFlight
from crawler.engine.job import Ruling
from crawler.engine.keys import (
    ANY_TYPE,
    CATALOGUE_ROUND,
    CLAIMED_AT,
    FED,
    FRESH_SINCE,
    MODIFIED_AT,
    RULES_ONLY,
)
from crawler.engine.run import Run
from crawler.errors import TreadlightError
from crawler.fetching.content import rules_hash
from crawler.frontier.interface import PREREQUISITE, Notes, QueueEntry
from crawler.monitoring.catalogues import catalogue_in_words
from crawler.monitoring.words import plural
from crawler.politeness.retry import Decision, Fate
from crawler.recrawl.capacity_warning import CapacityWarnings, RoundCost
from crawler.recrawl.revisits import Revisits
from crawler.robots.rules import Availability
from crawler.spiders.site.catalogues.covered import (
    CoveredPages,
    RoundNote,
    key_of_listing,
    key_of_revisit,
    note_of,
)
from crawler.spiders.site.catalogues.downloads import Downloads
from crawler.spiders.site.catalogues.round import Round
from crawler.spiders.site.catalogues.storing import EntryStore
from crawler.spiders.site.catalogues.wanted import Wanted
from crawler.spiders.site.links import LinkPicker
from crawler.spiders.site.scope import Scope
from crawler.urls import origin_of, without_credentials

logger = logging.getLogger(__name__)

_SHELF = "catalogue"
_WAIT_AFTER_INTERRUPTION = 1.0
_MANY_MISSING = 10
_PER_TURN = 500


@dataclass(kw_only=True)
class CatalogueRounds:
    """The `site` spider's part for domains with `catalogue`. Every worker runs one.

    A round is one queued request, so it is one worker's, and begins again if that one dies.
    """

    run: Run
    scope: Scope
    links: LinkPicker
    revisits: Revisits
    capacity: CapacityWarnings
    callback: Callable[..., Any]
    _latest: dict[str, CoveredPages] = field(default_factory=dict)
    _settings: dict[str, tuple[DomainOptions, int]] = field(default_factory=dict)
    _summary: dict[str, str] = field(default_factory=dict)

    @property
    def summary(self) -> list[str]:
        return [self._summary[domain] for domain in sorted(self._summary)]

    def read_notes(self, domain: str, notes: Notes) -> None:
        if note := notes.get(self._note_name):
            self._latest[domain] = CoveredPages.from_note(note)

    def ruling_on(self, flight: QueuedFlight) -> Ruling:
        """Shelves the request if it has to wait."""
        request, meta = flight.request, flight.request.meta
        if ANY_TYPE in meta or flight.ticket.looks or (FED in meta and request.dont_filter):
            return Ruling.GO
        if flight.rules and flight.rules.availability is Availability.UNREACHABLE:
            return Ruling.GO  # To fail. The domain's other origins need not wait for this one.
        latest = self._current(flight)
        is_covered = latest is not None and latest.has(request)
        claimed_at = 0 if flight.ticket.hops else meta.get(CLAIMED_AT, 0)
        if latest is None or self._is_too_old(latest.round, flight, claimed_at, is_covered):
            self.run.frontier.park(flight.lease, _SHELF, self._round_request(flight, claimed_at))
            return Ruling.SHELVED
        if is_covered:
            return Ruling.NEEDLESS
        is_of_this_round = self.run.frontier.now() < latest.round.ended_at + self._interval(flight)
        if is_of_this_round and without_credentials(request.url) in latest.round.fetched:
            meta[FRESH_SINCE] = latest.round.started_at
        return Ruling.GO

    async def run_round(self, response: Response) -> None:
        """The callback of a round's request, which is answered without being sent."""
        flight = Flight.of(response.request) if response.request else None
        assert isinstance(flight, QueuedFlight)
        if self._is_needed(flight):
            try:
                await self._run(response, flight, response.meta[CATALOGUE_ROUND][0])
            except (DomainUnavailable, TreadlightError) as error:
                logger.info("%s: its catalogue is left for later, as %s", flight.domain, error)
                flight.records.clear()
                wait = _WAIT_AFTER_INTERRUPTION
                flight.decision = Decision(Fate.RETRY_FIRST, flight.ticket, wait=wait)

    def end_round(self, flight: QueuedFlight) -> None:
        """Its request will not be tried again. If that has failed, the pages go as they are."""
        if self._is_needed(flight):
            self._publish(flight, started_at=self.run.frontier.now(), fetched=[], covered=set())
        self.run.frontier.unpark(flight.domain, _SHELF)

    def _is_needed(self, flight: QueuedFlight) -> bool:
        """Another worker may have shelved a request just as the last round ended."""
        latest, (_, claimed_at) = self._current(flight), flight.request.meta[CATALOGUE_ROUND]
        is_served = latest is not None and claimed_at <= latest.round.ended_at
        return bool(flight.options.catalogue) and not is_served

    @property
    def _note_name(self) -> str:
        """Notes are the domain's, but each crawl stores what it alone wants."""
        return f"catalogue {self.run.job.crawl}"

    def _current(self, flight: QueuedFlight) -> CoveredPages | None:
        latest = self._latest.get(flight.domain)
        own = flight.lease.pass_number, self._settings_of(flight)
        is_current = latest and (latest.round.pass_number, latest.round.settings) == own
        return latest if is_current else None

    def _settings_of(self, flight: Flight) -> int:
        """A hash of what decides which entries are stored, and how."""
        known, options = self._settings.get(flight.domain), flight.options
        if known is None or known[0] is not options:
            patterns = ([each.pattern for each in p or ()] for p in (options.follow, options.deny))
            deciding = options.catalogue, options.max_pages, self._is_crawled(flight.domain)
            known = options, key_of(rules_hash(options), *deciding, *patterns)
            self._settings[flight.domain] = known
        return known[1]

    def _interval(self, flight: Flight) -> float:
        return self.run.domains.least_interval(flight.domain)

    def _is_too_old(
        self, latest: RoundNote, flight: Flight, claimed_at: float, is_covered: bool
    ) -> bool:
        """For a visit that has fallen due. The time is its own, so one round always serves it."""
        is_next_due = claimed_at >= latest.started_at + self._interval(flight)
        return claimed_at > latest.ended_at and (is_covered or is_next_due)

    def _round_request(self, asker: Flight, claimed_at: float) -> QueueEntry:
        url = without_credentials(asker.request.url)
        meta = {RULES_ONLY: True, ANY_TYPE: True, CATALOGUE_ROUND: [url, claimed_at]}
        request = Request(
            f"{origin_of(url)}/robots.txt", self.callback, meta=meta, dont_filter=True
        )
        payload = dump_request(request, None, self.run.job.spider)
        return QueueEntry(asker.domain, key_of(_SHELF), payload, PREREQUISITE)

    def _is_crawled(self, domain: str) -> bool:
        """As a whole, and not only at URLs that someone has named."""
        scope, domains = self.scope, self.run.domains
        is_given_urls = scope.plan.hosts is not None
        if not scope.follows or (is_given_urls and domains.options(domain).follow == ()):
            return False
        return domain in scope.plan.started_in

    async def _run(self, response: Response, flight: QueuedFlight, asked_for: str) -> None:
        run, domain, started_at = self.run, flight.domain, self.run.frontier.now()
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
            now=run.frontier.now,
        )
        await this.run()
        left = await asyncio.to_thread(lambda: [*_left_out(this, store.covered)])
        missing = [page.url for page in left if page.is_from_catalogue]
        if len(missing) >= _MANY_MISSING and not (this.known.problem or flight.options.max_pages):
            this.known.problem = f"lacks {plural(len(missing), 'product')} that it had"
        await store.commit(CatalogueRecord(this.known, this.doubted))
        await self._queue(this.by_page, {"depth": 0})
        if this.known.platform and not bounds:  # No schedule brings them back, and maybe no link.
            await self._queue(missing, {"depth": 0, MODIFIED_AT: started_at})
            await self._queue([page.url for page in left], {"depth": 0})
        if flight.options.max_pages:  # Pages that are not due have been counted already.
            uncounted = range(flight.lease.visited, len(this.covered))
            run.frontier.know(domain, [key_of(_SHELF, n) for n in uncounted], visited=True)
        self._tell(this, domain)
        self._publish(
            flight, started_at=started_at, fetched=this.downloads.pages, covered=store.covered
        )
        crawl_delay = rules.crawl_delay(agent) if rules else 0
        await self.capacity.check_round(domain, _cost(this), crawl_delay=crawl_delay)

    def _publish(
        self, flight: QueuedFlight, *, started_at: float, fetched: list[str], covered: set[int]
    ) -> None:
        frontier = self.run.frontier
        latest = RoundNote(
            pass_number=flight.lease.pass_number,
            settings=self._settings_of(flight),
            started_at=started_at,
            ended_at=frontier.now(),
            fetched=fetched,
        )
        notes = {self._note_name: note_of(latest, covered)}
        self.read_notes(flight.domain, notes)
        frontier.settle(flight.domain, None, None, notes)

    def _wanted(self, domain: str) -> Wanted:
        scope, database, is_crawled = self.scope, self.run.database, self._is_crawled(domain)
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
