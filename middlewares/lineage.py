from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.http import Response

from crawler.engine.keys import FLIGHT
from middlewares.base import RunComponent


class LineageMiddleware(RunComponent):
    """The spider middleware: runs start() only to seed a pass, and ties each link to its page."""

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        is_seeder = await self.run.frontier.claim_seeding()
        self.run.has_joined_others = not is_seeder
        if self._wants_start(is_seeder):
            async for seed in start:
                yield seed
        if is_seeder:
            self.run.frontier.mark_seeded()
        self.run.is_seeding = False

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        parent = response.meta.get(FLIGHT)
        async for output in result:
            if isinstance(output, Request):
                output.meta[FLIGHT] = parent
            yield output

    def _wants_start(self, is_seeder: bool) -> bool:
        return is_seeder


class OneOffLineageMiddleware(LineageMiddleware):
    """Runs start() once. One-off commands share a crawl's name, but each has its own requests."""

    _has_started = False

    def _wants_start(self, is_seeder: bool) -> bool:
        had_started, self._has_started = self._has_started, True
        return not had_started
