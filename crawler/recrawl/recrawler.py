import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Protocol

from crawler.engine.run import Run
from crawler.engine.scheduler import Scheduler
from crawler.outages import despite_outage
from crawler.recrawl.added_urls import AddedUrls, Adopter, requests_for
from crawler.recrawl.capacity_warning import CapacityWarnings
from crawler.recrawl.catalogue_hints import CatalogueHints
from crawler.recrawl.dropped_requests import DroppedRequests
from crawler.recrawl.gone_pages import GonePages
from crawler.recrawl.late_seeds import LateSeeds
from crawler.recrawl.revisits import Revisits
from crawler.recrawl.watch import Watch
from crawler.recrawl.watched_pages import WatchedPages

_POLL = 0.2


class Extent(Adopter, Protocol):
    """What a spider's crawl takes in."""

    def covered_domains(self) -> set[str]: ...

    def still_wants(
        self, url: str, entry_url: str | None, depth: int, start_key: int | None
    ) -> bool:
        """Whether today's config could lead to a page that was stored under an earlier one."""


class Recrawler:
    """Brings a crawl's stored pages back when they are due, and takes up added URLs and edits."""

    def __init__(self, run: Run, extent: Extent, on_round: Callable[[str, int], None]) -> None:
        """`on_round` gets a domain and a number once per interval, the same on every worker."""
        self._run, self._extent = run, extent
        self.dropped = DroppedRequests(run.frontier)
        self.added = AddedUrls(run.database, extent)
        self.revisits = Revisits(
            job=run.job,
            frontier=run.frontier,
            database=run.database,
            domains=run.domains,
            covered=extent.covered_domains(),
            watched=WatchedPages(run.job, run.database, extent.still_wants, run.configs),
            in_background=run.in_background,
        )
        self.gone = GonePages(run.job, run.domains, self.revisits, run.tallies, run.frontier.wall)
        self.capacity = CapacityWarnings(
            database=run.database,
            domains=run.domains,
            pools=run.pools,
            hints=CatalogueHints(
                database=run.database,
                domains=run.domains,
                caches=run.caches,
                rules_of=lambda *origin: Scheduler.of(run.crawler).known_rules.latest(*origin),
            ),
            in_background=run.in_background,
            watching=run.job.watching,
        )
        self._watch = Watch(run.frontier, run.database, self.revisits, on_round)
        self._one_edit_at_a_time = asyncio.Lock()
        self._late_seeds = LateSeeds()

    def start(self) -> None:
        run = self._run
        run.in_background(self.added.follow_database(self._crawl_added, self._review_added))
        run.in_background(self._late_seeds.queue_after_losses())
        self._warning = run.in_background(self.capacity.watch_pages(self.revisits))
        run.configs.listeners.append(self._review_released)
        if run.job.watching:
            run.in_background(self._watch.keep())

    def follow_edit(self, domains: set[str], seed: Callable[[], Awaitable[None]]) -> None:
        """`domains` are those of which the crawl now wants other pages, or wants them sooner."""
        self.revisits.covered = self._extent.covered_domains()
        self.capacity.forget(domains)
        self._run.in_background(self._follow_edit(domains, seed))

    def forget(self) -> None:
        """The frontier may have lost its last moves."""
        self.revisits.forget()
        self._late_seeds.may_be_lost.set()

    async def _crawl_added(self, urls: list[str]) -> None:
        async def seed() -> None:
            for request in requests_for(urls):
                self._run.crawler.engine.crawl(request)

        await self._late_seeds.queue(seed)

    def _review_added(self, urls: set[str]) -> None:
        if urls and self._run.job.watching:
            self.follow_edit(set(map(self._run.domains.of_url, urls)), partial(asyncio.sleep, 0))

    def _review_released(self, domains: set[str]) -> None:
        """Their pages were left to another worker's config, which has gone or been edited."""
        domains = domains - (self.revisits.covered - self.revisits.watched.contested_domains)
        if domains and self._run.job.watching:
            self.follow_edit(domains, partial(asyncio.sleep, 0))

    async def _follow_edit(self, domains: set[str], seed: Callable[[], Awaitable[None]]) -> None:
        run, scheduler = self._run, Scheduler.of(self._run.crawler)
        under_way = {flight for flight in scheduler.flights if flight.domain in domains}
        async with self._one_edit_at_a_time:
            await self.revisits.prepare()
            await self._review(domains)
            await self._late_seeds.queue(self.dropped.as_seed(domains))
            await self._late_seeds.queue(seed)
            self._warning.cancel()
            self._warning = run.in_background(self.capacity.watch_pages(self.revisits))
        if under_way:  # Their pages will be stored as watched, and with the old interval.
            while not under_way.isdisjoint(scheduler.flights):
                await asyncio.sleep(_POLL)
            async with self._one_edit_at_a_time:
                await self._review(domains)

    async def _review(self, domains: set[str]) -> None:
        run, is_committed = self._run, asyncio.Event()
        run.writer.submit(
            [], partial(asyncio.get_running_loop().call_soon_threadsafe, is_committed.set)
        )
        await is_committed.wait()

        async def review() -> None:
            await self.revisits.watched.mark_domains()
            await self.revisits.review(domains, is_edit=True)

        await despite_outage(review)  # The writer reports it, and ends a long one.
        self._watch.look_again(domains)
        run.alerting.check_soon()
