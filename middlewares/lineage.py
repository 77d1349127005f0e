"""A spider middleware: runs start() only to seed a pass, and ties each link to its page."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.http import Response

from crawler.engine.keys import FLIGHT
from middlewares.base import RunComponent


class LineageMiddleware(RunComponent):
    async def process_start(self, start: AsyncIterator[Any]) -> AsyncIterator[Any]:
        if await self.run.frontier.claim_seeding():
            async for seed in start:
                yield seed
            self.run.frontier.mark_seeded()
        else:
            self.run.has_joined_others = True
        self.run.is_seeding = False

    async def process_spider_output(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        parent = response.meta.get(FLIGHT)
        async for output in result:
            if isinstance(output, Request):
                output.meta[FLIGHT] = parent
            yield output
