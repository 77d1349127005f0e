"""A spider middleware: runs start() only to seed a pass, and ties each link to its page."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.http import Response

from crawler.engine.keys import FLIGHT, ONE_OFF
from middlewares.base import RunComponent


class LineageMiddleware(RunComponent):
    _has_started = False

    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        is_seeder = await self.run.frontier.claim_seeding()
        self.run.has_joined_others = not is_seeder
        # One-off commands share a crawl's name, but each has requests of its own, to send once.
        is_one_off = self.run.crawler.settings.getbool(ONE_OFF)
        is_wanted = not self._has_started if is_one_off else is_seeder
        if is_wanted:
            self._has_started = True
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
