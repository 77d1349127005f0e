from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.exceptions import CloseSpider
from scrapy.http import Response

from crawler.engine.commit import flight_of
from crawler.engine.flight import QueuedFlight
from crawler.engine.keys import FLIGHT, OWN_REFERER
from crawler.engine.scheduler import Scheduler
from middlewares.base import RunComponent


class LineageMiddleware(RunComponent):
    """The spider middleware: runs start() only to seed a pass, and ties each link to its page."""

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        is_seeder = await self.run.frontier.claim_seeding()
        self.run.has_joined_others = not is_seeder
        try:
            if self._wants_start(is_seeder):
                async for seed in start:
                    yield seed
        except CloseSpider:
            if self.run.job.watches_by_passes:  # Or no round would follow this one.
                self._has_seeded(is_seeder)
            raise
        self._has_seeded(is_seeder)

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        parent = flight_of(response) or response.meta.get(FLIGHT)
        async for output in result:
            if isinstance(output, Request):
                output.meta[FLIGHT] = parent
                referer = output.headers.get(b"Referer")
                if referer and not response.url.startswith(referer.decode("latin-1")):
                    output.meta[OWN_REFERER] = True
            yield output
        if parent and parent.queue_links:
            await parent.queue_links()
            parent.queue_links = None
        if isinstance(parent, QueuedFlight):
            parent.has_yielded_all = True

    def _has_seeded(self, is_seeder: bool) -> None:
        if is_seeder:
            Scheduler.of(self.run.crawler).mark_seeded()
        self.run.is_seeding = False

    def _wants_start(self, is_seeder: bool) -> bool:
        return is_seeder


class OneOffLineageMiddleware(LineageMiddleware):
    """Runs start() once. One-off commands share a crawl's name, but each has its own requests."""

    _has_started = False

    def _wants_start(self, is_seeder: bool) -> bool:
        had_started, self._has_started = self._has_started, True
        return not had_started
