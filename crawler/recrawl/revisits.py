import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from scrapy import Request
from sqlalchemy import Engine

from crawler.clocks import AHEAD
from crawler.config.domains import Domains
from crawler.config.schema import DEFAULT_RECRAWL
from crawler.db import schedule
from crawler.db.schedule import KnownPage
from crawler.db.write.records import IntervalBounds
from crawler.engine.enqueue.fingerprints import key_of_url
from crawler.engine.enqueue.serialise import dump_request
from crawler.engine.job import InBackground, Job
from crawler.engine.keys import BORROWED, CLAIMED_AT, REVISIT, START_KEY
from crawler.frontier.interface import Frontier, QueueEntry
from crawler.outages import despite_outage
from crawler.politeness.ticket import Ticket
from crawler.recrawl.watched_pages import WatchedPages

_CRON_SLACK = 0.1
"""Of the least interval. An hourly job must not skip a page that it visited 59 minutes ago."""


@dataclass(kw_only=True)
class Revisits:
    """Queues the stored pages that are due, and keeps a pass from asking for the others."""

    job: Job
    frontier: Frontier
    database: Engine
    domains: Domains
    covered: set[str]
    watched: WatchedPages
    in_background: InBackground
    _prepared: asyncio.Task[None] | None = None

    @property
    def scheduled(self) -> list[str]:
        return sorted(filter(self.bounds, self.covered))

    def bounds(self, domain: str) -> IntervalBounds | None:
        own = self.domains.options(domain).recrawl or (self.job.watching and DEFAULT_RECRAWL)
        return (own.min, own.max) if own else None

    def least_interval(self, domain: str) -> float:
        return (self.bounds(domain) or (0, 0))[0]

    async def prepare(self) -> None:
        """Once, before any start URL or link: known pages are visited when they are due."""
        if self._prepared or self.job.notes_removals or self.scheduled:
            self._prepared = self._prepared or self.in_background(self._prepare())
            await asyncio.wait([self._prepared])

    def forget(self) -> None:
        self._prepared = None

    async def queue_claimed(self, domain: str, pages: Sequence[KnownPage], at: float) -> None:
        """A visit that outlasted its page's removal has put it on the schedule again."""
        wanted, others, removed, contested = await self.watched.sort_out(domain, pages)
        await self._unschedule(removed)
        for page in (*wanted, *contested):
            self.frontier.add(self._entry(domain, page, claimed_at=at), again=True)
        for page in others:
            self.frontier.add(
                self._entry(domain, page, claimed_at=at, is_borrowed=True), again=True
            )

    async def hasten(self, domain: str, lastmods: Mapping[str, float]) -> None:
        """Visit now the pages that a sitemap says have changed."""
        bounds = self.bounds(domain) if domain in self.covered else None
        if lastmods and bounds and self._waits_for_due_times(*bounds):
            now, least = self.frontier.wall(), bounds[0]
            times = (now + self._slack(least), now + least)
            pages = await asyncio.to_thread(
                schedule.claim_modified, self.database, lastmods, *times
            )
            await self.queue_claimed(domain, pages, now)

    async def review(self, domains: Collection[str], *, is_edit: bool) -> None:
        """Brings their stored pages into line with today's config.

        A domain that this run has never had keeps its due times: a watch with another config may
        be using the same database.
        """
        batches = schedule.known_pages(self.database, domains)
        while batch := await asyncio.to_thread(next, batches, None):
            domain, pages = batch
            wanted, others, removed, _ = await self.watched.sort_out(domain, pages)
            if is_edit or domain in self.covered:
                await self._unschedule(removed)
            if domain in self.covered and self.bounds(domain):
                if self.job.notes_removals:
                    await self._unschedule(others)
                if changed := self._schedule(domain, wanted):
                    await asyncio.to_thread(schedule.reschedule, self.database, changed)
        await self.bring_misdated_forward([d for d in domains if d in self.covered])

    async def bring_misdated_forward(self, domains: Collection[str]) -> None:
        """What a clock that was ahead has visited or claimed is due at once."""
        claims_last = {d: self.least_interval(d) for d in domains if self.bounds(d)}
        if claims_last:
            now = self.frontier.wall()
            await asyncio.to_thread(schedule.bring_forward, self.database, claims_last, now)

    async def _prepare(self) -> None:
        """Waits out an outage, since a worker that has joined others is crawling by now."""
        await despite_outage(self._review_all, max_wait=self.domains.config.max_wait)

    async def _review_all(self) -> None:
        had = await self.watched.mark_domains()
        domains = had | self.covered if self.job.notes_removals else self.scheduled
        await self.review(domains, is_edit=False)

    async def _unschedule(self, pages: list[KnownPage]) -> None:
        if scheduled := [page for page in pages if page.next_visit_at]:
            await asyncio.to_thread(schedule.unschedule, self.database, scheduled)

    def _schedule(self, domain: str, pages: list[KnownPage]) -> list[tuple[KnownPage, float]]:
        """Returns the pages whose interval the config has changed, with the new one."""
        frontier, (least, most) = self.frontier, self.bounds(domain) or (0, 0)
        now = frontier.wall()
        horizon = now + self._slack(least)
        changed: list[tuple[KnownPage, float]] = []
        waiting: list[KnownPage] = []
        for page in pages:
            interval = min(max(page.visit_interval or 0, least), most)
            checked_at = page.checked_at.timestamp()
            is_due = page.is_claimed or checked_at + interval <= horizon or checked_at > now + AHEAD
            if self.job.watching or (self._waits_for_due_times(least, most) and not is_due):
                waiting.append(page)
            else:
                frontier.add(self._entry(domain, page))
            if interval != page.visit_interval:
                changed.append((page, interval))
        frontier.know(domain, [key_of_url(page.url) for page in waiting], visited=True)
        frontier.know(
            domain, [key_of_url(p.entry_url) for p in waiting if p.entry_url], visited=False
        )
        return changed

    def _waits_for_due_times(self, least: float, most: float) -> bool:
        return self.job.watching or (least < most and not self.job.refreshing)

    def _slack(self, least: float) -> float:
        return 0 if self.job.watching else least * _CRON_SLACK

    def _entry(
        self,
        domain: str,
        page: KnownPage,
        *,
        claimed_at: float | None = None,
        is_borrowed: bool = False,
    ) -> QueueEntry:
        meta: dict[str, object] = {"depth": page.depth, REVISIT: page.entry_url or page.url}
        if claimed_at and self.domains.options(domain).catalogue:
            meta[CLAIMED_AT] = claimed_at + self.frontier.skew()
        if is_borrowed:
            meta[BORROWED] = True
        elif (start_key := self.watched.start_key(page)) is not None:
            meta[START_KEY] = start_key
        request = Request(page.url, meta=meta, dont_filter=claimed_at is not None)
        # A page whose last visit stored nothing counts toward no new halt.
        ticket = Ticket(last_visit_proxy=page.proxy_id, counted_toward_halt=page.is_claimed)
        return QueueEntry(
            domain, key_of_url(page.url), dump_request(request, ticket, self.job.spider)
        )
