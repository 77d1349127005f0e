"""Queues visits to the pages that the database already knows."""

import asyncio
from collections.abc import Iterable, Mapping

from scrapy import Request

from crawler.config.schema import DEFAULT_RECRAWL, DomainOptions, Recrawl
from crawler.db import schedule
from crawler.db.schedule import KnownPage
from crawler.engine.enqueue.fingerprints import key_of_url
from crawler.engine.enqueue.serialise import dump_request
from crawler.engine.keys import REVISIT
from crawler.engine.run import Run
from crawler.frontier.interface import QueueEntry
from crawler.politeness.ticket import Ticket
from crawler.spiders.site.scope import Scope
from crawler.urls import host_of

_CRON_SLACK = 0.1
"""Of the least interval. An hourly job must not skip a page that it visited 59 minutes ago."""


class Revisits:
    def __init__(self, run: Run, scope: Scope) -> None:
        self._run = run
        self._scope = scope
        self._prepared: asyncio.Task[None] | None = None
        started_in = {run.domains.of_host(host_of(origin)) for origin in scope.start_origins}
        domains = started_in | set(filter(scope.covers, run.domains.names))
        self.intervals = {d: own for d in domains if (own := self.of(run.domains.options(d)))}

    def of(self, options: DomainOptions) -> Recrawl | None:
        return options.recrawl or (DEFAULT_RECRAWL if self._run.watching else None)

    async def prepare(self) -> None:
        """Once, before any start URL or link: known pages are visited when they are due."""
        if self.intervals:
            self._prepared = self._prepared or self._run.in_background(self._prepare())
            await asyncio.wait([self._prepared])

    def forget(self) -> None:
        self._prepared = None

    def queue_claimed(self, domain: str, pages: Iterable[KnownPage]) -> None:
        for page in pages:
            self._run.frontier.add(self._entry(domain, page, again=True), again=True)

    async def hasten(self, domain: str, lastmods: Mapping[str, float]) -> None:
        """Visit now the pages that a sitemap says have changed."""
        interval = self.intervals.get(domain)
        if lastmods and interval and self._waits_for_due_times(interval):
            now, database = self._run.frontier.now(), self._run.database
            times = (now + self._slack(interval), now + interval.min)
            pages = await asyncio.to_thread(schedule.claim_modified, database, lastmods, *times)
            self.queue_claimed(domain, pages)

    async def _prepare(self) -> None:
        database = self._run.database
        batches = schedule.known_pages(database, self.intervals)
        while batch := await asyncio.to_thread(next, batches, None):
            if changed := self._sort_out(*batch):
                await asyncio.to_thread(schedule.reschedule, database, changed)

    def _sort_out(
        self, domain: str, pages: list[KnownPage]
    ) -> list[tuple[KnownPage, float | None]]:
        """Returns the pages whose interval the config has changed, with the new one."""
        frontier, bounds = self._run.frontier, self.intervals[domain]
        horizon = frontier.now() + self._slack(bounds)
        changed: list[tuple[KnownPage, float | None]] = []
        waiting: list[KnownPage] = []
        for page in pages:
            interval = None
            if self._scope.still_wants(page.url, page.entry_url, page.depth):
                interval = min(max(page.visit_interval or 0, bounds.min), bounds.max)
                is_due = page.is_claimed or page.checked_at.timestamp() + interval <= horizon
                if self._run.watching or (self._waits_for_due_times(bounds) and not is_due):
                    waiting.append(page)
                else:
                    frontier.add(self._entry(domain, page, again=False))
            if interval != page.visit_interval:
                changed.append((page, interval))
        frontier.know(domain, [key_of_url(page.url) for page in waiting], visited=True)
        frontier.know(
            domain, [key_of_url(p.entry_url) for p in waiting if p.entry_url], visited=False
        )
        return changed

    def _waits_for_due_times(self, bounds: Recrawl) -> bool:
        return self._run.watching or (bounds.min < bounds.max and not self._run.refreshing)

    def _slack(self, bounds: Recrawl) -> float:
        return 0 if self._run.watching else bounds.min * _CRON_SLACK

    def _entry(self, domain: str, page: KnownPage, *, again: bool) -> QueueEntry:
        meta = {"depth": page.depth, REVISIT: page.entry_url or page.url}
        request = Request(page.url, meta=meta, dont_filter=again)
        # A page whose last visit stored nothing has had its say in any halt.
        ticket = Ticket(last_visit_proxy=page.proxy_id, counted_toward_halt=page.is_claimed)
        return QueueEntry(
            domain, key_of_url(page.url), dump_request(request, ticket, self._run.spider)
        )
